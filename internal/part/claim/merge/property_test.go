package merge_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/docket/docket/internal/part/claim/merge"
	"github.com/docket/docket/record"
)

func oneOf[T any](random *rand.Rand, items ...T) T { return items[random.IntN(len(items))] }

// randomWorld returns a replica after some random steps on a few keys.
func randomWorld(t *testing.T, random *rand.Rand) *world {
	w := newWorld(t, oneOf(random, `{}`, `{"predicates":{"state":{"tolerance":1}}}`, `{"resolver":{"kind":"heuristic"}}`,
		`{"may":{"retract":["author"]}}`, `{"profile":"statefuse-0.3"}`, fmt.Sprintf(overBudget, 4)))
	var written []merge.Ref
	for range 5 + random.IntN(30) {
		author, first := oneOf(random, alice, bob, carol), 1+random.IntN(4)
		valid := days(first, first+random.IntN(2))
		match := merge.Match{Key: shopKey(oneOf(random, "state", "limit", "cost")), Value: record.Value(strconv.Itoa(random.IntN(4)))}
		match.Key.Subject = oneOf(random, "shop", "shop", "mill")
		var op merge.Op
		switch step := random.IntN(12); {
		case step == 0 && written != nil:
			op = &merge.Retraction{Targets: []merge.Ref{oneOf(random, written...)}}
		case step == 1:
			op = oneOf[merge.Op](random, &merge.Retraction{Match: &match, Window: valid}, &merge.Ban{Match: match})
		case step <= 4:
			view := w.view()
			if len(view.Conflicts) == 0 {
				continue
			}
			conflict, choice := oneOf(random, view.Conflicts...), merge.Choice{Outcome: oneOf(random, merge.Select, merge.Select, merge.Abstain)}
			choice.Select = append(choice.Select, oneOf(random, conflict.Candidates...))
			op = must(view.Rule(conflict, choice))
		default:
			c := &merge.Claim{Key: match.Key, Value: match.Value, Kind: merge.Fact, Valid: oneOf(random, merge.Always(), valid), Confidence: 1}
			c.Context = oneOf(random, nil, nil, merge.Context{"a": "1"}, merge.Context{"a": "2"}, merge.Context{"a": "2", "b": "1"})
			if step == 5 && written != nil {
				c.Supersedes = []merge.Ref{oneOf(random, written...)}
			}
			op = c
		}
		written = append(written, w.write(author, op))
	}
	w.query.At = oneOf(random, record.When{}, day(2), record.Instant(day(3).First()))
	return w
}

func forRandomWorlds(t *testing.T, test func(*testing.T, *world, *rand.Rand)) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		if test(t, randomWorld(t, random), random); t.Failed() {
			t.Fatalf("with seed %d", seed)
		}
	}
}

func TestOrderAndDuplicatesDoNotMatter(t *testing.T) {
	forRandomWorlds(t, func(t *testing.T, w *world, random *rand.Rand) {
		before := w.view().Pin().Digest
		w.merge(w)
		random.Shuffle(len(w.records), func(i, j int) { w.records[i], w.records[j] = w.records[j], w.records[i] })
		if w.view().Pin().Digest != before {
			t.Error("the digest changed")
		}
	})
}

func TestASelectionReadsAsInTheWhole(t *testing.T) {
	states := func(view *merge.View) (all []string) {
		for _, e := range view.Entries {
			all = append(all, string(e.Ref)+" "+string(e.State))
		}
		return append(all, summary(view))
	}
	forRandomWorlds(t, func(t *testing.T, w *world, _ *rand.Rand) {
		whole := w.view().Ops
		for _, w.query.Select = range []merge.Key{
			shopKey("state"), shopKey("cost"), shopKey(""), {Namespace: "town"}, {Namespace: "town", Predicate: "limit"},
		} {
			if got, want := states(w.view()), states(must(w.engine.View(whole, w.query))); !slices.Equal(got, want) {
				t.Errorf("%v:\n got %s\nwant %s", w.query.Select, got, want)
			}
		}
	})
}

// disagree is the definition of a direct conflict, for the contracts of randomWorld.
func disagree(rule merge.Rule, a, b *merge.Entry) bool {
	for name, value := range a.Context {
		if other, shared := b.Context[name]; shared && other != value {
			return false
		}
	}
	gap, tolerance := must(strconv.Atoi(string(a.Value)))-must(strconv.Atoi(string(b.Value))), len(rule.Tolerance)
	return a.Active() && b.Active() && a.Key == b.Key && a.Valid.Meets(b.Valid) && !rule.MultiValued && max(gap, -gap) > tolerance
}

func TestNoDisagreementIsLost(t *testing.T) {
	forRandomWorlds(t, func(t *testing.T, w *world, _ *rand.Rand) {
		view := w.view()
		for _, a := range view.Entries {
			hasRival := false
			for _, b := range view.Entries {
				if disagree(w.engine.Contract.Predicates[a.Key.Predicate], a, b) {
					hasRival = true
					if a.State == merge.Selected && b.State == merge.Selected {
						t.Errorf("%s and %s disagree, and both are selected", a.Ref, b.Ref)
					}
				}
			}
			isCandidate := slices.ContainsFunc(view.Conflicts, func(c *merge.Conflict) bool {
				return c.Site.Direct() && slices.Contains(c.Candidates, a)
			})
			if hasRival != isCandidate {
				t.Errorf("%s: has a rival %v, is a candidate %v", a.Ref, hasRival, isCandidate)
			}
		}
	})
}

func TestPinHashesTheSortedIDs(t *testing.T) {
	forRandomWorlds(t, func(t *testing.T, w *world, _ *rand.Rand) {
		var ids []string
		for _, one := range w.records {
			ids = append(ids, string(one.id[:]))
		}
		slices.Sort(ids)
		want := record.DigestOf([]byte("\x00\x00\x00\x1adocket claim operations v1" + strings.Join(ids, "")))
		if got := w.view().Pin().Ops; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	})
}
