package merge

import (
	"cmp"
	"slices"
)

// A Lane is one history of rulings on a conflict's site. A site has a global lane, and
// may have named ones. Requests and records call the name a scope.
type Lane struct {
	Conflict string    // the site's ref
	LaneName string    // empty for the global lane
	Rulings  []*Ruling // oldest first

	Status    Status  // empty if no ruling applies at the query's time
	Current   *Ruling // the resolution that was last in force, even if stale
	Effective bool    // whether Current settles the conflict as it is now
}

type laneKey struct{ conflict, name string }

// findLanes files the rulings that were made by right.
func (ev *evaluation) findLanes() {
	ev.lanes = map[laneKey]*Lane{}
	for _, u := range ev.ops.Rulings {
		if !ev.rights().MayResolve(u.Author) {
			ev.ignore(&u.Header, "resolve")
			continue
		}
		key := laneKey{u.Conflict, u.LaneName}
		if ev.lanes[key] == nil {
			ev.lanes[key] = &Lane{Conflict: u.Conflict, LaneName: u.LaneName}
			ev.Lanes = append(ev.Lanes, ev.lanes[key])
		}
		ev.lanes[key].Rulings = append(ev.lanes[key].Rulings, u)
	}
	for _, lane := range ev.Lanes {
		slices.SortFunc(lane.Rulings, func(a, b *Ruling) int { return byTime(&a.Header, &b.Header) })
	}
	slices.SortFunc(ev.Lanes, func(a, b *Lane) int {
		return cmp.Or(cmp.Compare(a.Conflict, b.Conflict), cmp.Compare(a.LaneName, b.LaneName))
	})
}

// withdrawn reports whether someone who may resolve has retracted a ruling.
func (ev *evaluation) withdrawn(u *Ruling) bool {
	return ev.retractionOf(&u.Header, ev.rights().MayResolve) != nil
}

// conflictsByRef returns the conflicts that have lanes, under their refs.
func (ev *evaluation) conflictsByRef() map[string]*Conflict {
	index := map[string]*Conflict{}
	if len(ev.Lanes) == 0 {
		return index // and no ref is hashed
	}
	for _, c := range ev.Conflicts {
		index[c.Site.Ref()] = c
	}
	return index
}

// A refSet holds one of a ruling's lists.
type refSet map[Ref]bool

func setOf(lists ...[]Ref) refSet {
	set := refSet{}
	for _, ref := range slices.Concat(lists...) {
		set[ref] = true
	}
	return set
}

func (s refSet) has(h *Header) bool {
	return s[h.Ref] || slices.ContainsFunc(h.aliases, func(alias Ref) bool { return s[alias] })
}

// among returns the claims that s holds.
func (s refSet) among(claims []*Entry) []*Entry {
	return slices.DeleteFunc(slices.Clone(claims), func(e *Entry) bool { return !s.has(&e.Header) })
}

// without returns the claims that s does not hold.
func (s refSet) without(claims []*Entry) []*Entry {
	return slices.DeleteFunc(slices.Clone(claims), func(e *Entry) bool { return s.has(&e.Header) })
}
