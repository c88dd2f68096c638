package home

import (
	"crypto/ed25519"
	"fmt"
	"os"
	"path/filepath"

	"github.com/docket/docket/internal/base/durable"
	"github.com/docket/docket/record"
)

// AddOtherKey keeps a key that is no longer, or not yet, the signing key. Its records
// stay the user's own, and it can still evict them or revoke itself.
func (d Dir) AddOtherKey(key ed25519.PrivateKey) error {
	return d.create(FormatKey(key)+"\n", "keys", fileName(FormatKey(key)))
}

// OtherKeys returns the keys that [Dir.AddOtherKey] was given.
func (d Dir) OtherKeys() (keys []ed25519.PrivateKey, _ error) {
	for _, path := range d.files("keys") {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		key, err := ParseKey(string(text))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		keys = append(keys, key)
	}
	return keys, nil
}

// SetKey replaces the signing key.
func (d Dir) SetKey(key ed25519.PrivateKey) error {
	return durable.WriteFile(d.KeyFile(), []byte(FormatKey(key)+"\n"), 0o600)
}

// AddKeyChange keeps the parcel of a change to one of the user's keys.
func (d Dir) AddKeyChange(parcel []byte) error {
	name := fmt.Sprintf("%08d-%s", len(d.files("changes")), fileName(string(parcel))) // so that names sort by age
	return d.create(string(parcel), "changes", name)
}

// KeyChanges returns the parcels that [Dir.AddKeyChange] was given, oldest first.
func (d Dir) KeyChanges() (parcels [][]byte, _ error) {
	for _, path := range d.files("changes") {
		parcel, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		parcels = append(parcels, parcel)
	}
	return parcels, nil
}

// AddRetirement notes a revocation by which the user vouched for all that their key had signed.
func (d Dir) AddRetirement(id record.ID) error { return d.create("", "retired", id.String()) }

// Retirements returns the revocations that [Dir.AddRetirement] was given.
func (d Dir) Retirements() (ids []record.ID) {
	for _, path := range d.files("retired") {
		var id record.ID
		if id.UnmarshalText([]byte(filepath.Base(path))) == nil {
			ids = append(ids, id)
		}
	}
	return ids
}
