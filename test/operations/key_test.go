package operations

import (
	"crypto/ed25519"
	"fmt"
	"testing"

	"github.com/docket/docket"
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/internal/trust/keys"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

func TestRotationsOfOneKeyStopNoOtherCheck(t *testing.T) {
	ctx := t.Context()
	must := func(_ any, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	d, err := docket.Open(docket.Options{Dir: t.TempDir(), Home: t.TempDir()})
	must(d, err)
	defer d.Close()
	me, err := sessionOf(t, d, docket.Options{}).SigningKey(true)
	must(me, err)
	_, key, _ := ed25519.GenerateKey(nil)
	stolen := core.PublicKey(key)
	must(d.AddTrust(ctx, docket.AddTrustRequest{Text: fmt.Sprintf("admin %s\nauthor %s\n", core.PublicKey(me), stolen)}))
	must(nil, sessionOf(t, d, docket.Options{}).Write(ctx, func(tx *ledger.Tx, me *ledger.Author) error {
		thief := &ledger.Author{Key: key, Now: me.Now}
		for range 300 {
			_, next, _ := ed25519.GenerateKey(nil)
			r, err := keys.Rotate(stolen, next).Record()
			must(r, err)
			must(tx.Add(thief, r, record.When{}))
		}
		return nil
	}))
	own, err := d.RevokeKey(ctx, docket.RevokeKeyRequest{Key: stolen})
	must(own, err)
	report, err := d.Check(ctx, docket.CheckRequest{Tokens: []record.Token{own.Token}})
	must(report, err)
	if report.Verdict != verify.Accepted {
		t.Errorf("the user's own record is %s", report.Verdict)
	}
}
