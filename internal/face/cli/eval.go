package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/docket/docket"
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
	flags.StringArrayVar(&r.Models, "model", nil, "your copy of a plan's model, as `DIR|NAME` (default one that you pulled, or named in a plan)")
	programFlag(flags, &r.Programs, "your copy of a plan's tool, as `NAME=FILE`; it is run")
}

func (a *app) planProofFlag(flags *pflag.FlagSet, into *[]byte) {
	flags.Var(parsed(func(name string) (err error) {
		*into, err = a.readFile(name, verify.MaxProofSize)
		return err
	}), "proof", "the proof `FILE` of someone else's plan, which is copied into your ledger")
}

func (a *app) evalPlanCommand() *cobra.Command {
	req := docket.PlanEvalRequest{Input: a.stdin, Options: map[string]string{}}
	cmd := &cobra.Command{
		Use:   "plan SUITE --model MODEL",
		Short: "Fix the items, settings, model, tools and scorer before anything runs",
		Long: `Record a plan, and print its token. SUITE is builtin:tools-60, or a CSV or JSON
Lines file with the columns prompt and expected, and optionally id, scorer, call,
tolerance and group. Every plan is logged, and each score lists the others.`,
		Example: `  docket eval plan sums.csv --model ` + exampleModel + ` --scorer numeric
  docket eval plan sums.csv --model llama3 --endpoint http://localhost:11434/v1`,
		Args: takes(1, 1),
		RunE: a.run(func(ctx context.Context, d *docket.Docket, args []string) error {
			req.Suite = args[0]
			plan, err := d.PlanEval(ctx, req)
			if err != nil {
				return err
			}
			if !a.json {
				a.notef("planned %s of %s for the %s model %s", count(plan.Items, "item"), plan.Suite, plan.Model.Mode, plan.Model.Name)
				a.notes(plan.Notes)
			}
			return a.wrote(plan, plan.Token)
		}),
	}
	flags, settings := cmd.Flags(), &req.Settings
	flags.SortFlags = false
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
	for _, option := range table.Options() {
		if option.Name != table.Decimal && option.Name != table.DateOrder && option.Name != table.Negatives { // a suite's cells stay text
			flags.Var(entry(req.Options, option.Name), option.Name, option.Help)
		}
	}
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
		Args:    takes(1, 1),
		RunE: a.run(func(ctx context.Context, d *docket.Docket, args []string) error {
			if err := req.Plan.UnmarshalText([]byte(args[0])); err != nil {
				return err
			}
			return a.ranItems(d.RunEval(ctx, req))
		}),
	}
	cmd.Flags().SortFlags = false
	replayFlags(cmd.Flags(), &req.Replay)
	a.planProofFlag(cmd.Flags(), &req.Proof)
	cmd.Flags().StringVar(&req.Endpoint, "endpoint", "", "confirm the `URL` that someone else's plan names")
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
		Args:    takes(2, 2),
		RunE: a.run(func(ctx context.Context, d *docket.Docket, args []string) error {
			if err := req.Plan.UnmarshalText([]byte(args[0])); err != nil {
				return err
			}
			req.Log = args[1]
			return a.ranItems(d.ImportEval(ctx, req))
		}),
	}
	a.planProofFlag(cmd.Flags(), &req.Proof)
	return cmd
}

func (a *app) ranItems(r *docket.EvalRuns, err error) error {
	if err != nil {
		return err
	}
	if err := a.wrote(r, r.Runs...); err != nil || a.json {
		return err
	}
	a.notef("%s for %s (%d new); next: docket eval score %s", count(len(r.Runs), "run"), count(r.Items, "item"), r.Written, r.Plan)
	a.notes(r.Notes)
	return nil
}
