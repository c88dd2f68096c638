package core

import (
	"context"
	"fmt"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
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
	me := &ledger.Author{Key: key, Agent: session.Agent, Now: session.Now}
	if session.Right == "" { // a bearer's key is no device's
		me.Trust = session.Home.Devices()
	}
	signed := func(tx *ledger.Tx) error { return write(tx, me) }
	if session.deferred != nil {
		return session.writeDeferred(ctx, me, signed)
	}
	l, err := session.openLedger(ctx, true)
	if err != nil {
		return err
	}
	return l.Write(ctx, signed)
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

// StillHeld returns an error if a record was evicted since it was checked.
func StillHeld(v *ledger.View, ids []record.ID) error {
	for _, id := range ids {
		if _, err := v.Get(id); err != nil {
			return err
		}
	}
	return nil
}

// LogSizeWithin validates the bounds against a ledger, and returns the log size they mean.
func LogSizeWithin(b api.Bounds, v *ledger.View) (int64, error) {
	size, err := v.Size()
	switch {
	case err != nil:
		return 0, err
	case !b.At.IsZero() && !b.AsOf.IsZero() && b.At.First() > b.AsOf.Last():
		return 0, fmt.Errorf("the time %s lies beyond the as-of bound %s", b.At, b.AsOf)
	case b.LogSize == nil:
		return size, nil
	case *b.LogSize < 0 || *b.LogSize > size:
		return 0, fmt.Errorf("the log has never had size %d: its size is %d", *b.LogSize, size)
	}
	return *b.LogSize, nil
}

// ImportChunk is how many records of an import share a commit. More would be faster,
// and would keep other writers waiting for longer.
const ImportChunk = 64 * record.MaxBatch

// Add adds a record whose valid time is its signing time, and returns its token.
func Add(tx *ledger.Tx, me *ledger.Author, r *record.Record) (record.Token, error) {
	s, err := tx.Add(me, r, record.When{})
	if err != nil {
		return record.Token{}, err
	}
	return s.Token(), nil
}
