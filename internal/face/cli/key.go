package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/docket/docket"
)

func (a *app) keyCommand() *cobra.Command {
	return parent("key", "Rotate, revoke and list signing keys", "  docket key rotate\n  docket key revoke $KEY --log-size 1200",
		a.keyRotateCommand(), a.keyRevokeCommand(), a.keyListCommand())
}

func (a *app) keyRotateCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "rotate",
		Short: "Sign with a new key from now on",
		Long: `Replace your signing key. Old tokens still check, and each ledger that gets the
record trusts the new key as it did the old. The old key stays valid until it is revoked.`,
		Example: "  docket key rotate",
		Args:    takes(0, 0),
		RunE: a.run(func(ctx context.Context, d *docket.Docket, _ []string) error {
			return a.keyChanged(d.RotateKey(ctx))
		}),
	}
}

func (a *app) keyRevokeCommand() *cobra.Command {
	var req docket.RevokeKeyRequest
	cmd := &cobra.Command{
		Use:   "revoke KEY",
		Short: "Refuse whatever a key signed after a place in the log",
		Long: `Revoke a key of yours or, as an admin, anyone's. Only its batches under the cutoff
stay valid, whatever time the others claim, in every ledger that gets the record.
First sync this ledger with any other that holds good records of that key.`,
		Example: "  docket key revoke $KEY --log-size 1200 --reason 'laptop stolen'",
		Args:    takes(1, 1),
		RunE: a.run(func(ctx context.Context, d *docket.Docket, args []string) error {
			if err := req.Key.UnmarshalText([]byte(args[0])); err != nil {
				return fmt.Errorf("not a public key, as `docket key list` shows them: %w", err)
			}
			return a.keyChanged(d.RevokeKey(ctx, req))
		}),
	}
	cmd.Flags().Var(logSizeFlag(&req.LogSize), "log-size", "the cutoff: the log's first `N` batches are from before the theft (default all so far)")
	cmd.Flags().StringVar(&req.Reason, "reason", "", "`TEXT` that is logged for good")
	return cmd
}

func (a *app) keyChanged(change *docket.KeyChange, err error) error {
	if err != nil {
		return err
	}
	if !a.json {
		a.notef("receivers who check proofs, and do not sync, need this in their trust file:")
		for line := range strings.Lines(change.Trust) {
			a.notef("  %s", strings.TrimSpace(line))
		}
		a.notes(change.Notes)
	}
	return a.wrote(change, change.Token)
}

func (a *app) keyListCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Short:   "List the ledger's keys, and which are trusted, rotated or revoked",
		Example: "  docket key list",
		Args:    takes(0, 0),
		RunE: a.run(func(ctx context.Context, d *docket.Docket, _ []string) error {
			result, err := d.Keys(ctx)
			if err != nil {
				return err
			}
			return a.emit(result, func() {
				if len(result.Keys) == 0 {
					a.notef("there is no key; the first write creates one")
				}
				a.table(func(row func(string, ...any)) {
					for _, k := range result.Keys {
						row("%s\t%s\t%s\t%s", k.Key, k.Status, k.Name, keyRemarks(k))
					}
				})
			})
		}),
	}
}

func keyRemarks(k docket.KeyStatus) string {
	var remarks []string
	if k.Signing {
		remarks = append(remarks, "signs now")
	}
	if k.Admin {
		remarks = append(remarks, "admin")
	}
	for _, next := range k.Next {
		remarks = append(remarks, fmt.Sprintf("then %.8s…", next))
	}
	for _, line := range k.Cutoffs {
		words := strings.Fields(line)
		remarks = append(remarks, "valid up to size "+words[3]+" of "+words[2])
	}
	return strings.Join(remarks, "; ")
}
