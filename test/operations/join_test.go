package operations

import (
	"crypto/ed25519"
	"crypto/sha256"
	"testing"

	"github.com/docket/docket"
	"github.com/docket/docket/internal/testkit/prooftest"
	"github.com/docket/docket/internal/trust/bearer"
	"github.com/docket/docket/record"
)

func TestAKeyJoinsOnlyWithTheTokenThatItSignedFor(t *testing.T) {
	operator, _ := reader(t)
	add := func(name string) string {
		return prooftest.Must(operator.AddBearer(t.Context(), docket.AddBearerRequest{Name: name, Right: docket.RightWrite})).Secret
	}
	alice, bob := add("alice"), add("bob")
	key := prooftest.Key("alice")
	message := bearer.JoinMessage(prooftest.Must(operator.LogState(t.Context())).Log, sha256.Sum256([]byte(alice)))
	req := docket.AddMemberRequest{Key: record.Key(key[ed25519.SeedSize:]), Signature: ed25519.Sign(key, message)}
	for _, secret := range []string{bob, alice} {
		caller := prooftest.Must(operator.Confine(t.TempDir(), nil).Authenticate(t.Context(), secret)).Docket
		if _, err := caller.AddMember(t.Context(), req); (err == nil) != (secret == alice) {
			t.Errorf("with alice's token: %t; got %v", secret == alice, err)
		}
	}
}
