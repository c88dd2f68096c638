package team

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"errors"
	"fmt"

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
	return change, session.UseKey(next)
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
	return core.Add(tx, by, r)
}

// RevokeKey logs that only the key's batches under a cutoff stay valid, whatever
// time the others claim.
func RevokeKey(ctx context.Context, session *core.Session, req api.RevokeKeyRequest) (*api.KeyChange, error) {
	if req.Key == (record.Key{}) {
		return nil, errors.New("name the key to revoke")
	}
	l, err := session.Ledger(ctx, false)
	if err != nil {
		return nil, err
	}
	own, err := session.OwnKey(req.Key)
	if err != nil {
		return nil, err
	}
	var next ed25519.PrivateKey
	current, _ := session.SigningKey(false) // OwnKey has just read it without an error
	if session.GivenKey == nil && own != nil && own.Equal(current) {
		if session.Confined() {
			return nil, errors.New("only the user can revoke the key in the home folder")
		}
		if next, err = newKey(session, own); err != nil {
			return nil, err
		}
	}
	result := &api.KeyChange{Key: req.Key}
	err = session.Write(ctx, func(tx *ledger.Tx, me *ledger.Author) error {
		size, err := core.LogSizeWithin(api.Bounds{LogSize: req.LogSize}, tx.View)
		if err != nil {
			return err
		}
		cutoff, err := tx.CheckpointAt(size)
		if err != nil {
			return err
		}
		if own == nil {
			err = mayRevoke(ctx, session, tx.View, me.Public(), req.Key)
		} else if size > 0 {
			err = keys.MayRevokeItself(tx.View, req.Key)
		}
		if err != nil {
			return err
		}
		if own != nil { // a key of the user's signs its own revocation
			me = &ledger.Author{Key: own, Agent: me.Agent, Now: me.Now}
		}
		cutoff.Origin = core.OriginOf(session.LogKey(l))
		change := keys.Change{Key: req.Key, Cutoff: &cutoff, Reason: req.Reason}
		result.Trust = change.Line() + "\n"
		result.Token, err = logChange(tx, me, change)
		return err
	})
	if err != nil || next == nil {
		return result, err
	}
	result.Next = core.PublicKey(next)
	result.Trust += "author " + result.Next.String() + "\n"
	result.Notes = []string{"you have a new key. A revoked key cannot vouch for it, so others must add its author line themselves"}
	return result, session.UseKey(next)
}

// mayRevoke asks the trust file before the ledger's key changes, so that an admin can
// revoke a key whose rotations are over the limit.
func mayRevoke(ctx context.Context, session *core.Session, v *ledger.View, me, key record.Key) error {
	trust, err := session.Policy(ctx, nil)
	if err == nil && !trust.Has("admin", me) {
		trust, err = trust.In(v)
	}
	if err == nil && !trust.Has("admin", me) {
		return fmt.Errorf("%s is not your key: only a key with an admin line in the trust file may revoke another", key)
	}
	return err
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
		if c.Key == key && c.Cutoff == nil {
			s.Next = append(s.Next, c.Next)
		}
	}
	for _, cutoff := range trust.Cutoffs(key) {
		s.Cutoffs = append(s.Cutoffs, keys.Change{Key: key, Cutoff: &cutoff}.Line())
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
