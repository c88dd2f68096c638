package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/docket/docket"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

func (a *app) whoamiCommand() *cobra.Command {
	var req docket.WhoamiRequest
	cmd := &cobra.Command{
		Use:   "whoami",
		Short: "Print the trust lines that a receiver needs",
		Long: "Print your public key and your ledger's, creating them if need be. " +
			"Hand them over by a way that the receiver trusts, not beside a proof.",
		Example: "  docket whoami --name alice > alice.trust",
		Args:    expects(),
		RunE:    call(a, (*docket.Docket).Whoami, &req, func(id *docket.Identity) { fmt.Fprint(a.stdout, id.Trust) }),
	}
	cmd.Flags().StringVar(&req.Name, "name", "", "a `NAME` for the receiver's reports")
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
			return a.emit(added, func() { a.printAddedTrust(added) })
		}),
	}
	list := &cobra.Command{
		Use:     "list",
		Short:   "Print whom you trust, yourself included",
		Example: "  docket trust list",
		Args:    expects(),
		RunE: callPlain(a, (*docket.Docket).Trust, func(trust *docket.TrustLines) {
			eachLine(a.linef, "%s", trust.Lines)
			a.notef("To stop trusting someone, remove their lines from %s", trust.File)
		}),
	}
	return parent("trust", "Choose whose records you accept", add.Example, add, a.trustJoinCommand(), list)
}

func (a *app) printAddedTrust(added *docket.TrustLines) {
	a.notef("added %s to %s", count(len(added.Lines), "line"), added.File)
	eachLine(a.notef, "  %s", added.Lines)
}

// publicKey stores a key. If the text is not one, the error begins with hint.
func publicKey(into *record.Key, hint string) parsed {
	return func(text string) error {
		if err := into.UnmarshalText([]byte(text)); err != nil {
			return fmt.Errorf("%s: %w", hint, err)
		}
		return nil
	}
}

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
		Args:    expects(),
		RunE:    callPlain(a, (*docket.Docket).RotateKey, a.printKeyChange),
	}
}

func (a *app) keyRevokeCommand() *cobra.Command {
	var req docket.RevokeKeyRequest
	cmd := &cobra.Command{
		Use:   "revoke KEY",
		Short: "Refuse whatever a key signed after a place in the log",
		Long: `Revoke a key of yours or, as an admin, anyone's. Only its batches under the cutoff
stay valid, whatever time the others claim, in every ledger that gets the record.
What you wrote in your other ledgers on this machine stays valid too, unless you
give --log-size. First sync with any further one that holds good records of the key.`,
		Example: "  docket key revoke $KEY --log-size 1200 --reason 'laptop stolen'",
		Args:    expects(publicKey(&req.Key, "not a public key, as `docket key list` shows them")),
		RunE:    call(a, (*docket.Docket).RevokeKey, &req, a.printKeyChange),
	}
	cmd.Flags().Var(logSizeFlag(&req.LogSize), "log-size",
		"the cutoff: the log's first `N` batches are from before the theft (default all so far)")
	cmd.Flags().BoolVar(&req.Keep, "keep", false, "add this cutoff to the key's earlier revocation, so that more stays valid")
	cmd.Flags().StringVar(&req.Reason, "reason", "", "`TEXT` that is logged for good")
	return cmd
}

func (a *app) printKeyChange(change *docket.KeyChange) {
	a.notef("receivers who check proofs, and do not sync, need this in their trust file:")
	for line := range strings.Lines(change.Trust) {
		a.notef("  %s", strings.TrimSpace(line))
	}
	a.notes(change.Notes)
	a.printTokens(change.Token)
}

func (a *app) keyListCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Short:   "List the ledger's keys, and which are trusted, rotated or revoked",
		Example: "  docket key list",
		Args:    expects(),
		RunE: callPlain(a, (*docket.Docket).Keys, func(r *docket.KeysResult) {
			if len(r.Keys) == 0 {
				a.notef("there is no key; the first write creates one")
			}
			a.table(func(row lineWriter) {
				for _, k := range r.Keys {
					row("%s\t%s\t%s\t%s", k.Key, k.Status, k.Name, keyRemarks(k))
				}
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
