// Package operations tests the Go API from end to end.
package operations

import (
	"testing"

	"github.com/docket/docket"
	"github.com/docket/docket/internal/app"
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/internal/testkit/prooftest"
	"github.com/docket/docket/record"
)

// sessionOf opens d's ledger below the Go API, to write what no operation would.
func sessionOf(t *testing.T, d *docket.Docket, o docket.Options) *core.Session {
	t.Helper()
	info := prooftest.Must(d.Info(t.Context()))
	o.Home, o.Ledger = info.Home, info.Ledger
	session := prooftest.Must(app.Open(o))
	t.Cleanup(func() { _ = session.Close() })
	return session
}

// sign writes records as they are, each with its own valid time.
func sign(t *testing.T, session *core.Session, records ...*record.Record) (tokens []record.Token) {
	t.Helper()
	err := session.Write(t.Context(), func(tx *ledger.Tx, me *ledger.Author) error {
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
