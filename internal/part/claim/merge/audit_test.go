package merge_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/docket/docket/internal/part/claim/merge"
	"github.com/docket/docket/record"
)

// TestAuditHazardsAreGone reads the audit's logs under the default profile.
func TestAuditHazardsAreGone(t *testing.T) {
	const (
		capacity = `capacity={"amount":10,"currency":"credits"}`
		costC    = `cost={"amount":4,"item":"C"}`
	)
	want := map[string]string{
		"H1-EQ/E0": "[open of 2]", "H1-EQ/E1": `state="open"`,
		"H1-REF/R0": `state=" Open "`, "H1-REF/R1": "",
		// The log's resolution does not say which rules it was made under.
		"H1-DET/D1": costC + " [contract changed of 3]", "H1-DET/D2": "[contract changed of 4]", "H1-DET/D2-v2": "[open of 4]",
		"H2-NONE/any-time": `state="open" state="open"`, "H2-NONE/tuesday-noon": `state="open"`,
		"H2-ID/any-time": `state="open"`, "H2-ID/tuesday-noon": `state="open"`,
		"H2-REF/any-time": `state="open"`, "H2-REF/tuesday-noon": `state="open"`, // StateFuse has nothing
		"H2-CTX/any-time": `state="open"`, "H2-CTX/tuesday-noon": `state="open"`,
		"H2-VALUE/any-time": `state="open-again"`, "H2-VALUE/tuesday-noon": `state="open-again"`,
	}
	worlds := map[string]*world{}
	for _, c := range oracleCases(t) {
		name, isAudit := strings.CutPrefix(c.Name, "audit/")
		if !isAudit {
			continue
		}
		s, _ := c.imported(t)
		w := &world{store: *s, t: t, engine: c.engine(t, merge.ProfileDefault), query: c.query(t)}
		worlds[name] = w
		expected, known := want[name]
		// Either spelling may stand for a folded value.
		if got := summary(w.view()); !known || !strings.EqualFold(got, expected) {
			t.Errorf("%s: the view is %s, want %s", name, got, expected)
		}
		if strings.HasPrefix(name, "H2") && !slices.ContainsFunc(w.view().Selected, func(b merge.Belief) bool { return b.Import.Name == "h2-tuesday" }) {
			t.Errorf("%s: correcting Monday took Tuesday with it", name)
		}
	}
	if len(worlds) != len(want) {
		t.Fatalf("there are %d audit cases, want %d", len(worlds), len(want))
	}

	// Replicas with the same operations and other rules can tell, and give no view.
	for _, pair := range [][2]string{{"H1-EQ/E0", "H1-EQ/E1"}, {"H1-REF/R0", "H1-REF/R1"}, {"H1-DET/D1", "H1-DET/D2"}, {"H1-DET/D2", "H1-DET/D2-v2"}} {
		a, b := worlds[pair[0]], worlds[pair[1]]
		pinA, pinB := a.view().Pin(), b.view().Pin()
		if pinA.Ops != pinB.Ops || pinA.Digest == pinB.Digest || a.engine.ID == b.engine.ID {
			t.Errorf("%s: the pins do not show that only the contracts differ", pair)
		}
		compiled := map[record.Value]*merge.Engine{}
		adoptions := []*merge.Adoption{
			merge.ReadAdoption(record.ID{1}, a.engine.Adopt(nil), compiled), merge.ReadAdoption(record.ID{2}, b.engine.Adopt(nil), compiled),
		}
		if _, err := merge.InForce(merge.Standing(adoptions)); err == nil {
			t.Errorf("%s: one contract won in silence", pair)
		}
	}

	// A resolution made under one detector shows when another takes its name.
	w := worlds["H1-DET/D1"]
	limit := slices.IndexFunc(w.view().Entries, func(e *merge.Entry) bool { return e.Key.Predicate == "capacity" })
	w.rule(bob, merge.Select, w.view().Entries[limit].Ref)
	w.expect(capacity + " " + costC + " [resolved of 3]")
	w.engine = worlds["H1-DET/D2"].engine
	w.expect("[contract changed of 4]")
}
