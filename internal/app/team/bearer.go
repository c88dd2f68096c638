package team

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/internal/trust/bearer"
	"github.com/docket/docket/record"
)

func bearerOf(b *bearer.Bearer) *api.Bearer {
	return &api.Bearer{
		Name: b.Name, Right: api.Right(b.Right), Trust: b.Line(), Members: b.MemberLines(), Created: b.Created, Revoked: b.Revoked,
	}
}

// AddBearer makes a bearer with an author key of its own, which only a server that
// is shown its secret can sign with.
func AddBearer(ctx context.Context, session *core.Session, req api.AddBearerRequest) (*api.Bearer, error) {
	if !slices.Contains([]api.Right{api.RightRead, api.RightWrite, api.RightAdmin}, req.Right) {
		return nil, fmt.Errorf("a right is read, write or admin, not %.40q", req.Right)
	}
	return changeBearers(ctx, session, func(tx *ledger.Tx) (*api.Bearer, error) {
		b, secret, err := bearer.Add(tx, req.Name, string(req.Right), record.TimeOf(session.Now()))
		if err != nil {
			return nil, err
		}
		added := bearerOf(b)
		added.Secret = secret
		if !session.Confined() && added.Trust != "" {
			_, err = session.Home.AddTrust(added.Trust)
		}
		return added, err
	})
}

// RevokeBearer ends a bearer, and returns once every server refuses its secret.
func RevokeBearer(ctx context.Context, session *core.Session, req api.RevokeBearerRequest) (*api.Bearer, error) {
	b, err := changeBearers(ctx, session, func(tx *ledger.Tx) (*bearer.Bearer, error) {
		return bearer.Revoke(tx, req.Name, record.TimeOf(session.Now()))
	})
	if err != nil {
		return nil, err
	}
	time.Sleep(bearer.Lag)
	return bearerOf(b), nil
}

// Bearers lists the bearers, revoked ones too.
func Bearers(ctx context.Context, session *core.Session) (*api.BearersResult, error) {
	if err := mayManageBearers(session); err != nil {
		return nil, err
	}
	result := &api.BearersResult{Tokens: []*api.Bearer{}}
	err := session.Read(ctx, func(v *ledger.View) error {
		all, err := bearer.All(v)
		for _, b := range all {
			result.Tokens = append(result.Tokens, bearerOf(b))
		}
		return err
	})
	if errors.Is(err, ledger.ErrNoLedger) {
		err = nil
	}
	return result, err
}

func mayManageBearers(session *core.Session) error {
	switch {
	case session.Server != nil:
		return core.ErrOperators
	case session.Confined() && session.Right != api.RightAdmin:
		return api.ErrForbidden
	}
	return nil
}

// changeBearers calls change in a transaction. It signs nothing, and so needs no key.
func changeBearers[T any](ctx context.Context, session *core.Session, change func(*ledger.Tx) (*T, error)) (changed *T, err error) {
	if err := mayManageBearers(session); err != nil {
		return nil, err
	}
	l, err := session.Ledger(ctx, true)
	if err != nil {
		return nil, err
	}
	err = l.Write(ctx, func(tx *ledger.Tx) (err error) {
		changed, err = change(tx)
		return err
	})
	if err != nil {
		return nil, err
	}
	return changed, nil
}
