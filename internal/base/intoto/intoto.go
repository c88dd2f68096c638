// Package intoto writes an in-toto statement in a signed DSSE envelope.
//
// See https://github.com/in-toto/attestation/tree/main/spec/v1 and
// https://github.com/secure-systems-lab/dsse.
package intoto

import (
	"crypto/ed25519"
	"encoding/json"
	"fmt"
)

const (
	statementType = "https://in-toto.io/Statement/v1"
	payloadType   = "application/vnd.in-toto+json"
)

// A Subject is something that a statement is about.
type Subject struct {
	Name   string            `json:"name"`
	Digest map[string]string `json:"digest"` // in hex, by algorithm
}

// Sign returns the envelope of a statement, as one line of JSON.
func Sign(key ed25519.PrivateKey, subjects []Subject, predicateType string, predicate any) ([]byte, error) {
	payload, err := json.Marshal(struct {
		Type          string    `json:"_type"`
		Subject       []Subject `json:"subject"`
		PredicateType string    `json:"predicateType"`
		Predicate     any       `json:"predicate"`
	}{statementType, subjects, predicateType, predicate})
	if err != nil {
		return nil, err
	}
	type signature struct {
		// KeyID stays empty. Libraries derive ids in different ways, and the Go
		// verifier of DSSE passes over a signature whose id is not the one it derived.
		KeyID string `json:"keyid"`
		Sig   []byte `json:"sig"`
	}
	signed := fmt.Appendf(nil, "DSSEv1 %d %s %d %s", len(payloadType), payloadType, len(payload), payload)
	envelope, err := json.Marshal(struct {
		PayloadType string      `json:"payloadType"`
		Payload     []byte      `json:"payload"`
		Signatures  []signature `json:"signatures"`
	}{payloadType, payload, []signature{{Sig: ed25519.Sign(key, signed)}}})
	return append(envelope, '\n'), err
}
