package merge

import (
	"maps"
	"slices"

	"github.com/docket/docket/api"
	"github.com/docket/docket/record"
)

// Changes are the differences between two views, as their readers would see them.
type Changes struct {
	// Lost and Gained are the beliefs that share no claim with one of the other view.
	Lost, Gained []Belief
	// Closed are the sites that are no longer in conflict, and Opened the new ones.
	Closed, Opened []*Conflict
	// Altered are the later conflicts of the sites whose candidates or status differ.
	Altered []*Conflict
}

// None reports whether the views come to the same.
func (c Changes) None() bool {
	return len(c.Lost)+len(c.Gained)+len(c.Closed)+len(c.Opened)+len(c.Altered) == 0
}

// Compare returns what changes from one view to another.
func Compare(before, after *View) Changes {
	changes := Changes{Lost: onlyIn(before, after), Gained: onlyIn(after, before)}
	earlier := make(map[Site]*Conflict, len(before.Conflicts))
	for _, c := range before.Conflicts {
		earlier[c.Site] = c
	}
	for _, c := range after.Conflicts {
		switch was := earlier[c.Site]; {
		case was == nil:
			changes.Opened = append(changes.Opened, c)
		case was.Status != c.Status || !slices.Equal(records(was.Candidates), records(c.Candidates)):
			changes.Altered = append(changes.Altered, c)
		}
		delete(earlier, c.Site)
	}
	changes.Closed = slices.DeleteFunc(slices.Clone(before.Conflicts), func(c *Conflict) bool { return earlier[c.Site] == nil })
	return changes
}

// records names claims in a way that does not depend on the profile.
func records(claims []*Entry) []Ref { return sortedSet(entryRefs(claims)) }

func onlyIn(view, other *View) []Belief {
	selectedThere := func(e *Entry) bool {
		there := other.Entry(e.Record)
		return there != nil && there.State == Selected
	}
	return slices.DeleteFunc(slices.Clone(view.Selected), func(b Belief) bool { return slices.ContainsFunc(b.Claims, selectedThere) })
}

// RuleChanges returns the members in which two contracts differ. It is never nil.
func RuleChanges(from, to *Engine) []api.RuleChange {
	changes := []api.RuleChange{}
	before, after := from.clauses(), to.clauses()
	for _, member := range sortedSet(slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))) {
		if before[member] != after[member] {
			changes = append(changes, api.RuleChange{Member: member, From: before[member], To: after[member]})
		}
	}
	return changes
}

// clauses returns a contract's members, with each predicate and detector on its own.
func (e *Engine) clauses() map[string]record.Value {
	clauses := members(e.Text)
	for name, rule := range members(clauses["predicates"]) {
		clauses["predicates."+name] = rule
	}
	for _, d := range e.Contract.Detectors {
		clauses["detectors."+d.ID], _ = record.ValueOf(d) // a part of a contract that has been encoded whole
	}
	delete(clauses, "predicates")
	delete(clauses, "detectors")
	return clauses
}
