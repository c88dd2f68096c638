package cli

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/docket/docket"
	"github.com/docket/docket/internal/base/plain"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

func (a *app) traceCommand() *cobra.Command {
	var req docket.TraceRequest
	format := "text"
	cmd := &cobra.Command{
		Use:   "trace [TOKEN]",
		Short: "Show what a record rests on, or what depends on it",
		Long: `Show the graph of a record's inputs, down to their sources, each with its verdict.
A claim whose value is a token or a subject leads on to it, while the claim holds.
A proof that is about one token needs no TOKEN.`,
		Example: "  docket trace $MARGIN\n  docket trace $PRICE --reverse --format mermaid",
		Args:    expectsFirst(0, text(&req.Token)),
		PreRunE: func(*cobra.Command, []string) error {
			a.json = a.json || format == "json"
			if !a.json && format != "text" && format != "mermaid" {
				return fmt.Errorf("%.40q is not a format: choose text, json or mermaid", format)
			}
			return nil
		},
		RunE: call(a, (*docket.Docket).Trace, &req, func(graph *docket.TraceResult) {
			if format == "mermaid" {
				a.printMermaid(graph)
			} else {
				a.printTree(graph, req.Reverse)
			}
			if graph.Truncated {
				a.notef("note: there is more; raise --depth or --limit")
			}
		}),
	}
	flags := flagsInOrder(cmd)
	flags.BoolVar(&req.Reverse, "reverse", false, "show what depends on the record")
	flags.Var(text(&req.At), "at", "follow the values of the claims that hold at this `TIME` (default now)")
	flags.Var(text(&req.At), "as-of", "the same as --at `TIME`")
	flags.StringVar(&format, "format", format, "the `FORMAT`: text, json or mermaid")
	flags.IntVar(&req.Depth, "depth", 0, "follow at most `N` links from the token (default all)")
	flags.IntVarP(&req.Limit, "limit", "n", 1000, "show at most `N` records")
	a.checkOptionFlags(flags, &req.CheckOptions)
	return cmd
}

// headline says in a line what a node states.
func headline(n *docket.TraceNode) string {
	text := strings.TrimSpace(n.Subject + " " + n.Property)
	if n.Value != "" || n.Absent != "" {
		return text + " " + stated(n.Value, n.Unit, n.Absent)
	}
	return strings.TrimSpace(cmp.Or(string(n.Token.Kind), "record") + " " + text)
}

// maxIndent keeps the output of a long chain from growing with its square.
const maxIndent = 24

// printTree prints a graph depth first. A node that is reached again is only named.
func (a *app) printTree(graph *docket.TraceResult, reverse bool) {
	nodes := map[record.ID]*docket.TraceNode{}
	for i := range graph.Nodes {
		nodes[graph.Nodes[i].Token.ID] = &graph.Nodes[i]
	}
	below := map[record.ID][]docket.TraceEdge{}
	for _, e := range graph.Edges {
		if reverse {
			e.From, e.To = e.To, e.From
			e.Relation = reversed(e.Relation)
		}
		below[e.From] = append(below[e.From], e)
	}
	printed := map[record.ID]bool{}
	var visit func(id record.ID, label string, depth int)
	visit = func(id record.ID, label string, depth int) {
		n := nodes[id]
		indent := strings.Repeat("    ", min(depth, maxIndent))
		if printed[id] {
			a.linef("%s%s%s (above)", indent, label, n.Token)
			return
		}
		printed[id] = true
		a.linef("%s%s%s\n%s  %s %s", indent, label, headline(n), indent, n.Verdict, n.Token)
		for _, line := range nodeDetails(n) {
			a.linef("%s  %s", indent, line)
		}
		for _, e := range below[id] {
			if !reverse {
				e.Relation = cmp.Or(e.Name, e.Relation)
			}
			visit(e.To, e.Relation+": ", depth+1)
		}
	}
	visit(graph.Nodes[0].Token.ID, "", 0)
}

func reversed(relation string) string {
	switch relation {
	case "cites":
		return "cited by"
	case "supersedes":
		return "superseded by"
	case "value":
		return "named by"
	case "previous":
		return "followed by"
	}
	return relation + " of"
}

func nodeDetails(n *docket.TraceNode) (lines []string) {
	if n.Reason != "" {
		lines = append(lines, n.Reason)
	}
	if n.Expr != "" {
		lines = append(lines, "formula "+n.Expr)
	}
	if n.Source != "" {
		lines = append(lines, strings.Join(strings.Fields("from "+n.Source+" "+n.Select+" by "+n.Method), " "))
	}
	return append(lines, n.Remarks...)
}

// printMermaid prints a flowchart whose arrows follow the data, from sources up.
func (a *app) printMermaid(graph *docket.TraceResult) {
	a.linef("flowchart LR")
	number := map[record.ID]int{}
	sources := map[string]int{}
	for i := range graph.Nodes {
		n := &graph.Nodes[i]
		number[n.Token.ID] = i
		a.printf("  n%d[\"%s<br>%s %.8s\"]", i, mermaidText(headline(n)), n.Verdict, n.Token.ID)
		if n.Verdict != verify.Accepted {
			a.printf(":::doubt")
		}
		a.printf("\n")
		if n.Source == "" {
			continue
		}
		if _, drawn := sources[n.Source]; !drawn {
			sources[n.Source] = i
			a.linef("  s%d[(\"%s\")]", i, mermaidText(n.Source))
		}
		a.linef("  s%d -.-> n%d", sources[n.Source], i)
	}
	for _, e := range graph.Edges {
		label := cmp.Or(e.Name, e.Relation)
		if e.Relation == "cites" || e.Relation == "supersedes" {
			label = reversed(e.Relation)
		}
		a.linef("  n%d -->|\"%s\"| n%d", number[e.To], mermaidText(label), number[e.From])
	}
	a.linef("  classDef doubt stroke:#c00,stroke-dasharray:4")
}

// mermaidText keeps users' text from being read as Mermaid, Markdown or HTML.
func mermaidText(text string) string {
	var safe strings.Builder
	for _, r := range plain.Cut(text, 80) {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" .,=/-", r) {
			safe.WriteRune(r)
		} else {
			fmt.Fprintf(&safe, "#%d;", r)
		}
	}
	return safe.String()
}
