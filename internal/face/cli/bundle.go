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
		Args:    a.expectsTokens(&req.Tokens),
		RunE:    call(a, (*docket.Docket).Bundle, &req, a.printBundle),
	}
	flags := flagsInOrder(cmd)
	flags.StringVar(&req.Purpose, "purpose", "", "`TEXT` that says what the set is for")
	flags.StringVar(&req.Extent, "extent", "", "`TEXT` that says what it is meant to cover")
	flags.StringArrayVar(&req.Open, "open", nil, "a `QUESTION` that it leaves open; may be repeated")
	return cmd
}

func (a *app) printBundle(b *docket.Bundle) {
	a.notef("bundled %s about %s, valid %s to %s", count(len(b.Members), "record"), count(b.Subjects, "subject"), when(b.From), when(b.To))
	a.notes(b.Notes)
	a.printTokens(b.Token)
}

func (a *app) stateCommand() *cobra.Command {
	var req docket.SaveStateRequest
	var reach docket.Reach
	cmd := &cobra.Command{
		Use:   "state NAME [TOKEN...]",
		Short: "Checkpoint what you rely on, or list a chain of checkpoints",
		Long: `With tokens or a note, add a checkpoint to your chain NAME. It rests on the
tokens and on the checkpoint before it, so it checks as stale once anything that
the chain relied on has changed.

With NAME alone, list the chain.`,
		Example: "  docket state migration $SCHEMA $ROWS --note 'chose an online migration'\n  docket state migration",
		Args:    takes(1, many),
		RunE: a.run(func(ctx context.Context, d *docket.Docket, args []string) (err error) {
			req.Name = args[0]
			if len(args) == 1 && req.Note == "" && req.Open == nil && !req.Restart {
				chain, err := d.States(ctx, docket.StatesRequest{Name: req.Name, Reach: reach})
				return output(a, chain, err, a.printStates)
			}
			if req.Tokens, err = a.tokensOrStdin(args[1:]); err != nil {
				return err
			}
			state, err := d.SaveState(ctx, req)
			return output(a, state, err, func(s *docket.State) {
				a.notef("saved: %s relies on %s more", s.Name, count(len(s.Relied), "record"))
				a.notes(s.Notes)
				a.printTokens(s.Token)
			})
		}),
	}
	flags := flagsInOrder(cmd)
	flags.StringVar(&req.Note, "note", "", "`TEXT` that says what you decided")
	flags.StringArrayVar(&req.Open, "open", nil, "a `QUESTION` that it does not cover; may be repeated")
	flags.BoolVar(&req.Restart, "restart", false, "rely on these tokens alone, and no longer on earlier checkpoints")
	reachFlags(flags, &reach)
	return cmd
}

func (a *app) printStates(result *docket.StatesResult) {
	for _, s := range result.States {
		a.printf("%s\n  signed %s, by %s, on %s", s.Token, when(s.SignedAt), by(s.Author, s.Agent), count(len(s.Relied), "record"))
		if s.Previous != nil && !s.Restart {
			a.printf(" and the checkpoint before")
		}
		a.printf("\n")
		lineIfSet(a.linef, "  note: %s", s.Note)
		eachLine(a.linef, "  open: %s", s.Open)
		a.linef("  %s: %s", s.Current.Status, s.Current.Detail)
	}
	if len(result.States) == 0 {
		a.notef("no checkpoint has this name")
	}
}
