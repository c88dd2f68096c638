package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/docket/docket"
	"github.com/docket/docket/internal/part/eval"
	"github.com/docket/docket/record"
)

func (a *app) scoreFlags(flags *pflag.FlagSet, sample *int, o *docket.CheckOptions) {
	flags.SortFlags = false
	flags.IntVar(sample, "sample", 0, "replay only `N` runs, drawn at random, and say what that shows")
	a.checkOptionFlags(flags, o)
}

func (a *app) evalScoreCommand() *cobra.Command {
	var req docket.ScoreEvalRequest
	var verbose bool
	cmd := &cobra.Command{
		Use:   "score PLAN [--proof FILE]",
		Short: "Check a plan's runs, replay them, and score what the replays gave",
		Long: `Score the plan that you name. It fixes the denominator: a missing, unfinished,
duplicated or refused item counts as failed, and is listed. Without --proof, the
score is recorded as a report, whose token is printed.

  accepted   0   every item has one run, and it stands
  refused    1   a run is false, or an item has two
  undecided  3   an item has no whole run, or a check could not be made`,
		Example: "  docket eval score $PLAN\n  docket eval score $PLAN --proof report.docket --trust lab.trust --sample 10",
		Args:    takes(1, 1),
		RunE: a.run(func(ctx context.Context, d *docket.Docket, args []string) error {
			if err := req.Plan.UnmarshalText([]byte(args[0])); err != nil {
				return err
			}
			score, err := d.ScoreEval(ctx, req)
			if err != nil {
				return err
			}
			err = a.emit(score, func() {
				if req.Proof != nil || score.Tally == nil {
					printScore(a.println, score, verbose)
					return
				}
				printScore(a.notef, score, verbose)
				a.printTokens([]record.Token{score.Report})
			})
			if err != nil {
				return err
			}
			return exitFor(score.Verdict)
		}),
	}
	a.scoreFlags(cmd.Flags(), &req.Sample, &req.CheckOptions)
	cmd.Flags().BoolVarP(&verbose, "verbose", "v", false, "also list the items that were answered wrongly")
	return cmd
}

func (a *app) println(format string, args ...any) { a.printf(format+"\n", args...) }

func tallied(t *docket.EvalTally) string {
	return fmt.Sprintf("%d of %d, %.1f%% (95%% interval %.1f to %.1f)", t.Passed, t.Total, 100*t.Score, 100*t.Interval[0], 100*t.Interval[1])
}

func printScore(say func(string, ...any), s *docket.EvalScore, verbose bool) {
	say("%s %s", s.Verdict, s.Plan)
	if s.Reason != "" {
		say("  %s", s.Reason)
	}
	if s.Tally == nil {
		return
	}
	say("  %s on %s: %s", s.Model.Name, s.Suite, tallied(s.Tally))
	for _, group := range slices.Sorted(maps.Keys(s.Groups)) {
		say("    %-12s %s", group, tallied(s.Groups[group]))
	}
	for _, o := range s.Items {
		if o.Status != eval.Passed && (o.Status != eval.Wrong || o.ScorerFailed || verbose) {
			say("  %s %s: %s", o.Status, o.ID, o.Detail)
		}
	}
	switch {
	case s.RestsOnSigner:
		say("  not replayed: the replies are %s, and rest on the signer", s.Model.Mode)
	case s.Sample != nil:
		say("  replayed %d of %d runs, drawn at random", s.Sample.Replayed, s.Sample.Of)
	default:
		say("  every run that is scored was replayed, bit for bit")
	}
	for _, other := range s.OtherPlans {
		say("  another plan for this suite and model: %s", other)
	}
	for _, stray := range s.Strays {
		say("  ignored, since it is for no item of this plan: %s", stray)
	}
	say("This does not show %s.", strings.Join(s.DoesNotShow, "; "))
}

func (a *app) evalCompareCommand() *cobra.Command {
	var req docket.CompareEvalsRequest
	cmd := &cobra.Command{
		Use:   "compare A B",
		Short: "Score two plans for one suite, and pair their items",
		Long: `Score two plans, or the plans of two reports, and give the difference with its
95% interval and McNemar's exact test. Nothing is recorded.`,
		Example: "  docket eval compare $SMALL $LARGE",
		Args:    takes(2, 2),
		RunE: a.run(func(ctx context.Context, d *docket.Docket, args []string) error {
			tokens, err := parseTokens(args)
			if err != nil {
				return err
			}
			req.A, req.B = tokens[0], tokens[1]
			c, err := d.CompareEvals(ctx, req)
			if err != nil {
				return err
			}
			if err := a.emit(c, func() { a.printComparison(c) }); err != nil {
				return err
			}
			return exitFor(c.Verdict)
		}),
	}
	a.scoreFlags(cmd.Flags(), &req.Sample, &req.CheckOptions)
	return cmd
}

func (a *app) printComparison(c *docket.EvalComparison) {
	for i, score := range []*docket.EvalScore{c.A, c.B} {
		a.printf("%c: ", 'A'+i)
		printScore(a.println, score, false)
		a.printf("\n")
	}
	if c.Pairing == nil {
		return
	}
	a.println("B less A: %+.1f points (95%% interval %+.1f to %+.1f), McNemar's p = %.3g", 100*c.Difference, 100*c.Interval[0], 100*c.Interval[1], c.P)
	a.println("  passed by both %d, only A %d, only B %d, neither %d", c.Both, len(c.OnlyA), len(c.OnlyB), c.Neither)
	if !c.SameSettings {
		a.println("  the plans differ in settings or scorers too, not only in their models")
	}
}
