package cli

import (
	"github.com/spf13/cobra"

	"github.com/docket/docket"
)

func (a *app) syncCommand() *cobra.Command {
	var req docket.SyncRequest
	cmd := &cobra.Command{
		Use:   "sync DIR|FILE|URL|git:REMOTE",
		Short: "Exchange records with another ledger, a pack file, a server or a git remote",
		Long: `Give each side what only the other has: records of every kind, and the sources
that they retain. Only trusted authors' records move, and the rest are reported.
A sync can be repeated, interrupted and done in any order.

DIR is a ledger's folder, or a repository with one. A name that does not exist is
created: a pack file if it has an extension, and otherwise a ledger.`,
		Example: "  docket sync git:origin\n  docket sync team.pack\n  docket sync ../other-checkout",
		Args:    expects(word(&req.Peer)),
		RunE:    call(a, (*docket.Docket).Sync, &req, a.printSync),
	}
	cmd.Flags().BoolVar(&req.Pull, "pull", false, "only receive, and leave the other side as it is")
	cmd.Flags().BoolVar(&req.NoSources, "no-sources", false, "send these records without their retained sources")
	cmd.Flags().Var(a.trustFlag(&req.Trust), "trust", "the trust `FILE` to go by, instead of your own trust")
	return cmd
}

func (a *app) printSync(r *docket.SyncResult) {
	a.linef("received %s and %s; sent %s and %s", count(r.Received.Records, "record"), count(r.Received.Sources, "source"),
		count(r.Sent.Records, "record"), count(r.Sent.Sources, "source"))
	for _, refusal := range r.Received.Refused {
		a.notef("not admitted: %s: %s", count(refusal.Records, "record"), refusal.Reason)
	}
	for _, refusal := range r.Sent.Refused {
		a.notef("not sent: %s: %s", count(refusal.Records, "record"), refusal.Reason)
	}
	eachLine(a.notef, "fork: %s; a check refuses its records", r.Forks)
	a.notes(r.Notes)
}
