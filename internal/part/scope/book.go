package scope

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
)

// A book is all that the ledger holds about one scope, each list in log order.
type book struct {
	versions   []*Declaration
	placements []*Placement
	gaps       []*Gap // and refusals
	erased     []*ledger.Stored
	logSize    int64 // when it was read

	placed   map[string]*Placement // by unit
	gapped   map[gapKey]*Gap
	replaced map[record.ID][]*Placement // by the placement that they replace
}

type gapKey struct {
	cause Cause
	unit  string
	hole  Hole
}

func (b *book) name() string         { return b.versions[0].Name }
func (b *book) identity() record.ID  { return b.versions[0].identity() }
func (b *book) latest() *Declaration { return b.versions[len(b.versions)-1] }

func readBook(v shelf, name string) (b *book, err error) {
	b = &book{placed: map[string]*Placement{}, gapped: map[gapKey]*Gap{}, replaced: map[record.ID][]*Placement{}}
	if b.versions, err = findVersions(v, name); err != nil {
		return nil, err
	}
	if b.logSize, err = v.Size(); err != nil {
		return nil, err
	}
	placements, err := readAll(v, PlacementKind, b.name(), parsePlacement)
	if err != nil {
		return nil, err
	}
	byID := map[record.ID]*Placement{}
	for _, p := range placements {
		if p.Scope == b.identity() {
			b.enter(p)
			byID[p.Token.ID] = p
		}
	}
	for _, kind := range []record.Kind{GapKind, RefusalKind} {
		gaps, err := readAll(v, kind, b.name(), parseGap)
		if err != nil {
			return nil, err
		}
		for _, g := range gaps {
			if g.Scope == b.identity() {
				b.enterGap(g)
			}
		}
	}
	reviews, err := readAll(v, ReviewKind, b.name(), parseReview)
	if err != nil {
		return nil, err
	}
	for _, review := range reviews {
		if p := byID[review.Placement.ID]; p != nil {
			p.Review = review
		}
	}
	b.erased, err = v.Tombstones(b.name())
	// Those from before belong to an erased scope of the same name.
	b.erased = slices.DeleteFunc(b.erased, func(s *ledger.Stored) bool {
		return s.Pos < b.versions[0].pos && s.ID != b.identity() || !v.Accepts(s)
	})
	return b, err
}

func (b *book) enter(p *Placement) {
	b.placements, b.placed[p.Unit()] = append(b.placements, p), p
	for _, earlier := range p.Replaces {
		b.replaced[earlier.ID] = append(b.replaced[earlier.ID], p)
	}
}

func (b *book) enterGap(g *Gap) {
	b.gaps = append(b.gaps, g)
	for _, key := range g.keys() {
		b.gapped[key] = g
	}
}

func (g *Gap) keys() (keys []gapKey) {
	if g.Hole != nil {
		return []gapKey{{cause: g.Cause, hole: *g.Hole}}
	}
	for _, unit := range g.units() {
		keys = append(keys, gapKey{cause: g.Cause, unit: unit})
	}
	return keys
}

// has returns the gap or refusal that names a unit for one of the causes, or nil.
func (b *book) has(unit string, causes ...Cause) *Gap {
	for _, cause := range causes {
		if g := b.gapped[gapKey{cause: cause, unit: unit}]; g != nil {
			return g
		}
	}
	return nil
}

// verdictless returns the record of why a unit can have no placement, or nil.
func (b *book) verdictless(unit string) *Gap {
	return b.has(unit, Predates, Unreadable, Empty, CleanMerge, TooLarge, Partial)
}

// settled reports whether there is nothing more to be done about a unit.
func (b *book) settled(unit string) bool { return b.placed[unit] != nil || b.verdictless(unit) != nil }

// unrecorded returns the part of a gap that no record names yet, or nil.
func (b *book) unrecorded(g *Gap) *Gap {
	if g.Hole != nil {
		if b.gapped[g.keys()[0]] != nil {
			return nil
		}
		return g
	}
	rest := *g
	recorded := func(unit string) bool { return b.has(unit, g.Cause) != nil }
	rest.Commits, rest.Runs = slices.DeleteFunc(slices.Clone(g.Commits), recorded), slices.DeleteFunc(slices.Clone(g.Runs), recorded)
	if len(rest.units()) == 0 {
		return nil
	}
	return &rest
}

// assess sets a gap's Detail and Open.
func (b *book) assess(g *Gap) *Gap {
	uncovered := func(unit string) bool { return !b.settled(unit) }
	if g.Cause == Rewritten {
		uncovered = func(unit string) bool { return b.placed[unit] == nil || b.replaced[b.placed[unit].Token.ID] == nil }
	}
	g.Detail = g.describe()
	switch g.Cause {
	case Skipped, Shallow, NoTrees, Rewritten:
		g.Open = slices.ContainsFunc(g.units(), uncovered)
	case Missing:
		holes, _ := b.holes(record.Key{})
		g.Open = g.Hole != nil && slices.ContainsFunc(holes, func(h *Gap) bool { return h.Cause == Missing && h.Hole.Author == g.Hole.Author })
	default:
		g.Open = !g.Cause.nothing()
	}
	return g
}

// holes returns the gaps in each author's sequence of placements, and the last
// number that one author has used.
func (b *book) holes(author record.Key) (gaps []*Gap, last int) {
	erased := map[record.ID]bool{}
	all := slices.Clone(b.placements)
	for _, s := range b.erased {
		if erased[s.ID] = true; s.Kind == PlacementKind {
			all = append(all, &Placement{Entry: entryOf(s)}) // its number went with it
		}
	}
	slices.SortStableFunc(all, func(a, b *Placement) int { return cmp.Compare(a.Time, b.Time) })
	reached := map[record.Key]int{}
	for _, p := range all {
		next := reached[p.Author] + 1
		switch {
		case p.Sequence == 0:
			gaps = append(gaps, &Gap{Cause: Evicted, Hole: &Hole{p.Author, next, next}})
			reached[p.Author] = next
			continue
		case p.Sequence > next:
			gaps = append(gaps, &Gap{Cause: Missing, Hole: &Hole{p.Author, next, p.Sequence - 1}})
		}
		reached[p.Author] = max(reached[p.Author], p.Sequence)
		inputs := p.inputs
		if i := slices.IndexFunc(b.versions, func(s *Declaration) bool { return s.Token == p.Version }); i >= 0 {
			inputs = slices.Concat(inputs, b.versions[i].inputs)
		}
		if slices.ContainsFunc(inputs, func(id record.ID) bool { return erased[id] }) {
			g := gapAt(Evicted, p.Unit())
			g.Hole = &Hole{p.Author, p.Sequence, p.Sequence}
			gaps = append(gaps, g)
		}
	}
	return gaps, reached[author]
}

// intact returns an error if a version of the scope is gone, because the one
// before it would otherwise judge its work.
func (b *book) intact() error {
	evicted := slices.ContainsFunc(b.erased, func(s *ledger.Stored) bool { return s.Kind == ScopeKind })
	for i, s := range b.versions {
		if !evicted && s.Version > i+1 {
			return fmt.Errorf("%w: version %d of scope %s", ErrMissing, i+1, b.name())
		}
	}
	if evicted {
		return fmt.Errorf("%w: a version of %s was evicted, so no more work can be placed in it; declare another", ErrNoScope, b.name())
	}
	return nil
}

// governing returns the version that a commit was made under: the last of those
// that it does not predate.
func (b *book) governing(commit string) *Declaration {
	governing := b.versions[0]
	for _, s := range b.versions[1:] {
		if s.lists(commit) {
			break
		}
		governing = s
	}
	return governing
}

// waits reports whether a placement's corrective pass is open. A pass moves on to
// the rewritten commit if that drifts too, and otherwise stays.
func (b *book) waits(p *Placement) bool {
	moved := slices.ContainsFunc(b.replaced[p.Token.ID], func(later *Placement) bool { return later.Verdict == Drift })
	return p.Verdict == Drift && p.Review == nil && !moved
}

func (b *book) waiting() []*Placement {
	return slices.DeleteFunc(slices.Clone(b.placements), func(p *Placement) bool { return !b.waits(p) })
}
