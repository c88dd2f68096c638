package team

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"errors"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/internal/trust/keys"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// RotateKey replaces the signing key in the home folder, and logs the old key's
// word for the new one.
func RotateKey(ctx context.Context, session *core.Session) (*api.KeyChange, error) {
	if session.GivenKey != nil {
		return nil, errors.New("only the key in the home folder can be rotated, and only by its user; DOCKET_KEY must not be set")
	}
	old, err := session.SigningKey(false)
	if err != nil {
		return nil, err
	}
	if old == nil {
		return nil, errors.New("there is no key yet; the first write creates one")
	}
	next, err := newKey(session, old)
	if err != nil {
		return nil, err
	}
	change := &api.KeyChange{Key: core.PublicKey(old), Next: core.PublicKey(next), Trust: "author " + core.PublicKey(next).String() + "\n"}
	change.Token, err = core.Write(ctx, session, func(tx *ledger.Tx, me *ledger.Author) (record.Token, error) {
		return logChange(tx, me, keys.Rotate(change.Key, next))
	})
	if err != nil {
		return nil, err
	}
	if err := session.UseKey(next); err != nil {
		return nil, err
	}
	return change, saveOwnChange(ctx, session, change.Token)
}

// newKey saves a new key beside the old one, so that a crash loses neither.
func newKey(session *core.Session, old ed25519.PrivateKey) (ed25519.PrivateKey, error) {
	_, next, _ := ed25519.GenerateKey(rand.Reader) // it cannot fail
	return next, errors.Join(session.Home.AddOtherKey(old), session.Home.AddOtherKey(next))
}

func logChange(tx *ledger.Tx, by *ledger.Author, change keys.Change) (record.Token, error) {
	r, err := change.Record()
	if err != nil {
		return record.Token{}, err
	}
	tx.SkipSearch(string(r.Value)) // public keys, hashes and signatures, which look like secrets
	return core.Add(tx, by, r)
}

// Keys says which of the ledger's authors are trusted, rotated and revoked.
func Keys(ctx context.Context, session *core.Session) (*api.KeysResult, error) {
	signing, err := session.SigningKey(false)
	if err != nil {
		return nil, err
	}
	result := &api.KeysResult{Keys: []api.KeyStatus{}}
	err = session.Examine(ctx, api.CheckOptions{}, func(x *core.Examination) (err error) {
		var all []record.Key
		var changes []keys.Logged
		if x.View != nil {
			if all, err = x.View.Authors(); err == nil {
				changes, err = keys.All(x.View)
			}
		}
		for _, c := range changes {
			all = append(all, c.Key, c.Next)
		}
		listed := map[record.Key]bool{{}: true}
		for _, key := range append([]record.Key{core.PublicKey(signing)}, all...) {
			if !listed[key] {
				listed[key] = true
				status := statusOf(key, x.Trust, changes)
				status.Signing = key == core.PublicKey(signing)
				result.Keys = append(result.Keys, status)
			}
		}
		return err
	})
	return result, err
}

func statusOf(key record.Key, trust *verify.Trust, changes []keys.Logged) api.KeyStatus {
	name, trusted := trust.Author(key)
	s := api.KeyStatus{Key: key, Name: name, Status: "trusted", Admin: trust.Has("admin", key)}
	for _, c := range changes {
		if c.Key == key && c.Rotates() {
			s.Next = append(s.Next, c.Next)
		}
	}
	for _, revocation := range trust.Revocations(key) {
		s.Cutoffs = append(s.Cutoffs, revocation.String())
	}
	switch {
	case s.Cutoffs != nil:
		s.Status = "revoked"
	case !trusted:
		s.Status = "untrusted"
	case s.Next != nil:
		s.Status = "rotated"
	}
	return s
}
