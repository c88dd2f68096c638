package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/docket/docket"
)

func (a *app) bundleCommand() *cobra.Command {
	var req docket.BundleRequest
	cmd := &cobra.Command{
		Use:   "bundle TOKEN...",
		Short: "Put records under one token, with what they are for and what stays open",
		Long: `Sign a set of records. A bundle cites, and never averages: checking it checks
every member, and its proof holds them all. With - the tokens are read from
standard input. "docket trace" lists a bundle's members.`,
		Example: "  docket bundle $A $B --purpose 'frost risk' --extent 'north fields, May' --open 'field 9 has no sensor'",
		Args:    takes(1, many),
		RunE: a.run(func(ctx context.Context, d *docket.Docket, args []string) (err error) {
			if req.Tokens, err = a.tokensOrStdin(args); err != nil {
				return err
			}
			bundle, err := d.Bundle(ctx, req)
			if err != nil {
				return err
			}
			return a.bundled(bundle, bundle)
		}),
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().StringVar(&req.Purpose, "purpose", "", "`TEXT` that says what the set is for")
	cmd.Flags().StringVar(&req.Extent, "extent", "", "`TEXT` that says what it is meant to cover")
	cmd.Flags().StringArrayVar(&req.Open, "open", nil, "a `QUESTION` that it leaves open; may be repeated")
	return cmd
}

// bundled prints the result of a write that gives one bundle.
func (a *app) bundled(result any, b *docket.Bundle) error {
	if !a.json {
		a.notef("bundled %s about %s, valid %s to %s", count(len(b.Members), "record"), count(b.Subjects, "subject"), when(b.From), when(b.To))
		a.notes(b.Notes)
	}
	return a.wrote(result, b.Token)
}
