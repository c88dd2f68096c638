package ledger

import (
	"context"
	"path/filepath"

	"github.com/docket/docket/internal/base/fileid"
	"github.com/docket/docket/verify"
)

// A copy of a ledger's files has the log's key. If both grew under that key, the log
// would have two histories. So a ledger notes which file its log grows in.

// fileNote is the note that names that file, as [FileIn] gives it.
const fileNote = "file"

// FileIn returns what tells the database in a ledger's folder from its copies.
func FileIn(dir string) (string, error) { return fileid.Of(filepath.Join(dir, databaseFile)) }

// InFolder reports whether the ledger is in a file, which is in the folder [Ledger.Location].
func (l *Ledger) InFolder() bool {
	_, ok := l.engine.(sqliteEngine)
	return ok
}

// BoundFile returns the file that [Ledger.Bind] last noted, or "".
func (v *View) BoundFile() (string, error) { return v.Note(fileNote) }

// Had reports whether the ledger's tree is, or once was, the one of a checkpoint.
func (v *View) Had(c verify.Checkpoint) (bool, error) {
	size, err := v.Size()
	if err != nil || c.Size > size {
		return false, err
	}
	own, err := v.CheckpointAt(c.Size)
	return own.Root == c.Root, err
}

// Bind notes the file that the log grows in. If isCopy says so, the log first gets a new
// origin and key, and proofs of the earlier records also carry the old log's last checkpoint.
// Nothing else may use the Ledger meanwhile.
func (l *Ledger) Bind(ctx context.Context, file string, isCopy func(*View) (bool, error)) error {
	origin, before := l.Origin(), l.identity
	err := l.transact(ctx, writing, func(v *View) error {
		if _, err := l.readIdentity(v); err != nil || l.Origin() != origin {
			return err // another process was first
		}
		copied, err := isCopy(v)
		if err == nil && copied {
			err = v.continueUnderNewOrigin()
		}
		if err != nil {
			return err
		}
		return (&Tx{View: v}).SetNote(fileNote, file)
	})
	if err == nil {
		return nil
	}
	l.identity = before
	return l.explainWrite(err)
}

func (v *View) continueUnderNewOrigin() error {
	size, signed, err := v.Checkpoint()
	if err != nil {
		return err
	}
	if err := v.keep(Kept{v.ledger.Origin(), size, signed}); err != nil {
		return err
	}
	return v.newOrigin(size)
}

// OnGrowth has grown called with the log's state after each commit that adds to the
// log. Nothing else may use the Ledger while it is set.
func (l *Ledger) OnGrowth(grown func(verify.Checkpoint)) { l.grown = grown }
