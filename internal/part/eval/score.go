package eval

import (
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	mathrand "math/rand/v2"
	"slices"

	"github.com/docket/docket/internal/compute/stats"
	"github.com/docket/docket/internal/part/run"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// A Score is what the checker found of one plan.
type Score struct {
	// Verdict is the worst of the items': refused if one is refused or duplicated,
	// and undecided if one is missing or unfinished. The tally counts those as failed.
	Verdict verify.Verdict `json:"verdict"`
	Reason  string         `json:"reason,omitempty"`
	Plan    record.Token   `json:"plan"`
	Report  record.Token   `json:"token,omitzero"`
	Suite   string         `json:"suite,omitempty"`
	Model   Model          `json:"model,omitzero"`

	// Tally is withheld, with Groups and Items, if the plan does not stand or a
	// check could not be made.
	*Tally
	Groups map[string]*Tally `json:"groups,omitempty"`
	Items  []Outcome         `json:"items,omitempty"`

	RestsOnSigner bool    `json:"rests_on_signer"`
	Sample        *Sample `json:"sample,omitempty"`
	// OtherPlans are those for the same suite and model.
	OtherPlans []record.Token `json:"other_plans"`
	// Strays are the runs in a proof that are for none of the plan's items.
	Strays      []record.Token `json:"stray_runs,omitempty"`
	DoesNotShow []string       `json:"does_not_show"`

	plan *Plan
}

// A Tally is a count of right answers, with its 95% Wilson interval.
type Tally struct {
	Passed   int        `json:"passed"`
	Total    int        `json:"total"`
	Score    float64    `json:"score"`
	Interval [2]float64 `json:"interval"`
}

func tally(outcomes []Outcome) *Tally {
	t := &Tally{Total: len(outcomes)}
	for _, o := range outcomes {
		if o.Status == Passed {
			t.Passed++
		}
	}
	low, high := stats.Wilson(t.Passed, t.Total)
	t.Score, t.Interval = round(float64(t.Passed)/float64(t.Total)), [2]float64{round(low), round(high)}
	return t
}

func round(x float64) float64 { return math.Round(x*1e4) / 1e4 }

// A Sample says what a partial replay shows: had more than AtMostFalse of the
// runs been false, it would have met one with a chance of 95% or more.
type Sample struct {
	Replayed    int `json:"replayed"`
	Of          int `json:"of"`
	AtMostFalse int `json:"at_most_false"`
}

// A Request says what to score.
type Request struct {
	// Token is a plan, or a report, which stands for its plan and is checked too.
	Token record.Token
	// Proof holds the runs. Without one, the ledger does.
	Proof   *verify.Proof
	Sample  int // how many runs to replay; 0 is all
	Require []verify.Rung
}

// Score checks a plan and its runs, cheaply first, replays them, and scores what
// the replays gave. Its errors are operational: what is wrong with the records
// shows in the verdict.
func (k *Checker) Score(request Request) (*Score, error) {
	defer func() { k.only = nil }()
	k.only, k.replays = map[record.ID]bool{}, 0
	s := &Score{Verdict: verify.Accepted, Plan: request.Token, OtherPlans: []record.Token{}, DoesNotShow: []string{
		"that the suite measures what matters, or that the model never saw it",
		"that no other plan was tried and never logged",
	}}
	var err error
	if s.plan, err = k.open(s); s.plan == nil {
		return s, err
	}
	s.Suite, s.Model, s.RestsOnSigner = s.plan.Suite, s.plan.Model, s.plan.Model.Mode != Local
	if s.RestsOnSigner {
		s.DoesNotShow = append(s.DoesNotShow, "that the model gave these replies: they cannot be replayed, and rest on the signer")
	}
	outcomes, err := k.gather(s, request.Proof)
	if err != nil {
		return nil, err
	}
	if decided, err := k.examine(s, outcomes, request); !decided {
		return s, err
	}
	for i := range outcomes {
		if o := &outcomes[i]; o.Status == "" {
			if err := k.judge(k.runs[o.Run.ID], o); err != nil {
				return nil, err
			}
		}
	}
	if s.Report != (record.Token{}) {
		if stands, err := k.stands(s, s.Report, request.Require); stands == nil {
			return s, err
		}
	}
	s.sum(outcomes)
	return s, nil
}

// stands checks one record, and returns it unless the score must be withheld.
func (k *Checker) stands(s *Score, token record.Token, require []verify.Rung) (*verify.Result, error) {
	report, err := k.Verify([]record.Token{token}, require)
	if err != nil {
		return nil, err
	}
	result := &report.Results[0]
	if result.Verdict != verify.Accepted {
		s.Verdict, s.Reason = result.Verdict, fmt.Sprintf("%s is %s at %s", token, result.Verdict, result.Reason)
	}
	if result.Record == nil {
		return nil, nil
	}
	return result, nil
}

// open returns the plan that the score is about, if it stands.
func (k *Checker) open(s *Score) (*Plan, error) {
	result, err := k.stands(s, s.Plan, nil)
	if result != nil && result.Record.Kind == ReportKind {
		s.Report, s.Plan = result.Token, record.Token{Kind: PlanKind, ID: result.Record.Inputs[0]}
		result, err = k.stands(s, s.Plan, nil)
	}
	if result == nil {
		return nil, err
	}
	s.Plan = result.Token
	return k.plan(s.Plan.ID, result.Record)
}

// gather finds the plan's runs, and the other plans.
func (k *Checker) gather(s *Score, proof *verify.Proof) ([]Outcome, error) {
	siblings, err := s.plan.siblings(k.View)
	if err != nil {
		return nil, err
	}
	for _, sibling := range siblings {
		s.noteOther(sibling.ID)
	}
	var attempts []attempt
	if k.View != nil {
		if attempts, err = s.plan.attemptsIn(k.View); err != nil {
			return nil, err
		}
	}
	if proof == nil {
		return s.plan.survey(attempts, k.inLedger), nil
	}

	s.DoesNotShow = append(s.DoesNotShow, "that the list of other plans is complete, or that no item has a second run: a proof alone cannot show what it leaves out")
	records, held := recordsIn(proof), map[record.ID]bool{}
	subject, property := s.plan.subject(), s.plan.property()
	for _, r := range records {
		held[r.ID] = true
		var report reportBody
		if r.Kind == PlanKind && r.Subject == subject && r.Property == property {
			s.noteOther(r.ID)
		} else if restsOn(r.Record, s.Plan.ID) && decode(r.Record, ReportKind, &report) == nil {
			s.noteOther(report.Others...)
		}
	}
	offered, strays := s.plan.attemptsAmong(records)
	s.Strays = strays
	// Another run of an item, which the receiver's ledger has, still counts as a try.
	tried := map[string]bool{}
	for _, a := range offered {
		tried[a.item] = true
	}
	attempts = slices.DeleteFunc(attempts, func(a attempt) bool { return held[a.start.ID] || !tried[a.item] })
	return s.plan.survey(append(attempts, offered...), func(id record.ID) bool { return held[id] }), nil
}

func (s *Score) noteOther(ids ...record.ID) {
	for _, id := range ids {
		if token := (record.Token{Kind: PlanKind, ID: id}); token != s.Plan && !slices.Contains(s.OtherPlans, token) {
			s.OtherPlans = append(s.OtherPlans, token)
		}
	}
}

// examine marks the runs that are refused, and reports whether every check could
// be made. A sample is drawn only once the runs are fixed, and a false run in it
// has them all replayed.
func (k *Checker) examine(s *Score, outcomes []Outcome, request Request) (decided bool, err error) {
	if decided, err = k.checkOpen(s, outcomes, nil); !decided {
		return false, err
	}
	open := openRuns(outcomes)
	if request.Sample > 0 && request.Sample < len(open) && !s.RestsOnSigner {
		var seed [32]byte
		_, _ = rand.Read(seed[:]) // it cannot fail
		for _, i := range mathrand.New(mathrand.NewChaCha8(seed)).Perm(len(open))[:request.Sample] {
			k.only[open[i].ID] = true
		}
		if decided, err = k.checkOpen(s, outcomes, request.Require); !decided {
			return false, err
		}
		if len(openRuns(outcomes)) == len(open) {
			s.Sample = &Sample{request.Sample, len(open), stats.Unseen(len(open), request.Sample)}
			s.DoesNotShow = append(s.DoesNotShow, fmt.Sprintf(
				"that the %d runs which were not replayed are true: with 95%% confidence at most %d are false, and the score is off by no more items than that",
				len(open)-request.Sample, s.Sample.AtMostFalse))
			return true, nil
		}
	}
	for _, token := range open {
		k.only[token.ID] = true
	}
	return k.checkOpen(s, outcomes, request.Require)
}

func openRuns(outcomes []Outcome) (tokens []record.Token) {
	for _, o := range outcomes {
		if o.Status == "" {
			tokens = append(tokens, o.Run)
		}
	}
	return tokens
}

// checkOpen checks the runs of the outcomes that have no status.
func (k *Checker) checkOpen(s *Score, outcomes []Outcome, require []verify.Rung) (decided bool, err error) {
	report, err := k.Verify(openRuns(outcomes), require)
	if err != nil {
		return false, err
	}
	results := report.Results
	for i := range outcomes {
		o := &outcomes[i]
		if o.Status != "" {
			continue
		}
		result := results[0]
		results = results[1:]
		switch checked := k.runs[o.Run.ID]; {
		case result.Verdict == verify.Refused:
			o.Status, o.Detail = Refused, result.Reason
		case checked == nil && result.Rung(verify.Signature).Status == verify.Pass && result.Rung(verify.Log).Status == verify.Pass:
			o.Status, o.Detail = Refused, "recompute: it is not a run of "+Method
		case result.Verdict != verify.Accepted:
			s.Verdict, s.Reason = verify.Undecided, fmt.Sprintf("the run of item %q is %s at %s", o.ID, result.Verdict, result.Reason)
			return false, k.Context.Err()
		}
	}
	return true, nil
}

// judge gives an outcome the status of a run that has been checked.
func (k *Checker) judge(r *checkedRun, o *Outcome) error {
	wrong := r.plan.scorers[r.plan.scorerName(r.item)].judge(k.Context, r.item, r.transcript)
	if o.Status = Passed; wrong != nil {
		o.Status, o.Detail, o.ScorerFailed = Wrong, wrong.Error(), errors.Is(wrong, errScorer)
	}
	return k.Context.Err()
}

func (s *Score) sum(outcomes []Outcome) {
	s.Items, s.Tally, s.Groups = outcomes, tally(outcomes), map[string]*Tally{}
	groups, counts := map[string][]Outcome{}, map[Status]int{}
	for i, o := range outcomes {
		if group := s.plan.Items[i].Fields["group"]; group != "" {
			groups[group] = append(groups[group], o)
		}
		counts[o.Status]++
	}
	for group, members := range groups {
		s.Groups[group] = tally(members)
	}
	if n := counts[Refused] + counts[Duplicated]; n > 0 {
		s.Verdict, s.Reason = verify.Refused, fmt.Sprintf("refused or duplicated, and counted as failed: %d of %d items", n, s.Total)
	} else if n := counts[Missing] + counts[Unfinished]; n > 0 {
		s.Verdict, s.Reason = verify.Undecided, fmt.Sprintf("missing or unfinished, and counted as failed: %d of %d items", n, s.Total)
	}
}

// Replayers returns what a [run.Checker] needs to replay the runs of plans.
func (k *Checker) Replayers() map[string]run.Replayer {
	return map[string]run.Replayer{Method: k.replayRun}
}
