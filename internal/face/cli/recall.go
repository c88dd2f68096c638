package cli

import (
	"context"
	"errors"
	"strconv"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/docket/docket"
	"github.com/docket/docket/internal/base/durable"
	"github.com/docket/docket/verify"
)

func boundsFlags(flags *pflag.FlagSet, b *docket.Bounds) {
	flags.Var(text(&b.At), "at", "only records valid at this `TIME`, or on this UTC day")
	flags.Var(text(&b.AsOf), "as-of", "only records valid by this `TIME`")
	flags.Var(text(&b.KnownAt), "known-at", "only records signed by this `TIME`")
	flags.Var(logSizeFlag(&b.LogSize), "log-size", "only the log's first `N` batches, which no author can backdate into")
}

func logSizeFlag(into **int64) parsed {
	return func(text string) error {
		size, err := strconv.ParseInt(text, 10, 64)
		if *into = &size; err != nil {
			return errors.New("write a whole number, as `docket log` shows them")
		}
		return nil
	}
}

func reachFlags(flags *pflag.FlagSet, r *docket.Reach) {
	flags.StringVar(&r.SourceRoot, "source-root", "", "the `DIR` that records' files may be read from (default the repository)")
	flags.StringSliceVar(&r.AllowHosts, "allow-host", nil, "a `HOST` or HOST:PORT that records' URLs may be read from")
}

func (a *app) recallCommand() *cobra.Command {
	var req docket.RecallRequest
	var receipt string
	cmd := &cobra.Command{
		Use:   "recall SUBJECT [PROPERTY]",
		Short: "Show a subject's latest values, and whether they still hold",
		Long: `Show the latest record of each property, by valid time and then signing time.
Local sources are read again, to say whether each value still holds.

The exit status is 3 if an answer was erased.`,
		Example: "  docket recall app version\n  docket recall bern temp --as-of 2026-06-30 --known-at 2026-07-01",
		Args:    takes(1, 2),
		RunE: a.run(func(ctx context.Context, d *docket.Docket, args []string) error {
			if req.Subject = args[0]; len(args) == 2 {
				req.Property = args[1]
			}
			req.Receipt = receipt != ""
			result, err := d.Recall(ctx, req)
			if err == nil && req.Receipt {
				err = durable.WriteFile(receipt, []byte(result.Receipt), 0o644)
			}
			if err != nil {
				return err
			}
			if err := a.emit(result, func() { a.printRecall(req, result) }); err != nil {
				return err
			}
			if len(result.Erased) > 0 && !req.History && (req.Property != "" || len(result.Facts) == 0) {
				return exitFor(verify.Undecided)
			}
			return nil
		}),
	}
	cmd.Flags().SortFlags = false
	boundsFlags(cmd.Flags(), &req.Bounds)
	cmd.Flags().BoolVar(&req.History, "history", false, "show every record, oldest first")
	cmd.Flags().StringVar(&req.Author, "author", "", "only records by this `AUTHOR`: a key, its name in your trust file, or an agent's label")
	cmd.Flags().StringVar(&req.Source, "source", "", "only records read from this `SOURCE`")
	cmd.Flags().StringVar(&receipt, "receipt", "", "write the log's signature on the question and its answer to this `FILE`")
	reachFlags(cmd.Flags(), &req.Reach)
	return cmd
}

func (a *app) printRecall(req docket.RecallRequest, result *docket.RecallResult) {
	for _, f := range result.Facts {
		a.printf("%s %s %s\n  %s\n  valid %s, by %s", f.Subject, f.Property, stated(f.Value, f.Unit, f.Absent), f.Token, when(f.ValidTime), by(f.Author, f.Agent))
		if f.Source != "" {
			a.printf(", from %s", f.Source)
		}
		a.printf("\n  %s: %s\n", f.Current.Status, f.Current.Detail)
		if f.Current.Stale() && f.Current.Now != "" {
			a.printf("  now %s\n", measured(f.Current.Now, ""))
		}
	}
	for _, e := range result.Erased {
		if e.Property == "" {
			e.Property = "(a property)"
		}
		a.printf("%s %s is erased\n  %s\n  valid %s, evicted by %s\n", req.Subject, e.Property, e.Token, when(e.ValidTime), e.Eviction)
	}
	if len(result.Facts)+len(result.Erased) == 0 {
		a.notef("nothing is recorded that answers this")
	}
}
