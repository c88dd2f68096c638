package exchange

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/internal/trust/keys"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// Receive admits to a ledger the batches that trust accepts, and the sources that
// its records then cite, in one transaction. Call [ledger.Ledger.Scrub] after
// the last parcel.
func Receive(ctx context.Context, l *ledger.Ledger, trust *verify.Trust, p *Parcel) (tally *Tally, err error) {
	trustFor, err := keys.Admitting(p.Batches, trust)
	if err != nil {
		return nil, err
	}
	err = l.Write(ctx, func(tx *ledger.Tx) (err error) {
		tally = new(Tally)
		for _, b := range p.Batches {
			if err := admit(tx, trustFor(b), b, tally); err != nil {
				return err
			}
		}
		tally.Sources, err = p.Attach(tx)
		return err
	})
	return tally, err
}

func admit(tx *ledger.Tx, trust *verify.Trust, b *ledger.Batch, tally *Tally) error {
	appended, lacking := tx.Appended(), tx.Lacking()
	stored, err := tx.Admit(b, trust)
	if errors.Is(err, ledger.ErrInadmissible) {
		tally.refuse(b, strings.TrimPrefix(err.Error(), ledger.ErrInadmissible.Error()+": "))
		return nil
	}
	tally.Batches += tx.Appended() - appended
	for _, s := range stored {
		tally.count(s.Bytes)
		tally.Erased = tally.Erased || s.Kind == ledger.KindEviction
	}
	if n := tx.Lacking() - lacking; n > 0 {
		tally.note(Refusal{Author: b.Author(), Records: n,
			Reason: "the rest of their batch was admitted, but they are missing, or are evictions by someone who is not an admin here"})
	}
	return err
}

// Attach stores the parcel's clearances, and the sources that the ledger wants,
// which it counts. The parcel's batches must have been added.
func (p *Parcel) Attach(tx *ledger.Tx) (sources int, err error) {
	if err := tx.Flush(); err != nil {
		return 0, err
	}
	size, err := tx.Size()
	if err != nil {
		return 0, err
	}
	for _, source := range p.Sources {
		citing, err := wantedBy(tx.View, source.Digest)
		if err != nil {
			return 0, err
		}
		if citing == nil {
			continue
		}
		if err := tx.AdmitSource(source.Digest, bytes.NewReader(source.Bytes)); err != nil {
			return 0, fmt.Errorf("source %s: %w", source.Digest, err)
		}
		sources++
		if leaf := citing.Pos.Leaf(); leaf < size-int64(tx.Appended()) {
			if err := tx.NoteCompletion(leaf); err != nil {
				return 0, err
			}
		}
	}
	if len(p.Clearances) == 0 {
		return sources, nil
	}
	changes, err := keys.All(tx.View)
	var cutoffs []verify.Checkpoint
	for _, change := range changes {
		cutoffs = append(cutoffs, change.Cutoffs()...)
	}
	for i := 0; i < len(p.Clearances) && err == nil; i++ {
		err = tx.AddCutoffProof(p.Clearances[i], cutoffs)
	}
	return sources, err
}

// wantedBy returns the first record that cites a source, or nil if the ledger has the
// source or has erased it.
func wantedBy(v *ledger.View, digest record.Digest) (*ledger.Stored, error) {
	if retained, err := v.Retained(digest); retained || err != nil {
		return nil, err
	}
	if dropped, err := v.Dropped(digest); dropped || err != nil {
		return nil, err
	}
	return ledger.First(v.Citing(digest, ledger.BySources))
}
