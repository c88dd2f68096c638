package ledger

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/docket/docket/internal/base/durable"
)

// Deleting a row leaves its bytes in the database's files, until a scrub rewrites them.
// The transaction that deletes it notes that a scrub is due, and only a scrub that has
// succeeded removes the note. So any process can finish an erasure that another began.

// scrubDue is that note. Its text is new for each transaction that erases.
const scrubDue = "scrub"

// scrubPatience is how long [Ledger.Scrub] waits for those who can still read the old rows.
const scrubPatience = time.Minute

// RequestScrub makes a scrub due. Applying an eviction does that too.
func (tx *Tx) RequestScrub() error { return tx.SetNote(scrubDue, rand.Text()) }

// ScrubIsDue reports whether the database's files may still hold something that is erased.
func (v *View) ScrubIsDue() (bool, error) {
	due, err := v.Note(scrubDue)
	return due != "", err
}

// OnScrub has each scrub call removeCopies once the database's own files are clean. The scrub
// stays due until that succeeds. Nothing else may use the Ledger while it is set.
func (l *Ledger) OnScrub(removeCopies func(context.Context, *Ledger) error) {
	l.scrubbed = removeCopies
}

// Scrub removes what was erased from the database's files, if that is due. It rewrites
// them, which takes time in proportion to their size. Unless it returns nil, the
// bytes may still be there.
func (l *Ledger) Scrub(ctx context.Context) error { return l.scrub(ctx, scrubPatience) }

// TryScrub is [Ledger.Scrub] for a caller with other work to do. It does not wait for
// readers, and it does not start if the caller has a deadline, as a hook has. A scrub
// that fails stays due, and an audit reports it.
func (l *Ledger) TryScrub(ctx context.Context) {
	if _, hurried := ctx.Deadline(); !hurried {
		_ = l.scrub(ctx, 0)
	}
}

func (l *Ledger) scrub(ctx context.Context, patience time.Duration) error {
	var due string
	err := l.Read(ctx, func(v *View) (err error) {
		due, err = v.Note(scrubDue)
		return err
	})
	if err != nil || due == "" {
		return err
	}
	if err := l.rewrite(ctx, patience); err != nil {
		return err
	}
	if l.InFolder() {
		if err := durable.RemoveAbandoned(l.location); err != nil { // what a killed restore has left
			return err
		}
	}
	if l.scrubbed != nil {
		if err := l.scrubbed(ctx, l); err != nil {
			return err
		}
	}
	return l.writeHere(ctx, func(tx *Tx) error { return tx.Exec("DELETE FROM notes WHERE name = ? AND note = ?", scrubDue, due) })
}

func (l *Ledger) rewrite(ctx context.Context, patience time.Duration) error {
	s, err := l.take(ctx, noTransaction)
	if err != nil {
		return err
	}
	defer l.put(s)
	if err := l.engine.awaitReaders(ctx, s, patience); err != nil {
		return err
	}
	l.writers.turn.Lock()
	defer l.writers.turn.Unlock()
	if l.writers.open != nil {
		l.endGroup()
	}
	return l.engine.rewrite(ctx, s)
}
