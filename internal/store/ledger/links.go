package ledger

import (
	"iter"
	"slices"

	"github.com/docket/docket/record"
)

// A Rel is the field through which one record cites another, or a source.
type Rel int

// The values are stored.
const (
	ByInputs     Rel = 1
	ByRefs       Rel = 2
	BySupersedes Rel = 3
	BySources    Rel = 4

	// These are in the body of an eviction.
	byEviction         Rel = 5
	byErasedSupersedes Rel = 6
	byDropped          Rel = 7
	byErasedFollows    Rel = 8
)

// eachLink calls visit for everything that a record cites.
func eachLink(s *Stored, visit func(Rel, [32]byte)) {
	ids := func(rel Rel, targets []record.ID) {
		for _, id := range targets {
			visit(rel, id)
		}
	}
	ids(ByInputs, s.Inputs)
	ids(ByRefs, s.Refs)
	ids(BySupersedes, s.Supersedes)
	for _, digest := range s.Sources {
		visit(BySources, digest)
	}
	if e := evictionIn(s); e != nil {
		visit(byEviction, e.Target)
		ids(byErasedSupersedes, e.Supersedes)
		ids(byErasedFollows, e.Follows)
		for _, digest := range e.Dropped {
			visit(byDropped, digest)
		}
	}
}

// Citing yields, in log order, the records that cite an id or a digest.
func (v *View) Citing(target [32]byte, rel Rel) iter.Seq2[*Stored, error] {
	cites := func(s *Stored) (found bool) {
		eachLink(s, func(r Rel, t [32]byte) { found = found || r == rel && t == target })
		return found
	}
	return pagedRecords(-1, cites, func(after Pos, limit int) ([]row, error) {
		return v.rows(`SELECT r.pos, r.id, r.data FROM links l CROSS JOIN records r
			WHERE r.pos = l.pos AND l.target = ? AND l.rel = ? AND l.pos > ? ORDER BY l.pos LIMIT ?`,
			short(target), int(rel), int64(after), limit)
	})
}

// Superseding returns the records that say they supersede id, erased ones too.
// Whether their authors were entitled to is the caller's question.
func (v *View) Superseding(id record.ID) ([]*Stored, error) {
	records, err := Collect(v.Citing(id, BySupersedes))
	if err != nil {
		return nil, err
	}
	evictions, err := Collect(v.Citing(id, byErasedSupersedes))
	if err != nil {
		return nil, err
	}
	erased, err := v.tombstonesOf(evictions)
	return slices.Concat(records, erased), err
}

// Collect returns all of a sequence, or its error.
func Collect[T any](seq iter.Seq2[T, error]) (all []T, err error) {
	for item, err := range seq {
		if err != nil {
			return nil, err
		}
		all = append(all, item)
	}
	return all, nil
}

// First returns the first record of a sequence, or nil if it is empty.
func First(seq iter.Seq2[*Stored, error]) (*Stored, error) {
	for s, err := range seq {
		return s, err
	}
	return nil, nil
}

// SupersedingAny is [View.Superseding] for many records at once.
func (v *View) SupersedingAny(ids []record.ID) ([]*Stored, error) {
	args, wanted := make([]any, len(ids)), make(map[record.ID]bool, len(ids))
	for i, id := range ids {
		args[i] = short(id)
		wanted[id] = true
	}
	// The numbers are BySupersedes and byErasedSupersedes.
	found, err := v.parsedIn("SELECT pos FROM links WHERE rel IN (3, 6) AND target IN ", args)
	if err != nil {
		return nil, err
	}
	erased, err := v.tombstonesOf(slices.DeleteFunc(slices.Clone(found), func(s *Stored) bool { return evictionIn(s) == nil }))
	return slices.DeleteFunc(append(found, erased...), func(s *Stored) bool {
		return !slices.ContainsFunc(s.Supersedes, func(id record.ID) bool { return wanted[id] })
	}), err
}
