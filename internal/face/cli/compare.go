package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/docket/docket"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

func (a *app) diffCommand() *cobra.Command {
	var req docket.DiffRequest
	cmd := &cobra.Command{
		Use:   "diff TOKEN TOKEN | SUBJECT PROPERTY",
		Short: "Compare two visits, and say what can account for the difference",
		Long: `Compare two records, or a property's last two values. The difference is set
against five terms: environment, sensor, location, encoder and residual. A term
gets a number only if the records leave no choice; otherwise it is unknown.

The exit status is 1 or 3 if either record is refused or undecided.`,
		Example: "  docket diff $MAY $AUGUST\n  docket diff bern temp --from 2026-05-31",
		Args:    takes(2, 2),
		RunE: a.run(func(ctx context.Context, d *docket.Docket, args []string) (err error) {
			if req.Tokens, err = parseTokens(args); err != nil {
				if looksLikeToken(args[0]) && looksLikeToken(args[1]) {
					return err
				}
				req.Subject, req.Property = args[0], args[1]
			}
			diff, err := d.Diff(ctx, req)
			if err != nil {
				return err
			}
			if err := a.emit(diff, func() { a.printDiff(diff) }); err != nil {
				return err
			}
			// The earlier of two visits is stale as a matter of course.
			if worst := verify.NewReport([]verify.Result{{Verdict: diff.From.Verdict}, {Verdict: diff.To.Verdict}}).Verdict; worst != verify.Stale {
				return exitFor(worst)
			}
			return nil
		}),
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().Var(text(&req.From), "from", "compare the value as of this `TIME` (default the one before)")
	cmd.Flags().Var(text(&req.To), "to", "with the value as of this `TIME` (default the latest)")
	a.checkOptionFlags(cmd.Flags(), &req.CheckOptions)
	return cmd
}

func (a *app) printDiff(diff *docket.DiffResult) {
	for _, v := range []*docket.Visit{&diff.From, &diff.To} {
		a.printf("%s %s = %s (valid %s)\n  %s %s\n", v.Subject, v.Property, measured(v.Value, v.Unit), when(v.ValidTime), v.Verdict, v.Token)
		if v.Verdict == verify.Refused || v.Verdict == verify.Undecided {
			a.printf("  %s\n", v.Reason)
		}
	}
	if diff.Delta != "" {
		a.printf("difference %s\n", measured(diff.Delta, diff.To.Unit))
	}
	if diff.Cosine != nil {
		a.printf("cosine %.6g\n", *diff.Cosine)
	}
	if diff.L2 != nil {
		a.printf("L2 %.6g\n", *diff.L2)
	}
	a.table(func(row func(string, ...any)) {
		for _, term := range diff.Attribution {
			name, share := term.Term, term.Share
			if share == "all" && term.Amount != "" {
				share = measured(term.Amount, "")
			}
			if len(term.Evidence) == 0 {
				row("  %s\t%s\t", name, share)
			}
			for _, evidence := range term.Evidence {
				row("  %s\t%s\t%s", name, share, evidence)
				name, share = "", ""
			}
		}
	})
	a.printf("%s\n", diff.Summary)
	a.notes(diff.Notes)
}

func (a *app) competingCommand() *cobra.Command {
	var req docket.CompetingRequest
	cmd := &cobra.Command{
		Use:   "competing SUBJECT [PROPERTY...]",
		Short: "Set providers' answers side by side, and score how far they disagree",
		Long: `Show the latest answer of each provider: each source, product or witness. Several
properties are set against each other. With none, each that has more than one
provider is shown.`,
		Example: "  docket competing bern temp --range -30,40",
		Args:    takes(1, many),
		RunE: a.run(func(ctx context.Context, d *docket.Docket, args []string) error {
			req.Subject, req.Properties = args[0], args[1:]
			result, err := d.Competing(ctx, req)
			if err != nil {
				return err
			}
			return a.emit(result, func() {
				for i := range result.Contests {
					a.printContest(req.Subject, &result.Contests[i])
				}
				if len(result.Contests) == 0 {
					a.notef("no property has more than one provider")
				}
			})
		}),
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().Var(parsed(func(text string) error {
		if record.Value("["+text+"]").Decode(&req.Range) != nil {
			return errors.New("write two numbers, as in -1,1")
		}
		return nil
	}), "range", "the `LEAST,GREATEST` that numbers can be, to score their spread against")
	cmd.Flags().BoolVar(&req.Classes, "classes", false, "score numbers as labels, with no distance between them")
	boundsFlags(cmd.Flags(), &req.Bounds)
	return cmd
}

func (a *app) printContest(subject string, c *docket.Contest) {
	a.printf("%s %s: ", subject, strings.Join(c.Properties, ", "))
	if c.Score != nil {
		a.printf("score %.3g (%s)\n", *c.Score, c.Rule)
	} else {
		a.printf("not scored, as %s\n", c.Rule)
	}
	for _, r := range c.Rivals {
		a.printf("  %s %s (valid %s)\n    %s\n    %s\n", r.Property, stated(r.Value, r.Unit, r.Absent), when(r.ValidTime), r.Token, strings.TrimPrefix(r.Provider, r.Property+" "))
		if r.Definition != "" {
			a.printf("    %s; %s; %s\n", r.Definition, r.Period, r.Resolution)
		}
	}
	for _, note := range c.Notes {
		a.printf("  note: %s\n", note)
	}
}

func (a *app) driftCommand() *cobra.Command {
	var req docket.DriftRequest
	cmd := &cobra.Command{
		Use:   "drift VALUE|TOKEN --anchor TOKEN",
		Short: "Score a number against a record that anchors it",
		Long: `Score a number by its distance d from an anchor with standard deviation sigma:
r/(1+r), where r = d/(3 sigma).

  consistent     below 0.5, or 3 sigma
  tension        below 0.75, or 9 sigma
  contradicted   from there on

Without a positive sigma, the score is 0 for the same number and otherwise 1.`,
		Example: "  docket drift 0.71 --anchor $NDVI",
		Args:    takes(1, 1),
		RunE: a.run(func(ctx context.Context, d *docket.Docket, args []string) (err error) {
			if looksLikeToken(args[0]) && !strings.HasPrefix(args[0], "-") && strings.Trim(args[0], "0123456789") != "" {
				req.Token, err = record.ParseToken(args[0])
			} else {
				req.Value, err = parseValue(args[0])
			}
			if err != nil {
				return err
			}
			result, err := d.Drift(ctx, req)
			if err != nil {
				return err
			}
			return a.emit(result, func() {
				anchor := result.Anchor
				if result.Sigma != "" {
					anchor += " ± " + result.Sigma
				}
				a.printf("%s %.2f: %s against %s\n", result.Standing, result.Score, measured(result.Value, ""), measured(anchor, result.Unit))
				a.notes(result.Notes)
			})
		}),
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().Var(text(&req.Anchor), "anchor", "the `TOKEN` of the record to score against")
	cmd.Flags().Var(valueFlag(&req.Sigma), "sigma", "one standard deviation, as a `NUMBER` (default the anchor's)")
	a.checkOptionFlags(cmd.Flags(), &req.CheckOptions)
	return cmd
}
