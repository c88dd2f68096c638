package merge

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/docket/docket/internal/part/claim/canon"
	"github.com/docket/docket/record"
)

// stateFuse is the profile that reads a log as StateFuse 0.3.0 does. All that
// is copied only for compatibility is in this file, and marked as a quirk.
type stateFuse struct{}

// Quirk: a resolver picks unless told not to.
func (stateFuse) defaults() (handle, resolver string) { return handleRaw, resolverHeuristic }

func (stateFuse) id(h *Header) string {
	if h.Import != nil && h.Import.Name != "" {
		return h.Import.Name
	}
	return string(h.Ref)
}

// Quirk: true equals 1.
func (stateFuse) comparable(v record.Value) string { return canon.Comparable(v) }

// Quirk: a rule's own equality ignores its normalisation.
func (stateFuse) operand(_ *rule, v record.Value) record.Value { return v }

// Quirk: gaps are rounded, so that 0.8 − 0.75 is more than 0.05.
func (stateFuse) within(a, b, tolerance number) bool {
	if canon.IsInteger(a.text) && canon.IsInteger(b.text) {
		return withinExactly(a, b, tolerance)
	}
	return withinRounded(a.float, b.float, tolerance.float)
}

func withinRounded(a, b, margin float64) bool { return math.Abs(a-b) <= margin }

// Quirk: retracting a handle kills every claim of that value, for good.
func (stateFuse) reaches(*Retraction, *Claim) bool { return true }

// Quirk: a detector sees a repeated statement as often as it was made, and
// claims that a resolution has rejected.
func (stateFuse) shownToDetector(_ *evaluation, t *topic) []Belief {
	shown := make([]Belief, len(t.claims))
	for i, e := range t.claims {
		shown[i] = alone(e, Undisputed)
	}
	return shown
}

func alone(e *Entry, basis Basis) Belief { return Belief{e, []*Entry{e}, basis} }

// stateFuseHandle returns c's claim_ref, which imported retractions may target.
// Quirk: 1 and 1.0 are equal, and yet have different handles.
func (e *Engine) stateFuseHandle(c *Claim) string {
	named := map[string]any{"key": c.Key.object(), "value": e.rule(c.Key.Predicate).handleValue(c.Value)}
	if c.Kind != Fact {
		named["kind"] = c.Kind
	}
	if len(c.Context) > 0 {
		context := map[string]any{}
		for name, value := range c.Context {
			context[name] = value
		}
		named["context"] = context
	}
	return "sha256:" + canon.Hash(named)
}

// A CollisionError reports different records that were imported under one name.
type CollisionError struct{ Member, Name string }

func (e *CollisionError) Error() string {
	return fmt.Sprintf("two different records have the %s_id %q, which the %s profile cannot read; the %s profile keeps both",
		e.Member, e.Name, ProfileStateFuse, ProfileDefault)
}

// admit folds equal records that share a name.
// Quirk: unequal ones fail the whole view.
func (stateFuse) admit(ops *Ops) (*Ops, error) {
	var errs [7]error
	admitted := *ops
	admitted.Claims, errs[0] = foldNames(ops.Claims, "claim")
	admitted.Evidence, errs[1] = foldNames(ops.Evidence, "evidence")
	admitted.Sources, errs[2] = foldNames(ops.Sources, "source")
	admitted.Derivations, errs[3] = foldNames(ops.Derivations, "derivation")
	admitted.Decisions, errs[4] = foldNames(ops.Decisions, "decision")
	isEvent := func(u *Ruling) bool { return u.Outcome == "" }
	var resolutions, events []*Ruling
	resolutions, errs[5] = foldNames(slices.DeleteFunc(slices.Clone(ops.Rulings), isEvent), "resolution")
	events, errs[6] = foldNames(slices.DeleteFunc(slices.Clone(ops.Rulings), func(u *Ruling) bool { return !isEvent(u) }), "event")
	admitted.Rulings = append(resolutions, events...)
	return &admitted, errors.Join(errs[:]...)
}

// foldNames keeps one operation of each name, and lets it answer for the rest.
// member is where a log line holds the record.
func foldNames[T any, P interface {
	*T
	operation
}](ops []P, member string) ([]P, error) {
	var folded, named []P
	for _, op := range ops {
		if h := op.header(); h.Import == nil || h.Import.Name == "" {
			folded = append(folded, op)
		} else {
			named = append(named, op)
		}
	}
	slices.SortFunc(named, func(a, b P) int {
		g, h := a.header(), b.header()
		return cmp.Or(strings.Compare(g.Import.Name, h.Import.Name), strings.Compare(g.Import.Op, h.Import.Op), byTime(g, h))
	})
	content := func(h *Header) string { return canon.Comparable(members(record.Value(h.Import.Line))[member]) }
	for i, op := range named {
		h := op.header()
		if i == 0 || named[i-1].header().Import.Name != h.Import.Name {
			folded = append(folded, op)
			continue
		}
		kept := P(new(*folded[len(folded)-1]))
		if content(kept.header()) != content(h) {
			return nil, &CollisionError{member, h.Import.Name}
		}
		kept.header().aliases = append(slices.Clip(kept.header().aliases), h.Ref)
		folded[len(folded)-1] = kept
	}
	return folded, nil
}

func (p stateFuse) settle(ev *evaluation) {
	conflicts, resolutions := ev.conflictsByRef(), byRef(ev.ops.Rulings)
	ids := map[Ref]string{}
	if len(ev.Lanes) > 0 {
		for _, e := range ev.Entries {
			for _, ref := range e.Refs() {
				ids[ref] = e.id
			}
		}
	}
	for _, lane := range ev.Lanes {
		p.replay(ev, lane, resolutions)
		if c := conflicts[lane.Conflict]; c != nil && lane.Current != nil {
			p.reopenIfOutdated(lane, c, ids)
		}
	}
	for ref, c := range conflicts {
		// Quirk: a named lane hides the global one even when nothing in it applies.
		c.Lane = cmp.Or(ev.lanes[laneKey{ref, ev.Query.LaneName}], ev.lanes[laneKey{ref, ""}])
		if c.Lane != nil {
			c.Status = cmp.Or(c.Lane.Status, Open)
		}
	}
}

// replay sets a lane's status from its rulings.
// Quirk: of concurrent rulings, the one with the later clock wins in silence.
func (p stateFuse) replay(ev *evaluation, lane *Lane, resolutions map[Ref][]*Ruling) {
	eventsLast := func(u *Ruling) int { return min(len(u.Status), 1) }
	slices.SortFunc(lane.Rulings, func(a, b *Ruling) int {
		return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(eventsLast(a), eventsLast(b)), cmp.Compare(p.id(&a.Header), p.id(&b.Header)))
	})
	inForce := func(u *Ruling) bool { return ev.Query.applies(u.Valid) && !ev.withdrawn(u) }
	for _, u := range lane.Rulings {
		if !inForce(u) {
			continue
		}
		lane.Current, lane.Status = nil, u.Status
		switch {
		case u.Outcome != "":
			lane.Current = u
		case u.Status == Resolved:
			lane.Status = Open
			for _, named := range resolutions[u.Resolution] {
				if named.Outcome != "" && inForce(named) && slices.Contains(lane.Rulings, named) && named.Observed == u.Observed {
					lane.Current = named
				}
			}
		}
		switch {
		case lane.Current == nil:
		case lane.Current.Outcome == Abstain:
			lane.Status = Deferred
		default:
			lane.Status = Resolved
		}
	}
}

// reopenIfOutdated reopens a lane whose resolution does not cover the conflict.
// Quirk: it does not matter which rules the resolution was made under.
func (stateFuse) reopenIfOutdated(lane *Lane, c *Conflict, ids map[Ref]string) {
	u := lane.Current
	var listed []string
	for _, ref := range u.listed() {
		listed = append(listed, cmp.Or(ids[ref], strings.TrimPrefix(string(ref), namePrefix)))
	}
	covers := len(setOf(u.listed()).among(c.Candidates)) == len(c.Candidates) &&
		(u.Import == nil || u.Observed == c.Site.conflictID(sortedSet(listed)))
	if u.Outcome != Preserve && u.Outcome != Abstain {
		covers = covers && len(setOf(u.Selected).among(c.Candidates)) == 1
	}
	if !covers {
		lane.Status = Reopened
	}
	lane.Effective = lane.Status == Resolved
}

// A projection is what StateFuse shows for one key.
type projection struct {
	selected   *Entry
	basis      Basis
	compatible []*Entry
}

func (p stateFuse) project(ev *evaluation) {
	shown := make(map[Key]*projection, len(ev.topics))
	for _, t := range ev.topics {
		shown[t.key] = p.projectKey(ev, t)
	}
	detected := slices.DeleteFunc(slices.Clone(ev.Conflicts), func(c *Conflict) bool { return c.Site.Direct() })
	slices.SortFunc(detected, func(a, b *Conflict) int { return cmp.Compare(a.ID, b.ID) })
	for _, c := range detected {
		// Quirk: an unresolved conflict across keys suppresses nothing.
		c.Unresolved = !c.Settled()
		if c.Unresolved {
			continue
		}
		for _, e := range setOf(c.Lane.Current.Rejected).among(c.Candidates) {
			shown[e.Key].remove(e)
			e.State, e.Cause = Rejected, &c.Lane.Current.Header
		}
	}
	for _, t := range ev.topics {
		if s := shown[t.key]; s.selected != nil {
			s.selected.State, s.selected.basis = Selected, s.basis
			ev.Selected = append(ev.Selected, alone(s.selected, s.basis))
		}
		for _, e := range shown[t.key].compatible {
			ev.Compatible = append(ev.Compatible, alone(e, Undisputed))
		}
	}
}

// Quirk: a removal that leaves one compatible claim makes it the selection.
func (s *projection) remove(e *Entry) {
	if s.selected == e {
		s.selected = nil
	}
	if i := slices.Index(s.compatible, e); i >= 0 {
		s.compatible = slices.Delete(s.compatible, i, i+1)
		if len(s.compatible) == 1 {
			*s = projection{selected: s.compatible[0]}
		}
	}
}

func (p stateFuse) projectKey(ev *evaluation, t *topic) *projection {
	s, c := new(projection), t.conflict
	for _, e := range t.claims {
		e.State = Disputed
		if !e.statement.clashes {
			e.State = Compatible
			s.compatible = append(s.compatible, e)
		}
	}
	differs := func(e *Entry) bool { return !t.rule.same(t.claims[0].statement.comparand, e.statement.comparand) }
	switch {
	case c == nil && !slices.ContainsFunc(t.claims, differs):
		// Quirk: a rejected claim is selected once its conflict has gone.
		return &projection{selected: slices.MaxFunc(t.claims, func(a, b *Entry) int {
			return cmp.Or(cmp.Compare(a.Confidence, b.Confidence), cmp.Compare(a.Time, b.Time),
				cmp.Compare(len(a.Evidence), len(b.Evidence)), byID(a, b))
		})}
	case c == nil:
	case c.Settled():
		u := c.Lane.Current
		for _, e := range c.Candidates {
			e.State = Compatible
		}
		for _, e := range setOf(u.Rejected).among(c.Candidates) {
			e.State, e.Cause = Rejected, &u.Header
		}
		if chosen := setOf(u.Selected).among(c.Candidates); len(chosen) > 0 {
			s.selected, s.basis = chosen[0], ByResolution
		}
	case c.Status == Deferred || c.Status == Reopened && c.Lane.Current != nil:
		c.Unresolved = true
	default:
		// Quirk: after an event clears a resolution, this may pick its loser.
		c.Pick = p.pick(ev, c)
		s.selected, s.basis, c.Unresolved = c.Pick, ByHeuristic, c.Pick == nil
	}
	return s
}

func (stateFuse) pick(ev *evaluation, c *Conflict) *Entry {
	if !ev.mayGuess(c) {
		return nil
	}
	// Quirk: repeated and dangling evidence counts, and revoked evidence is no penalty.
	ranked := ev.rank(c, func(e *Entry) score { return ev.score(e, e.Evidence) })
	best := ranked[0]
	if ev.resolver.Kind == resolverHeuristic {
		// Quirk: a tie goes to the smallest id.
		for _, rival := range ranked {
			if rival.score == best.score {
				best = rival
			}
		}
		return best.Entry
	}
	// Quirk: a rival is a claim that prints differently, so "1" is no rival of 1.
	printed := pythonString(best.Value)
	rival := slices.IndexFunc(ranked, func(s scored) bool { return pythonString(s.Value) != printed })
	if rival >= 0 && ev.tooClose(best.score, ranked[rival].score, withinRounded) {
		return nil
	}
	return best.Entry
}

func pythonString(v record.Value) string {
	if text, ok := TextOf(v); ok {
		return text
	}
	switch v {
	case "true":
		return "True"
	case "false":
		return "False"
	case "null":
		return "None"
	}
	return string(canon.Append(nil, v))
}
