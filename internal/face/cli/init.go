package cli

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/docket/docket"
	"github.com/docket/docket/internal/face/setup"
	"github.com/docket/docket/internal/trust/home"
)

func (a *app) initCommand() *cobra.Command {
	var o setup.Options
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Set up this project's agents: the MCP server, hooks and instructions",
		Long: `Add Docket's MCP server, its hooks and a few lines of instructions to the settings
of an agent's client. Whatever the files hold is kept, and a second run changes
nothing. Without --client, it sets up the clients that the project shows signs of,
or else Claude Code. Codex's settings serve all your projects, so only --client codex
changes them, with --undo too.`,
		Example: "  docket init\n  docket init --client cursor --dry-run",
		Args:    takes(0, 0),
		RunE: a.run(func(_ context.Context, d *docket.Docket, _ []string) error {
			if err := locateSetup(&o, d.Root()); err != nil {
				return err
			}
			changes, err := setup.Plan(o)
			if err == nil && !dryRun {
				err = setup.Apply(changes)
			}
			if err != nil {
				return err
			}
			return a.emit(map[string]any{"changes": changes, "dry_run": dryRun}, func() { a.printSetup(changes, o, dryRun) })
		}),
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&o.Clients, "client", nil, "a `CLIENT` to set up: "+strings.Join(setup.Clients(), ", "))
	flags.BoolVar(&dryRun, "dry-run", false, "say what would change, and change nothing")
	flags.BoolVar(&o.Undo, "undo", false, "take out what init added")
	return cmd
}

// locateSetup fills in where things are on this machine.
func locateSetup(o *setup.Options, project string) error {
	own, err := home.Locate("")
	if err != nil {
		return err
	}
	o.Project, o.Backups, o.Command = project, filepath.Join(string(own), "init"), "docket"
	if user, err := os.UserHomeDir(); err == nil {
		o.CodexHome = filepath.Join(user, ".codex")
	}
	o.CodexHome = cmp.Or(os.Getenv("CODEX_HOME"), o.CodexHome)
	if _, err = exec.LookPath(o.Command); err != nil {
		o.Command, err = os.Executable()
	}
	return err
}

func (a *app) printSetup(changes []setup.Change, o setup.Options, dryRun bool) {
	changed := false
	a.table(func(row func(string, ...any)) {
		for _, c := range changes {
			changed = changed || c.Action != setup.Unchanged
			row("%s\t%s\t%s", c.Action, strings.TrimPrefix(c.Path, o.Project+string(filepath.Separator)), c.What)
		}
	})
	switch {
	case dryRun:
		a.notef("This was a dry run: nothing was changed.")
	case changed && !o.Undo:
		if filepath.IsAbs(o.Command) {
			a.notef("note: docket is not on PATH, so these files name %s, which other machines may lack", o.Command)
		}
		a.notef("Restart the client, and approve the server if it asks. `docket init --undo` takes this out again.")
	}
}
