package merge_test

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/docket/docket/internal/part/claim/canon"
	"github.com/docket/docket/internal/part/claim/imports"
	"github.com/docket/docket/internal/part/claim/merge"
	"github.com/docket/docket/internal/testkit/needs"
	"github.com/docket/docket/record"
)

// An oracleCase is a line of cases.jsonl: a log, and what StateFuse made of it.
type oracleCase struct {
	Name     string
	Ops      []json.RawMessage
	Contract struct {
		Predicates map[string]struct {
			MultiValued  bool `json:"multi_valued"`
			NormalizeRef bool `json:"normalize_for_claim_ref"`
			Normalize    string
			Tolerance    json.Number
		}
		Detectors []struct {
			Kind     string
			ID       string `json:"detector_id"`
			Type     string `json:"conflict_type"`
			Class    string `json:"conflict_class"`
			Subclass string `json:"conflict_subclass"`
			Capacity string `json:"capacity_predicate"`
			Cost     string `json:"cost_predicate"`
			Items    json.RawMessage
		}
	}
	Query struct {
		ValidAt  string `json:"valid_at"`
		Context  merge.Context
		Scope    string
		Replicas []string `json:"preferred_replica_ids"`
		Branches []string `json:"preferred_branch_ids"`
		Resolver merge.Resolver
	}
	Expect map[string]record.Value
}

func oracleCases(t *testing.T) (cases []oracleCase) {
	data, err := os.ReadFile(needs.Shared(t, "data/statefuse/cases.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(data) {
		var c oracleCase
		if err := json.Unmarshal(line, &c); err != nil {
			t.Fatal(err)
		}
		cases = append(cases, c)
	}
	if len(cases) == 0 {
		t.Fatal("there are no cases")
	}
	return cases
}

// budget is the cases' detector as CEL, given the two predicates and the items.
const budget = `
cel.bind(priced, claims.filter(c, typeOf(c.value) == "map" && has(c.value.amount) && typeOf(c.value.amount) == "number"),
cel.bind(limits, priced.filter(c, c.predicate == %q),
cel.bind(costs, priced.filter(c, c.predicate == %q && (%[3]s == null || has(c.value.item) && c.value.item in %[3]s)),
cel.bind(total, sum(costs.map(c, c.value.amount)),
  size(limits) == 0 || size(costs) == 0 || total <= limits[0].value.amount ? [] : [{
    "candidates": [limits[0].id] + costs.map(c, c.id),
    "witness": {"capacity": limits[0].value.amount, "cost_claim_ids": costs.map(c, c.id), "total_cost": total}}]))))`

func (c *oracleCase) engine(t *testing.T, profile string) *merge.Engine {
	contract := merge.Contract{Profile: profile, Predicates: map[string]merge.Rule{}}
	if profile == merge.ProfileStateFuse {
		contract.Resolver = c.Query.Resolver
		contract.Resolver.PreferReplicas, contract.Resolver.PreferBranches = c.Query.Replicas, c.Query.Branches
	}
	for name, p := range c.Contract.Predicates {
		normalize, known := map[string]string{"": "", "strip_casefold": "fold", "amount_member": "member:amount"}[p.Normalize]
		if !known {
			t.Fatalf("unknown normaliser %q", p.Normalize)
		}
		rule := merge.Rule{MultiValued: p.MultiValued, Normalize: normalize, Tolerance: p.Tolerance, Handle: "raw"}
		if p.NormalizeRef {
			rule.Handle = "normalized"
		}
		contract.Predicates[name] = rule
	}
	for _, d := range c.Contract.Detectors {
		if d.Kind != "budget" {
			t.Fatalf("unknown detector %q", d.Kind)
		}
		contract.Detectors = append(contract.Detectors, merge.Detector{
			ID: d.ID, Type: d.Type, Class: d.Class, Subclass: d.Subclass,
			Predicates: []string{d.Capacity, d.Cost}, Find: fmt.Sprintf(budget, d.Capacity, d.Cost, d.Items),
		})
	}
	return must(merge.Compile(contract))
}

func (c *oracleCase) query(t *testing.T) merge.Query {
	q := merge.Query{Context: c.Query.Context, LaneName: c.Query.Scope}
	if c.Query.ValidAt != "" {
		at, ok := imports.ParseTime(c.Query.ValidAt)
		if !ok {
			t.Fatalf("bad valid_at %q", c.Query.ValidAt)
		}
		q.At = record.Instant(at)
	}
	return q
}

// imported takes the case's log through the importer and through record bytes.
func (c *oracleCase) imported(t *testing.T) (s *store, lines []string) {
	var log bytes.Buffer
	for _, op := range c.Ops {
		log.Write(append(op, '\n'))
	}
	s = new(store)
	err := imports.Read(&log, "", func(line imports.Line) error {
		for _, op := range line.Ops {
			s.write(alice, op)
			lines = append(lines, merge.HeaderOf(op).Import.Line+"\n")
		}
		return line.Err
	})
	if err != nil {
		t.Fatal(err)
	}
	return s, lines
}

func TestStateFuseOracle(t *testing.T) {
	cases := oracleCases(t)
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			// Signatures and eviction take the place of these two.
			delete(c.Expect, "auth_quarantine")
			delete(c.Expect, "compaction_drops")
			s, lines := c.imported(t)
			slices.Sort(lines)
			engine, q := c.engine(t, merge.ProfileStateFuse), c.query(t)
			for range 2 {
				got := describe(t, engine, must(engine.Gather(s, merge.Key{})), q)
				got["opset_sha256"] = fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(lines, ""))))
				if len(got) != len(c.Expect) {
					t.Errorf("got %d members, want %d", len(got), len(c.Expect))
				}
				for name, want := range c.Expect {
					if got, want := printed(must(record.ValueOf(got[name]))), printed(want); got != want {
						t.Errorf("%s:\n got %s\nwant %s", name, got, want)
					}
				}
				slices.Reverse(s.records)
			}
		})
	}
	t.Logf("%d cases", len(cases))
}

// printed returns the canonical text of v, in which 1 and 1.0 differ. A budget's
// sums are the exception: a formula gives 12 where Python gives 12.0.
func printed(v record.Value) string {
	var conflicts []map[string]any
	if v.Decode(&conflicts) != nil {
		return string(canon.Append(nil, v))
	}
	var text []byte
	for _, c := range conflicts {
		if id, ok := c["detector_id"]; ok && id != "direct" {
			c["witness"] = json.Number(canon.Comparable(c["witness"]))
		}
		text = canon.Append(text, c)
	}
	return string(text)
}

type object = map[string]any

func name(h *merge.Header) string { return h.Import.Name }

func names(entries []*merge.Entry) []string {
	all := []string{}
	for _, e := range entries {
		all = append(all, name(&e.Header))
	}
	slices.Sort(all)
	return all
}

func keyOf(k merge.Key) []string { return []string{k.Namespace, k.Subject, k.Predicate} }

func orNull(text string) any {
	if text == "" {
		return nil
	}
	return text
}

// describe puts a view in the cases' terms.
func describe(t *testing.T, engine *merge.Engine, ops *merge.Ops, q merge.Query) object {
	view, err := engine.View(ops, q)
	if collision, ok := errors.AsType[*merge.CollisionError](err); ok {
		return object{"error": collision.Member + "_id_collision"}
	} else if err != nil {
		t.Fatal(err)
	}

	var active, inactive, inapplicable []*merge.Entry
	refs := object{}
	for _, e := range view.Entries {
		refs[name(&e.Header)] = engine.StateFuseHandle(e.Claim)
		switch {
		case e.Active():
			active = append(active, e)
		case e.State == merge.Retracted:
			inactive = append(inactive, e)
		default:
			inapplicable = append(inapplicable, e)
		}
	}
	targeted := names(inactive)
	for _, r := range ops.Retractions {
		for _, target := range r.Targets {
			if id := strings.TrimPrefix(string(target), "name:"); refs[id] == nil {
				targeted = append(targeted, id)
			}
		}
	}
	slices.Sort(targeted)

	selected, compatible, unresolved := []object{}, []object{}, []string{}
	for _, b := range view.Selected {
		selected = append(selected, object{"key": keyOf(b.Key), "claim_id": name(&b.Header)})
	}
	for i, b := range view.Compatible {
		if i == 0 || view.Compatible[i-1].Key != b.Key {
			compatible = append(compatible, object{"key": keyOf(b.Key), "claim_ids": []string{}})
		}
		last := compatible[len(compatible)-1]
		last["claim_ids"] = append(last["claim_ids"].([]string), name(&b.Header))
	}
	for _, c := range view.Conflicts {
		if c.Unresolved {
			unresolved = append(unresolved, c.ID)
		}
	}
	conflicts, lanes := describeConflicts(view)
	return object{
		"active": names(active), "inactive": slices.Compact(targeted), "inapplicable": names(inapplicable), "claim_refs": refs,
		"conflicts": conflicts, "lanes": lanes, "selected": selected, "compatible": compatible, "unresolved": unresolved,
	}
}

func describeConflicts(view *merge.View) (conflicts, lanes []object) {
	conflicts, lanes = []object{}, []object{}
	global := map[string]merge.Status{}
	for _, lane := range view.Lanes {
		if lane.Status == "" {
			continue
		}
		described := object{"conflict_ref": lane.Conflict, "scope": orNull(lane.LaneName), "status": lane.Status, "current": nil, "effective": nil}
		if lane.Current != nil {
			described["current"] = name(&lane.Current.Header)
		}
		if lane.Effective {
			described["effective"] = described["current"]
		}
		lanes = append(lanes, described)
		if lane.LaneName == "" {
			global[lane.Conflict] = lane.Status
		}
	}
	for _, c := range view.Conflicts {
		ref := c.Site.Ref()
		if global[ref] == "" {
			lanes = append(lanes, object{"conflict_ref": ref, "scope": nil, "status": merge.Open, "current": nil, "effective": nil})
		}
		var keys [][]string
		for _, k := range c.Keys {
			keys = append(keys, keyOf(k))
		}
		var witness any = c.Details
		if c.Site.Direct() {
			var pairs []object
			for a, b := range c.Pairs(c.Candidates) {
				pairs = append(pairs, describePair(a, b))
			}
			witness = object{"incompatible_pairs": pairs}
		}
		conflicts = append(conflicts, object{
			"conflict_id": c.ID, "conflict_ref": ref, "conflict_type": c.Site.Type, "conflict_class": c.Class, "conflict_subclass": c.Subclass,
			"detector_id": c.Site.Detector, "key": keyOf(c.Site.Key), "keys": keys, "candidates": names(c.Candidates),
			"distinct_values": view.DistinctValues(c), "annotations": c.Annotations, "witness": witness, "status": cmp.Or(global[ref], merge.Open),
		})
	}
	by := func(members ...string) func(a, b object) int {
		return func(a, b object) (order int) {
			for _, member := range members {
				x, _ := a[member].(string)
				y, _ := b[member].(string)
				order = cmp.Or(order, cmp.Compare(x, y))
			}
			return order
		}
	}
	slices.SortFunc(conflicts, by("conflict_id"))
	slices.SortFunc(lanes, by("conflict_ref", "scope"))
	return conflicts, lanes
}

// describePair gives the bounds of an overlap as the log spelled them.
func describePair(a, b *merge.Entry) object {
	shared, context := merge.Overlap(a.Claim, b.Claim)
	spelled := func(bound string, fromFirst bool) any {
		var line struct{ Claim struct{ Validity object } }
		source := b
		if fromFirst {
			source = a
		}
		_ = json.Unmarshal([]byte(source.Import.Line), &line)
		return line.Claim.Validity[bound]
	}
	return object{
		"claim_ids": []string{name(&a.Header), name(&b.Header)}, "context": context,
		"valid_from": spelled("valid_from", shared.From == a.Valid.From), "valid_until": spelled("valid_until", shared.Until == a.Valid.Until),
	}
}
