package cli

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/docket/docket"
)

func (a *app) viewpointFlags(flags *pflag.FlagSet, p *docket.Viewpoint) {
	flags.SortFlags = false
	flags.Var(text(&p.At), "at", "only claims that hold at this `TIME`, or on this UTC day (default now)")
	flags.BoolVar(&p.AnyTime, "any-time", false, "claims of every validity")
	flags.Var(pairs(&p.Context, parseValue), "context", "leave out claims that contradict `NAME=VALUE`")
	flags.StringVar(&p.Scope, "scope", "", "the `LANE` of resolutions (default the global one)")
	flags.StringVar(&p.Resolver, "resolver", "", "guess in open conflicts, with this `KIND`: none, heuristic or conservative")
	flags.Var(parseInto(&p.Contract, a.readContract), "contract",
		"read under this `CONTRACT`: a file, a profile, a token or an id (default the one in force)")
}

func (a *app) claimViewCommand() *cobra.Command {
	var req docket.ViewClaimsRequest
	var cite bool
	cmd := &cobra.Command{
		Use:   "view [NAMESPACE [SUBJECT [PREDICATE]]]",
		Short: "Show what is believed, and what is disputed",
		Long: `Show the beliefs and the conflicts. Ledgers that hold the same operations show the
same digest. --cite records the view as a token that a receiver recomputes.`,
		Example: "  docket claim view infra\n  docket claim view town --at 2026-04-07 --cite",
		Args:    claimArgs(0, 3, &req.ClaimKey, nil),
		RunE: a.run(func(ctx context.Context, d *docket.Docket, _ []string) error {
			if cite {
				view, err := d.CiteView(ctx, req)
				return output(a, view, err, a.printCitedView)
			}
			view, err := d.ViewClaims(ctx, req)
			return output(a, view, err, a.printView)
		}),
	}
	a.viewpointFlags(cmd.Flags(), &req.Viewpoint)
	cmd.Flags().BoolVar(&cite, "cite", false, "record the view, and print its token")
	return cmd
}

func (a *app) claimConflictsCommand() *cobra.Command {
	var req docket.ConflictsRequest
	cmd := &cobra.Command{
		Use:   "conflicts [NAMESPACE [SUBJECT [PREDICATE]]]",
		Short: "List the disagreements that wait to be settled",
		Example: "  docket claim conflicts infra\n" +
			"  docket claim conflicts --policy causal --assume-replacement --assume-ordering",
		Args: claimArgs(0, 3, &req.ClaimKey, nil),
		RunE: call(a, (*docket.Docket).Conflicts, &req, func(r *docket.ConflictsResult) {
			a.printConflicts(r.Conflicts)
			if len(r.Conflicts) == 0 {
				a.notef("no conflict is open")
			}
			a.notes(r.Notes)
		}),
	}
	flags := cmd.Flags()
	a.viewpointFlags(flags, &req.Viewpoint)
	flags.BoolVar(&req.All, "all", false, "include those that are settled")
	flags.StringVar(&req.Policy, "policy", "", "show what this `POLICY` would pick: preserve, latest-write-wins or causal")
	flags.BoolVar(&req.AssumeReplacement, "assume-replacement", false, "tell the policy that a newer value replaces an older one")
	flags.BoolVar(&req.AssumeOrdering, "assume-ordering", false, "tell the policy that the claims' times or vector clocks are true")
	return cmd
}

func (a *app) claimExplainCommand() *cobra.Command {
	var req docket.ExplainRequest
	cmd := &cobra.Command{
		Use:     "explain TOKEN | CONFLICT | NAMESPACE SUBJECT PREDICATE",
		Short:   "Show every claim on a key, and what became of it",
		Example: "  docket claim explain $CLAIM\n  docket claim explain infra db region",
		Args: parses(1, 3, func(args []string) error {
			if len(args) > 1 {
				return parseClaimKey(args, &req.ClaimKey)
			}
			req.ID = args[0]
			return nil
		}),
		RunE: call(a, (*docket.Docket).Explain, &req, a.printExplanation),
	}
	a.viewpointFlags(cmd.Flags(), &req.Viewpoint)
	return cmd
}

func (a *app) printFoundClaims(found *docket.FoundClaims) {
	a.printClaims("", found.Claims)
	a.printConflicts(found.Conflicts)
	eachLine(a.notef, "missing: %s", found.Missing)
	if found.More {
		a.notef("note: there are more; raise --limit")
	} else if len(found.Claims)+len(found.Conflicts)+len(found.Missing) == 0 {
		a.notef("no claim was found")
	}
	a.notes(found.Notes)
}

func (a *app) claimSearchCommand() *cobra.Command {
	var req docket.SearchClaimsRequest
	cmd := &cobra.Command{
		Use:     "search WORD...",
		Short:   "Find standing claims by their words, with their conflicts",
		Example: "  docket claim search database region --namespace infra",
		Args:    parses(1, many, func(args []string) error { return word(&req.Text)(strings.Join(args, " ")) }),
		RunE:    call(a, (*docket.Docket).SearchClaims, &req, a.printFoundClaims),
	}
	cmd.Flags().StringVar(&req.Namespace, "namespace", "", "search only this `NAMESPACE`")
	cmd.Flags().IntVarP(&req.Limit, "limit", "n", 20, "show at most `N` claims")
	cmd.Flags().IntVar(&req.Offset, "offset", 0, "skip the first `N`")
	a.viewpointFlags(cmd.Flags(), &req.Viewpoint)
	return cmd
}

func (a *app) claimHydrateCommand() *cobra.Command {
	var req docket.HydrateClaimsRequest
	cmd := &cobra.Command{
		Use:   "hydrate ID...|-",
		Short: "Show how the hits of an outside index stand now",
		Long: `Show the claims that an outside index returned as they stand now, with the
conflicts on their keys. An ID is a token, the id of an imported claim, or that of
a conflict. With -, they are read from standard input, one a line.`,
		Example: "  docket claim hydrate $CLAIM $OTHER",
		Args: parses(1, many, func(args []string) error {
			if !slices.Contains(args, "-") {
				req.IDs = args
				return nil
			}
			if len(args) > 1 {
				return errors.New("give either ids or -")
			}
			lines, err := a.readText("-", 16<<20)
			req.IDs = strings.FieldsFunc(lines, func(r rune) bool { return r == '\n' || r == '\r' })
			return err
		}),
		RunE: call(a, (*docket.Docket).HydrateClaims, &req, a.printFoundClaims),
	}
	a.viewpointFlags(cmd.Flags(), &req.Viewpoint)
	return cmd
}

func (a *app) claimNamespacesCommand() *cobra.Command {
	var req docket.NamespacesRequest
	cmd := &cobra.Command{
		Use:     "namespaces [PREFIX]",
		Short:   "List the namespaces that have beliefs or open conflicts",
		Example: "  docket claim namespaces",
		Args:    expectsFirst(0, word(&req.Prefix)),
		RunE: call(a, (*docket.Docket).Namespaces, &req, func(r *docket.NamespacesResult) {
			a.table(func(row lineWriter) {
				for _, n := range r.Namespaces {
					row("%s\t%s\t%s", n.Name, count(n.Beliefs, "belief"), count(n.Conflicts, "open conflict"))
				}
			})
		}),
	}
	a.viewpointFlags(cmd.Flags(), &req.Viewpoint)
	return cmd
}
