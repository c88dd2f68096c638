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
	var sourceTo string
	cmd := &cobra.Command{
		Use:     "show TOKEN",
		Short:   "Print a record as it is stored, without checking it",
		Example: "  docket show $TOKEN\n  docket show $TOKEN --save-source then.json",
		Args:    takes(1, 1),
		RunE: a.run(func(ctx context.Context, d *docket.Docket, args []string) error {
			token, err := record.ParseToken(args[0])
			if err != nil {
				return err
			}
			e, err := d.Show(ctx, docket.ShowRequest{Token: token})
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
			if err := a.emit(e, func() { a.printEntry(e) }); err != nil || e.ErasedBy == nil {
				return err
			}
			return exitFor(verify.Undecided)
		}),
	}
	cmd.Flags().StringVar(&sourceTo, "save-source", "", "write its retained source to `FILE` instead, or to standard output for -")
	return cmd
}

func (a *app) printEntry(e *docket.Entry) {
	field := func(name string, value any) {
		if text := plain.Sprintf("%s", value); text != "" {
			a.printf("%-10s  %s\n", name, text)
		}
	}
	field("token", e.Token)
	if e.ErasedBy != nil {
		field("erased by", e.ErasedBy)
	}
	field("subject", e.Subject)
	field("property", e.Property)
	field("value", e.Value)
	field("valid", e.ValidTime)
	field("signed", e.SignedAt)
	field("author", e.Author)
	field("agent", e.Agent)
	field("method", e.Method)
	for _, link := range []struct {
		name string
		ids  []record.ID
	}{{"input", e.Inputs}, {"cites", e.Refs}, {"supersedes", e.Supersedes}} {
		for _, id := range link.ids {
			field(link.name, id)
		}
	}
	for _, digest := range e.Sources {
		field("read from", digest)
	}
	var body map[string]record.Value
	_ = e.Body.Decode(&body) // it is an object, or empty
	for _, name := range slices.Sorted(maps.Keys(body)) {
		a.printf("  %-8s  %s\n", name, body[name])
	}
	a.printf("%-10s  %d\n", "log size", e.LogSize)
}

func (a *app) logCommand() *cobra.Command {
	var req docket.LogRequest
	cmd := &cobra.Command{
		Use:     "log",
		Short:   "List the latest records",
		Long:    "List records, the latest first. The first column is the size that the log reached with each, for recall --log-size.",
		Example: "  docket log --limit 5 --kind fact",
		Args:    takes(0, 0),
		RunE: a.run(func(ctx context.Context, d *docket.Docket, _ []string) error {
			result, err := d.Log(ctx, req)
			if err != nil {
				return err
			}
			return a.emit(result, func() { a.printLog(result) })
		}),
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
	a.table(func(row func(string, ...any)) {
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
	if result.Next != 0 {
		a.notef("there are more: add --before %d", result.Next)
	}
}

func (a *app) infoCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "info",
		Short:   "Say where the ledger is, and what it holds",
		Example: "  docket info",
		Args:    takes(0, 0),
		RunE: a.run(func(ctx context.Context, d *docket.Docket, _ []string) error {
			info, err := d.Info(ctx)
			if err != nil {
				return err
			}
			return a.emit(info, func() { a.printInfo(info) })
		}),
	}
}

func (a *app) printInfo(info *docket.Info) {
	a.table(func(row func(string, ...any)) {
		row("home\t%s", info.Home)
		if info.Author != (record.Key{}) {
			row("author\t%s", info.Author)
		}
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
