package merge

import (
	"cmp"
	"slices"
	"strings"

	"github.com/docket/docket/record"
)

// A Query says which beliefs to view.
type Query struct {
	Select   Key         // the keys to show
	At       record.When // zero for claims that are valid at any time
	Context  Context     // leaves out claims that give one of these names another value
	LaneName string      // the lane to follow, where it has rulings
	Resolver string      // a kind of resolver to use in place of the contract's
}

// A View is what a set of operations comes to under a contract.
type View struct {
	Engine *Engine
	Query  Query
	Ops    *Ops

	// Selected holds the beliefs, in key order.
	Selected []Belief
	// Compatible holds claims that are neither selected nor disputed. Only the
	// StateFuse profile has any: the default selects them.
	Compatible []Belief
	// Conflicts holds every conflict, resolved or not, by key and then by id.
	Conflicts []*Conflict
	// Lanes holds the lanes that have rulings, by conflict ref and then by name.
	Lanes []*Lane
	// Entries holds every claim on the selected keys, by key and then by id.
	Entries []*Entry
	// Decisions holds the decisions that stand, oldest first.
	Decisions []*Decision
	// Bans holds the bans that stand on the selected keys, oldest first.
	Bans []*Ban
	// Ignored holds the operations that are unreadable or lack the right.
	Ignored []Ignored

	entries map[Ref]*Entry
}

// A State is what has become of a claim in a view.
type State string

// The states. A claim in any of the last four is active.
const (
	Retracted    State = "retracted"
	Banned       State = "banned"
	Inapplicable State = "inapplicable" // at another time or in another context
	Selected     State = "selected"
	Compatible   State = "compatible"
	Disputed     State = "disputed" // a candidate in an unresolved conflict
	Rejected     State = "rejected" // by a resolution or, in StateFuse, by the resolver
)

// An Entry is a claim as a view sees it.
type Entry struct {
	*Claim
	State State
	Cause *Header // the retraction, ban or resolution behind State, if there is one

	basis     Basis // if it is selected
	id        string
	lead      [8]byte    // of id, which mostly settles its order
	statement *statement // nil unless active
}

// Active reports whether the claim is unretracted and applies to the query.
func (e *Entry) Active() bool { return e.statement != nil }

// Withdrawn reports whether the claim is retracted, banned or rejected.
func (e *Entry) Withdrawn() bool {
	return e.State == Retracted || e.State == Banned || e.State == Rejected
}

// Stands reports whether the claim is active, and no resolution has rejected it.
func (e *Entry) Stands() bool { return e.Active() && e.State != Rejected }

// DescribeState says what has become of the claim, and through which record.
func (e *Entry) DescribeState() string {
	if e.Cause == nil {
		return "it is " + string(e.State)
	}
	return "it is " + string(e.State) + " by " + e.Cause.Token().String()
}

// A Basis says why a belief is selected.
type Basis string

// The bases.
const (
	Undisputed   Basis = ""
	ByResolution Basis = "resolution"
	ByHeuristic  Basis = "heuristic" // a guess: the conflict is still there
)

// A Belief is one line of a view: a statement, however often it was made.
type Belief struct {
	*Entry          // the claim that stands for it
	Claims []*Entry // all that make it
	Basis  Basis
}

// DistinctAuthors returns the number of distinct keys that signed the belief's claims.
func (b Belief) DistinctAuthors() int {
	if len(b.Claims) == 1 {
		return 1
	}
	authors := map[record.Key]bool{}
	for _, e := range b.Claims {
		authors[e.Author] = true
	}
	return len(authors)
}

// beliefOf returns the belief of claims that make one statement. The latest
// stands for it, since its evidence is the freshest.
func beliefOf(claims []*Entry, basis Basis) Belief {
	latest := slices.MaxFunc(claims, func(a, b *Entry) int { return byTime(&a.Header, &b.Header) })
	return Belief{latest, claims, basis}
}

// An evaluation is a view in the making.
type evaluation struct {
	*View
	profile  profile
	ops      *Ops // as the profile admitted them
	resolver Resolver

	topics      []*topic
	retractions map[Ref][]*Retraction // by target
	successions map[Ref][]*Retraction // by successor, if they were entitled
	evidence    map[Ref][]*Evidence   // made when first needed
	sources     map[Ref][]*Source
	sourceTypes map[Ref]string // of the evidence that has one
	derivations map[Ref][]*Derivation
	lanes       map[laneKey]*Lane
}

// View evaluates ops, which must hold all that [Engine.Gather] finds for q.
// Only the StateFuse profile lets an operation make it fail.
func (e *Engine) View(ops *Ops, q Query) (*View, error) {
	admitted, err := e.profile.admit(ops)
	if err != nil {
		return nil, err
	}
	resolver := e.Contract.Resolver
	resolver.Kind = cmp.Or(q.Resolver, resolver.Kind)
	if resolver, err = resolver.complete(); err != nil {
		return nil, err
	}
	ev := &evaluation{
		View:    &View{Engine: e, Query: q, Ops: ops, Ignored: slices.Clone(ops.Unreadable)},
		profile: e.profile, ops: admitted, resolver: resolver,
		sources: byRef(admitted.Sources), derivations: byRef(admitted.Derivations),
	}
	ev.findSourceTypes()
	ev.findActive()
	for _, t := range ev.topics {
		t.conflict = ev.directConflict(t)
		if t.conflict != nil {
			ev.Conflicts = append(ev.Conflicts, t.conflict)
		}
	}
	ev.findLanes()
	e.profile.settle(ev)
	// Detectors may depend on how the direct conflicts were settled, and add
	// conflicts that have to be settled in turn.
	if len(e.detectors) > 0 {
		for _, d := range e.detectors {
			ev.runDetector(d)
		}
		e.profile.settle(ev)
	}
	slices.SortFunc(ev.Conflicts, func(a, b *Conflict) int {
		return cmp.Or(a.Site.Key.Compare(b.Site.Key), strings.Compare(a.ID, b.ID))
	})
	e.profile.project(ev)
	ev.narrow()
	return ev.View, nil
}

// byRef indexes operations by their Refs, in an order that every replica shares.
func byRef[T operation](ops []T) map[Ref][]T {
	index := make(map[Ref][]T, len(ops))
	for _, op := range ops {
		for _, ref := range op.header().Refs() {
			index[ref] = append(index[ref], op)
			slices.SortFunc(index[ref], func(a, b T) int { return byTime(a.header(), b.header()) })
		}
	}
	return index
}

// narrow drops the keys that were read only for their bearing on the selection.
func (ev *evaluation) narrow() {
	slices.SortFunc(ev.Ignored, func(a, b Ignored) int { return cmp.Or(byTime(a.Header, b.Header), cmp.Compare(a.Reason, b.Reason)) })
	ev.Ignored = slices.CompactFunc(ev.Ignored, func(a, b Ignored) bool { return a.Record == b.Record })
	wanted := ev.Query.Select
	if wanted == (Key{}) {
		return
	}
	outside := func(b Belief) bool { return !wanted.Selects(b.Key) }
	ev.Selected = slices.DeleteFunc(ev.Selected, outside)
	ev.Compatible = slices.DeleteFunc(ev.Compatible, outside)
	ev.Entries = slices.DeleteFunc(slices.Clone(ev.Entries), func(e *Entry) bool { return !wanted.Selects(e.Key) })
	ev.Conflicts = slices.DeleteFunc(ev.Conflicts, func(c *Conflict) bool { return !slices.ContainsFunc(c.Keys, wanted.Selects) })
}

// Entry returns the entry of a claim's record, or nil. It is for one goroutine.
func (v *View) Entry(id record.ID) *Entry {
	if v.entries == nil {
		v.entries = make(map[Ref]*Entry, len(v.Entries))
		for _, e := range v.Entries {
			for _, ref := range e.Refs() {
				v.entries[ref] = e
			}
		}
	}
	return v.entries[RefOf(id)]
}

// WithRepeats returns the claims that make the same statement as e, and have its state.
func (e *Entry) WithRepeats() Belief {
	claims := []*Entry{e}
	if e.Active() {
		claims = slices.DeleteFunc(slices.Clone(e.statement.claims), func(other *Entry) bool { return other.State != e.State })
	}
	return beliefOf(claims, e.basis)
}

// Alone returns a line that has only this claim.
func (e *Entry) Alone() Belief { return alone(e, e.basis) }

// ConflictsOn returns the conflicts that have a candidate on a key.
func (v *View) ConflictsOn(key Key) []*Conflict {
	return slices.DeleteFunc(slices.Clone(v.Conflicts), func(c *Conflict) bool { return !slices.Contains(c.Keys, key) })
}

// Statements groups active claims into one line for each thing that they say.
// Any other claim has a line of its own.
func Statements(claims []*Entry) []Belief {
	var groups [][]*Entry
	position := map[*statement]int{}
	for _, e := range claims {
		i, seen := position[e.statement]
		if !seen || !e.Active() {
			i = len(groups)
			position[e.statement] = i
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], e)
	}
	lines := make([]Belief, len(groups))
	for i, group := range groups {
		lines[i] = beliefOf(group, Undisputed)
		lines[i].Basis = lines[i].basis
	}
	slices.SortFunc(lines, func(a, b Belief) int { return cmp.Or(a.Key.Compare(b.Key), byTime(&a.Header, &b.Header)) })
	return lines
}
