package ledger

import (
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
