package core

import (
	"context"

	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/internal/trust/home"
	"github.com/docket/docket/verify"
)

// PreventFork gives a ledger a new log if it is a copy of another, or an earlier state of
// itself. It must be called between opening a ledger and writing to it. The home folder
// keeps track of the ledger if it is the user's own, or did so before.
func (session *Session) PreventFork(ctx context.Context, l *ledger.Ledger, own bool) error {
	if !l.InFolder() {
		return nil
	}
	file, err := ledger.FileIn(l.Location())
	if err != nil {
		return err
	}
	last := session.Home.LastWrite(l.Origin()) // before the ledger is read, so that it cannot be ahead
	copied := func(v *ledger.View) (bool, error) { return isCopy(v, file, last) }
	var settled bool
	err = l.Read(ctx, func(v *ledger.View) error {
		bound, err := v.BoundFile()
		if err != nil || bound != file {
			return err
		}
		renew, err := copied(v)
		settled = !renew
		return err
	})
	if err == nil && !settled {
		err = l.Bind(ctx, file, copied)
	}
	if err != nil {
		return err
	}

	remember := func(log verify.Checkpoint) {
		// A home that is read-only does without, and then every other file counts as a copy.
		_ = session.Home.SetLastWrite(home.LastWrite{Log: log, Dir: l.Location(), File: file})
	}
	if last != nil && last.Log.Origin == l.Origin() && (last.Dir != l.Location() || last.File != file) {
		remember(last.Log) // it was moved
	}
	if own || last != nil {
		l.OnGrowth(remember)
	}
	return nil
}

// isCopy reports whether the log of the ledger in a file may have grown, or may yet
// grow, somewhere else. last is nil if the home folder knows nothing of that log.
func isCopy(v *ledger.View, file string, last *home.LastWrite) (bool, error) {
	bound, err := v.BoundFile()
	if err != nil {
		return false, err
	}
	otherFile := bound != "" && bound != file
	if last == nil {
		return otherFile, nil
	}
	if had, err := v.Had(last.Log); !had || err != nil {
		return true, err // it lacks writes that the log has had
	}
	if there, _ := ledger.FileIn(last.Dir); there == last.File && there != file {
		return true, nil // the original is still where it was
	}
	// A move to another disk makes a new file too. Only the home folder can tell that
	// from a copy, and only if it was not copied along.
	moved := last.Original && last.File == bound
	return otherFile && !moved, nil
}
