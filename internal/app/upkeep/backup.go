package upkeep

import (
	"context"
	"errors"
	"fmt"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/internal/store/ledger"
)

// Backup copies the ledger, as it stands at one moment, to a new file.
func Backup(ctx context.Context, session *core.Session, req api.BackupRequest) (*api.BackupResult, error) {
	if session.Server != nil {
		return nil, core.ErrOperators
	}
	l, err := session.Ledger(ctx, false)
	if err != nil {
		return nil, err
	}
	result := &api.BackupResult{File: session.Path(req.File), Origin: l.Origin()}
	// A backup must work on a read-only machine too. The next one in that folder then removes a partial copy.
	_ = session.Home.AddBackup(l.Location(), result.File)
	if result.LogSize, err = l.Backup(ctx, result.File, session.ReportCopying); err != nil {
		return nil, err
	}
	return result, nil
}

// Restore creates the ledger from a backup, all of it or none, and audits it.
func Restore(ctx context.Context, session *core.Session, req api.RestoreRequest) (*api.RestoreResult, error) {
	if session.Server != nil {
		return nil, core.ErrOperators
	}
	l, err := ledger.Restore(ctx, session.Path(req.File), session.Address, req.Takeover, session.IndexTerms, session.ReportCopying)
	if err != nil {
		return nil, err
	}
	result := &api.RestoreResult{Ledger: session.Location, Log: l.VerifierKey()}
	// A log that is taken over goes on from the backup, whatever was written since.
	if err = errors.Join(session.Home.ForgetLastWrite(l.Origin()), l.Close()); err == nil {
		result.Audit, err = Audit(ctx, session)
	}
	if err != nil {
		return nil, fmt.Errorf("the ledger is restored, but its audit did not finish: %w", err)
	}
	return result, nil
}
