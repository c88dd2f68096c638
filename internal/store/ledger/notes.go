package ledger

import (
	"context"
	"database/sql"
	"errors"
)

// Note returns what [Tx.SetNote] stored under a name, or "".
func (v *View) Note(name string) (note string, err error) {
	err = v.Row("SELECT note FROM notes WHERE name = ?", name).Scan(&note)
	if errors.Is(err, sql.ErrNoRows) {
		return "", nil
	}
	return note, err
}

// SetNote stores text that is not evidence, and whose loss only costs work.
func (tx *Tx) SetNote(name, note string) error {
	return tx.Exec("INSERT INTO notes VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET note = excluded.note", name, note)
}

// scrubDue is the note that names the last admitted eviction until it is scrubbed.
const scrubDue = "scrub"

// ScrubIfDue calls [Ledger.Scrub] if an eviction was admitted since it last did.
func (l *Ledger) ScrubIfDue(ctx context.Context) error {
	var due string
	err := l.Read(ctx, func(v *View) (err error) {
		due, err = v.Note(scrubDue)
		return err
	})
	if err != nil || due == "" {
		return err
	}
	if err := l.Scrub(ctx); err != nil {
		return err
	}
	return l.Write(ctx, func(tx *Tx) error { return tx.Exec("DELETE FROM notes WHERE name = ? AND note = ?", scrubDue, due) })
}
