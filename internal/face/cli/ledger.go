package cli

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/docket/docket"
	"github.com/docket/docket/internal/base/plain"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

func (a *app) showCommand() *cobra.Command {
	var req docket.ShowRequest
	var sourceTo string
	cmd := &cobra.Command{
		Use:     "show TOKEN",
		Short:   "Print a record as it is stored, without checking it",
		Example: "  docket show $TOKEN\n  docket show $TOKEN --save-source then.json",
		Args:    expects(text(&req.Token)),
		RunE: a.run(func(ctx context.Context, d *docket.Docket, _ []string) error {
			e, err := d.Show(ctx, req)
			switch {
			case err != nil:
				return err
			case sourceTo != "" && len(e.Sources) == 0:
				return errors.New("the record names no source")
			case sourceTo != "":
				data, err := d.Source(ctx, e.Sources[0])
				if err != nil {
					return err
				}
				return a.writeFile(sourceTo, data)
			}
			return a.emitVerdict(e, acceptedIf(e.ErasedBy == nil && !e.Withheld, verify.Undecided), func() { a.printEntry(e) })
		}),
	}
	cmd.Flags().StringVar(&sourceTo, "save-source", "", "write its retained source to `FILE` instead, or to standard output for -")
	return cmd
}

func (a *app) printEntry(e *docket.Entry) {
	field := func(name string, value any) {
		if text := plain.Sprintf("%s", value); text != "" {
			a.linef("%-10s  %s", name, text)
		}
	}
	field("token", e.Token)
	if e.ErasedBy != nil {
		field("erased by", e.ErasedBy)
	}
	if e.Withheld {
		field("withheld", "this is its outline; its author has not sent the content")
	}
	field("subject", e.Subject)
	field("property", e.Property)
	field("value", e.Value)
	field("valid", e.ValidTime)
	field("signed", e.SignedAt)
	field("author", e.Author)
	field("agent", e.Agent)
	field("method", e.Method)
	eachLine(a.linef, "input       %s", e.Inputs)
	eachLine(a.linef, "cites       %s", e.Refs)
	eachLine(a.linef, "supersedes  %s", e.Supersedes)
	eachLine(a.linef, "read from   %s", e.Sources)
	var body map[string]record.Value
	_ = e.Body.Decode(&body) // it is an object, or empty
	for _, name := range slices.Sorted(maps.Keys(body)) {
		a.linef("  %-8s  %s", name, body[name])
	}
	a.linef("%-10s  %d", "log size", e.LogSize)
}

func (a *app) logCommand() *cobra.Command {
	var req docket.LogRequest
	cmd := &cobra.Command{
		Use:     "log",
		Short:   "List the latest records",
		Long:    "List records, the latest first. The first column is the size that the log reached with each, for recall --log-size.",
		Example: "  docket log --limit 5 --kind fact",
		Args:    expects(),
		RunE:    call(a, (*docket.Docket).Log, &req, a.printLog),
	}
	cmd.Flags().IntVarP(&req.Limit, "limit", "n", 20, "list at most `N` records")
	cmd.Flags().StringVar((*string)(&req.Kind), "kind", "", "list only records of this `KIND`")
	cmd.Flags().Int64Var(&req.Before, "before", 0, "continue an earlier list from `POSITION`")
	return cmd
}

func (a *app) printLog(result *docket.LogResult) {
	if len(result.Records) == 0 {
		a.notef("no record was found")
	}
	a.table(func(row lineWriter) {
		for _, e := range result.Records {
			about := plain.Cut(strings.TrimSpace(e.Subject+" "+e.Property), 80)
			if e.ErasedBy != nil {
				about = "(erased)"
			} else if e.Value != "" {
				about += " = " + plain.Cut(string(e.Value), 60)
			}
			row("%d\t%s\t%s\t%s", e.LogSize, when(e.SignedAt), e.Token, about)
		}
	})
	lineIfSet(a.notef, "there are more: add --before %d", result.Next)
}

func (a *app) infoCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "info",
		Short:   "Say where the ledger is, and what it holds",
		Example: "  docket info",
		Args:    expects(),
		RunE:    callPlain(a, (*docket.Docket).Info, a.printInfo),
	}
}

func (a *app) printInfo(info *docket.Info) {
	a.table(func(row lineWriter) {
		row("home\t%s", info.Home)
		lineIfSet(row, "author\t%s", info.Author)
		if info.Origin == "" {
			row("ledger\t%s (the first write creates it)", info.Ledger)
			return
		}
		row("ledger\t%s", info.Ledger)
		row("origin\t%s", info.Origin)
		row("log size\t%d", info.LogSize)
		row("records\t%d", info.Records)
		for _, kind := range slices.Sorted(maps.Keys(info.Kinds)) {
			row("  %s\t%d", kind, info.Kinds[kind])
		}
		row("sources\t%d (%s, stored in %s)", info.Sources, size(info.SourceBytes), size(info.SourceBytesCompressed))
	})
}
