package docket

import (
	"crypto/ed25519"
	"fmt"
	"strings"
	"testing"

	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/internal/trust/keys"
)

func TestAnAdminCanRevokeAKeyWhoseRotationsAreOverTheLimit(t *testing.T) {
	ctx := t.Context()
	must := func(_ any, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	d, err := Open(Options{Dir: t.TempDir(), Home: t.TempDir()})
	must(d, err)
	defer d.Close()
	me, err := d.signingKey(true)
	must(me, err)
	_, key, _ := ed25519.GenerateKey(nil)
	stolen := publicKey(key)
	must(d.AddTrust(ctx, AddTrustRequest{Text: fmt.Sprintf("admin %s\nauthor %s\n", publicKey(me), stolen)}))
	must(nil, d.write(ctx, func(tx *ledger.Tx, me *ledger.Author) error {
		thief := &ledger.Author{Key: key, Now: me.Now}
		for range 257 {
			_, next, _ := ed25519.GenerateKey(nil)
			must(logChange(tx, thief, keys.Rotate(stolen, next)))
		}
		return nil
	}))
	if _, err := d.Trust(ctx); !strings.Contains(fmt.Sprint(err), "docket key revoke "+stolen.String()) {
		t.Fatalf("got %v", err)
	}
	change, err := d.RevokeKey(ctx, RevokeKeyRequest{Key: stolen, LogSize: new(int64)})
	must(change, err)
	must(d.AddTrust(ctx, AddTrustRequest{Text: change.Trust}))
	must(d.Trust(ctx))
}
