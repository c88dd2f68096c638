package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/docket/docket"
	"github.com/docket/docket/internal/base/plain"
)

func (a *app) runImportCommand() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:   "import FILE | --all",
		Short: "Record a conversation from its transcript, and check what the agent said",
		Long: `Record a conversation from the transcript that Claude Code, Codex or Gemini CLI kept, and
say of each statement such as "All tests pass" whether the conversation backs it.
Importing again adds only what is new.`,
		Example: "  docket run import --all\n  docket run import conversation.jsonl",
		Args: func(_ *cobra.Command, args []string) error {
			if all == (len(args) > 0) || len(args) > 1 {
				return errors.New("name one transcript, or use --all to find this project's")
			}
			return nil
		},
		RunE: a.run(func(ctx context.Context, d *docket.Docket, args []string) error {
			if !all {
				imported, err := d.ImportRun(ctx, docket.ImportRunRequest{File: args[0]})
				return output(a, imported, err, a.printImport)
			}
			imported, err := d.ImportAllRuns(ctx)
			if err := output(a, imported, err, a.printImports); err != nil {
				return err
			}
			if len(imported.Failures) > 0 {
				return fmt.Errorf("%s could not be imported", count(len(imported.Failures), "transcript"))
			}
			return nil
		}),
	}
	cmd.Flags().BoolVar(&all, "all", false, "import every transcript that your clients have for this project")
	return cmd
}

func (a *app) printImport(r *docket.ImportRunResult) {
	a.table(func(row lineWriter) {
		row("run\t%s", r.Token)
		row("read\t%s from %s, %d new", count(r.Steps, "step"), r.Client, r.Added)
		if r.Unparsable > 0 {
			row("skipped\t%s that could not be parsed", count(r.Unparsable, "line"))
		}
		row("rests on\t%s", r.RestsOn)
	})
	a.printStatements(r.Statements)
}

// printImports lists only the statements that are not backed, since most are.
func (a *app) printImports(imported *docket.ImportAllRunsResult) {
	for _, failure := range imported.Failures {
		a.notef("%s", failure)
	}
	if len(imported.Runs) == 0 {
		a.notef("no conversation of Claude Code, Codex or Gemini CLI was imported for this project")
		return
	}
	var all []docket.AgentStatement
	added, unparsable := 0, 0
	for _, r := range imported.Runs {
		heading := true
		for _, s := range r.Statements {
			if s.Status == "backed" {
				continue
			}
			if heading {
				a.linef("%s  %s", r.Token, r.File)
				heading = false
			}
			a.printStatement(s)
		}
		all = append(all, r.Statements...)
		added += r.Added
		unparsable += r.Unparsable
	}
	a.table(func(row lineWriter) {
		row("read\t%s, with %s", count(len(imported.Runs), "conversation"), count(added, "new step"))
		if unparsable > 0 {
			row("skipped\t%s that could not be parsed", count(unparsable, "line"))
		}
		row("rests on\t%s", imported.Runs[0].RestsOn)
	})
	a.linef("%s", tallyStatements(all))
}

func (a *app) printStatements(statements []docket.AgentStatement) {
	a.linef("%s", tallyStatements(statements))
	for _, s := range statements {
		a.printStatement(s)
	}
}

func (a *app) printStatement(s docket.AgentStatement) {
	a.linef("  %-12s  %-6s  %s", s.Status, s.Kind, plain.Cut(s.Text, 120))
	if s.Evidence == nil {
		a.linef("%24s%s", "", s.Reason)
		return
	}
	a.linef("%24s%s; see %s", "", s.Reason, *s.Evidence)
}

// tallyStatements returns a line such as "3 statements: 2 backed, 1 stale".
func tallyStatements(statements []docket.AgentStatement) string {
	counts := map[string]int{}
	for _, s := range statements {
		counts[s.Status]++
	}
	var parts []string
	for _, status := range []string{"backed", "contradicted", "stale", "partial", "unbacked"} {
		if counts[status] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[status], status))
		}
	}
	if parts == nil {
		return count(len(statements), "statement")
	}
	return count(len(statements), "statement") + ": " + strings.Join(parts, ", ")
}
