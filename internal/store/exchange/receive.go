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
// its records then cite, in one transaction. Call [ledger.Ledger.ScrubIfDue] after
// the last parcel.
func Receive(ctx context.Context, l *ledger.Ledger, trust *verify.Trust, p *Parcel) (tally *Tally, err error) {
	trustFor, err := keys.Admitting(p.Batches, trust)
	if err != nil {
		return nil, err
	}
	err = l.Write(ctx, func(tx *ledger.Tx) (err error) {
		tally = new(Tally)
		for _, b := range p.Batches {
			before := tx.Appended()
			switch stored, err := tx.Admit(b, trustFor(b)); {
			case errors.Is(err, ledger.ErrInadmissible):
				tally.refuse(b, strings.TrimPrefix(err.Error(), ledger.ErrInadmissible.Error()+": "))
			case err != nil:
				return err
			case tx.Appended() > before:
				tally.Batches++
				tally.Records += len(stored)
			}
		}
		tally.Sources, err = p.Attach(tx)
		return err
	})
	return tally, err
}

// Attach stores the parcel's clearances, and the sources that the ledger wants,
// which it counts. The parcel's batches must have been added.
func (p *Parcel) Attach(tx *ledger.Tx) (sources int, err error) {
	if err := tx.Flush(); err != nil {
		return 0, err
	}
	for _, source := range p.Sources {
		switch wanted, err := wants(tx.View, source.Digest); {
		case err != nil:
			return 0, err
		case wanted:
			if err := tx.AdmitSource(source.Digest, bytes.NewReader(source.Bytes)); err != nil {
				return 0, fmt.Errorf("source %s: %w", source.Digest, err)
			}
			sources++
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

// wants reports whether a ledger lacks a source that it cites and has not erased.
func wants(v *ledger.View, digest record.Digest) (bool, error) {
	if retained, err := v.Retained(digest); retained || err != nil {
		return false, err
	}
	if dropped, err := v.Dropped(digest); dropped || err != nil {
		return false, err
	}
	citing, err := ledger.First(v.Citing(digest, ledger.BySources))
	return citing != nil, err
}
