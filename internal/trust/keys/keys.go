// Package keys defines the records that rotate and revoke an author's key, and
// what they do to a receiver's trust.
package keys

import (
	"crypto/ed25519"
	"fmt"
	"slices"

	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// Kind is that of a key change. Its subject is the key, and its property says
// which change it is.
const Kind record.Kind = "key"

// The properties of a key change.
const (
	Rotation   = "rotation"
	Revocation = "revocation"
	// An Extension adds a cutoff to an earlier revocation, so that more stays valid.
	Extension = "extension"
)

// Key changes cannot be evicted, and each revocation of a key adds to the work for each of its batches.
const (
	// maxCutoffs is how often a key may revoke itself before all that it signed is void.
	maxCutoffs = 8
	maxOrigin  = 128
)

type body struct {
	Next    record.Key    `cbor:"next,omitzero"`
	Consent []byte        `cbor:"consent,omitempty"`
	Origin  string        `cbor:"origin,omitempty"`
	Size    int64         `cbor:"size,omitempty"`
	Root    record.Digest `cbor:"root,omitzero"`
	Reason  string        `cbor:"reason,omitempty"`
}

// A Change is a well-formed rotation, revocation or extension.
type Change struct {
	Key     record.Key
	Next    record.Key         // of a rotation
	Cutoff  *verify.Checkpoint // of a revocation or an extension
	Terms                      // of a revocation
	Extends record.ID          // the revocation, of an extension
	Reason  string

	consent []byte // Next's signature
}

// Rotate returns the change by which next succeeds a key. Next signs it too, or
// anyone could give another's key their own name and restrictions.
func Rotate(key record.Key, next ed25519.PrivateKey) Change {
	c := Change{Key: key, Next: record.Key(next[ed25519.SeedSize:])}
	c.consent = ed25519.Sign(next, c.consentMessage())
	return c
}

// consentMessage is what the next key signs.
func (c Change) consentMessage() []byte { return append([]byte("docket rotation v1\n"), c.Key[:]...) }

// Rotates reports whether the change is a rotation.
func (c Change) Rotates() bool { return c.Cutoff == nil }

// Revokes reports whether the change is a revocation.
func (c Change) Revokes() bool { return c.Cutoff != nil && c.Extends == record.ID{} }

// Cutoffs returns every cutoff that the change names for its key.
func (c Change) Cutoffs() []verify.Checkpoint {
	if c.Cutoff == nil {
		return nil
	}
	return append([]verify.Checkpoint{*c.Cutoff}, c.Also...)
}

// Line returns a revocation as a line of a trust file.
func (c Change) Line() string { return verify.Revocation{Key: c.Key, Cutoffs: c.Cutoffs()}.String() }

// Record returns the change, ready to be signed.
func (c Change) Record() (*record.Record, error) {
	r := &record.Record{Kind: Kind, Subject: c.Key.String(), Property: Rotation}
	b := body{Next: c.Next, Consent: c.consent, Reason: c.Reason}
	if c.Cutoff != nil {
		r.Property = Revocation
		b.Origin, b.Size, b.Root = c.Cutoff.Origin, c.Cutoff.Size, c.Cutoff.Root
	}
	if c.Extends != (record.ID{}) {
		r.Property, r.Refs = Extension, []record.ID{c.Extends}
	}
	if c.sealed != nil {
		r.Value = record.Text(string(c.sealed))
	}
	return r, r.SetBody(b)
}

// Parse returns false for any record but a well-formed key change.
func Parse(r *record.Record) (c Change, ok bool) {
	var b body
	if r.Kind != Kind || r.Version != record.Version || r.DecodeBody(&b) != nil || c.Key.UnmarshalText([]byte(r.Subject)) != nil {
		return c, false
	}
	c.Reason = b.Reason
	if r.Property == Rotation {
		c.Next, c.consent = b.Next, b.Consent
		return c, c.Key == r.Author && ed25519.Verify(c.Next[:], c.consentMessage(), c.consent)
	}
	c.Cutoff = &verify.Checkpoint{Origin: b.Origin, Size: b.Size, Root: b.Root}
	// The origin is written into a trust line, where white space would let it add words or lines.
	line, err := verify.ParseRevocation(c.Line())
	if err != nil || !slices.Equal(line.Cutoffs, c.Cutoffs()) || len(b.Origin) > maxOrigin {
		return c, false
	}
	switch {
	case r.Property == Revocation:
		c.Terms = c.parseTerms(r.Value)
		return c, true
	case r.Property == Extension && len(r.Refs) == 1:
		c.Extends = r.Refs[0]
		return c, !c.Revokes()
	}
	return c, false
}

// A Logged is a change in a ledger.
type Logged struct {
	Change
	*ledger.Stored
}

// All returns a ledger's key changes in log order, whoever signed them.
func All(v *ledger.View) (all []Logged, _ error) {
	for s, err := range v.Scan(Kind, 0) {
		if err != nil {
			return nil, err
		}
		if c, ok := Parse(s.Record); ok {
			all = append(all, Logged{c, s})
		}
	}
	return all, nil
}

// MayRevokeItself returns an error if one more revocation by the key itself would
// void all that it signed, whatever its cutoff.
func MayRevokeItself(v *ledger.View, key record.Key) error {
	all, err := All(v)
	own := slices.DeleteFunc(all, func(c Logged) bool { return !c.Revokes() || c.Author != key || c.Key != key })
	if len(own) >= maxCutoffs {
		return fmt.Errorf("%s has revoked itself %d times, and once more would void all that it signed: "+
			"if you mean that, give --log-size 0", key, len(own))
	}
	return err
}
