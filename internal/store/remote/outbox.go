package remote

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"github.com/rogpeppe/go-internal/lockedfile"

	"github.com/docket/docket/internal/store/exchange"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/verify"
)

// An Outbox is a small ledger for writes that cannot wait until a mirror is up to date,
// and that depend on nothing in it. They go to the server at once. When the mirror has
// caught up, it takes over their private content, and the outbox is removed.
type Outbox struct {
	*ledger.Ledger
	client *Client
	policy func() (*exchange.Policy, error)
	commit ledger.WriteFunc
}

// sentNote is the number of the outbox's batches that the server has taken.
const sentNote = "sent"

func (m Memory) outboxDir() string { return filepath.Join(string(m), "outbox") }

// HasOutbox reports whether there are writes that the mirror has not taken over.
func (m Memory) HasOutbox() bool {
	_, err := os.Stat(m.outboxDir())
	return !errors.Is(err, fs.ErrNotExist)
}

// LockOutbox waits until no other process uses the outbox, or may be about to create it.
func (m Memory) LockOutbox() (unlock func(), _ error) {
	if err := os.MkdirAll(string(m), 0o700); err != nil {
		return nil, err
	}
	return lockedfile.MutexAt(m.outboxDir() + ".lock").Lock()
}

// OpenOutbox opens or creates the outbox. The caller holds its lock until it is closed.
func (m Memory) OpenOutbox(ctx context.Context, c *Client, terms ledger.Terms, policy func() (*exchange.Policy, error)) (*Outbox, error) {
	if _, err := m.Meet(ctx, c); err != nil {
		return nil, err
	}
	l, err := ledger.OpenMirror(ctx, m.outboxDir(), terms)
	if err != nil {
		return nil, err
	}
	o := &Outbox{Ledger: l, client: c, policy: policy}
	o.commit = l.Divert(o.write)
	return o, nil
}

// write commits first. Otherwise a process that is killed could leave a step with the
// server that the outbox lacks, and the next step would fork its run.
func (o *Outbox) write(ctx context.Context, write func(*ledger.Tx) error) error {
	if err := o.commit(ctx, write); err != nil {
		return err
	}
	return o.send(ctx)
}

// send gives the server what it has not taken yet.
func (o *Outbox) send(ctx context.Context) error {
	policy, err := o.policy()
	if err != nil {
		return err
	}
	return o.commit(ctx, func(tx *ledger.Tx) error {
		note, err := tx.Note(sentNote)
		if err != nil {
			return err
		}
		sent, _ := strconv.ParseInt(note, 10, 64) // 0 if there is no note
		size, err := tx.Size()
		if err != nil {
			return err
		}
		feed := &exchange.Feed{Trust: new(verify.Trust), From: sent, To: size, Policy: policy}
		feed.Wanted = func(b *ledger.Batch) bool {
			b.Logs = nil // nobody knows the outbox's log
			return true
		}
		taken, err := o.client.submit(ctx, feed.In(ctx, tx.View))
		if err != nil {
			return err
		}
		if taken.Add(&feed.Refused); len(taken.Refused) > 0 {
			return o.client.notAdmitted(taken.Refused[0])
		}
		return tx.SetNote(sentNote, strconv.FormatInt(size, 10))
	})
}

// TakeOverOutbox moves the outbox's private content into the mirror. The outbox stays unless
// the server's log holds all of its batches, as it does not before the user has joined.
func (m *Mirror) TakeOverOutbox(ctx context.Context) error {
	if !m.memory.HasOutbox() || !m.busy.TryLock() { // the caller may be within a write
		return nil
	}
	defer m.busy.Unlock()
	unlock, err := m.memory.LockOutbox()
	if err != nil {
		return err
	}
	defer unlock()
	if !m.memory.HasOutbox() {
		return nil // another process was first
	}
	o, err := m.memory.OpenOutbox(ctx, m.client, m.Terms, m.Policy)
	if err != nil {
		return err
	}
	_ = o.send(ctx) // the mirror will show what the server has taken
	var whole bool
	err = m.writeLocally(ctx, func(tx *ledger.Tx) error {
		if err := m.catchUp(ctx, tx); err != nil {
			return err
		}
		return o.Read(ctx, func(v *ledger.View) (err error) {
			whole, err = takeOver(ctx, v, tx)
			return err
		})
	})
	if err := errors.Join(err, o.Close()); err != nil {
		return fmt.Errorf("taking over the records in %s: %w", m.memory.outboxDir(), err)
	}
	if !whole {
		return nil
	}
	return os.RemoveAll(m.memory.outboxDir())
}

// takeOver completes the mirror's batches from the outbox's, and reports whether it holds them all.
func takeOver(ctx context.Context, outbox *ledger.View, mirror *ledger.Tx) (whole bool, _ error) {
	size, err := outbox.Size()
	if err != nil {
		return false, err
	}
	whole = true
	all := &exchange.Feed{Trust: new(verify.Trust), To: size}
	for parcel, err := range all.In(ctx, outbox) {
		if err == nil {
			err = complete(mirror, parcel)
		}
		if err != nil {
			return false, err
		}
		for _, b := range parcel.Batches {
			dir, err := outbox.DirOf(b.IDs[0])
			if err != nil {
				return false, err
			}
			held, err := mirror.SetDir(b, dir)
			if err != nil {
				return false, err
			}
			whole = whole && held
		}
	}
	return whole, nil
}
