package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/docket/docket"
	"github.com/docket/docket/verify"
)

func (a *app) whoamiCommand() *cobra.Command {
	var name string
	cmd := &cobra.Command{
		Use:     "whoami",
		Short:   "Print the trust lines that a receiver needs",
		Long:    "Print your public key and your ledger's, creating them if need be. Hand them over by a way that the receiver trusts, not beside a proof.",
		Example: "  docket whoami --name alice > alice.trust",
		Args:    takes(0, 0),
		RunE: a.run(func(ctx context.Context, d *docket.Docket, _ []string) error {
			id, err := d.Whoami(ctx, docket.WhoamiRequest{Name: name})
			if err != nil {
				return err
			}
			return a.emit(id, func() { fmt.Fprint(a.stdout, id.Trust) })
		}),
	}
	cmd.Flags().StringVar(&name, "name", "", "a `NAME` for the receiver's reports")
	return cmd
}

func (a *app) trustCommand() *cobra.Command {
	add := &cobra.Command{
		Use:     "add FILE|-",
		Short:   "Add a sender's trust lines to your trust file",
		Example: "  docket trust add alice.trust",
		Args:    takes(1, 1),
		RunE: a.run(func(ctx context.Context, d *docket.Docket, args []string) error {
			text, err := a.readText(args[0], verify.MaxTrustSize)
			if err != nil {
				return err
			}
			added, err := d.AddTrust(ctx, docket.AddTrustRequest{Text: text})
			if err != nil {
				return fmt.Errorf("%s: %w", args[0], err)
			}
			return a.emit(added, func() {
				a.notef("added %s to %s", count(len(added.Lines), "line"), added.File)
				for _, line := range added.Lines {
					a.notef("  %s", line)
				}
			})
		}),
	}
	list := &cobra.Command{
		Use:     "list",
		Short:   "Print whom you trust, yourself included",
		Example: "  docket trust list",
		Args:    takes(0, 0),
		RunE: a.run(func(ctx context.Context, d *docket.Docket, _ []string) error {
			trust, err := d.Trust(ctx)
			if err != nil {
				return err
			}
			return a.emit(trust, func() {
				for _, line := range trust.Lines {
					a.printf("%s\n", line)
				}
				a.notef("To stop trusting someone, remove their lines from %s", trust.File)
			})
		}),
	}
	return parent("trust", "Choose whose records you accept", add.Example, add, list)
}
