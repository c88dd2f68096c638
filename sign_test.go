package docket

import (
	"testing"

	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
)

// Sign writes records that no operation would, each with its own valid time.
func Sign(t *testing.T, d *Docket, records ...*record.Record) (tokens []record.Token) {
	t.Helper()
	err := d.write(t.Context(), func(tx *ledger.Tx, me *ledger.Author) error {
		for _, r := range records {
			s, err := tx.Add(me, r, record.Instant(r.Time))
			if err != nil {
				return err
			}
			tokens = append(tokens, s.Token())
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return tokens
}
