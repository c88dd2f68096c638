package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/docket/docket"
	"github.com/docket/docket/record"
)

func (a *app) claimCommand() *cobra.Command {
	return parent("claim", "Keep beliefs that merge without losing a disagreement",
		"  docket claim add infra db region eu-west-1\n  docket claim view infra",
		a.claimAddCommand(), a.claimViewCommand(), a.claimSearchCommand(), a.claimRetractCommand(),
		a.claimConflictsCommand(), a.claimResolveCommand(), a.claimExplainCommand(),
		a.claimBanCommand(), a.claimDecideCommand(), a.claimEvidenceCommand(),
		a.claimNamespacesCommand(), a.claimHydrateCommand(), a.claimImportCommand())
}

// claimKey returns the key, or the selection, that the first arguments give.
func claimKey(args []string) (docket.ClaimKey, error) {
	var parts [3]string
	for i := range copy(parts[:], args) {
		if parts[i] == "" {
			return docket.ClaimKey{}, fmt.Errorf("the %s is empty", [...]string{"namespace", "subject", "predicate"}[i])
		}
	}
	return docket.ClaimKey{Namespace: parts[0], Subject: parts[1], Predicate: parts[2]}, nil
}

// claimMatch reads NAMESPACE SUBJECT PREDICATE [VALUE].
func claimMatch(args []string, m *docket.ClaimMatch) (err error) {
	if m.ClaimKey, err = claimKey(args); err == nil && len(args) == 4 {
		m.Value, err = parseValue(args[3])
	}
	return err
}

// pairs returns a flag that may be given several times, each as NAME=VALUE.
func pairs[V any](into *map[string]V, parse func(string) (V, error)) pflag.Value {
	return repeated{parsed: func(text string) (err error) {
		name, value, ok := strings.Cut(text, "=")
		switch _, given := (*into)[name]; {
		case !ok || name == "":
			return errors.New("write NAME=VALUE")
		case given:
			return errors.New("the name is given twice")
		case *into == nil:
			*into = map[string]V{}
		}
		(*into)[name], err = parse(value)
		return err
	}}
}

func validityFlags(flags *pflag.FlagSet, v *docket.Validity, what string) {
	bound := func(into **record.Time) parsed {
		return func(text string) error {
			*into = new(record.Time)
			return (*into).UnmarshalText([]byte(text))
		}
	}
	flags.Var(bound(&v.ValidFrom), "valid-from", what+" from this `TIME`")
	flags.Var(bound(&v.ValidUntil), "valid-until", what+" up to, but not at, this `TIME`; a day means its start")
}

func (a *app) claimAddCommand() *cobra.Command {
	var req docket.AddClaimRequest
	cmd := &cobra.Command{
		Use:   "add NAMESPACE SUBJECT PREDICATE VALUE",
		Short: "State that a key has a value",
		Long: `State that a key has a value. If another claim gives it another value at the same
time and in the same context, neither wins: the key is in conflict until someone
resolves it. A VALUE that is a token or another subject is an edge for trace.`,
		Example: "  docket claim add infra db region eu-west-1 --context env=prod\n" +
			"  docket claim add town shop state open --valid-from 2026-04-06 --valid-until 2026-04-07",
		Args: takes(4, 4),
		RunE: a.run(func(ctx context.Context, d *docket.Docket, args []string) error {
			var said docket.ClaimMatch
			if err := claimMatch(args, &said); err != nil {
				return err
			}
			req.ClaimKey, req.Value = said.ClaimKey, said.Value
			added, err := d.AddClaim(ctx, req)
			if err != nil {
				return err
			}
			return a.emit(added, func() { a.printAdded(added) })
		}),
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	validityFlags(flags, &req.Validity, "it holds")
	flags.Var(pairs(&req.Context, parseValue), "context", "it holds where `NAME=VALUE`")
	flags.Var(each(&req.Evidence), "evidence", "the `TOKEN` of a record that supports it")
	flags.Var(parsed(func(text string) error {
		confidence, err := strconv.ParseFloat(text, 64)
		if req.Confidence = &confidence; err != nil {
			return errors.New("write a number from 0 to 1")
		}
		return nil
	}), "confidence", "a `NUMBER` from 0 to 1 (default 1)")
	flags.Var(each(&req.Supersedes), "supersedes", "retract the claim with this `TOKEN`")
	flags.BoolVar(&req.Repeats, "repeats", false, "with --supersedes, also the claims that say the same")
	flags.BoolVar(&req.Replace, "replace", false, "retract all that this ledger has on the key, within this context and validity")
	flags.StringVar(&req.Kind, "kind", "", "its `KIND`: fact (the default), belief, instruction, preference, goal, policy or your own word")
	flags.Var(each(&req.From), "from", "the `TOKEN` of a claim that it was derived from")
	flags.StringVar(&req.Rule, "rule", "", "`TEXT` that says how it was derived")
	flags.Var(valueFlag(&req.Provenance), "provenance", "a JSON `OBJECT`; policies read its branch_id and vector_clock")
	return cmd
}

func (a *app) printAdded(added *docket.AddedClaim) {
	a.printTokens([]record.Token{added.Token})
	for _, c := range added.Conflicts {
		a.notef("note: it is one of %d candidates in %s; see `docket claim conflicts`", len(c.Candidates), shortID(c.ID))
	}
	if added.Cause != (record.Token{}) {
		a.notef("note: it is %s by %s", added.State, added.Cause)
	}
	for _, mark := range added.Marks {
		a.notef("note: %s", mark)
	}
	a.notes(added.Notes)
}

func (a *app) corrected(verb string, result *docket.Correction, err error) error {
	if err != nil {
		return err
	}
	return a.emit(result, func() {
		a.printTokens([]record.Token{result.Token})
		a.notef("%s %s", verb, count(len(result.Withdrawn), "record"))
		a.notes(result.Notes)
	})
}

func (a *app) claimRetractCommand() *cobra.Command {
	var req docket.RetractRequest
	var match docket.ClaimMatch
	var matching bool
	cmd := &cobra.Command{
		Use:   "retract TOKEN... | --matching NAMESPACE SUBJECT PREDICATE [VALUE]",
		Short: "Withdraw claims, or lift a ban",
		Long: `Withdraw claims, resolutions or decisions, or lift a ban.

--matching withdraws the claims of that value, or of any value, that this ledger
has now. Whoever says the same later is heard. With --valid-until it hits a window
of time instead, including claims about it that have not arrived yet.`,
		Example: "  docket claim retract $CLAIM --reason 'misread'\n" +
			"  docket claim retract --matching town shop state open --valid-from 2026-04-06 --valid-until 2026-04-07",
		Args: func(cmd *cobra.Command, args []string) error {
			if matching {
				return takes(3, 4)(cmd, args)
			}
			return takes(1, many)(cmd, args)
		},
		RunE: a.run(func(ctx context.Context, d *docket.Docket, args []string) (err error) {
			switch {
			case matching:
				req.Matching, err = &match, claimMatch(args, &match)
			case match.Context != nil:
				err = errors.New("--context goes with --matching")
			default:
				req.Tokens, err = parseTokens(args)
			}
			if err != nil {
				return err
			}
			result, err := d.Retract(ctx, req)
			return a.corrected("withdrew", result, err)
		}),
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.BoolVar(&req.Repeats, "repeats", false, "also the claims that say the same as a TOKEN")
	flags.BoolVar(&matching, "matching", false, "name the claims by what they say")
	flags.Var(pairs(&match.Context, parseValue), "context", "match only claims that have `NAME=VALUE`")
	validityFlags(flags, &req.Validity, "the window runs")
	flags.StringVar(&req.Reason, "reason", "", "`TEXT` that says why")
	flags.Var(each(&req.Evidence), "evidence", "the `TOKEN` of a record that supports this")
	return cmd
}

func (a *app) claimBanCommand() *cobra.Command {
	var req docket.BanRequest
	cmd := &cobra.Command{
		Use:     "ban NAMESPACE SUBJECT PREDICATE [VALUE]",
		Short:   "Suppress a value, past and future, until the ban is retracted",
		Example: "  docket claim ban infra db region us-east-1 --reason 'data must stay in the EU'",
		Args:    takes(3, 4),
		RunE: a.run(func(ctx context.Context, d *docket.Docket, args []string) error {
			if err := claimMatch(args, &req.ClaimMatch); err != nil {
				return err
			}
			result, err := d.Ban(ctx, req)
			return a.corrected("suppressed", result, err)
		}),
	}
	cmd.Flags().Var(pairs(&req.Context, parseValue), "context", "only claims that have `NAME=VALUE`")
	cmd.Flags().StringVar(&req.Reason, "reason", "", "`TEXT` that says why")
	return cmd
}

func (a *app) claimResolveCommand() *cobra.Command {
	var req docket.ResolveRequest
	var replacement, merged record.Value
	var preserve, abstain bool
	cmd := &cobra.Command{
		Use:   "resolve [CONFLICT]",
		Short: "Settle a conflict",
		Long: `Settle a conflict, until a new candidate reopens it. CONFLICT is its id, or the
token of a candidate, which --select and --reject give already. With the id, the
command fails if the candidates have changed since you looked.`,
		Example: "  docket claim resolve --select $CLAIM --reason 'checked the console'\n" +
			"  docket claim resolve conflict:4be1c09a77d2 --replace eu-central-1",
		Args: takes(0, 1),
		RunE: a.run(func(ctx context.Context, d *docket.Docket, args []string) error {
			if len(args) == 1 {
				req.Conflict = args[0]
			}
			req.Value = cmp.Or(replacement, merged)
			for outcome, chosen := range map[string]bool{"replace": replacement != "", "merge": merged != "", "preserve": preserve, "abstain": abstain} {
				if chosen {
					req.Outcome = outcome
				}
			}
			result, err := d.Resolve(ctx, req)
			if err != nil {
				return err
			}
			return a.emit(result, func() {
				a.printTokens([]record.Token{result.Token})
				if result.Claim != (record.Token{}) {
					a.notef("the new claim is %s", result.Claim)
				}
				a.notef("%s is %s", shortID(result.Conflict.ID), result.Conflict.Status)
			})
		}),
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.Var(each(&req.Select), "select", "keep the claim with this `TOKEN`, and drop its rivals")
	flags.Var(each(&req.Reject), "reject", "drop the claim with this `TOKEN`")
	flags.Var(valueFlag(&replacement), "replace", "put a new `VALUE` in the candidates' place")
	flags.Var(valueFlag(&merged), "merge", "the same, with a `VALUE` that is derived from them")
	flags.BoolVar(&preserve, "preserve", false, "let all the candidates stand")
	flags.BoolVar(&abstain, "abstain", false, "put the decision off")
	flags.StringVar(&req.Outcome, "status", "", "end any resolution, and set the `STATUS`: open, reopened, deferred or invalidated")
	cmd.MarkFlagsMutuallyExclusive("replace", "merge", "preserve", "abstain", "status")
	flags.StringVar(&req.Reason, "reason", "", "`TEXT` that says why")
	flags.Var(each(&req.Evidence), "evidence", "the `TOKEN` of a record that supports this")
	validityFlags(flags, &req.Validity, "the resolution holds")
	a.viewpointFlags(flags, &req.Viewpoint)
	return cmd
}

func (a *app) wroteEvent(event *docket.ClaimEvent, err error) error {
	if err != nil {
		return err
	}
	return a.wrote(event, event.Token)
}

func (a *app) claimDecideCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "decide SCOPE VALUE",
		Short:   "Record a decision, which a contract's detectors may read",
		Example: `  docket claim decide release '{"freeze": true}'`,
		Args:    takes(2, 2),
		RunE: a.run(func(ctx context.Context, d *docket.Docket, args []string) error {
			value, err := parseValue(args[1])
			if err != nil {
				return err
			}
			return a.wroteEvent(d.Decide(ctx, docket.DecideRequest{Scope: args[0], Value: value}))
		}),
	}
}

func (a *app) claimEvidenceCommand() *cobra.Command {
	var req docket.AddEvidenceRequest
	cmd := &cobra.Command{
		Use:     "evidence POINTER",
		Short:   "Describe outside evidence, with labels that resolvers rank it by",
		Example: "  docket claim evidence ticket-4711 --label source_quality=verified",
		Args:    takes(1, 1),
		RunE: a.run(func(ctx context.Context, d *docket.Docket, args []string) error {
			req.Pointer = args[0]
			return a.wroteEvent(d.AddEvidence(ctx, req))
		}),
	}
	cmd.Flags().Var(pairs(&req.Labels, func(text string) (string, error) { return text, nil }),
		"label", "`NAME=VALUE` for source_quality, source_type, freshness or trust_status")
	return cmd
}

func (a *app) claimImportCommand() *cobra.Command {
	var req docket.ImportClaimsRequest
	cmd := &cobra.Command{
		Use:   "import FILE",
		Short: "Import a StateFuse log, or the MCP reference server's memory file",
		Long: `Import a StateFuse log, or the MCP reference server's memory file. A bad line
stores nothing, and an import can be run again without duplicates.`,
		Example: "  docket claim import memory.jsonl --namespace notes",
		Args:    takes(1, 1),
		RunE: a.run(func(ctx context.Context, d *docket.Docket, args []string) error {
			req.Source, req.Input = args[0], a.stdin
			result, err := d.ImportClaims(ctx, req)
			if err != nil {
				return err
			}
			return a.emit(result, func() {
				a.printTokens(result.Tokens)
				for _, bad := range result.Skipped {
					a.notef("skipped line %d: %s", bad.Line, bad.Reason)
				}
				a.notef("imported %s (%d new)", count(len(result.Tokens), "operation"), len(result.Tokens)-result.Existing)
				a.notes(result.Notes)
			})
		}),
	}
	cmd.Flags().StringVar(&req.Namespace, "namespace", "", "the `NAMESPACE` for a memory file's claims (default memory)")
	cmd.Flags().BoolVar(&req.SkipBad, "skip-bad", false, "import the good lines, and list the bad ones")
	return cmd
}
