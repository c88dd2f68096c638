package cli

import (
	"cmp"
	"context"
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
	parse := func(text string) (int64, error) { return strconv.ParseInt(text, 10, 64) }
	return optionalNumber(into, parse, "write a whole number, as `docket log` shows them")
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
		Args:    expectsFirst(1, word(&req.Subject), word(&req.Property)),
		RunE: a.run(func(ctx context.Context, d *docket.Docket, _ []string) error {
			req.Receipt = receipt != ""
			result, err := d.Recall(ctx, req)
			if err == nil && req.Receipt {
				err = durable.WriteFile(receipt, []byte(result.Receipt), 0o644)
			}
			if err != nil {
				return err
			}
			answerErased := len(result.Erased) > 0 && !req.History && (req.Property != "" || len(result.Facts) == 0)
			return a.emitVerdict(result, acceptedIf(!answerErased, verify.Undecided), func() { a.printRecall(req, result) })
		}),
	}
	flags := flagsInOrder(cmd)
	boundsFlags(flags, &req.Bounds)
	flags.BoolVar(&req.History, "history", false, "show every record, oldest first")
	flags.StringVar(&req.Author, "author", "", "only records by this `AUTHOR`: a key, its name in your trust file, or an agent's label")
	flags.StringVar(&req.Source, "source", "", "only records read from this `SOURCE`")
	flags.StringVar(&receipt, "receipt", "", "write the log's signature on the question and its answer to this `FILE`")
	reachFlags(flags, &req.Reach)
	return cmd
}

func (a *app) printRecall(req docket.RecallRequest, result *docket.RecallResult) {
	for _, f := range result.Facts {
		a.printf("%s %s %s\n  %s\n  valid %s, by %s",
			f.Subject, f.Property, stated(f.Value, f.Unit, f.Absent), f.Token, when(f.ValidTime), by(f.Author, f.Agent))
		if f.Source != "" {
			a.printf(", from %s", f.Source)
		}
		a.linef("\n  %s: %s", f.Current.Status, f.Current.Detail)
		if f.Current.Stale() && f.Current.Now != "" {
			a.linef("  now %s", measured(f.Current.Now, ""))
		}
	}
	for _, e := range result.Erased {
		property := cmp.Or(e.Property, "(a property)")
		a.linef("%s %s is erased\n  %s\n  valid %s, evicted by %s", req.Subject, property, e.Token, when(e.ValidTime), e.Eviction)
	}
	if len(result.Facts)+len(result.Erased) == 0 {
		a.notef("nothing is recorded that answers this")
	}
}
