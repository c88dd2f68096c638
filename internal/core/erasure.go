package core

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/docket/docket/internal/base/durable"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/internal/store/remote"
)

// Unfinished explains the failure of a scrub that follows an eviction.
func Unfinished(err error) error {
	return fmt.Errorf("the eviction is logged, but the bytes may still be on disk: %w; evict it again once that has ended", err)
}

// removeErasedCopies removes what a ledger has erased from the files that Docket keeps for
// the user elsewhere on this machine: partial backups, and the mirrors of servers.
func (session *Session) removeErasedCopies(ctx context.Context, l *ledger.Ledger) error {
	for _, backup := range session.Home.Backups(l.Location()) {
		if err := durable.RemoveAbandoned(filepath.Dir(backup)); err != nil {
			return fmt.Errorf("removing a partial backup: %w", err)
		}
	}
	var erasures *ledger.Erasures
	err := l.Read(ctx, func(v *ledger.View) (err error) {
		erasures, err = v.Erasures()
		return err
	})
	if err != nil {
		return err
	}
	for _, dir := range session.Home.ServerDirs() {
		if err := remote.Memory(dir).Forget(ctx, erasures, l.Location(), session.IndexTerms); err != nil {
			return fmt.Errorf("the mirror in %s: %w", dir, err)
		}
	}
	return nil
}
