package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"github.com/docket/docket"
	"github.com/docket/docket/verify"
)

// tableFlags adds the flags that make a check one of a table.
func (a *app) tableFlags(flags *pflag.FlagSet, req *docket.CheckTableRequest) {
	flags.StringVar(&req.Table.Source, "table", "", "a CSV or GeoJSON `FILE` from docket earth: bind each row to its record, and list missing rows")
	flags.StringVar(&req.Expect.File.Source, "points", "", "with --table, a `FILE` of your own points, each of which must have a row")
	a.sheetFlags(flags, &req.Table)
	req.Expect.File.Input, req.Expect.File.Options = a.stdin, req.Table.Options
}

// checkTable prints only the results that stand in the way, unless verbose.
func (a *app) checkTable(ctx context.Context, d *docket.Docket, req docket.CheckTableRequest, args []string, verbose bool) error {
	if req.Table.Source == "" {
		return errors.New("--points needs a --table to look for them in")
	}
	tokens, notToken := parseTokens(args)
	if req.Tokens = tokens; notToken != nil {
		if len(args) > 1 || req.Proof != nil || looksLikeToken(args[0]) && !strings.Contains(args[0], ".") {
			return fmt.Errorf("%w; name bundles, or one proof", notToken)
		}
		var err error
		if req.Proof, err = a.readFile(args[0], verify.MaxProofSize); err != nil {
			return err
		}
	}
	report, err := d.CheckTable(ctx, req)
	if err != nil {
		return err
	}
	err = a.emit(report, func() {
		bundles, accepted := len(report.Results)-report.Rows-len(report.Missing), 0
		for i := range report.Results {
			switch r := &report.Results[i]; {
			case i >= bundles+report.Rows:
				a.printf("%s\n", r.Reason)
			case i < bundles || verbose || r.Verdict != verify.Accepted:
				a.printResult(r, verbose || i < min(bundles, detailed))
			}
		}
		for _, r := range report.Results[bundles:][:report.Rows] {
			if r.Verdict == verify.Accepted {
				accepted++
			}
		}
		a.printf("%s: %d of %s accepted, %d missing\n", report.Verdict, accepted, count(report.Rows, "row"), len(report.Missing))
		a.printf("This does not show %s.\n", strings.Join(report.DoesNotShow, "; "))
	})
	if err != nil {
		return err
	}
	return exitFor(report.Verdict)
}
