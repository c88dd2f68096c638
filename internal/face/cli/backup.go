package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/docket/docket"
	"github.com/docket/docket/verify"
)

func (a *app) backupCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "backup FILE",
		Short: "Copy the ledger to a new file, while it is in use",
		Long: `Copy the ledger, as it stands at one moment, to a new file. The file holds every
record and the log's private key. Your own key and trust are in DOCKET_HOME, and
are not in it.`,
		Example: "  docket backup monday.backup",
		Args:    takes(1, 1),
		RunE: a.run(func(ctx context.Context, d *docket.Docket, args []string) error {
			result, err := d.Backup(ctx, docket.BackupRequest{File: args[0]})
			if err != nil {
				return err
			}
			return a.emit(result, func() { a.notef("wrote %s: %s at size %d", result.File, result.Origin, result.LogSize) })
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
		Args:    takes(1, 1),
		RunE: a.run(func(ctx context.Context, d *docket.Docket, args []string) error {
			req.File = args[0]
			result, err := d.Restore(ctx, req)
			if err != nil {
				return err
			}
			err = a.emit(result, func() {
				a.notef("restored %s to %s", count(result.Audit.Records, "record"), result.Ledger)
				for _, problem := range result.Audit.Problems {
					a.notef("problem: %s", problem)
				}
				if !req.Takeover {
					a.notef("The log has a new origin. To accept what is written from now on, receivers and witnesses add:")
				}
				a.printf("log %s\n", result.Log)
			})
			if err != nil || result.Audit.OK {
				return err
			}
			return exitFor(verify.Refused)
		}),
	}
	cmd.Flags().BoolVar(&req.Takeover, "takeover", false, "keep the origin: only if the original is gone, and wrote nothing after the backup")
	return cmd
}
