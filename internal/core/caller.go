package core

import (
	"context"
	"errors"
	"fmt"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/internal/trust/bearer"
	"github.com/docket/docket/record"
)

// Authenticate returns the session of the caller who presents a secret, which signs
// with that caller's key and name. The empty secret gives a nameless caller who may read.
func (session *Session) Authenticate(ctx context.Context, secret string) (*Session, error) {
	if session.Server != nil {
		return nil, ErrOperators
	}
	if !session.Confined() {
		return nil, errors.New("only a confined Docket can serve others")
	}
	l, err := session.Ledger(ctx, true)
	if err != nil {
		return nil, err
	}
	complete := func(s *bearer.Snapshot) error { return session.completeSnapshot(ctx, s) }
	snapshot, err := session.bearerCache.Snapshot(ctx, l, secret, complete)
	if err != nil {
		return nil, err
	}
	served := *session
	served.bearers, served.Right = snapshot.Trust, api.RightRead
	if secret == "" {
		return &served, nil
	}
	b, key := snapshot.Find(secret)
	if b == nil {
		return nil, api.ErrBadToken
	}
	served.Caller, served.Right = b.Name, api.Right(b.Right)
	served.GivenKey, served.Agent = key, b.Name
	return &served, nil
}

// completeSnapshot adds the operator's keys, and disables each bearer whose key is revoked:
// nothing that it wrote would be accepted.
func (session *Session) completeSnapshot(ctx context.Context, snapshot *bearer.Snapshot) error {
	own, err := session.ownLines("operator")
	if err != nil {
		return err
	}
	snapshot.Trust += own
	served := *session
	served.bearers = snapshot.Trust
	trust, err := served.TrustNow(ctx, nil)
	if err == nil {
		snapshot.Drop(func(key record.Key) bool { return len(trust.Cutoffs(key)) > 0 })
	}
	return err
}

// Allows reports whether the caller has a right. Only the user has [api.RightUser],
// and only a server's callers lack any other.
func (session *Session) Allows(right api.Right) bool {
	if right == api.RightUser {
		return !session.Confined()
	}
	return session.Right == "" || session.Right.Includes(right)
}

// Entitle returns an error unless the author wrote the record or is an admin.
func (session *Session) Entitle(ctx context.Context, v *ledger.View, me *ledger.Author, s *ledger.Stored, verb string) error {
	if s.Author == me.Public() || me.Admin {
		return nil
	}
	trust, err := session.TrustIn(ctx, v, nil)
	if err != nil {
		return err
	}
	me.Admin = trust.Has("admin", me.Public())
	if !me.Admin {
		return fmt.Errorf("%s is by %s: only its author, or a key with an admin line in the trust file, may %s it",
			s.Token(), s.Author, verb)
	}
	return nil
}
