package verify

import (
	"slices"
	"time"

	"github.com/docket/docket/record"
)

// This file is the only place that turns findings into a verdict, measures a
// record's age, and decides what a result withholds.

// Findings are the outcomes of the rungs that do not depend on the question.
type Findings struct {
	Hash, Signature, Log, Witness, Recompute, Source Finding
	// Derived says that the record counts only if Recompute passes.
	Derived bool
}

// Unexamined returns findings in which every rung is skipped for the same reason.
func Unexamined(why string) Findings {
	skipped := Finding{Status: Skipped, Detail: why}
	return Findings{Hash: skipped, Signature: skipped, Log: skipped, Witness: skipped, Recompute: skipped, Source: skipped}
}

// Judge gives the verdict on a record of which nothing is asked, such as an input.
func (f *Findings) Judge() (Verdict, string) {
	rungs := f.inOrder(Finding{}, Finding{})
	if f.Derived {
		return Judge(rungs[:], Recompute)
	}
	return Judge(rungs[:])
}

// stand reports whether nothing is wrong with the record itself.
func (f *Findings) stand() bool {
	verdict, _ := f.Judge()
	return verdict == Accepted
}

func (f *Findings) inOrder(binding, current Finding) [len(ladder)]Finding {
	rungs := [...]Finding{f.Hash, binding, f.Signature, f.Log, f.Witness, f.Recompute, f.Source, current}
	for i := range rungs {
		rungs[i].Rung = ladder[i]
	}
	return rungs
}

// An Answer is all that was found for one question, before there is a verdict.
// [Check] makes its own. A reader of another system's evidence fills one in, and
// gets the same rules from [Answer.Conclude].
type Answer struct {
	Findings
	Binding Finding
	// Asked says that there was a question, so that Binding must pass.
	Asked   bool
	Current Currency
	// Content returns a Result that holds only what the record says. It is called
	// only if that may be shown, and is nil if there is nothing to show.
	Content func() Result

	news  BadNews
	basis func() (Basis, string) // nil if the findings alone give it
}

// Conclude gives the verdict, and withholds what the record says unless that is
// [Accepted] or [Stale]. require is as in [Options]. The result has no token.
func (a *Answer) Conclude(require []Rung) Result {
	required := slices.Clip(require)
	if a.Asked {
		required = append(required, Binding)
	}
	if a.Derived {
		required = append(required, Recompute)
	}
	rungs := a.inOrder(a.Binding, a.Current.finding())
	verdict, why := Judge(rungs[:], required...)
	verdict, why = a.news.adjust(verdict, why)
	for i := range rungs {
		rungs[i].Routine = slices.Contains(routineDetails, rungs[i].Detail)
	}

	var result Result
	current := a.Current
	if a.Content != nil && (verdict == Accepted || verdict == Stale) {
		result = a.Content()
		result.Basis, result.Established = a.established()
	} else {
		current.Then, current.Now = "", ""
	}
	result.Verdict, result.Reason = verdict, why
	result.Genuine, result.Outcome, result.Shows = a.stand(), a.news.Outcome, a.news.Shows
	result.Current, result.Rungs = current, rungs[:]
	return result
}

func (a *Answer) established() (Basis, string) {
	if a.basis != nil {
		return a.basis()
	}
	return a.Findings.basis(a.Derived)
}

// adjust returns the verdict and the reason with the bad news counted, given those of the rungs alone.
func (n BadNews) adjust(verdict Verdict, why string) (Verdict, string) {
	if n.Outcome == "" {
		return verdict, why
	}
	shows := "the record is genuine, and shows that " + n.Shows
	switch {
	case verdict == Refused || verdict == Undecided:
		return verdict, why + "; " + shows
	case n.Asked:
		return verdict, why
	case n.Outcome == OutcomeDisputed:
		return Undecided, "outcome: " + shows
	}
	return Refused, "outcome: " + shows
}

// Unasked returns the verdict and the reason that a result for [AnyOutcome] would have had
// without it. It lets a caller describe a record, and still give its plain verdict.
func (r *Result) Unasked() (Verdict, string) {
	if r.Record == nil {
		return r.Verdict, r.Reason
	}
	return BadNews{Outcome: r.Outcome, Shows: r.Shows}.adjust(r.Verdict, r.Reason)
}

// concludeCited is Conclude for a question that has a [CitationTest].
func (a *Answer) concludeCited(require []Rung, test CitationTest, earlier []Result) Result {
	result := a.Conclude(require)
	switch found := test(result.Record, earlier); {
	case found.Status == "":
	case found.Rung == Hash && found.Status != Pass:
		a.Hash = found
		return a.Conclude(require)
	case found.Status == Fail || result.Record != nil:
		a.Binding, a.Asked = found, true
		return a.Conclude(require)
	case found.Status == Skipped && a.Binding.Status == Pass:
		// Another rung has withheld the record, and remains the reason.
		found.Rung = Binding
		result.Rungs[slices.Index(ladder[:], Binding)] = found
	}
	return result
}

// Missing returns the result for a record that should have been cited, and was not.
func Missing(token record.Token, detail string) Result {
	return Result{
		Token: token, Verdict: Undecided, Reason: "missing: " + detail,
		Current: Currency{Status: Unknown}, Rungs: []Finding{{Rung: Binding, Status: Skipped, Detail: detail}},
	}
}

// Judge gives the verdict on the findings of a ladder, and the reason for any
// verdict but [Accepted]. Hash, Signature and Log are always required.
func Judge(findings []Finding, required ...Rung) (Verdict, string) {
	result := Result{Rungs: findings}
	for _, f := range findings {
		if f.Status == Fail && f.Rung != Current {
			return Refused, reason(f)
		}
	}
	for _, rungs := range [][]Rung{{Hash, Signature, Log}, required} {
		for _, rung := range rungs {
			f := result.Rung(rung)
			if rung == Independent {
				f = result.Rung(Source)
			}
			if f.Status != Pass && f.Status != Fail {
				return Undecided, reason(f)
			}
			if rung == Independent && !f.Independent {
				return Undecided, "source: an independent read is required, but " + f.Detail
			}
		}
	}
	for _, f := range findings {
		if f.Required {
			return Undecided, reason(f)
		}
	}
	if f := result.Rung(Current); f.Status == Fail {
		return Stale, reason(f)
	}
	return Accepted, ""
}

func reason(f Finding) string { return string(f.Rung) + ": " + f.Detail }

// maxClockSkew is how far an author's clock may run ahead of the receiver's.
const maxClockSkew = 5 * time.Minute

// CheckAge holds a record's date against q.MaxAge, which must be set. If the
// record is too old, then is reported as the value that it had.
func (q *Question) CheckAge(dated record.Time, now time.Time, then record.Value) Currency {
	switch age := now.Sub(dated.UTC()); {
	case now.IsZero():
		return Currency{Status: Expired, Detail: "the check was given no time to measure its age against"}
	case age < -maxClockSkew:
		return Currency{Status: Expired, Detail: "it is dated in the future, so its age cannot be told"}
	case age > q.MaxAge:
		detail := "it is " + age.Round(time.Millisecond).String() + " old, over the limit of " + q.MaxAge.String()
		return Currency{Status: Expired, Then: then, Detail: detail}
	}
	return Currency{Status: Same, Detail: "it is no older than " + q.MaxAge.String() + "; nothing else was consulted"}
}
