package docket

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/internal/trust/bearer"
	"github.com/docket/docket/record"
)

// A Right is what a server's caller may do. Each includes those before it.
type Right string

// The rights.
const (
	RightRead  Right = "read"
	RightWrite Right = "write"
	RightAdmin Right = "admin" // may evict others' records, and manage tokens
)

var rights = []Right{RightRead, RightWrite, RightAdmin}

// Includes reports whether r allows what other does.
func (r Right) Includes(other Right) bool {
	return slices.Index(rights, r) >= slices.Index(rights, other)
}

// Errors of a server's callers.
var (
	ErrBadToken  = errors.New("the bearer token is unknown or revoked")
	ErrForbidden = errors.New("the bearer token does not have the right to do this")
)

// A Bearer is a token for a server of the ledger.
type Bearer struct {
	Name  string `json:"name"`
	Right Right  `json:"right"`
	// Secret is what a caller presents. It is shown once, and only its hash is stored.
	Secret string `json:"secret,omitempty"`
	// Trust is the line for receivers to accept what the server signs for this token.
	Trust   string      `json:"trust,omitempty"`
	Created record.Time `json:"created"`
	Revoked record.Time `json:"revoked,omitempty"`
}

func bearerOf(b *bearer.Bearer) *Bearer {
	return &Bearer{Name: b.Name, Right: Right(b.Right), Trust: b.Line(), Created: b.Created, Revoked: b.Revoked}
}

// An AddBearerRequest names a new token.
type AddBearerRequest struct {
	Name  string `json:"name"`
	Right Right  `json:"right"`
}

// AddBearer makes a token with an author key of its own, which only a server that
// is shown the token can sign with. Unless the caller is remote, that key is added
// to the user's trust file.
func (d *Docket) AddBearer(ctx context.Context, req AddBearerRequest) (added *Bearer, err error) {
	if !slices.Contains(rights, req.Right) {
		return nil, fmt.Errorf("a right is read, write or admin, not %.40q", req.Right)
	}
	err = d.changeBearers(ctx, func(tx *ledger.Tx) error {
		b, secret, err := bearer.Add(tx, req.Name, string(req.Right), record.TimeOf(d.now()))
		if err != nil {
			return err
		}
		added = bearerOf(b)
		if added.Secret = secret; d.within == nil && added.Trust != "" {
			_, err = d.home.AddTrust(added.Trust)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return added, nil
}

// A RevokeBearerRequest names a token.
type RevokeBearerRequest struct {
	Name string `json:"name"`
}

// RevokeBearer ends a token, and returns once every server refuses it. What it
// wrote stays valid, unless [Docket.RevokeKey] is given its key.
func (d *Docket) RevokeBearer(ctx context.Context, req RevokeBearerRequest) (*Bearer, error) {
	var b *bearer.Bearer
	err := d.changeBearers(ctx, func(tx *ledger.Tx) (err error) {
		b, err = bearer.Revoke(tx, req.Name, record.TimeOf(d.now()))
		return err
	})
	if err != nil {
		return nil, err
	}
	time.Sleep(bearer.Lag)
	return bearerOf(b), nil
}

// A BearersResult lists tokens, without their secrets.
type BearersResult struct {
	Tokens []*Bearer `json:"tokens"`
}

// Bearers lists the tokens, revoked ones too.
func (d *Docket) Bearers(ctx context.Context) (*BearersResult, error) {
	if err := d.mayManageBearers(); err != nil {
		return nil, err
	}
	result := &BearersResult{Tokens: []*Bearer{}}
	err := d.read(ctx, func(v *ledger.View) error {
		all, err := bearer.All(v)
		for _, b := range all {
			result.Tokens = append(result.Tokens, bearerOf(b))
		}
		return err
	})
	if errors.Is(err, ErrNoLedger) {
		err = nil
	}
	return result, err
}

func (d *Docket) mayManageBearers() error {
	switch {
	case d.server != nil:
		return errOperators
	case d.within != nil && d.right != RightAdmin:
		return ErrForbidden
	}
	return nil
}

func (d *Docket) changeBearers(ctx context.Context, change func(*ledger.Tx) error) error {
	if err := d.mayManageBearers(); err != nil {
		return err
	}
	l, err := d.ledger(ctx, true)
	if err != nil {
		return err
	}
	return l.Write(ctx, change)
}

// A Caller is whoever presented a token to a server.
type Caller struct {
	Name  string
	Right Right
	// Docket signs with the token's key, cannot write without the right to, and
	// trusts the keys of all tokens. It is confined as the server's is.
	Docket *Docket
}

// Authenticate returns the caller with a secret, or [ErrBadToken]. The empty secret
// gives a nameless caller who may read: whether to serve one is the server's choice.
func (d *Docket) Authenticate(ctx context.Context, secret string) (*Caller, error) {
	if d.server != nil {
		return nil, errOperators
	}
	if d.within == nil {
		return nil, errors.New("only a confined Docket can serve others")
	}
	l, err := d.ledger(ctx, true)
	if err != nil {
		return nil, err
	}
	roll, err := d.roll.Roll(ctx, l, secret, func(r *bearer.Roll) error { return d.completeRoll(ctx, r) })
	if err != nil {
		return nil, err
	}
	served := *d
	served.bearers, served.right = roll.Trust, RightRead
	if secret == "" {
		return &Caller{Right: RightRead, Docket: &served}, nil
	}
	b, key := roll.Find(secret)
	if b == nil {
		return nil, ErrBadToken
	}
	served.right = Right(b.Right)
	return &Caller{Name: b.Name, Right: served.right, Docket: served.as(key, b.Name)}, nil
}

// completeRoll adds the operator's keys, and ends each token whose key is revoked:
// nothing that it wrote would be accepted.
func (d *Docket) completeRoll(ctx context.Context, roll *bearer.Roll) error {
	own, err := d.ownLines("operator")
	if err != nil {
		return err
	}
	roll.Trust += own
	served := *d
	served.bearers = roll.Trust
	trust, err := served.trustNow(ctx, "")
	if err == nil {
		roll.Drop(func(key record.Key) bool { return len(trust.Cutoffs(key)) > 0 })
	}
	return err
}
