package merge

import (
	"errors"
	"fmt"
	"slices"
)

// A Choice is what someone decides about a conflict: an Outcome or a Status.
type Choice struct {
	Outcome Outcome
	Select  []*Entry // candidates to keep
	Reject  []*Entry // candidates to drop
	Status  Status
}

// Rule returns the ruling that records a choice about c, in the lane that the
// view follows. It pins the rules that found the conflict, and replaces all
// that the view has seen in that lane.
func (v *View) Rule(c *Conflict, choice Choice) (*Ruling, error) {
	u := &Ruling{
		Site: c.Site, Conflict: c.Site.Ref(), Observed: c.ID, LaneName: v.Query.LaneName, Rules: v.Engine.rulesAt(c.Site),
		Outcome: choice.Outcome, Status: choice.Status, Valid: Always(),
	}
	for _, lane := range v.Lanes {
		if lane.Conflict == u.Conflict && lane.LaneName == u.LaneName {
			for _, earlier := range lane.Rulings {
				u.Replaces = append(u.Replaces, earlier.Ref)
			}
		}
	}
	switch choice.Outcome {
	case "":
		return u, nil
	case Preserve, Abstain:
		u.Retained = entryRefs(c.Candidates)
		return u, nil
	}

	before := new(Ruling)
	if c.Lane != nil && c.Lane.Current != nil && c.Lane.Current.Rules == u.Rules {
		before = c.Lane.Current
	}
	selected, rejected, retained, err := c.divide(choice, setOf(before.Rejected))
	if err != nil {
		return nil, err
	}
	// What the last resolution said of claims that are not at issue now, such as
	// those of another day, still holds.
	atIssue := refSet{}
	for _, e := range c.Candidates {
		atIssue[e.Ref] = true
	}
	aside := func(refs ...[]Ref) []Ref {
		return slices.DeleteFunc(sortedSet(slices.Concat(refs...)), func(ref Ref) bool { return atIssue[ref] })
	}
	u.Selected = entryRefs(selected)
	u.Rejected = append(entryRefs(rejected), aside(before.Rejected)...)
	u.Retained = append(entryRefs(retained), aside(before.Selected, before.Retained)...)
	return u, nil
}

func entryRefs(claims []*Entry) []Ref {
	refs := make([]Ref, len(claims))
	for i, e := range claims {
		refs[i] = e.Ref
	}
	return refs
}

// divide sorts the candidates by a choice. On one key, those that the choice
// does not bear on and that still clash are in no list, and so stay in conflict.
func (c *Conflict) divide(choice Choice, rejectedBefore refSet) (selected, rejected, retained []*Entry, err error) {
	if err := c.check(choice); err != nil {
		return nil, nil, nil, err
	}
	anyOf := func(claims []*Entry, test func(*statement) bool) bool {
		return slices.ContainsFunc(claims, func(e *Entry) bool { return test(e.statement) })
	}
	for _, e := range c.Candidates {
		same := func(s *statement) bool { return s == e.statement }
		var loses bool
		switch {
		case slices.Contains(choice.Select, e):
			selected = append(selected, e)
			continue
		case anyOf(choice.Select, same):
		case anyOf(choice.Reject, same):
			loses = true
		case !c.Site.Direct():
			loses = len(choice.Reject) == 0
		case anyOf(choice.Select, e.statement.overlaps):
			loses = anyOf(choice.Select, func(s *statement) bool { return c.rule.clash(s, e.statement) })
		default:
			loses = rejectedBefore.has(&e.Header)
		}
		if loses {
			rejected = append(rejected, e)
		} else {
			retained = append(retained, e)
		}
	}
	if c.Site.Direct() {
		undecided := c.rule.clashing(retained)
		retained = slices.DeleteFunc(retained, func(e *Entry) bool { return undecided[e.statement] })
		if len(selected)+len(retained) == 0 {
			return nil, nil, nil, errors.New("that leaves no value standing alone; select one, or retract those that are wrong")
		}
	}
	if len(selected) == 0 && len(retained) > 0 {
		selected, retained = retained[:1], retained[1:]
	}
	return selected, rejected, retained, nil
}

func (c *Conflict) check(choice Choice) error {
	for _, e := range slices.Concat(choice.Select, choice.Reject) {
		if !slices.Contains(c.Candidates, e) {
			return fmt.Errorf("the claim %s is not a candidate in this conflict", e.Ref)
		}
	}
	for a, b := range c.Pairs(choice.Select) {
		return fmt.Errorf("the claims %s and %s disagree; to keep both, preserve the conflict", a.Ref, b.Ref)
	}
	for _, e := range choice.Reject {
		if slices.ContainsFunc(choice.Select, func(kept *Entry) bool { return kept.statement == e.statement }) {
			return fmt.Errorf("what the claim %s says is both selected and rejected", e.Ref)
		}
	}
	return nil
}

// Successor returns the claim that would replace a direct conflict's candidates,
// less its value: it holds whenever any of them does, in the context that they share.
func (c *Conflict) Successor() (*Claim, error) {
	if !c.Site.Direct() {
		return nil, errors.New("a conflict across keys has no one value to replace; correct a claim, or reject some")
	}
	first := c.Candidates[0]
	next := &Claim{Key: c.Site.Key, Kind: first.Kind, Context: Context{}, Valid: first.Valid, Confidence: 1}
	for name, value := range first.Context {
		if !slices.ContainsFunc(c.Candidates, func(e *Entry) bool { return !e.Context[name].Equal(value) }) {
			next.Context[name] = value
		}
	}
	for _, e := range c.Candidates {
		next.Valid = Interval{min(next.Valid.From, e.Valid.From), max(next.Valid.Until, e.Valid.Until)}
		if e.Kind != next.Kind {
			next.Kind = Fact
		}
	}
	return next, nil
}
