package docket

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/docket/docket/internal/compute/stats"
	"github.com/docket/docket/internal/part/earth/sensing"
	"github.com/docket/docket/internal/part/emem"
	"github.com/docket/docket/internal/part/fact"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// An AuditLiveRequest asks how many facts their sources contradict.
type AuditLiveRequest struct {
	// Sample is how many facts to draw at random. The default is all.
	Sample int `json:"sample,omitempty"`
	// Seed repeats a draw from the same facts. The default is a random one.
	Seed uint32 `json:"seed,omitempty"`
	// Reader limits the audit to what one version of a reader made, such as "csv@1".
	Reader string `json:"reader,omitempty"`
	// Supersede writes the right value in place of each wrong fact that was drawn.
	Supersede bool `json:"supersede,omitempty"`
	Reach
}

// An AuditLiveResult says how many of a sample of facts are wrong.
type AuditLiveResult struct {
	// Verdict is refused if a fact was misread, else undecided if one was not read
	// or none was drawn, else stale if one has changed. Mended facts do not count.
	Verdict verify.Verdict `json:"verdict"`
	// Population counts the facts that could have been drawn.
	Population int    `json:"population"`
	Sampled    int    `json:"sampled"`
	Seed       uint32 `json:"seed"`
	// Wrong is Misread and Changed together. Unread facts are neither right nor wrong.
	Right   int `json:"right"`
	Wrong   int `json:"wrong"`
	Misread int `json:"misread"`
	Changed int `json:"changed"`
	Unread  int `json:"unread"`
	// Interval is the 95% Wilson interval for the wrong share of the facts that can be read.
	Interval [2]float64 `json:"interval"`
	// Findings are the drawn facts that were not found right.
	Findings []AuditFinding `json:"findings"`
}

// An AuditFinding is a fact that is wrong, or whose source was not read.
type AuditFinding struct {
	Token    record.Token `json:"token"`
	Subject  string       `json:"subject"`
	Property string       `json:"property"`
	Reader   string       `json:"reader"`
	// Outcome is "misread" if the bytes that it names give something else, "changed"
	// if its source has moved on, or "unread".
	Outcome string       `json:"outcome"`
	Detail  string       `json:"detail"`
	Then    record.Value `json:"then,omitempty"`
	Now     record.Value `json:"now,omitempty"`
	// With Supersede, a wrong fact has one of these.
	SupersededBy *record.Token `json:"superseded_by,omitempty"`
	NotMended    string        `json:"not_mended,omitempty"`
}

// AuditLive reads the sources of trusted authors' facts again, with today's
// readers. Facts that have been corrected are not drawn, and one that has only
// been followed by a later visit is held to the bytes that it read.
func (d *Docket) AuditLive(ctx context.Context, req AuditLiveRequest) (*AuditLiveResult, error) {
	if req.Sample < 0 {
		return nil, errors.New("a sample cannot be negative")
	}
	result := &AuditLiveResult{Seed: cmp.Or(req.Seed, rand.Uint32()), Findings: []AuditFinding{}}
	var found []fact.Rereading // one for each finding
	options := CheckOptions{Reach: req.Reach}
	err := d.examine(ctx, options, func(x *examination) error {
		if x.view == nil {
			return ErrNoLedger
		}
		drawn, err := x.draw(req, result)
		for i := 0; i < len(drawn) && err == nil; i++ {
			var s *ledger.Stored
			if s, err = x.view.At(drawn[i]); err != nil {
				break
			}
			if r := x.reread(s); result.count(s, r) {
				found = append(found, r)
			}
			d.progress("reading sources", int64(i+1), int64(len(drawn)))
			err = ctx.Err()
		}
		return err
	})
	if err == nil && req.Supersede && result.Wrong > 0 {
		err = d.write(ctx, func(tx *ledger.Tx, me *ledger.Author) error { return d.mend(ctx, tx, me, found, result.Findings) })
	}
	if err != nil {
		return nil, err
	}
	result.conclude()
	return result, nil
}

// draw returns the positions of a uniform sample, in order, so that the facts of
// one source follow each other.
func (x *examination) draw(req AuditLiveRequest, result *AuditLiveResult) (drawn []ledger.Pos, err error) {
	random := rand.New(rand.NewPCG(uint64(result.Seed), 0))
	kinds := []record.Kind{fact.Kind, fact.KindAbsence, fact.KindImported}
	for page, err := range x.view.Holding(kinds) {
		if err != nil {
			return nil, err
		}
		page = slices.DeleteFunc(page, func(s *ledger.Stored) bool {
			return !slices.Contains(kinds, s.Kind) || req.Reader != "" && s.Method != req.Reader || !fact.Rereadable(s.Record) || !x.facts.Trusted(s)
		})
		corrected, err := x.corrected(page)
		if err != nil {
			return nil, err
		}
		for _, s := range page {
			if corrected[s.ID] {
				continue
			}
			if result.Population++; req.Sample == 0 || len(drawn) < req.Sample {
				drawn = append(drawn, s.Pos)
			} else if i := random.IntN(result.Population); i < req.Sample {
				drawn[i] = s.Pos
			}
		}
	}
	slices.Sort(drawn)
	return drawn, nil
}

// corrected returns those of some records that have been superseded by name.
func (x *examination) corrected(records []*ledger.Stored) (map[record.ID]bool, error) {
	corrections, err := x.view.SupersedingAny(idsOf(records))
	named := map[record.ID]bool{}
	for _, s := range corrections {
		for _, id := range s.Supersedes {
			named[id] = true
		}
	}
	for i := 0; i < len(records) && err == nil; i++ {
		if s := records[i]; named[s.ID] {
			var by *ledger.Stored
			by, err = x.facts.Withdrawer(s.ID, s.Author, ledger.Bounds{})
			named[s.ID] = by != nil
		}
	}
	return named, err
}

func (x *examination) reread(s *ledger.Stored) fact.Rereading {
	renewer := &fact.Renewer{Checker: x.facts, Again: x.observeAgain}
	if !sensing.Is(s.Record) && s.Kind != emem.Kind {
		return renewer.Reread(s)
	}
	var live verify.Currency
	if s.Kind != emem.Kind {
		if live = x.earth.Live(s.ID, s.Record); live.Status == verify.Unknown {
			return fact.Rereading{Outcome: fact.Unread, Detail: live.Detail}
		}
	}
	checked := x.check([]verify.Question{{Token: s.Token()}}).Results[0]
	switch read := checked.Rung(verify.Source); {
	case read.Status == verify.Fail && s.Kind == emem.Kind:
		return fact.Rereading{Outcome: fact.Misread, Detail: read.Detail, Unmendable: errors.New("only emem can correct its records")}
	case read.Status == verify.Fail:
		return x.misreadPixel(s, read.Detail)
	case read.Independent:
		return fact.Rereading{Outcome: fact.Right}
	case live.Stale() && !x.facts.Replaced(s):
		return renewer.Outdated(s, live)
	case live.Stale() && read.Status == verify.Pass:
		return fact.Rereading{Outcome: fact.Right}
	default:
		return fact.Rereading{Outcome: fact.Unread, Detail: read.Detail}
	}
}

// misreadPixel mends an Earth record for its own time: from a product's files, or
// from the very bytes of another file that it read.
func (x *examination) misreadPixel(s *ledger.Stored, detail string) fact.Rereading {
	found, n := fact.Rereading{Outcome: fact.Misread, Detail: detail}, &fact.Renewal{Of: s, At: record.Instant(s.Time)}
	found.Unmendable = x.observeAgain(n)
	if found.Unmendable == nil && s.Method == sensing.PixelMethod && !slices.Equal(n.Read.Sources, s.Sources) {
		found.Unmendable = errors.New("its pixel is no longer in the bytes that it read")
	}
	if found.Unmendable == nil {
		found.Now, found.Mend = n.Read.Value, n
	}
	return found
}

// count reports whether it has added a finding.
func (r *AuditLiveResult) count(s *ledger.Stored, found fact.Rereading) bool {
	r.Sampled++
	switch found.Outcome {
	case fact.Right:
		r.Right++
		return false
	case fact.Misread:
		r.Misread++
	case fact.Changed:
		r.Changed++
	default:
		r.Unread++
	}
	r.Wrong = r.Misread + r.Changed
	r.Findings = append(r.Findings, AuditFinding{
		Token: s.Token(), Subject: s.Subject, Property: s.Property, Reader: s.Method,
		Outcome: string(found.Outcome), Detail: found.Detail, Then: s.Value, Now: found.Now,
	})
	return true
}

// mend corrects what was misread. What has changed was right in its time, so it
// is only followed by a new visit.
func (d *Docket) mend(ctx context.Context, tx *ledger.Tx, me *ledger.Author, found []fact.Rereading, findings []AuditFinding) error {
	w := &renewing{examination: &examination{ctx: ctx, d: d}, tx: tx, me: me}
	for i, r := range found {
		var corrects []record.Token
		if r.Outcome == fact.Misread && r.Mend != nil {
			corrects, r.Unmendable = []record.Token{findings[i].Token}, d.entitle(ctx, tx.View, me, r.Mend.Of, "supersede")
		}
		if r.Unmendable != nil {
			findings[i].NotMended = r.Unmendable.Error()
		} else if r.Mend != nil {
			s, err := w.observed(r.Mend, corrects...)
			if err != nil {
				return err
			}
			findings[i].SupersededBy = new(s.Token())
		}
	}
	return nil
}

func (r *AuditLiveResult) conclude() {
	r.Interval[0], r.Interval[1] = stats.Wilson(r.Wrong, r.Wrong+r.Right)
	verdicts := map[fact.Outcome]verify.Verdict{fact.Misread: verify.Refused, fact.Changed: verify.Stale, fact.Unread: verify.Undecided}
	var results []verify.Result
	if r.Sampled > 0 {
		results = append(results, verify.Result{Verdict: verify.Accepted})
	}
	for _, f := range r.Findings {
		if f.SupersededBy == nil {
			results = append(results, verify.Result{Verdict: verdicts[fact.Outcome(f.Outcome)]})
		}
	}
	r.Verdict = verify.NewReport(results).Verdict
}
