package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	json "github.com/go-json-experiment/json/v1"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/docket/docket"
	"github.com/docket/docket/internal/trust/receipt"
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
		Example: "  docket audit\n" +
			"  docket audit --live --sample 200 --reader csv@1\n" +
			"  docket audit --from https://docket.example.com --receipt answer.receipt",
		Args: expects(),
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
			return a.emitVerdict(result, acceptedIf(result.OK, verify.Refused), func() { a.printAudit(result) })
		}),
	}
	flags := flagsInOrder(cmd)
	flags.StringVar(&from, "from", "", "mirror and audit the log of the server at this `URL`, fetching only what is new")
	flags.StringVar(&receipt, "receipt", "", "ask the question of the read receipt in this `FILE` again")
	flags.BoolVar(&live, "live", false, "read the sources of facts again, with today's readers")
	flags.AddFlagSet(liveOnly)
	return cmd
}

func (a *app) printAudit(r *docket.AuditResult) {
	eachLine(a.linef, "problem: %s", r.Problems)
	eachLine(a.linef, "note: you do not trust author %s, so a check refuses their records", r.Untrusted)
	if r.Undecided > 0 {
		a.linef("note: the ledger alone cannot decide %s", count(r.Undecided, "intact record"))
	}
	outcome := "ok"
	if !r.OK {
		outcome = "failed with " + count(r.ProblemCount, "problem")
	}
	a.linef("%s: %s, %d erased, log size %d", outcome, count(r.Records, "record"), r.Erased, r.LogSize)
	if r.Withheld > 0 {
		a.notef("not seen: the content of %s, which is withheld", count(r.Withheld, "record"))
	}
	if r.Lacking > 0 {
		a.notef("not seen: %s that came erased, with no eviction that is accepted here", count(r.Lacking, "record"))
	}
}

func (a *app) auditServer(ctx context.Context, d *docket.Docket, from string) error {
	result, err := d.AuditServer(ctx, docket.AuditServerRequest{From: from})
	if err != nil {
		return err
	}
	return a.emitVerdict(result, acceptedIf(result.OK, verify.Refused), func() {
		a.linef("log %s", result.Log)
		a.notes(result.Notes)
		a.printAudit(&result.AuditResult)
	})
}

func (a *app) auditReceipt(ctx context.Context, d *docket.Docket, file, from string) error {
	text, err := a.readText(file, receipt.MaxSize)
	if err != nil {
		return err
	}
	audit, err := d.AuditReceipt(ctx, docket.AuditReceiptRequest{Receipt: text, From: from})
	if err != nil {
		return err
	}
	return a.emitVerdict(audit, audit.Verdict, func() {
		a.linef("%s: %s", audit.Verdict, audit.Detail)
		if audit.Question != nil {
			question, _ := json.Marshal(audit.Question) // it was read from JSON
			a.linef("  asked   %s at log size %d, %s", string(question), audit.LogSize, audit.Time)
		}
		eachLine(a.linef, "  hidden  %s", audit.Hidden)
		eachLine(a.linef, "  given   %s", audit.Surplus)
	})
}

// liveAuditFlags returns the flags that only "audit --live" takes.
func liveAuditFlags(req *docket.AuditLiveRequest) *pflag.FlagSet {
	flags := pflag.NewFlagSet("live", pflag.ContinueOnError)
	flags.SortFlags = false
	flags.IntVar(&req.Sample, "sample", 0, "read `N` facts, drawn at random (default all)")
	flags.Uint32Var(&req.Seed, "seed", 0, "repeat the draw that had this `NUMBER`")
	flags.StringVar(&req.Reader, "reader", "", "only the facts that this `VERSION` of a reader made, such as csv@1")
	flags.BoolVar(&req.Supersede, "supersede", false, "write the right value in place of each wrong fact")
	reachFlags(flags, &req.Reach)
	return flags
}

func (a *app) auditLive(ctx context.Context, d *docket.Docket, req docket.AuditLiveRequest) error {
	r, err := d.AuditLive(ctx, req)
	if err != nil {
		return err
	}
	return a.emitVerdict(r, r.Verdict, func() { a.printLiveAudit(r) })
}

func (a *app) printLiveAudit(r *docket.AuditLiveResult) {
	const listed = 50
	superseded := 0
	for i, f := range r.Findings {
		if f.SupersededBy != nil {
			superseded++
		}
		if i >= listed {
			continue
		}
		a.linef("%s %s (%s)\n  %s %s: %s", f.Outcome, f.Token, f.Reader, f.Subject, f.Property, f.Detail)
		if f.Now != "" {
			a.linef("  it says %s, and the source %s", measured(cmp.Or(f.Then, "nothing"), ""), measured(f.Now, ""))
		}
		if f.SupersededBy != nil {
			a.linef("  superseded by %s", *f.SupersededBy)
		} else if f.NotMended != "" {
			a.linef("  not superseded: %s", f.NotMended)
		}
	}
	if more := len(r.Findings) - listed; more > 0 {
		a.linef("and %d more, which --json lists", more)
	}
	a.linef("drew %d of %s (seed %d), and read %d", r.Sampled, count(r.Population, "fact"), r.Seed, r.Sampled-r.Unread)
	if read := r.Right + r.Wrong; read > 0 {
		a.linef("%d of %d wrong: %.1f%%, 95%% interval %.1f%% to %.1f%% (%d misread, %d changed, %d superseded)",
			r.Wrong, read, 100*float64(r.Wrong)/float64(read), 100*r.Interval[0], 100*r.Interval[1], r.Misread, r.Changed, superseded)
	}
}
