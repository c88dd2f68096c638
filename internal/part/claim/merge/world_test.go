package merge_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/docket/docket/internal/part/claim/merge"
	"github.com/docket/docket/record"
)

// A world is a replica in a scenario.
type world struct {
	store
	t      *testing.T
	engine *merge.Engine
	query  merge.Query
}

func newWorld(t *testing.T, contract string) *world {
	return &world{t: t, engine: must(merge.ParseContract([]byte(contract)))}
}

// fork returns a replica that has all of w, and will not hear of w's next steps.
func (w *world) fork() *world {
	other := *w
	other.records, other.written = slices.Clone(w.records), w.written+1000
	return &other
}

func (w *world) merge(other *world) { w.records = append(w.records, other.records...) }

func shopKey(predicate string) merge.Key {
	return merge.Key{Namespace: "town", Subject: "shop", Predicate: predicate}
}

// say claims a value, in JSON, for a predicate of the shop.
func (w *world) say(author record.Key, predicate, value string, edits ...func(*merge.Claim)) merge.Ref {
	c := &merge.Claim{Key: shopKey(predicate), Value: record.Value(value), Kind: merge.Fact, Valid: merge.Always(), Confidence: 1}
	for _, edit := range edits {
		edit(c)
	}
	return w.write(author, c)
}

func day(n int) record.When { return must(record.ParseWhen(fmt.Sprintf("2026-04-%02d", n))) }

func days(first, last int) merge.Interval {
	return merge.Interval{From: day(first).First(), Until: day(last).Last() + 1}
}

func during(first, last int) func(*merge.Claim) {
	return func(c *merge.Claim) { c.Valid = days(first, last) }
}

func (w *world) retract(author record.Key, targets ...merge.Ref) merge.Ref {
	return w.write(author, &merge.Retraction{Targets: targets})
}

func (w *world) view() *merge.View {
	return must(w.engine.View(must(w.engine.Gather(&w.store, w.query.Select)), w.query))
}

// rule settles the only conflict.
func (w *world) rule(author record.Key, outcome merge.Outcome, selected ...merge.Ref) merge.Ref {
	view, choice := w.view(), merge.Choice{Outcome: outcome}
	for _, ref := range selected {
		id, _ := ref.ID()
		choice.Select = append(choice.Select, view.Entry(id))
	}
	return w.write(author, must(view.Rule(view.Conflicts[0], choice)))
}

// summary gives the beliefs, sorted, and then each conflict with its status.
func summary(view *merge.View) string {
	var lines []string
	for _, b := range view.Selected {
		line := b.Key.Predicate + "=" + string(b.Value)
		if b.Basis != merge.Undisputed {
			line += "/" + string(b.Basis)
		}
		lines = append(lines, line)
	}
	slices.Sort(lines)
	for _, c := range view.Conflicts {
		lines = append(lines, fmt.Sprintf("[%s of %d]", c.Status, len(c.Candidates)))
	}
	return strings.Join(lines, " ")
}

func (w *world) expect(want string) {
	w.t.Helper()
	if got := summary(w.view()); got != want {
		w.t.Errorf("the view is %s, want %s", got, want)
	}
}
