package core

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"slices"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/internal/trust/keys"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// UseKey makes key the signing key in the home folder.
func (session *Session) UseKey(key ed25519.PrivateKey) error {
	session.mu.Lock()
	defer session.mu.Unlock()
	session.homeKey = nil
	return session.Home.SetKey(key)
}

// OwnKey returns the user's present or former key with a public half, or nil.
func (session *Session) OwnKey(public record.Key) (ed25519.PrivateKey, error) {
	all, err := session.OwnKeys()
	if i := slices.IndexFunc(all, func(key ed25519.PrivateKey) bool { return PublicKey(key) == public }); i >= 0 {
		return all[i], err
	}
	return nil, err
}

// OwnKeys returns the user's former keys, and then the present one. A key that was
// given in place of the home's has no former keys.
func (session *Session) OwnKeys() ([]ed25519.PrivateKey, error) {
	key, err := session.SigningKey(false)
	if key == nil {
		return nil, err
	}
	if session.GivenKey != nil {
		return []ed25519.PrivateKey{key}, nil
	}
	former, err := session.Home.OtherKeys()
	return append(former, key), err
}

func (session *Session) trustText(ctx context.Context) (string, error) {
	text, err := session.Home.Trust()
	if err != nil {
		return "", err
	}
	logs, err := session.Home.OwnLogs()
	if err != nil {
		return "", err
	}
	text += "\n" + logs
	switch l, err := session.openLedger(ctx, false); {
	case err == nil:
		text += "log " + l.VerifierKey() + "\nlog " + session.LogKey(l) + "\n"
	case !errors.Is(err, ledger.ErrNoLedger):
		return "", err
	}
	own, err := session.ownLines("you")
	return text + session.bearers + own, err
}

// ownLines returns an author line for each of the user's keys.
func (session *Session) ownLines(name string) (lines string, err error) {
	own, err := session.OwnKeys()
	for _, key := range own {
		lines += "author " + PublicKey(key).String() + " " + name + "\n"
	}
	return lines, err
}

// A Policy is a trust, with the text that it was read from.
type Policy struct {
	*verify.Trust
	Text string
}

// Policy returns the trust in the given text, or the user's own if that is nil.
func (session *Session) Policy(ctx context.Context, given api.TrustText) (p Policy, err error) {
	switch text := given.(type) {
	case nil:
		if p.Text, err = session.trustText(ctx); err != nil {
			return p, err
		}
	case string:
		p.Text = text
	default:
		return p, fmt.Errorf("the trust must be the text of a trust file, as a string, and not a %T", given)
	}
	if p.Trust, err = verify.ParseTrust(p.Text); err != nil {
		return p, fmt.Errorf("the trust file: %w", err)
	}
	return p, nil
}

// In returns the policy as a ledger's rotations and revocations change it.
func (p Policy) In(v *ledger.View) (Policy, error) {
	trust, added, err := keys.Apply(v, p.Trust, p.Text)
	if err != nil || added == "" {
		return p, err
	}
	return Policy{trust, p.Text + "\n" + added}, nil
}

// TrustIn is [Session.Policy] under the key changes in a view.
func (session *Session) TrustIn(ctx context.Context, v *ledger.View, given api.TrustText) (Policy, error) {
	p, err := session.Policy(ctx, given)
	if err != nil {
		return p, err
	}
	return p.In(v)
}

// TrustNow is [Session.Policy] under the key changes in the ledger, if there is one.
func (session *Session) TrustNow(ctx context.Context, given api.TrustText) (Policy, error) {
	p, err := session.Policy(ctx, given)
	if err != nil {
		return p, err
	}
	return session.withKeyChanges(ctx, p)
}

func (session *Session) withKeyChanges(ctx context.Context, p Policy) (Policy, error) {
	err := session.Read(ctx, func(v *ledger.View) (err error) {
		p, err = p.In(v)
		return err
	})
	if errors.Is(err, ledger.ErrNoLedger) {
		err = nil
	}
	return p, err
}
