// Package histories plays random histories of a team through the Go API, and holds every
// verdict against a model of what may be accepted, and of what must be.
//
// For a longer search: go test ./test/histories -histories 2000
package histories

import (
	"flag"
	"fmt"
	"slices"
	"testing"

	"github.com/docket/docket"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

var (
	histories = flag.Uint64("histories", 8, "how many histories to play")
	onlySeed  = flag.Uint64("seed", 0, "play only the history with this seed")
)

const steps = 60

// periods are what is asked about: now, today, a day with two moments, one of those, and the future.
var periods = []period{{}, {at: when("2030-06-15"), today: true}, {at: when("2020-03-01")}, {at: moments[0]}, {at: planDate}}

func TestVerdictsAgreeWithTheModel(t *testing.T) {
	first, last := uint64(1), *histories
	if *onlySeed != 0 {
		first, last = *onlySeed, *onlySeed
	}
	for seed := first; seed <= last; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			w := newWorld(t, seed)
			for range steps {
				m := w.step()
				w.examine(m, period{}, pick(w, periods[1:]))
				w.checkProof(m, pick(w, periods[:3]))
			}
			for _, m := range w.members[1:] {
				w.pullFrom(w.members[0], m)
			}
			for _, m := range w.members[1:] {
				w.pullFrom(m, w.members[0])
			}
			for _, m := range w.members {
				w.examine(m, periods...)
			}
		})
	}
}

// examine asks a member's ledger about every value that anyone has written.
func (w *world) examine(m *member, periods ...period) {
	for _, p := range periods {
		accepted := w.checkAll(m, p)
		w.checkAnswer(m, price, p, accepted)
		w.checkAnswer(m, temperature, p, accepted)
	}
}

// about reports whether the model has a verdict on an event for a period.
func (p period) about(e *event) bool {
	if p.at.IsZero() {
		return e.kind <= claim
	}
	return p.covers(e) && (e.kind == fact || e.kind == derivation && !p.today)
}

// checkAll holds each verdict for a period against the model, and returns what was accepted.
func (w *world) checkAll(m *member, p period) (accepted []*event) {
	asked := slices.DeleteFunc(slices.Clone(w.events), func(e *event) bool { return !p.about(e) })
	if len(asked) == 0 {
		return nil
	}
	var tokens []record.Token
	for _, e := range asked {
		tokens = append(tokens, e.token)
	}
	report, err := m.Check(w.Context(), docket.CheckRequest{Tokens: tokens, Question: verify.Question{At: p.at}})
	w.check(err)
	for i, e := range asked {
		w.compare(m, e, p, report.Results[i])
		if report.Results[i].Verdict == verify.Accepted {
			accepted = append(accepted, e)
		}
	}
	return accepted
}

// checkProof hands a member the proof of a record that their ledger holds. The verdict must be no other.
func (w *world) checkProof(m *member, p period) {
	e := w.pickHeld(m, func(e *event) bool { return p.about(e) && (e.kind != derivation || m.view().holds(e.target)) })
	if e == nil {
		return
	}
	exported, err := m.Export(w.Context(), docket.ExportRequest{Tokens: tokensOf(e)})
	w.check(err)
	report, err := m.Check(w.Context(), docket.CheckRequest{
		Question: verify.Question{At: p.at}, CheckOptions: docket.CheckOptions{Proof: exported.Proof},
	})
	w.check(err)
	w.compare(m, e, p, report.Results[0])
}

func (w *world) compare(m *member, e *event, p period, result verify.Result) {
	w.Helper()
	switch may, must := m.view().judge(e, p); {
	case result.Verdict == verify.Accepted && !may:
		w.fail("%s accepts %s at %q, and may not", m.name, e, p.at)
	case result.Verdict != verify.Accepted && must:
		w.fail("%s must accept %s at %q, but it is %s: %s", m.name, e, p.at, result.Verdict, result.Reason)
	}
}

// checkAnswer requires that a topic has one answer, also where the model leaves a choice, and that recall gives it.
func (w *world) checkAnswer(m *member, topic string, p period, accepted []*event) {
	v := m.view()
	accepted = slices.DeleteFunc(slices.Clone(accepted), func(e *event) bool { return e.topic != topic })
	latest := v.latest(topic, p)
	switch {
	case len(accepted) > 1:
		w.fail("%s accepts all of %s at %q", m.name, accepted, p.at)
	case len(accepted) == 0 && len(latest) > 0 && !v.inDoubt(topic) && !slices.ContainsFunc(latest, v.erased):
		w.fail("%s accepts none of %s at %q", m.name, latest, p.at)
	case len(latest) == 0 && !p.at.IsZero():
		return
	}
	recalled, err := m.Recall(w.Context(), docket.RecallRequest{Subject: subject, Property: topic, Bounds: docket.Bounds{At: p.at}})
	w.check(err)
	trusted := slices.DeleteFunc(recalled.Facts, func(f docket.Fact) bool { return f.Untrusted })
	if !slices.EqualFunc(trusted, accepted, func(f docket.Fact, e *event) bool { return f.Token == e.token }) {
		w.fail("%s accepts %s at %q, but recalls %+v", m.name, accepted, p.at, trusted)
	}
}
