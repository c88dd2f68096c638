package docket

import (
	"context"
	"errors"
	"fmt"

	"github.com/docket/docket/internal/store/ledger"
)

// A BackupRequest names the file to create.
type BackupRequest struct {
	File string `json:"file"`
}

// A BackupResult says which state of the log a backup holds.
type BackupResult struct {
	File    string `json:"file"`
	Origin  string `json:"origin"`
	LogSize int64  `json:"log_size"`
}

// Backup copies the ledger, as it stands at one moment, to a new file. Writes go
// on meanwhile. The file holds the log's private key, but no author's.
func (d *Docket) Backup(ctx context.Context, req BackupRequest) (*BackupResult, error) {
	if d.within != nil {
		return nil, errors.New("only the user can back up the ledger")
	}
	if d.server != nil {
		return nil, errOperators
	}
	l, err := d.ledger(ctx, false)
	if err != nil {
		return nil, err
	}
	result := &BackupResult{File: d.path(req.File), Origin: l.Origin()}
	if result.LogSize, err = l.Backup(ctx, result.File, d.copying); err != nil {
		return nil, err
	}
	return result, nil
}

func (d *Docket) copying(rows int64) { d.progress("copying", rows, 0) }

// A RestoreRequest names a file that [Docket.Backup] wrote.
type RestoreRequest struct {
	File string `json:"file"`
	// Takeover keeps the log's origin and key. It is the user's word that the original
	// is gone, and wrote nothing after the backup: otherwise the log has two
	// histories, and whoever sees both refuses it for good.
	Takeover bool `json:"takeover,omitempty"`
}

// A RestoreResult describes the new ledger.
type RestoreResult struct {
	Ledger string `json:"ledger"`
	// Log is the verifier key that receivers must trust to accept later records.
	Log   string       `json:"log"`
	Audit *AuditResult `json:"audit"`
}

// Restore creates the ledger from a backup, all of it or none, and audits it.
// Every token stays valid, also for receivers who trust only the original log.
func (d *Docket) Restore(ctx context.Context, req RestoreRequest) (*RestoreResult, error) {
	if d.within != nil {
		return nil, errors.New("only the user can restore a ledger")
	}
	if d.server != nil {
		return nil, errOperators
	}
	l, err := ledger.Restore(ctx, d.path(req.File), d.address, req.Takeover, indexTerms, d.copying)
	if err != nil {
		return nil, err
	}
	result := &RestoreResult{Ledger: d.location, Log: l.VerifierKey()}
	if err = l.Close(); err == nil {
		result.Audit, err = d.Audit(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("the ledger is restored, but its audit did not finish: %w", err)
	}
	return result, nil
}
