package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/docket/docket/internal/store/ledger"
)

// A record that the user evicts from one ledger may also be in the mirror of a server that
// the eviction has not reached. It is erased there too. Since a mirror must answer as its
// server would, it asks for such records again the next time that it is used.

// forgottenNote lists the places of those records.
const forgottenNote = "forgotten"

// Forget erases from the mirror and the outbox what a ledger's evictions erase. It contacts no
// server. That ledger's location is from, and may be the mirror's own.
func (m Memory) Forget(ctx context.Context, erasures *ledger.Erasures, from string, terms ledger.Terms) error {
	if m.HasOutbox() {
		unlock, err := m.LockOutbox()
		if err != nil {
			return err
		}
		err = forgetIn(ctx, m.outboxDir(), erasures, terms)
		unlock()
		if err != nil {
			return err
		}
	}
	if from == string(m) {
		return nil
	}
	return forgetIn(ctx, string(m), erasures, terms)
}

func forgetIn(ctx context.Context, dir string, erasures *ledger.Erasures, terms ledger.Terms) error {
	l, err := ledger.Open(ctx, dir, false, terms)
	if errors.Is(err, ledger.ErrNoLedger) {
		return nil
	}
	if err != nil {
		return err
	}
	defer l.Close()
	var held []ledger.Place
	err = l.Read(ctx, func(v *ledger.View) (err error) {
		held, err = v.ErasedBy(erasures)
		return err
	})
	if err == nil && len(held) > 0 {
		err = l.Write(ctx, func(tx *ledger.Tx) error { return forget(tx, erasures) })
	}
	if err != nil {
		return err
	}
	return l.Scrub(ctx)
}

func forget(tx *ledger.Tx, erasures *ledger.Erasures) error {
	earlier, err := forgotten(tx.View)
	if err != nil {
		return err
	}
	held, err := tx.ErasedBy(erasures)
	if err != nil {
		return err
	}
	note, err := json.Marshal(append(earlier, held...))
	if err != nil {
		return err
	}
	if err := tx.SetNote(forgottenNote, string(note)); err != nil {
		return err
	}
	return tx.Forget(erasures)
}

func forgotten(v *ledger.View) (places []ledger.Place, err error) {
	note, err := v.Note(forgottenNote)
	if note == "" || err != nil {
		return nil, err
	}
	err = json.Unmarshal([]byte(note), &places)
	return places, err
}

// fetchForgotten asks again for each forgotten record whose eviction the server does not have.
// It returns the places of those that did not come.
func (m *Mirror) fetchForgotten(ctx context.Context, tx *ledger.Tx) (absent []ledger.Place, _ error) {
	places, err := forgotten(tx.View)
	if len(places) == 0 || err != nil {
		return nil, err
	}
	fetched := map[int64]bool{}
	for _, place := range places {
		if !fetched[place.Leaf] && tx.CheckErased(place.ID, place.Author) != nil {
			fetched[place.Leaf] = true
			if err := m.fetchAgain(ctx, tx, place.Leaf, place.Leaf+1); err != nil {
				return nil, fmt.Errorf("asking again for record %s: %w", place.ID, err)
			}
		}
		switch _, err := tx.Get(place.ID); {
		case ledger.Absent(err):
			absent = append(absent, place)
		case err != nil:
			return nil, err
		}
	}
	return absent, tx.SetNote(forgottenNote, "")
}
