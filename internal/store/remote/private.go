package remote

import (
	"context"
	"strconv"

	"github.com/docket/docket/internal/store/exchange"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/verify"
)

// The server gets outlines in place of private records, and only the sources that may
// travel. So a mirror holds more than the server does: its own user's private content.

// setAside reads in full what a feed has sent in part, since the write is about to be undone.
func (m *Mirror) setAside(ctx context.Context, tx *ledger.Tx, sent *exchange.Feed) error {
	if !sent.Manifest.Incomplete() {
		return nil
	}
	whole := &exchange.Feed{Trust: new(verify.Trust), From: sent.From, To: sent.To, Resend: true}
	parcels, err := ledger.Collect(whole.In(ctx, tx.View))
	m.private = append(m.private, parcels...)
	return err
}

// keepPrivate stores what was set aside, once its batches have come back from the server.
func (m *Mirror) keepPrivate(tx *ledger.Tx) error {
	for _, parcel := range m.private {
		if err := complete(tx, parcel); err != nil {
			return err
		}
	}
	return nil
}

// complete stores what a parcel adds to batches that the mirror holds.
func complete(tx *ledger.Tx, parcel *exchange.Parcel) error {
	for _, b := range parcel.Batches {
		if len(b.IDs) == 0 {
			continue
		}
		if _, err := tx.Complete(b, false); err != nil {
			return err
		}
	}
	_, err := parcel.Attach(tx)
	return err
}

// fetchCompleted asks again for those of the first size batches whose content has
// reached the server since they were copied.
func (m *Mirror) fetchCompleted(ctx context.Context, tx *ledger.Tx, c ledger.Completions, size int64) error {
	const name = "the server's completions"
	note, err := tx.Note(name)
	if err != nil {
		return err
	}
	seen, _ := strconv.ParseInt(note, 10, 64) // 0 if there is no note
	leaf, found := c.Since(seen)
	if !found {
		return nil
	}
	if err := m.fetchAgain(ctx, tx, min(leaf, size), size); err != nil {
		return err
	}
	return tx.SetNote(name, strconv.FormatInt(c.Count, 10))
}

// fetchAgain stores what the server's copies of some batches add to the mirror's.
func (m *Mirror) fetchAgain(ctx context.Context, tx *ledger.Tx, from, to int64) error {
	for parcel, err := range m.client.parcels(ctx, from, to) {
		if err == nil {
			err = complete(tx, parcel)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
