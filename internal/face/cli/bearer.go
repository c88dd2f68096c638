package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/docket/docket"
)

func (a *app) bearerCommand() *cobra.Command {
	return parent("token", "Add, list and revoke the server's bearer tokens", "  docket serve token add ci --right write",
		a.bearerAddCommand(), a.bearerListCommand(), a.bearerRevokeCommand())
}

func (a *app) bearerAddCommand() *cobra.Command {
	var req docket.AddBearerRequest
	cmd := &cobra.Command{
		Use:   "add NAME",
		Short: "Make a token, and print it once",
		Long: `Make a token, and print it once: only its hash is stored. A token that may write
has an author key of its own, which the server signs with and its holder never sees.`,
		Example: "  export DOCKET_TOKEN=$(docket serve token add ci --right write)",
		Args:    expects(word(&req.Name)),
		RunE: call(a, (*docket.Docket).AddBearer, &req, func(b *docket.Bearer) {
			a.linef("%s", b.Secret)
			lineIfSet(a.notef, "you now trust its key, and receivers need the same line: %s", strings.TrimSuffix(b.Trust, "\n"))
		}),
	}
	cmd.Flags().StringVar((*string)(&req.Right), "right", "read", "its `RIGHT`: read, write or admin, each with those before it")
	return cmd
}

func (a *app) bearerListCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Short:   "List the tokens, with the trust line of each",
		Example: "  docket serve token list",
		Args:    expects(),
		RunE:    callPlain(a, (*docket.Docket).Bearers, a.printBearers),
	}
}

func (a *app) printBearers(r *docket.BearersResult) {
	if len(r.Tokens) == 0 {
		a.notef("no bearer token was added")
	}
	a.table(func(row lineWriter) {
		for _, b := range r.Tokens {
			state := "added " + when(b.Created)
			if b.Revoked != 0 {
				state = "revoked " + when(b.Revoked)
			}
			row("%s\t%s\t%s\t%s", b.Name, b.Right, state, strings.TrimSuffix(b.Trust, "\n"))
			for _, line := range b.Members {
				row("\t\tjoined\t%s", strings.TrimSuffix(line, "\n"))
			}
		}
	})
}

func (a *app) bearerRevokeCommand() *cobra.Command {
	var req docket.RevokeBearerRequest
	return &cobra.Command{
		Use:     "revoke NAME",
		Short:   "End a token, on every server of the ledger",
		Long:    "End a token. What it wrote stays valid: if it was stolen, also revoke its key, with `docket key revoke`.",
		Example: "  docket serve token revoke ci",
		Args:    expects(word(&req.Name)),
		RunE:    call(a, (*docket.Docket).RevokeBearer, &req, func(b *docket.Bearer) { a.notef("revoked %s", b.Name) }),
	}
}
