package cli

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/docket/docket"
	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/read/table"
	"github.com/docket/docket/verify"
)

func (a *app) evalCommand() *cobra.Command {
	return parent("eval", "Score a model so that a stranger can recompute the score",
		"  PLAN=$(docket eval plan builtin:tools-60 --model "+exampleModel+")\n  docket eval run $PLAN\n  docket eval score $PLAN",
		a.evalPlanCommand(), a.evalRunCommand(), a.evalImportCommand(), a.evalScoreCommand(), a.evalCompareCommand())
}

func programFlag(flags *pflag.FlagSet, into *map[string]string, help string) {
	*into = map[string]string{}
	flags.Var(repeated{parsed: func(text string) error {
		name, file, _ := strings.Cut(text, "=")
		if name == "" || file == "" || (*into)[name] != "" {
			return errors.New("write NAME=FILE, once for each name")
		}
		(*into)[name] = file
		return nil
	}}, "program", help)
}

// replayFlags adds the flags by which the user supplies what a plan pins.
func replayFlags(flags *pflag.FlagSet, r *docket.Replay) {
	flags.StringArrayVar(&r.Models, "model", nil,
		"your copy of a plan's model, as `DIR|NAME` (default one that you pulled, or named in a plan)")
	programFlag(flags, &r.Programs, "your copy of a plan's tool, as `NAME=FILE`; it is run")
}

func (a *app) planProofFlag(flags *pflag.FlagSet, into *[]byte) {
	read := func(name string) ([]byte, error) { return a.readFile(name, verify.MaxProofSize) }
	flags.Var(parseInto(into, read), "proof", "the proof `FILE` of someone else's plan, which is copied into your ledger")
}

func (a *app) evalPlanCommand() *cobra.Command {
	req := docket.PlanEvalRequest{Input: a.stdin}
	cmd := &cobra.Command{
		Use:   "plan SUITE --model MODEL",
		Short: "Fix the items, settings, model, tools and scorer before anything runs",
		Long: `Record a plan, and print its token. SUITE is builtin:tools-60, or a CSV or JSON
Lines file with the columns prompt and expected, and optionally id, scorer, call,
tolerance and group. Every plan is logged, and each score lists the others.`,
		Example: `  docket eval plan sums.csv --model ` + exampleModel + ` --scorer numeric
  docket eval plan sums.csv --model llama3 --endpoint http://localhost:11434/v1`,
		Args: expects(word(&req.Suite)),
		RunE: call(a, (*docket.Docket).PlanEval, &req, func(plan *docket.EvalPlan) {
			a.notef("planned %s of %s for the %s model %s", count(plan.Items, "item"), plan.Suite, plan.Model.Mode, plan.Model.Name)
			a.notes(plan.Notes)
			a.printTokens(plan.Token)
		}),
	}
	settings := &req.Settings
	flags := flagsInOrder(cmd)
	flags.StringVar(&req.Model, "model", "", "the `MODEL`: a folder, a pulled model, or its name at --endpoint or in a log")
	flags.StringVar(&req.Endpoint, "endpoint", "", "the base `URL` of an OpenAI-compatible server; its replies cannot be replayed")
	flags.BoolVar(&req.Imported, "imported", false, "the replies will come from an Inspect AI log, and cannot be replayed")
	flags.StringVar(&settings.Scorer, "scorer", "", "the `SCORER`: exact, contains, numeric, tool or cel:EXPRESSION (default exact)")
	flags.StringVar(&settings.System, "system", "", "the system `MESSAGE` (default a list of the tools, or the model's own)")
	flags.IntVar(&settings.Tokens, "tokens", 0, "a reply has at most `N` tokens (default 128)")
	flags.IntVar(&settings.Turns, "turns", 0, "an item has at most `N` replies (default 4 with tools, else 1)")
	flags.StringArrayVar(&settings.Stop, "stop", nil, "a reply ends before this `TEXT`")
	flags.BoolVar(&settings.Plain, "plain", false, "join the prompt as plain text, even if the model has a chat format")
	flags.BoolVar(&settings.Calculator, "calculator", false, "offer the tool CALC(a op b)")
	flags.StringVar(&req.Table, "table", "", "offer the tool LOOKUP(key) on this `FILE`, with the columns key and value")
	programFlag(flags, &req.Programs, "offer an executable as a tool, as `NAME=FILE`, and pin its hash")
	flags.StringVar(&req.SettingsFile, "settings", "", "a JSON `FILE` of settings, such as examples; flags override it")
	req.Options = tableOptionFlags(flags, func(name string) bool {
		return name != table.Decimal && name != table.DateOrder && name != table.Negatives // a suite's cells stay text
	})
	return cmd
}

func (a *app) evalRunCommand() *cobra.Command {
	var req docket.RunEvalRequest
	cmd := &cobra.Command{
		Use:   "run PLAN",
		Short: "Record one run for each item of a plan",
		Long: `Put each item to the model, and print the tokens of all the plan's runs. An item
that has a run is left alone, so the same command resumes. A hosted model gets
$OPENAI_API_KEY.`,
		Example: "  docket eval run $PLAN\n  docket eval run $PLAN --proof plan.docket | docket export - -o runs.docket",
		Args:    expects(text(&req.Plan)),
		RunE:    call(a, (*docket.Docket).RunEval, &req, a.printEvalRuns),
	}
	flags := flagsInOrder(cmd)
	replayFlags(flags, &req.Replay)
	a.planProofFlag(flags, &req.Proof)
	flags.StringVar(&req.Endpoint, "endpoint", "", "confirm the `URL` that someone else's plan names")
	return cmd
}

func (a *app) evalImportCommand() *cobra.Command {
	req := docket.ImportEvalRequest{Input: a.stdin}
	cmd := &cobra.Command{
		Use:   "import PLAN LOG",
		Short: "Record an Inspect AI log as the runs of a plan",
		Long: `Read a .eval or .json log of the plan's model and items, and record its first
epoch. Its scores are ignored: docket eval score judges the replies again. The
plan is one made with --imported.`,
		Example: "  PLAN=$(docket eval plan sums.csv --imported --model openai/gpt-4o)\n  docket eval import $PLAN logs/sums.eval",
		Args:    expects(text(&req.Plan), word(&req.Log)),
		RunE:    call(a, (*docket.Docket).ImportEval, &req, a.printEvalRuns),
	}
	a.planProofFlag(cmd.Flags(), &req.Proof)
	return cmd
}

func (a *app) printEvalRuns(r *docket.EvalRuns) {
	a.printTokens(r.Runs...)
	a.notef("%s for %s (%d new); next: docket eval score %s", count(len(r.Runs), "run"), count(r.Items, "item"), r.Written, r.Plan)
	a.notes(r.Notes)
}

func (a *app) scoreFlags(flags *pflag.FlagSet, sample *int, o *docket.CheckOptions) {
	flags.SortFlags = false
	flags.IntVar(sample, "sample", 0, "replay only `N` runs, drawn at random, and say what that shows")
	a.checkOptionFlags(flags, o)
}

func (a *app) evalScoreCommand() *cobra.Command {
	var req docket.ScoreEvalRequest
	var verbose bool
	printText := func(score *docket.EvalScore) {
		if req.Proof != nil || score.Tally == nil { // no report was recorded, so the score is the output
			printScore(a.linef, score, verbose)
			return
		}
		printScore(a.notef, score, verbose)
		a.printTokens(score.Report)
	}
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
		Args:    expects(text(&req.Plan)),
		RunE: callForVerdict(a, (*docket.Docket).ScoreEval, &req, printText,
			func(s *docket.EvalScore) verify.Verdict { return s.Verdict }),
	}
	a.scoreFlags(cmd.Flags(), &req.Sample, &req.CheckOptions)
	cmd.Flags().BoolVarP(&verbose, "verbose", "v", false, "also list the items that were answered wrongly")
	return cmd
}

func tallyText(t *docket.EvalTally) string {
	return fmt.Sprintf("%d of %d, %.1f%% (95%% interval %.1f to %.1f)",
		t.Passed, t.Total, 100*t.Score, 100*t.Interval[0], 100*t.Interval[1])
}

func printScore(say lineWriter, s *docket.EvalScore, verbose bool) {
	say("%s %s", s.Verdict, s.Plan)
	lineIfSet(say, "  %s", s.Reason)
	if s.Tally == nil {
		return
	}
	say("  %s on %s: %s", s.Model.Name, s.Suite, tallyText(s.Tally))
	for _, group := range slices.Sorted(maps.Keys(s.Groups)) {
		say("    %-12s %s", group, tallyText(s.Groups[group]))
	}
	for _, o := range s.Items {
		if o.Status != api.ItemPassed && (o.Status != api.ItemWrong || o.ScorerFailed || verbose) {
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
	eachLine(say, "  another plan for this suite and model: %s", s.OtherPlans)
	eachLine(say, "  ignored, since it is for no item of this plan: %s", s.Strays)
	printNotShown(say, s.DoesNotShow)
}

func (a *app) evalCompareCommand() *cobra.Command {
	var req docket.CompareEvalsRequest
	cmd := &cobra.Command{
		Use:   "compare A B",
		Short: "Score two plans for one suite, and pair their items",
		Long: `Score two plans, or the plans of two reports, and give the difference with its
95% interval and McNemar's exact test. Nothing is recorded.`,
		Example: "  docket eval compare $SMALL $LARGE",
		Args:    expects(text(&req.A), text(&req.B)),
		RunE: callForVerdict(a, (*docket.Docket).CompareEvals, &req, a.printComparison,
			func(c *docket.EvalComparison) verify.Verdict { return c.Verdict }),
	}
	a.scoreFlags(cmd.Flags(), &req.Sample, &req.CheckOptions)
	return cmd
}

func (a *app) printComparison(c *docket.EvalComparison) {
	for i, score := range []*docket.EvalScore{c.A, c.B} {
		a.printf("%c: ", 'A'+i)
		printScore(a.linef, score, false)
		a.printf("\n")
	}
	if c.Pairing == nil {
		return
	}
	a.linef("B less A: %+.1f points (95%% interval %+.1f to %+.1f), McNemar's p = %.3g",
		100*c.Difference, 100*c.Interval[0], 100*c.Interval[1], c.P)
	a.linef("  passed by both %d, only A %d, only B %d, neither %d", c.Both, len(c.OnlyA), len(c.OnlyB), c.Neither)
	if !c.SameSettings {
		a.linef("  the plans differ in settings or scorers too, not only in their models")
	}
}
