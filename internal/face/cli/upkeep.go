package cli

import (
	"github.com/spf13/cobra"

	"github.com/docket/docket"
	"github.com/docket/docket/verify"
)

func (a *app) reindexCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "reindex",
		Short:   "Rebuild the ledger's indexes from its records",
		Example: "  docket reindex",
		Args:    expects(),
		RunE: callPlain(a, (*docket.Docket).Reindex, func(r *docket.ReindexResult) {
			a.notef("indexed %s", count(r.Records, "record"))
		}),
	}
}

func (a *app) evictCommand() *cobra.Command {
	var req docket.EvictRequest
	cmd := &cobra.Command{
		Use:   "evict TOKEN...",
		Short: "Erase records for good, and log that they were erased",
		Long: `Erase records, their index entries and the sources that nothing else cites, from
the database's files too. It prints the token of each eviction, and says what is out
of its reach, such as backups. If it is cut short, the next command finishes it.`,
		Example: "  docket evict $TOKEN --reason 'personal data'",
		Args:    a.expectsTokens(&req.Tokens),
		RunE: call(a, (*docket.Docket).Evict, &req, func(r *docket.EvictResult) {
			a.notef("erased %s", count(len(r.Tokens), "record"))
			a.notes(r.Notes)
			a.printTokens(r.Tokens...)
		}),
	}
	cmd.Flags().BoolVar(&req.DropSource, "drop-source", false, "erase its source too, although other records cite it")
	cmd.Flags().BoolVar(&req.KeepSource, "keep-source", false, "keep a source that other records cite, with the value in it")
	cmd.Flags().StringVar(&req.Reason, "reason", "", "`TEXT` that is logged for good, so it must not repeat what is erased")
	return cmd
}

func (a *app) backupCommand() *cobra.Command {
	var req docket.BackupRequest
	return &cobra.Command{
		Use:   "backup FILE",
		Short: "Copy the ledger to a new file, while it is in use",
		Long: `Copy the ledger, as it stands at one moment, to a new file. The file holds every
record and the log's private key. Your own key and trust are in DOCKET_HOME, and
are not in it.`,
		Example: "  docket backup monday.backup",
		Args:    expects(word(&req.File)),
		RunE: call(a, (*docket.Docket).Backup, &req, func(r *docket.BackupResult) {
			a.notef("wrote %s: %s at size %d", r.File, r.Origin, r.LogSize)
		}),
	}
}

func (a *app) restoreCommand() *cobra.Command {
	var req docket.RestoreRequest
	cmd := &cobra.Command{
		Use:   "restore FILE",
		Short: "Create a ledger from a backup, and audit it",
		Long: `Create a ledger from a backup, in a folder or in PostgreSQL, and audit it. Every
token stays valid. The log goes on under a new origin, whose trust line is printed,
so that it cannot contradict the original. The exit status is 1 if the audit fails.`,
		Example: "  docket restore monday.backup --ledger postgres://db.example.com/docket",
		Args:    expects(word(&req.File)),
		RunE: callForVerdict(a, (*docket.Docket).Restore, &req,
			func(r *docket.RestoreResult) { a.printRestored(r, req.Takeover) },
			func(r *docket.RestoreResult) verify.Verdict { return acceptedIf(r.Audit.OK, verify.Refused) }),
	}
	cmd.Flags().BoolVar(&req.Takeover, "takeover", false,
		"keep the origin: only if the original is gone, and wrote nothing after the backup")
	return cmd
}

func (a *app) printRestored(r *docket.RestoreResult, takeover bool) {
	a.notef("restored %s to %s", count(r.Audit.Records, "record"), r.Ledger)
	eachLine(a.notef, "problem: %s", r.Audit.Problems)
	if !takeover {
		a.notef("The log has a new origin. To accept what is written from now on, receivers and witnesses add:")
	}
	a.linef("log %s", r.Log)
}
