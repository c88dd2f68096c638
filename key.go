package docket

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"

	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/internal/trust/keys"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// A KeyChange is a rotation or a revocation that was logged.
type KeyChange struct {
	Token record.Token `json:"token"`
	Key   record.Key   `json:"key"`
	// Next is the user's signing key from now on, if that has changed.
	Next record.Key `json:"next,omitzero"`
	// Trust has the lines for receivers who check proofs, and do not sync.
	Trust string   `json:"trust"`
	Notes []string `json:"notes,omitempty"`
}

// RotateKey replaces the signing key in the home folder, and logs the old key's
// word for the new one. Old tokens stay valid, and a ledger that gets the record
// trusts the new key as it did the old.
func (d *Docket) RotateKey(ctx context.Context) (*KeyChange, error) {
	if d.within != nil || d.key != nil {
		return nil, errors.New("only the key in the home folder can be rotated, and only by its user; DOCKET_KEY must not be set")
	}
	old, err := d.signingKey(false)
	if err != nil {
		return nil, err
	}
	if old == nil {
		return nil, errors.New("there is no key yet; the first write creates one")
	}
	next, err := d.newKey(old)
	if err != nil {
		return nil, err
	}
	change := &KeyChange{Key: publicKey(old), Next: publicKey(next), Trust: "author " + publicKey(next).String() + "\n"}
	err = d.write(ctx, func(tx *ledger.Tx, me *ledger.Author) (err error) {
		change.Token, err = logChange(tx, me, keys.Rotate(change.Key, next))
		return err
	})
	if err != nil {
		return nil, err
	}
	return change, d.useKey(next)
}

// newKey shelves a new key beside the old one, so that a crash loses neither.
func (d *Docket) newKey(old ed25519.PrivateKey) (ed25519.PrivateKey, error) {
	_, next, _ := ed25519.GenerateKey(rand.Reader) // it cannot fail
	return next, errors.Join(d.home.Shelve(old), d.home.Shelve(next))
}

func (d *Docket) useKey(key ed25519.PrivateKey) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.homeKey = nil
	return d.home.SetKey(key)
}

func logChange(tx *ledger.Tx, by *ledger.Author, change keys.Change) (record.Token, error) {
	r, err := change.Record()
	if err != nil {
		return record.Token{}, err
	}
	s, err := tx.Add(by, r, record.When{})
	if err != nil {
		return record.Token{}, err
	}
	return s.Token(), nil
}

// ownKey returns the user's present or former key with a public half, or nil.
func (d *Docket) ownKey(public record.Key) (ed25519.PrivateKey, error) {
	all, err := d.ownKeys()
	if i := slices.IndexFunc(all, func(key ed25519.PrivateKey) bool { return publicKey(key) == public }); i >= 0 {
		return all[i], err
	}
	return nil, err
}

func (d *Docket) ownKeys() (all []ed25519.PrivateKey, err error) {
	key, err := d.signingKey(false)
	if key == nil || d.key != nil {
		return slices.DeleteFunc([]ed25519.PrivateKey{key}, func(k ed25519.PrivateKey) bool { return k == nil }), err
	}
	all, err = d.home.Shelved()
	return append(all, key), err
}

// A RevokeKeyRequest names a key, and how much of the log it was safe for.
type RevokeKeyRequest struct {
	Key record.Key `json:"key"`
	// LogSize is the cutoff: the log's size before the key may have been stolen. The
	// default is its size now.
	LogSize *int64 `json:"log_size,omitempty"`
	Reason  string `json:"reason,omitempty"`
}

// RevokeKey logs that only the key's batches under a cutoff stay valid, whatever
// time the others claim. The key must be the user's own, present or former, unless
// the user is an admin. If it is the key in the home folder, a new one replaces it.
func (d *Docket) RevokeKey(ctx context.Context, req RevokeKeyRequest) (*KeyChange, error) {
	if req.Key == (record.Key{}) {
		return nil, errors.New("name the key to revoke")
	}
	l, err := d.ledger(ctx, false)
	if err != nil {
		return nil, err
	}
	own, err := d.ownKey(req.Key)
	if err != nil {
		return nil, err
	}
	var next ed25519.PrivateKey
	if current, _ := d.signingKey(false); d.key == nil && own != nil && own.Equal(current) { // ownKey has read it
		if d.within != nil {
			return nil, errors.New("only the user can revoke the key in the home folder")
		}
		if next, err = d.newKey(own); err != nil {
			return nil, err
		}
	}
	result := &KeyChange{Key: req.Key}
	err = d.write(ctx, func(tx *ledger.Tx, me *ledger.Author) error {
		size, err := Bounds{LogSize: req.LogSize}.in(tx.View)
		if err != nil {
			return err
		}
		cutoff, err := tx.CheckpointAt(size)
		if err != nil {
			return err
		}
		if own == nil {
			err = d.mayRevoke(ctx, tx.View, me.Public(), req.Key)
		} else if me = (&ledger.Author{Key: own, Agent: me.Agent, Now: me.Now}); size > 0 {
			err = keys.MayRevokeItself(tx.View, req.Key)
		}
		if err != nil {
			return err
		}
		cutoff.Origin = originOf(d.logKey(l))
		change := keys.Change{Key: req.Key, Cutoff: &cutoff, Reason: req.Reason}
		result.Trust = change.Line() + "\n"
		result.Token, err = logChange(tx, me, change)
		return err
	})
	if err != nil || next == nil {
		return result, err
	}
	result.Next = publicKey(next)
	result.Trust += "author " + result.Next.String() + "\n"
	result.Notes = []string{"you have a new key. A revoked key cannot vouch for it, so others must add its author line themselves"}
	return result, d.useKey(next)
}

// mayRevoke asks the trust file before the ledger's key changes, so that an admin can
// revoke a key whose rotations are over the limit.
func (d *Docket) mayRevoke(ctx context.Context, v *ledger.View, me, key record.Key) error {
	trust, err := d.policy(ctx, "")
	if err == nil && !trust.Has("admin", me) {
		trust, err = trust.in(v)
	}
	if err == nil && !trust.Has("admin", me) {
		return fmt.Errorf("%s is not your key: only a key with an admin line in the trust file may revoke another", key)
	}
	return err
}

// A KeyStatus is what the ledger and the user's trust say of one key.
type KeyStatus struct {
	Key  record.Key `json:"key"`
	Name string     `json:"name,omitempty"`
	// Status is "trusted", "rotated", "revoked" or "untrusted".
	Status string `json:"status"`
	// Signing says that it is the key that the user signs with.
	Signing bool `json:"signing,omitempty"`
	Admin   bool `json:"admin,omitempty"`
	// Next are the keys that it has named as its successors.
	Next []record.Key `json:"next,omitempty"`
	// Cutoffs are its revocations, as lines of a trust file.
	Cutoffs []string `json:"cutoffs,omitempty"`
}

// A KeysResult lists the user's key, and each that has signed or is changed in the ledger.
type KeysResult struct {
	Keys []KeyStatus `json:"keys"`
}

// Keys says which of the ledger's authors are trusted, rotated and revoked.
func (d *Docket) Keys(ctx context.Context) (*KeysResult, error) {
	signing, err := d.signingKey(false)
	if err != nil {
		return nil, err
	}
	result := &KeysResult{Keys: []KeyStatus{}}
	err = d.examine(ctx, CheckOptions{}, func(x *examination) (err error) {
		var all []record.Key
		var changes []keys.Logged
		if x.view != nil {
			if all, err = x.view.Authors(); err == nil {
				changes, err = keys.All(x.view)
			}
		}
		for _, c := range changes {
			all = append(all, c.Key, c.Next)
		}
		listed := map[record.Key]bool{{}: true}
		for _, key := range append([]record.Key{publicKey(signing)}, all...) {
			if !listed[key] {
				listed[key] = true
				result.Keys = append(result.Keys, statusOf(key, x.trust, changes))
				result.Keys[len(result.Keys)-1].Signing = key == publicKey(signing)
			}
		}
		return err
	})
	return result, err
}

func statusOf(key record.Key, trust *verify.Trust, changes []keys.Logged) KeyStatus {
	name, trusted := trust.Author(key)
	s := KeyStatus{Key: key, Name: name, Status: "trusted", Admin: trust.Has("admin", key)}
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
