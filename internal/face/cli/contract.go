package cli

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"strings"

	json "github.com/go-json-experiment/json/v1"
	"github.com/spf13/cobra"

	"github.com/docket/docket"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

func (a *app) contractCommand() *cobra.Command {
	return parent("contract", "Set the rules that say when claims disagree, and who may settle it",
		"  docket contract diff contract.json\n  docket contract set contract.json",
		a.contractShowCommand(), a.contractSetCommand(), a.contractDiffCommand())
}

// readContract returns the text of a contract's file. A profile, a token or an id
// stands for itself, whatever files there are.
func (a *app) readContract(name string) (string, error) {
	if _, err := record.ParseToken(name); err == nil || name == "default" || name == "statefuse-0.3" {
		return name, nil
	}
	text, err := a.readText(name, record.MaxSize)
	if errors.Is(err, fs.ErrNotExist) && name != "" {
		return name, nil // JSON, or else an error that says what a contract can be
	}
	return text + "\n", err
}

func (a *app) contractShowCommand() *cobra.Command {
	var req docket.ContractRequest
	return &cobra.Command{
		Use:   "show [CONTRACT]",
		Short: "Print the contract in force, or another, with its defaults written out",
		Long: `Print the contract in force, or another, with its defaults written out. If
replicas have set different ones, list those, and exit with status 3.`,
		Example: "  docket contract show > contract.json\n  docket contract show statefuse-0.3",
		Args:    expectsFirst(0, parseInto(&req.Contract, a.readContract)),
		RunE: callForVerdict(a, (*docket.Docket).ShowContract, &req, a.printContract, func(r *docket.ContractResult) verify.Verdict {
			return acceptedIf(len(r.Rivals) == 0, verify.Undecided)
		}),
	}
}

func (a *app) printContract(result *docket.ContractResult) {
	for _, c := range result.Rivals {
		a.linef("%s by %s\n  %s", c.Token, by(c.Author, ""), cmp.Or(c.Unusable, string(c.Rules)))
	}
	a.notes(result.Notes)
	if result.ID == "" {
		return
	}
	var indented bytes.Buffer
	_ = json.Indent(&indented, []byte(result.Rules), "", "  ") // a Value is JSON
	eachLine(a.linef, "%s", strings.Split(indented.String(), "\n"))
	if result.Token == (record.Token{}) {
		a.notef("contract %s", result.ID)
	} else {
		a.notef("contract %s, set by %s in %s", result.ID, by(result.Author, ""), result.Token)
	}
}

func (a *app) contractSetCommand() *cobra.Command {
	var req docket.ContractRequest
	return &cobra.Command{
		Use:   "set FILE|PROFILE|TOKEN",
		Short: "Put a contract in force, here and wherever this ledger syncs",
		Long: `Put a contract in the place of all that this ledger has seen. It is a JSON file,
the profile default or statefuse-0.3, or the token or id of one that was set before.`,
		Example: `  echo '{"predicates": {"tag": {"multi_valued": true}}}' | docket contract set -`,
		Args:    expects(parseInto(&req.Contract, a.readContract)),
		RunE: call(a, (*docket.Docket).SetContract, &req, func(r *docket.ContractResult) {
			a.printTokens(r.Token)
			a.notef("contract %s", r.ID)
			a.notes(r.Notes)
		}),
	}
}

func (a *app) contractDiffCommand() *cobra.Command {
	var req docket.DiffContractRequest
	cmd := &cobra.Command{
		Use:     "diff FILE|PROFILE|TOKEN [NAMESPACE]",
		Short:   "Preview which beliefs and conflicts a contract would change",
		Example: "  docket contract diff contract.json",
		Args: expectsFirst(1, parseInto(&req.To, a.readContract), func(namespace string) error {
			return parseClaimKey([]string{namespace}, &req.ClaimKey)
		}),
		RunE: call(a, (*docket.Docket).DiffContract, &req, a.printContractDiff),
	}
	a.viewpointFlags(cmd.Flags(), &req.Viewpoint)
	return cmd
}

func (a *app) printContractDiff(diff *docket.ContractDiff) {
	for _, rule := range diff.Rules {
		a.linef("%s: %s -> %s", rule.Member, cmp.Or(rule.From, "none"), cmp.Or(rule.To, "none"))
	}
	claims := func(sign string, claims []docket.Claim) {
		for _, c := range claims {
			a.linef("%s %s", sign, claimed(c.ClaimKey, c.Value, c.Validity, c.Context))
		}
	}
	conflicts := func(sign string, conflicts []docket.Conflict) {
		for i := range conflicts {
			a.printConflictHeading(sign+" ", &conflicts[i])
		}
	}
	claims("-", diff.Lost)
	claims("+", diff.Gained)
	conflicts("-", diff.Closed)
	conflicts("+", diff.Opened)
	conflicts("~", diff.Altered)
	a.notef("from contract %.12s to %.12s: %s and %s would change", diff.From, diff.To,
		count(len(diff.Lost)+len(diff.Gained), "belief"), count(len(diff.Closed)+len(diff.Opened)+len(diff.Altered), "conflict"))
}
