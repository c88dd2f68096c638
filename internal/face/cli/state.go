package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/docket/docket"
)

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
			if req.Name = args[0]; len(args) == 1 && req.Note == "" && req.Open == nil && !req.Restart {
				return a.listStates(ctx, d, docket.StatesRequest{Name: req.Name, Reach: reach})
			}
			if req.Tokens, err = a.tokensOrStdin(args[1:]); err != nil {
				return err
			}
			state, err := d.SaveState(ctx, req)
			if err != nil {
				return err
			}
			if !a.json {
				a.notef("saved: %s relies on %s more", state.Name, count(len(state.Relied), "record"))
				a.notes(state.Notes)
			}
			return a.wrote(state, state.Token)
		}),
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().StringVar(&req.Note, "note", "", "`TEXT` that says what you decided")
	cmd.Flags().StringArrayVar(&req.Open, "open", nil, "a `QUESTION` that it does not cover; may be repeated")
	cmd.Flags().BoolVar(&req.Restart, "restart", false, "rely on these tokens alone, and no longer on earlier checkpoints")
	reachFlags(cmd.Flags(), &reach)
	return cmd
}

func (a *app) listStates(ctx context.Context, d *docket.Docket, req docket.StatesRequest) error {
	result, err := d.States(ctx, req)
	if err != nil {
		return err
	}
	return a.emit(result, func() {
		for _, s := range result.States {
			a.printf("%s\n  signed %s, by %s, on %s", s.Token, when(s.SignedAt), by(s.Author, s.Agent), count(len(s.Relied), "record"))
			if s.Previous != nil && !s.Restart {
				a.printf(" and the checkpoint before")
			}
			a.printf("\n")
			if s.Note != "" {
				a.printf("  note: %s\n", s.Note)
			}
			for _, question := range s.Open {
				a.printf("  open: %s\n", question)
			}
			a.printf("  %s: %s\n", s.Current.Status, s.Current.Detail)
		}
		if len(result.States) == 0 {
			a.notef("no checkpoint has this name")
		}
	})
}
