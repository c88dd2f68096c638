package core

import (
	"context"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/store/ledger"
)

// Read calls read with a view of the ledger, or returns [ledger.ErrNoLedger].
func (session *Session) Read(ctx context.Context, read func(*ledger.View) error) error {
	l, err := session.Ledger(ctx, false)
	if err != nil {
		return err
	}
	return l.Read(ctx, read)
}

// Write is the one way to sign records. It calls write in a transaction, first
// creating the key and the ledger if need be.
// Once it returns nil, what was added is durable and provable.
func (session *Session) Write(ctx context.Context, write func(tx *ledger.Tx, me *ledger.Author) error) error {
	if session.Right == api.RightRead {
		return api.ErrForbidden
	}
	key, err := session.SigningKey(true)
	if err != nil {
		return err
	}
	l, err := session.openLedger(ctx, true)
	if err != nil {
		return err
	}
	me := &ledger.Author{Key: key, Agent: session.Agent, Now: session.Now}
	if session.Right == "" { // a bearer's key is no device's
		me.Trust = session.Home.Devices()
	}
	return l.Write(ctx, func(tx *ledger.Tx) error { return write(tx, me) })
}

// Read is [Session.Read] for a read that has a result.
func Read[T any](ctx context.Context, session *Session, read func(*ledger.View) (T, error)) (T, error) {
	var result T
	err := session.Read(ctx, func(v *ledger.View) (err error) {
		result, err = read(v)
		return err
	})
	return unlessFailed(result, err)
}

// Write is [Session.Write] for a write that has a result, which is returned only if
// the write is durable.
func Write[T any](ctx context.Context, session *Session, write func(*ledger.Tx, *ledger.Author) (T, error)) (T, error) {
	var result T
	err := session.Write(ctx, func(tx *ledger.Tx, me *ledger.Author) (err error) {
		result, err = write(tx, me)
		return err
	})
	return unlessFailed(result, err)
}

// unlessFailed drops the part of a result that was made before an error.
func unlessFailed[T any](result T, err error) (T, error) {
	if err != nil {
		var none T
		return none, err
	}
	return result, nil
}
