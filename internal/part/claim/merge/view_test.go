package merge_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/docket/docket/internal/part/claim/merge"
	"github.com/docket/docket/record"
)

func TestResolutionLifecycle(t *testing.T) {
	w := newWorld(t, `{}`)
	open := w.say(alice, "state", `"open"`)
	w.say(bob, "state", `"shut"`)
	w.expect("[open of 2]")
	w.rule(carol, merge.Abstain)
	w.expect("[deferred of 2]")
	w.rule(carol, merge.Preserve)
	w.expect(`state="open"/resolution state="shut"/resolution [resolved of 2]`)
	w.rule(carol, merge.Select, open)
	w.expect(`state="open"/resolution [resolved of 2]`)

	w.say(alice, "state", `"open"`) // the winner's author adds nothing by repeating it
	w.expect(`state="open"/resolution [resolved of 3]`)
	w.say(bob, "state", `"shut"`)
	w.expect("[reopened of 4]")

	last := w.rule(carol, merge.Select, open)
	w.expect(`state="open"/resolution [resolved of 4]`)
	w.retract(carol, last) // which does not bring back the resolutions before it
	w.expect("[open of 4]")
}

func TestWithdrawingTheWinnerDoesNotCrownTheLoser(t *testing.T) {
	w := newWorld(t, `{}`)
	open := w.say(alice, "state", `"open"`)
	w.say(bob, "state", `"shut"`)
	w.rule(carol, merge.Select, open)
	w.retract(alice, open)
	w.expect("")
}

func TestConcurrentResolutions(t *testing.T) {
	w := newWorld(t, `{}`)
	open, shut := w.say(alice, "state", `"open"`), w.say(bob, "state", `"shut"`)
	agreeing := w.fork()
	differing := agreeing.fork()
	w.rule(alice, merge.Select, open)
	agreeing.rule(carol, merge.Select, open)
	differing.rule(bob, merge.Select, shut)

	w.merge(agreeing)
	w.expect(`state="open"/resolution [resolved of 2]`)
	w.merge(differing)
	w.expect("[contested of 2]")
	w.rule(carol, merge.Select, shut)
	w.expect(`state="shut"/resolution [resolved of 2]`)
}

func TestNamedLane(t *testing.T) {
	w := newWorld(t, `{}`)
	open, shut := w.say(alice, "state", `"open"`), w.say(bob, "state", `"shut"`)
	w.rule(alice, merge.Select, open)
	w.query.LaneName = "night"
	w.expect(`state="open"/resolution [resolved of 2]`)
	w.rule(bob, merge.Select, shut)
	w.expect(`state="shut"/resolution [resolved of 2]`)
	w.query.LaneName = ""
	w.expect(`state="open"/resolution [resolved of 2]`)
}

func TestWhatDisagrees(t *testing.T) {
	for _, c := range []struct {
		rule, a, b string
		conflict   bool
	}{
		{`{}`, `1`, `1.0`, false},
		{`{}`, `1`, `true`, true},
		{`{}`, `1`, `"1"`, true},
		{`{}`, `9007199254740993`, `9007199254740992`, true},
		{`{"multi_valued":true}`, `1`, `2`, false},
		{`{"normalize":"fold"}`, `" Straße"`, `"STRASSE"`, false},
		{`{"normalize":"trim"}`, `" Open"`, `"open"`, true},
		{`{"normalize":"member:n"}`, `{"n":1,"unit":"m"}`, `1`, false},
		{`{"normalize":"cel:round(value)"}`, `1.2`, `0.9`, false},
		{`{"normalize":"cel:round(value)"}`, `1.2`, `"tall"`, true},
		{`{"tolerance":0.05}`, `0.8`, `0.75`, false},
		{`{"tolerance":0.05}`, `0.8`, `0.7499999999999999999`, true},
		{`{"equal":"size(a) == size(b)"}`, `"ab"`, `"cd"`, false},
		{`{"equal":"size(a) == size(b)"}`, `"ab"`, `2`, true},
	} {
		w := newWorld(t, `{"predicates":{"p":`+c.rule+`}}`)
		w.say(alice, "p", c.a)
		w.say(bob, "p", c.b)
		if got := len(w.view().Conflicts) > 0; got != c.conflict {
			t.Errorf("%s and %s under %s: conflict is %v", c.a, c.b, c.rule, got)
		}
	}
}

func TestRepetitionIsOneLine(t *testing.T) {
	w := newWorld(t, `{}`)
	for range 200 {
		w.say(alice, "state", `"open"`)
	}
	w.say(bob, "state", `"open"`)
	lines := w.view().Selected
	if len(lines) != 1 || len(lines[0].Claims) != 201 || lines[0].DistinctAuthors() != 2 {
		t.Errorf("got %d lines, the first with %d claims and %d witnesses", len(lines), len(lines[0].Claims), lines[0].DistinctAuthors())
	}
}

func TestHeuristicIsLabelled(t *testing.T) {
	w := newWorld(t, `{"resolver":{"kind":"heuristic"}}`)
	sure := func(confidence float64) func(*merge.Claim) { return func(c *merge.Claim) { c.Confidence = confidence } }
	w.say(alice, "state", `"open"`, sure(0.8))
	w.say(bob, "state", `"shut"`, sure(0.75))
	w.expect(`state="open"/heuristic [open of 2]`)
	w.query.Resolver = "conservative" // 0.8 − 0.75 is within 0.05, whatever floats say
	w.expect("[open of 2]")

	w.query.Resolver = ""
	cites := func(labels record.Value) func(*merge.Claim) {
		evidence := w.write(carol, &merge.Evidence{Labels: labels})
		return func(c *merge.Claim) { c.Evidence = []merge.Ref{evidence} }
	}
	w.say(carol, "state", `"gone"`, cites(`{"source_quality":"verified","trust_status":"revoked"}`))
	w.expect(`state="open"/heuristic [open of 3]`)
	w.say(carol, "state", `"sold"`, sure(0.1), cites(`{"source_quality":"verified"}`))
	w.expect(`state="sold"/heuristic [open of 4]`)
}

func TestCorrectionsKeepToTheirOccasion(t *testing.T) {
	w := newWorld(t, `{}`)
	match := merge.Match{Key: shopKey("state"), Value: `"open"`}
	w.write(bob, &merge.Retraction{Match: &match, Window: days(6, 6)})
	w.say(alice, "state", `"open"`, during(6, 6)) // unseen, but within the window
	w.expect("")
	w.say(alice, "state", `"open"`, during(5, 7))
	for n, want := range map[int]string{5: `state="open"`, 6: "", 7: `state="open"`} {
		w.query.At = day(n)
		w.expect(want)
	}

	w.query.At = day(7)
	ban := w.write(bob, &merge.Ban{Match: match})
	w.say(alice, "state", `"open"`)
	w.expect("")
	w.retract(bob, ban)
	w.expect(`state="open" state="open"`)

	if _, err := merge.Encode(&merge.Retraction{Match: &match, Window: merge.Always()}); err == nil {
		t.Error("a retraction without end was written")
	}
}

func TestRights(t *testing.T) {
	w := newWorld(t, fmt.Sprintf(`{"may":{"retract":["author"],"resolve":[%[1]q],"ban":[]}}`, carol))
	open := w.say(alice, "state", `"open"`)
	shut := w.say(bob, "state", `"shut"`, func(c *merge.Claim) { c.Supersedes = []merge.Ref{open} })
	w.rule(bob, merge.Select, shut)
	w.write(bob, &merge.Ban{Match: merge.Match{Key: shopKey("state")}})
	w.expect("[open of 2]")
	if ignored := w.view().Ignored; len(ignored) != 3 {
		t.Errorf("%d operations are reported as ignored, want 3", len(ignored))
	}
	w.retract(bob, w.rule(carol, merge.Select, open))
	w.expect(`state="open"/resolution [resolved of 2]`)
	w.retract(bob, shut)
	w.expect(`state="open"`)
}

const overBudget = `{"predicates":{"cost":{"multi_valued":true}},"detectors":[{"id":"budget","predicates":["limit","cost"],
"find":"sum(claims.filter(c, c.predicate == 'cost').map(c, c.value)) > %d ? [{'candidates': claims.sortBy(c, -c.value).map(c, c.id)}] : []"}]}`

func TestDetector(t *testing.T) {
	w := newWorld(t, fmt.Sprintf(overBudget, 10))
	limit, six := w.say(alice, "limit", "10"), w.say(alice, "cost", "6")
	w.say(bob, "cost", "6") // the same cost, not a second one
	w.expect("cost=6 limit=10")
	w.say(bob, "cost", "5")
	w.expect("[open of 4]")
	w.rule(carol, merge.Select, limit, six)
	w.expect("cost=6 limit=10 [resolved of 4]")

	w.engine = must(merge.ParseContract(fmt.Appendf(nil, overBudget, 9)))
	w.expect("[contract changed of 4]")

	w.say(bob, "cost", `"dear"`)
	if c := w.view().Conflicts[0]; c.Site.Type != "detector_failed" || c.Reason == "" {
		t.Errorf("a failing detector gave the conflict %s, %q", c.Site.Type, c.Reason)
	}
}

func TestAResolutionOutlivesAnUnrelatedAmendment(t *testing.T) {
	w := newWorld(t, `{}`)
	open := w.say(alice, "state", `"open"`)
	w.say(bob, "state", `"shut"`)
	w.rule(carol, merge.Select, open)
	w.engine = must(merge.ParseContract([]byte(`{"predicates":{"owner":{"normalize":"fold"}}}`)))
	w.expect(`state="open"/resolution [resolved of 2]`)
	w.engine = must(merge.ParseContract([]byte(`{"predicates":{"state":{"normalize":"fold"}}}`)))
	w.expect("[contract changed of 2]")
}

func TestAdvice(t *testing.T) {
	sure := merge.Assurances{Replacement: true, Ordering: true}
	for _, c := range []struct {
		policy, first, second string
		given                 merge.Assurances
		want                  record.Value
	}{
		{merge.PolicyPreserve, `{"branch_id":"a"}`, `{"branch_id":"a"}`, sure, ""},
		{merge.PolicyLatest, `{"branch_id":"a"}`, `{"branch_id":"a"}`, sure, "2"},
		{merge.PolicyLatest, `{"branch_id":"a"}`, `{"branch_id":"b"}`, sure, ""},
		{merge.PolicyLatest, `{"branch_id":"a"}`, `{"branch_id":"a"}`, merge.Assurances{Ordering: true}, ""},
		{merge.PolicyLatest, `{"branch_id":"a"}`, `{"branch_id":"a"}`, merge.Assurances{Replacement: true}, ""},
		{merge.PolicyCausal, `{"vector_clock":{"a":2,"b":1}}`, `{"vector_clock":{"a":2}}`, sure, "1"},
		{merge.PolicyCausal, `{"vector_clock":{"a":2}}`, `{"vector_clock":{"b":1}}`, sure, ""},
		{merge.PolicyCausal, `{"vector_clock":{"a":2}}`, ``, sure, ""},
	} {
		w := newWorld(t, `{}`)
		w.say(alice, "p", "1", func(one *merge.Claim) { one.Provenance = record.Value(c.first) })
		w.say(bob, "p", "2", func(two *merge.Claim) { two.Provenance = record.Value(c.second) })
		pick, reason := must(merge.Adviser(c.policy, c.given))(w.view().Conflicts[0])
		var got record.Value
		if pick != nil {
			got = pick.Value
		}
		if got != c.want {
			t.Errorf("%+v: got %q (%s)", c, got, reason)
		}
	}
}

func TestBadContracts(t *testing.T) {
	for contract, want := range map[string]string{
		`[]`:                                 "JSON object",
		`{"engine":99,"new":1}`:              "engine 99",
		`{"profile":"other"}`:                "not a profile",
		`{"predicate":{}}`:                   `unknown field "predicate"`,
		`{"resolver":{"kind":"best"}}`:       "not a resolver",
		`{"may":{"resolve":["author"]}}`:     "may.resolve",
		`{"detectors":[{"id":"d"}]}`:         "no predicates",
		`{"predicates":{"p":{"equal":"c"}}}`: `predicate "p": equal`,
	} {
		if _, err := merge.ParseContract([]byte(contract)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", contract, err, want)
		}
	}
}

func TestContractsThatSayTheSameShareAnID(t *testing.T) {
	plain, _ := merge.Builtin(merge.ProfileDefault)
	for _, contract := range []record.Value{`{}`, `{"predicates":{"p":{"multi_valued":false}},"may":{"ban":["anyone"]}}`, plain.Text} {
		if id := must(merge.ParseContract([]byte(contract))).ID; id != plain.ID {
			t.Errorf("%s has the id %s, not %s", contract, id, plain.ID)
		}
	}
}

func TestStanding(t *testing.T) {
	guarded := must(merge.ParseContract(fmt.Appendf(nil, `{"may":{"amend":[%q]}}`, alice)))
	plain, _ := merge.Builtin(merge.ProfileDefault)
	var all []*merge.Adoption
	adopt := func(author record.Key, engine *merge.Engine, replaced ...*merge.Adoption) *merge.Adoption {
		r := engine.Adopt(replaced)
		r.Author = author
		all = append(all, merge.ReadAdoption(record.ID{byte(len(all))}, r, map[record.Value]*merge.Engine{}))
		return all[len(all)-1]
	}
	expect := func(want *merge.Engine) {
		t.Helper()
		if got, err := merge.InForce(merge.Standing(all)); (err == nil) != (want != nil) || err == nil && got.ID != want.ID {
			t.Errorf("after %d records: got %v, %v", len(all), got, err)
		}
	}
	expect(plain)
	first := adopt(alice, guarded)
	expect(guarded)
	adopt(bob, plain, adopt(bob, plain, first)) // without the right, and building on that
	expect(guarded)
	rival := adopt(bob, plain)
	expect(nil)
	adopt(alice, plain, first, rival)
	expect(plain)
}
