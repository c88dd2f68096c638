package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/docket/docket"
)

func (a *app) tokenCommand() *cobra.Command {
	return parent("token", "Add, list and revoke the server's bearer tokens", "  docket serve token add ci --right write",
		a.tokenAddCommand(), a.tokenListCommand(), a.tokenRevokeCommand())
}

func (a *app) tokenAddCommand() *cobra.Command {
	var right string
	cmd := &cobra.Command{
		Use:   "add NAME",
		Short: "Make a token, and print it once",
		Long: `Make a token, and print it once: only its hash is stored. A token that may write
has an author key of its own, which the server signs with and its holder never sees.`,
		Example: "  export DOCKET_TOKEN=$(docket serve token add ci --right write)",
		Args:    takes(1, 1),
		RunE: a.run(func(ctx context.Context, d *docket.Docket, args []string) error {
			b, err := d.AddBearer(ctx, docket.AddBearerRequest{Name: args[0], Right: docket.Right(right)})
			if err != nil {
				return err
			}
			return a.emit(b, func() {
				if a.printf("%s\n", b.Secret); b.Trust != "" {
					a.notef("you now trust its key, and receivers need the same line: %s", b.Trust[:len(b.Trust)-1])
				}
			})
		}),
	}
	cmd.Flags().StringVar(&right, "right", "read", "its `RIGHT`: read, write or admin, each with those before it")
	return cmd
}

func (a *app) tokenListCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Short:   "List the tokens, with the trust line of each",
		Example: "  docket serve token list",
		Args:    takes(0, 0),
		RunE: a.run(func(ctx context.Context, d *docket.Docket, _ []string) error {
			result, err := d.Bearers(ctx)
			if err != nil {
				return err
			}
			return a.emit(result, func() {
				if len(result.Tokens) == 0 {
					a.notef("no bearer token was added")
				}
				a.table(func(row func(string, ...any)) {
					for _, b := range result.Tokens {
						state := "added " + when(b.Created)
						if b.Revoked != 0 {
							state = "revoked " + when(b.Revoked)
						}
						row("%s\t%s\t%s\t%s", b.Name, b.Right, state, b.Trust[:max(len(b.Trust)-1, 0)])
					}
				})
			})
		}),
	}
}

func (a *app) tokenRevokeCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "revoke NAME",
		Short:   "End a token, on every server of the ledger",
		Long:    "End a token. What it wrote stays valid: if it was stolen, also revoke its key, with `docket key revoke`.",
		Example: "  docket serve token revoke ci",
		Args:    takes(1, 1),
		RunE: a.run(func(ctx context.Context, d *docket.Docket, args []string) error {
			b, err := d.RevokeBearer(ctx, docket.RevokeBearerRequest{Name: args[0]})
			if err != nil {
				return err
			}
			return a.emit(b, func() { a.notef("revoked %s", b.Name) })
		}),
	}
}
