package cli

import (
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
		Args: parses(2, 2, func(args []string) (err error) {
			req.Tokens, err = parseTokens(args)
			if err == nil || looksLikeToken(args[0]) && looksLikeToken(args[1]) {
				return err
			}
			req.Subject, req.Property = args[0], args[1]
			return nil
		}),
		RunE: callForVerdict(a, (*docket.Docket).Diff, &req, a.printDiff, diffVerdict),
	}
	flags := flagsInOrder(cmd)
	flags.Var(text(&req.From), "from", "compare the value as of this `TIME` (default the one before)")
	flags.Var(text(&req.To), "to", "with the value as of this `TIME` (default the latest)")
	a.checkOptionFlags(flags, &req.CheckOptions)
	return cmd
}

// diffVerdict returns the worse verdict of two records. Stale counts as accepted,
// since the earlier of two values has usually been replaced by the later.
func diffVerdict(diff *docket.DiffResult) verify.Verdict {
	worst := verify.NewReport([]verify.Result{{Verdict: diff.From.Verdict}, {Verdict: diff.To.Verdict}}).Verdict
	return acceptedIf(worst == verify.Stale, worst)
}

func (a *app) printDiff(diff *docket.DiffResult) {
	for _, v := range []*docket.Visit{&diff.From, &diff.To} {
		a.linef("%s %s = %s (valid %s)\n  %s %s", v.Subject, v.Property, measured(v.Value, v.Unit), when(v.ValidTime), v.Verdict, v.Token)
		if v.Verdict == verify.Refused || v.Verdict == verify.Undecided {
			a.linef("  %s", v.Reason)
		}
	}
	if diff.Delta != "" {
		a.linef("difference %s", measured(diff.Delta, diff.To.Unit))
	}
	if diff.Cosine != nil {
		a.linef("cosine %.6g", *diff.Cosine)
	}
	if diff.L2 != nil {
		a.linef("L2 %.6g", *diff.L2)
	}
	a.table(func(row lineWriter) {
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
	a.linef("%s", diff.Summary)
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
		Args: parses(1, many, func(args []string) error {
			req.Subject, req.Properties = args[0], args[1:]
			return nil
		}),
		RunE: call(a, (*docket.Docket).Competing, &req, func(r *docket.CompetingResult) {
			for i := range r.Contests {
				a.printContest(req.Subject, &r.Contests[i])
			}
			if len(r.Contests) == 0 {
				a.notef("no property has more than one provider")
			}
		}),
	}
	flags := flagsInOrder(cmd)
	parseRange := func(text string) error { return record.Value("[" + text + "]").Decode(&req.Range) }
	flags.Var(withHint("write two numbers, as in -1,1", parseRange), "range",
		"the `LEAST,GREATEST` that numbers can be, to score their spread against")
	flags.BoolVar(&req.Classes, "classes", false, "score numbers as labels, with no distance between them")
	boundsFlags(flags, &req.Bounds)
	return cmd
}

func (a *app) printContest(subject string, c *docket.Contest) {
	a.printf("%s %s: ", subject, strings.Join(c.Properties, ", "))
	if c.Score != nil {
		a.linef("score %.3g (%s)", *c.Score, c.Rule)
	} else {
		a.linef("not scored, as %s", c.Rule)
	}
	for _, r := range c.Rivals {
		a.linef("  %s %s (valid %s)\n    %s\n    %s",
			r.Property, stated(r.Value, r.Unit, r.Absent), when(r.ValidTime), r.Token, strings.TrimPrefix(r.Provider, r.Property+" "))
		if r.Definition != "" {
			a.linef("    %s; %s; %s", r.Definition, r.Period, r.Resolution)
		}
	}
	eachLine(a.linef, "  note: %s", c.Notes)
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
		Args: expects(func(arg string) error {
			isNumber := strings.HasPrefix(arg, "-") || strings.Trim(arg, "0123456789") == ""
			if looksLikeToken(arg) && !isNumber {
				return text(&req.Token)(arg)
			}
			return jsonValue(&req.Value)(arg)
		}),
		RunE: call(a, (*docket.Docket).Drift, &req, a.printDeviation),
	}
	flags := flagsInOrder(cmd)
	flags.Var(text(&req.Anchor), "anchor", "the `TOKEN` of the record to score against")
	flags.Var(jsonValue(&req.Sigma), "sigma", "one standard deviation, as a `NUMBER` (default the anchor's)")
	a.checkOptionFlags(flags, &req.CheckOptions)
	return cmd
}

func (a *app) printDeviation(r *docket.DriftResult) {
	anchor := r.Anchor
	if r.Sigma != "" {
		anchor += " ± " + r.Sigma
	}
	a.linef("%s %.2f: %s against %s", r.Standing, r.Score, measured(r.Value, ""), measured(anchor, r.Unit))
	a.notes(r.Notes)
}
