package exchange

import (
	"context"
	"slices"

	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// purged returns an archive's parcels without the bytes that a ledger has erased,
// or nil if it holds none. All else stays, the batches of strangers included.
func purged(ctx context.Context, l *ledger.Ledger, a archive) (Parcels, error) {
	var erasures *ledger.Erasures
	err := l.Read(ctx, func(v *ledger.View) (err error) {
		erasures, err = v.Erasures()
		return err
	})
	if err != nil {
		return nil, err
	}
	cited := map[record.Digest]bool{} // by the records that stay
	holdsErased := false
	blank := func(p *Parcel) {
		for _, b := range p.Batches {
			for i, r := range b.Parsed() {
				if erasures.Record(b.IDs[i], r) {
					b.Records[i] = nil
					holdsErased = true
					continue
				}
				for _, digest := range r.Sources {
					cited[digest] = true
				}
			}
		}
	}

	gone := map[record.Digest]bool{}
	for p, err := range a.Since(ctx, "") {
		if err != nil {
			return nil, err
		}
		blank(p)
		for _, source := range p.Sources {
			gone[source.Digest] = true
		}
	}
	err = l.Read(ctx, func(v *ledger.View) error {
		for digest := range gone {
			// If the ledger has kept it, a record that is about to be sent cites it.
			retained, err := v.Retained(digest)
			if err != nil {
				return err
			}
			gone[digest] = erasures.Source(digest) || !cited[digest] && !retained
			holdsErased = holdsErased || gone[digest]
		}
		return nil
	})
	if err != nil || !holdsErased {
		return nil, err
	}
	return func(yield func(*Parcel, error) bool) {
		for p, err := range a.Since(ctx, "") {
			if err == nil {
				blank(p)
				p.Sources = slices.DeleteFunc(p.Sources, func(s verify.Retained) bool { return gone[s.Digest] })
			}
			if !yield(p, err) {
				return
			}
		}
	}, nil
}
