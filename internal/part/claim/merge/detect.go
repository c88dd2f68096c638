package merge

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/docket/docket/internal/compute/formula"
	"github.com/docket/docket/record"
)

// failedType is the type of the conflict that a detector raises by failing.
const failedType = "detector_failed"

// A detector is a compiled [Detector].
type detector struct {
	Detector
	find *formula.Program
}

func compileDetector(spec Detector) (*detector, error) {
	switch {
	case spec.ID == "" || spec.ID == directDetector:
		return nil, fmt.Errorf("it needs an id other than %q", directDetector)
	case len(spec.Predicates) == 0:
		return nil, errors.New("it lists no predicates to read")
	case spec.Per != perSubject && spec.Per != perNamespace && spec.Per != perLedger:
		return nil, fmt.Errorf("per is %.40q: want subject, namespace or ledger", spec.Per)
	}
	find, err := formula.Compile(spec.Find, []string{"claims", "decisions"})
	return &detector{spec, find}, err
}

func (d *detector) reads(predicate string) bool { return slices.Contains(d.Predicates, predicate) }

// group returns the selection of keys that d reads together with key.
func (d *detector) group(key Key) Key {
	switch d.Per {
	case perSubject:
		return Key{Namespace: key.Namespace, Subject: key.Subject}
	case perNamespace:
		return Key{Namespace: key.Namespace}
	}
	return Key{}
}

// A detectorClaim is a claim as a detector's expression sees it.
type detectorClaim struct {
	ID          string       `json:"id"`
	Namespace   string       `json:"namespace"`
	Subject     string       `json:"subject"`
	Predicate   string       `json:"predicate"`
	Value       record.Value `json:"value"`
	Kind        string       `json:"kind"`
	Context     Context      `json:"context"`
	From        *int64       `json:"valid_from"` // in microseconds
	Until       *int64       `json:"valid_until"`
	Confidence  json.Number  `json:"confidence"`
	Author      record.Key   `json:"author"`
	Evidence    []labels     `json:"evidence"`
	DerivedFrom []string     `json:"derived_from"`
}

type detectorDecision struct {
	Subject string       `json:"scope"`
	Payload record.Value `json:"payload"`
	Author  record.Key   `json:"author"`
}

// A finding is an element of the list that a detector's expression gives.
type finding struct {
	Candidates []string     `json:"candidates"` // claim ids; the key of the first is the anchor
	Reason     string       `json:"reason"`
	Details    record.Value `json:"witness"`
}

// runDetector adds the conflicts that d finds in each group of its claims.
func (ev *evaluation) runDetector(d *detector) {
	// Topics are in key order, so each group is a run of them.
	var group []Belief
	for _, t := range ev.topics {
		if !d.reads(t.key.Predicate) {
			continue
		}
		if len(group) > 0 && d.group(group[0].Key) != d.group(t.key) {
			ev.detectIn(d, group)
			group = nil
		}
		group = append(group, ev.profile.shownToDetector(ev, t)...)
	}
	if len(group) > 0 {
		ev.detectIn(d, group)
	}
}

// detectIn fails closed: if the expression fails, its claims are in conflict,
// with the error as the reason, and the rest of the view is unharmed.
func (ev *evaluation) detectIn(d *detector, group []Belief) {
	anchor := group[0].Key
	slices.SortFunc(group, func(a, b Belief) int { return byID(a.Entry, b.Entry) })
	conflicts, err := ev.findings(d, group)
	if err != nil {
		var all []*Entry
		for _, belief := range group {
			all = append(all, belief.Claims...)
		}
		failure := d.conflict(Site{anchor, failedType, d.ID}, all)
		failure.Reason = err.Error()
		conflicts = []*Conflict{failure}
	}
	ev.Conflicts = append(ev.Conflicts, conflicts...)
}

func byID(a, b *Entry) int {
	if a.lead != b.lead {
		return bytes.Compare(a.lead[:], b.lead[:])
	}
	return strings.Compare(a.id, b.id)
}

func (d *detector) conflict(site Site, candidates []*Entry) *Conflict {
	slices.SortFunc(candidates, byID)
	candidates = slices.Compact(candidates)
	c := newConflict(site, candidates)
	c.Class, c.Subclass = d.Class, d.Subclass
	for _, e := range candidates {
		c.Keys = append(c.Keys, e.Key)
	}
	slices.SortFunc(c.Keys, Key.Compare)
	c.Keys = slices.Compact(c.Keys)
	return c
}

func (ev *evaluation) findings(d *detector, shown []Belief) ([]*Conflict, error) {
	inputs, err := ev.detectorInputs(d, shown)
	if err != nil {
		return nil, err
	}
	result, err := evaluate(d.find, inputs)
	if err != nil {
		return nil, err
	}
	var findings []finding
	if result[0] != '[' || result.Decode(&findings) != nil {
		return nil, fmt.Errorf(`it gave %.80s, not a list of {"candidates": [ids], "reason", "witness"}`, result)
	}

	claimsOf := map[string][]*Entry{}
	for _, belief := range shown {
		claimsOf[belief.id] = belief.Claims
	}
	// Findings with one anchor share a lane, so they are one conflict.
	var anchors []Key
	candidates, first := map[Key][]*Entry{}, map[Key]finding{}
	for _, f := range findings {
		if len(f.Candidates) == 0 {
			return nil, errors.New("a finding has no candidates")
		}
		if i := slices.IndexFunc(f.Candidates, func(id string) bool { return claimsOf[id] == nil }); i >= 0 {
			return nil, fmt.Errorf("a finding names %.80q, which is not among its claims", f.Candidates[i])
		}
		anchor := claimsOf[f.Candidates[0]][0].Key
		if candidates[anchor] == nil {
			anchors = append(anchors, anchor)
			first[anchor] = f
		}
		for _, id := range f.Candidates {
			candidates[anchor] = append(candidates[anchor], claimsOf[id]...)
		}
	}
	var conflicts []*Conflict
	for _, anchor := range anchors {
		c := d.conflict(Site{anchor, d.Type, d.ID}, candidates[anchor])
		c.Reason, c.Details = first[anchor].Reason, first[anchor].Details
		conflicts = append(conflicts, c)
	}
	return conflicts, nil
}

func (ev *evaluation) detectorInputs(d *detector, shown []Belief) (map[string]record.Value, error) {
	claims := make([]detectorClaim, len(shown))
	for i, belief := range shown {
		claims[i] = ev.forDetector(belief.Entry)
	}
	decisions := []detectorDecision{}
	for _, decision := range ev.Decisions {
		if slices.Contains(d.Decisions, decision.Subject) {
			decisions = append(decisions, detectorDecision{decision.Subject, decision.Payload, decision.Author})
		}
	}
	claimsValue, claimsErr := record.ValueOf(claims)
	decisionsValue, decisionsErr := record.ValueOf(decisions)
	return map[string]record.Value{"claims": claimsValue, "decisions": decisionsValue}, cmp.Or(claimsErr, decisionsErr)
}

func (ev *evaluation) forDetector(e *Entry) detectorClaim {
	from, until := e.Valid.Bounds()
	c := detectorClaim{
		ID: e.id, Namespace: e.Key.Namespace, Subject: e.Key.Subject, Predicate: e.Key.Predicate,
		Value: e.Value, Kind: e.Kind, Context: e.Context, From: (*int64)(from), Until: (*int64)(until),
		Confidence: json.Number(strconv.FormatFloat(e.Confidence, 'e', -1, 64)), Author: e.Author,
		Evidence: []labels{}, DerivedFrom: []string{},
	}
	if c.Context == nil {
		c.Context = Context{}
	}
	for _, ref := range e.Evidence {
		found, _, ok := ev.labelsOf(ref)
		if !ok {
			found = labels{}
		}
		c.Evidence = append(c.Evidence, found)
	}
	for _, ref := range ev.inputsOf(e.Claim) {
		c.DerivedFrom = append(c.DerivedFrom, strings.TrimPrefix(string(ref), namePrefix))
	}
	return c
}
