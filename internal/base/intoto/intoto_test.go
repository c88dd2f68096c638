package intoto

import (
	"context"
	"crypto"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	attestation "github.com/in-toto/attestation/go/v1"
	"github.com/secure-systems-lab/go-securesystemslib/dsse"
	"google.golang.org/protobuf/encoding/protojson"
)

// A verifier leaves its key's id to the library.
type verifier ed25519.PublicKey

func (v verifier) KeyID() (string, error)   { return "", nil }
func (v verifier) Public() crypto.PublicKey { return ed25519.PublicKey(v) }

func (v verifier) Verify(_ context.Context, data, sig []byte) error {
	if !ed25519.Verify(ed25519.PublicKey(v), data, sig) {
		return errors.New("bad signature")
	}
	return nil
}

func TestTheReferenceLibrariesReadIt(t *testing.T) {
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	subjects := []Subject{{"naïve", map[string]string{"sha256": strings.Repeat("ab", 32)}}}
	signed, err := Sign(key, subjects, "https://example.com/p/v1", map[string]string{"k": "v"})
	if err != nil {
		t.Fatal(err)
	}
	var envelope dsse.Envelope
	if err := json.Unmarshal(signed, &envelope); err != nil {
		t.Fatal(err)
	}
	v, err := dsse.NewEnvelopeVerifier(verifier(key.Public().(ed25519.PublicKey)))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := v.Verify(t.Context(), &envelope); err != nil {
		t.Fatal(err)
	}

	var statement attestation.Statement
	payload, err := envelope.DecodeB64Payload()
	if err := errors.Join(err, protojson.Unmarshal(payload, &statement), statement.Validate()); err != nil {
		t.Fatal(err)
	}
	if statement.Subject[0].Name != "naïve" || statement.Predicate.AsMap()["k"] != "v" {
		t.Errorf("it reads %v", &statement)
	}

	envelope.PayloadType += "x"
	if _, err := v.Verify(t.Context(), &envelope); err == nil {
		t.Error("an edited envelope verifies")
	}
}
