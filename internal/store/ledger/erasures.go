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

// A Place is where a record stands in a log.
type Place struct {
	ID     record.ID  `json:"id"`
	Author record.Key `json:"author"`
	Leaf   int64      `json:"leaf"`
}

// ErasedBy returns where this ledger holds records that another's evictions erase.
func (v *View) ErasedBy(all *Erasures) (places []Place, _ error) {
	for _, evictions := range all.records {
		for _, e := range evictions {
			targets, err := v.targetsOf(e)
			if err != nil {
				return nil, err
			}
			for _, s := range targets {
				places = append(places, Place{s.ID, s.Author, s.Pos.Leaf()})
			}
		}
	}
	return places, nil
}

// Forget erases the records that [View.ErasedBy] finds, and logs nothing. Only a mirror
// may do that, and before its next answer it must get each again, or its eviction.
func (tx *Tx) Forget(all *Erasures) error {
	for _, evictions := range all.records {
		for _, e := range evictions {
			targets, err := tx.targetsOf(e)
			if err == nil && len(targets) > 0 {
				err = tx.eraseAll(targets, e.Dropped)
			}
			if err != nil {
				return err
			}
		}
	}
	return tx.RequestScrub()
}
