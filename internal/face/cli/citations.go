package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"github.com/docket/docket"
	"github.com/docket/docket/internal/read/source"
	"github.com/docket/docket/verify"
)

func textFlags(flags *pflag.FlagSet, req *docket.CheckTextRequest) {
	flags.BoolVar(&req.Exact, "exact", false, "in a text, refuse a value that is stated rounded")
	flags.BoolVar(&req.Strict, "strict", false, "in a text, refuse a citation with no subject and property, and list numbers that cite nothing")
}

// citingText returns the text of a file that is not a proof.
func citingText(name string, data []byte) (string, error) {
	if strings.HasSuffix(name, ".docket") {
		return "", fmt.Errorf("%.200q is not a Docket proof, which `docket export` writes", name)
	}
	text, err := source.Text(data)
	if err != nil {
		return "", fmt.Errorf("%.200q is not a Docket proof, nor a text with citations: %w", name, err)
	}
	return text, nil
}

func (a *app) checkText(ctx context.Context, d *docket.Docket, req docket.CheckTextRequest, verbose bool) error {
	report, err := d.CheckText(ctx, req)
	if err != nil {
		return err
	}
	err = a.emit(report, func() {
		tally := map[verify.Verdict]int{}
		for i := range report.Results {
			c := &report.Results[i]
			tally[c.Verdict]++
			a.printf("line %d: ", c.Line)
			a.printNamed(c.Token, &c.Result, verbose)
			switch {
			case c.Rounded:
				a.printf("  cited: %s; %s is rounded\n", c.Bound, c.Stated)
			case c.Time != nil:
				a.printf("  cited: %s\n", c.Bound)
			}
			if c.Doubt != "" {
				a.printf("  may not hold now: %s\n", c.Doubt)
			}
		}
		for _, number := range report.Uncited {
			a.printf("line %d: %s cites nothing\n", number.Line, number.Text)
		}
		if len(report.Results) == 0 {
			a.printf("%s: the text cites nothing\n", report.Verdict)
			return
		}
		a.printTally(report.Verdict, count(len(report.Results), "citation"), tally)
		a.printf("This does not show %s.\n", strings.Join(report.DoesNotShow, "; "))
	})
	if err != nil {
		return err
	}
	return exitFor(report.Verdict)
}
