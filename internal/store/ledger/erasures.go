package ledger

import (
	"slices"

	"github.com/docket/docket/record"
)

// Erasures are what a ledger's evictions erase, wherever else it is kept.
type Erasures struct {
	records map[record.ID][]*eviction
	sources map[record.Digest]bool
}

// Erasures reads every eviction.
func (v *View) Erasures() (*Erasures, error) {
	all := &Erasures{map[record.ID][]*eviction{}, map[record.Digest]bool{}}
	for s, err := range v.Scan(KindEviction, 0) {
		if err != nil {
			return nil, err
		}
		if e := evictionIn(s); e != nil {
			all.records[e.Target] = append(all.records[e.Target], e)
			for _, digest := range e.Dropped {
				all.sources[digest] = true
			}
		}
	}
	return all, nil
}

// Record reports whether the record with an id is erased.
func (all *Erasures) Record(id record.ID, r *record.Record) bool {
	return slices.ContainsFunc(all.records[id], func(e *eviction) bool { return e.erases(&Stored{Record: r, ID: id}) })
}

// Source reports whether source bytes are erased even though records cite them.
func (all *Erasures) Source(digest record.Digest) bool { return all.sources[digest] }

// LastPermanent returns the last leaf with an eviction or a key change, or -1.
// Only these alter which batches can be admitted.
func (v *View) LastPermanent() (int64, error) {
	last := int64(-1)
	for _, kind := range permanentKinds {
		leaves, err := column[int64](v, "SELECT leaf FROM by_kind WHERE kind = ? ORDER BY leaf DESC LIMIT 1", string(kind))
		if err != nil {
			return 0, err
		}
		last = slices.Max(append(leaves, last))
	}
	return last, nil
}
