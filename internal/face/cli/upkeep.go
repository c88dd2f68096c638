package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/docket/docket"
	"github.com/docket/docket/verify"
)

func (a *app) auditCommand() *cobra.Command {
	var live bool
	var from, receipt string
	var req docket.AuditLiveRequest
	liveOnly := liveAuditFlags(&req)
	cmd := &cobra.Command{
		Use:   "audit",
		Short: "Verify the whole ledger again",
		Long: `Verify every hash, signature, index, formula and retained source, and the log
against its checkpoint. The exit status is 1 if anything is wrong, such as a
record that is missing without an eviction.

With --live, read the facts' sources again instead, and report how many are wrong.
The exit status is then 1 if a fact was misread, 3 if a source was not read, and
4 if one has changed.`,
		Example: "  docket audit\n  docket audit --live --sample 200 --reader csv@1\n  docket audit --from https://docket.example.com --receipt answer.receipt",
		Args:    takes(0, 0),
		RunE: a.run(func(ctx context.Context, d *docket.Docket, _ []string) error {
			if live && from+receipt != "" {
				return errors.New("--live does not go with --from or --receipt")
			}
			if live {
				return a.auditLive(ctx, d, req)
			}
			var misplaced error
			liveOnly.VisitAll(func(f *pflag.Flag) {
				if f.Changed {
					misplaced = fmt.Errorf("--%s needs --live", f.Name)
				}
			})
			switch {
			case misplaced != nil:
				return misplaced
			case receipt != "":
				return a.auditReceipt(ctx, d, receipt, from)
			case from != "":
				return a.auditServer(ctx, d, from)
			}
			result, err := d.Audit(ctx)
			if err != nil {
				return err
			}
			if err := a.emit(result, func() { a.printAudit(result) }); err != nil || result.OK {
				return err
			}
			return exitFor(verify.Refused)
		}),
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().StringVar(&from, "from", "", "mirror and audit the log of the server at this `URL`, fetching only what is new")
	cmd.Flags().StringVar(&receipt, "receipt", "", "ask the question of the read receipt in this `FILE` again")
	cmd.Flags().BoolVar(&live, "live", false, "read the sources of facts again, with today's readers")
	cmd.Flags().AddFlagSet(liveOnly)
	return cmd
}

func (a *app) printAudit(r *docket.AuditResult) {
	for _, problem := range r.Problems {
		a.printf("problem: %s\n", problem)
	}
	for _, key := range r.Untrusted {
		a.printf("note: you do not trust author %s, so a check refuses their records\n", key)
	}
	if r.Undecided > 0 {
		a.printf("note: the ledger alone cannot decide %s\n", count(r.Undecided, "intact record"))
	}
	outcome := "ok"
	if !r.OK {
		outcome = "failed with " + count(r.ProblemCount, "problem")
	}
	a.printf("%s: %s, %d erased, log size %d\n", outcome, count(r.Records, "record"), r.Erased, r.LogSize)
}

func (a *app) reindexCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "reindex",
		Short:   "Rebuild the ledger's indexes from its records",
		Example: "  docket reindex",
		Args:    takes(0, 0),
		RunE: a.run(func(ctx context.Context, d *docket.Docket, _ []string) error {
			result, err := d.Reindex(ctx)
			if err != nil {
				return err
			}
			return a.emit(result, func() { a.notef("indexed %s", count(result.Records, "record")) })
		}),
	}
}

func (a *app) evictCommand() *cobra.Command {
	var req docket.EvictRequest
	cmd := &cobra.Command{
		Use:   "evict TOKEN...",
		Short: "Erase records for good, and log that they were erased",
		Long: `Erase records, their index entries and the sources that nothing else cites, from
the database's files too. It prints the token of each eviction. Proofs that were
exported earlier, and backups, are out of its reach.`,
		Example: "  docket evict $TOKEN --reason 'personal data'",
		Args:    takes(1, many),
		RunE: a.run(func(ctx context.Context, d *docket.Docket, args []string) (err error) {
			if req.Tokens, err = a.tokensOrStdin(args); err != nil {
				return err
			}
			result, err := d.Evict(ctx, req)
			if err != nil {
				return err
			}
			if !a.json {
				a.notef("erased %s", count(len(result.Tokens), "record"))
				a.notes(result.Notes)
			}
			return a.wrote(result, result.Tokens...)
		}),
	}
	cmd.Flags().BoolVar(&req.DropSource, "drop-source", false, "erase its source too, although other records cite it")
	cmd.Flags().BoolVar(&req.KeepSource, "keep-source", false, "keep a source that other records cite, with the value in it")
	cmd.Flags().StringVar(&req.Reason, "reason", "", "`TEXT` that is logged for good, so it must not repeat what is erased")
	return cmd
}
