package docket

import (
	"context"

	"github.com/docket/docket/internal/app"
	"github.com/docket/docket/record"
)

// Show returns a record, or its tombstone.
func (d *Docket) Show(ctx context.Context, req ShowRequest) (*Entry, error) {
	return app.Show(ctx, d.session, req)
}

// Log lists records in the reverse of the order in which they were logged.
func (d *Docket) Log(ctx context.Context, req LogRequest) (*LogResult, error) {
	return app.Log(ctx, d.session, req)
}

// Info says where the ledger is, and what it holds. It creates nothing.
func (d *Docket) Info(ctx context.Context) (*Info, error) {
	return app.Info(ctx, d.session, struct{}{})
}

// Evict erases records and the sources that nothing else cites, from the
// database's files too, and logs that it did. It takes time in proportion to the
// ledger, so name many tokens at once. If it is interrupted, run it again. The
// token of a run's start or end stands for the whole run.
func (d *Docket) Evict(ctx context.Context, req EvictRequest) (*EvictResult, error) {
	return app.Evict(ctx, d.session, req)
}

// Audit verifies the whole ledger again: every hash, signature and index, the log
// against its checkpoint, every formula, and every value against its retained
// source. A record that is missing without an eviction is a problem. It reads no
// live source.
func (d *Docket) Audit(ctx context.Context) (*AuditResult, error) {
	return app.Audit(ctx, d.session, struct{}{})
}

// Backup copies the ledger, as it stands at one moment, to a new file. Writes go
// on meanwhile. The file holds the log's private key, but no author's.
func (d *Docket) Backup(ctx context.Context, req BackupRequest) (*BackupResult, error) {
	return app.Backup(ctx, d.session, req)
}

// Restore creates the ledger from a backup, all of it or none, and audits it.
// Every token stays valid, also for receivers who trust only the original log.
func (d *Docket) Restore(ctx context.Context, req RestoreRequest) (*RestoreResult, error) {
	return app.Restore(ctx, d.session, req)
}

// AuditLive reads the sources of trusted authors' facts again, with today's
// readers. Facts that have been corrected are not drawn, and one that has only
// been followed by a later visit is held to the bytes that it read.
func (d *Docket) AuditLive(ctx context.Context, req AuditLiveRequest) (*AuditLiveResult, error) {
	return app.AuditLive(ctx, d.session, req)
}

// Reindex rebuilds every index from the records.
func (d *Docket) Reindex(ctx context.Context) (*ReindexResult, error) {
	return app.Reindex(ctx, d.session, struct{}{})
}

// Source returns the retained bytes with a digest, such as one of [Entry.Sources].
func (d *Docket) Source(ctx context.Context, digest record.Digest) ([]byte, error) {
	return app.Source(ctx, d.session, digest)
}
