package cli

import (
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/docket/docket"
	"github.com/docket/docket/internal/face/hook"
	"github.com/docket/docket/internal/trust/home"
)

func (a *app) hookCommand() *cobra.Command {
	var o hook.Options
	// Even a mistake in the command line has to leave a gap, and not exit with 2.
	handle := func(cmd *cobra.Command, misuse error) error {
		debug.SetTraceback("crash") // a fatal error then ends in SIGABRT, not in status 2
		dir, _ := home.Locate("")   // without one, losses are noted in the temporary folder
		o.Home = string(dir)
		o.Open = func(project string) (*docket.Docket, error) {
			if misuse != nil {
				return nil, misuse
			}
			return docket.Open(docket.Options{Ledger: a.ledger, Dir: project})
		}
		if err := hook.Run(cmd.Context(), o, a.stdin, os.Stdout); err != nil {
			a.complain(err)
			return exit(1)
		}
		return nil
	}
	cmd := &cobra.Command{
		Use:   "hook",
		Short: "Record one event of a Claude Code conversation; `docket init` sets it up",
		Long: `Read a Claude Code hook event from standard input, and add it to its conversation's
run. At the start, brief the agent; when it stops, check the citations in its message.

It never blocks the agent. If the event cannot be stored, the exit status is 1, and
the conversation's next event records a gap.`,
		Example: `  echo '{"session_id": "s1", "hook_event_name": "UserPromptSubmit", "prompt": "Hello"}' | docket hook`,
		RunE:    func(cmd *cobra.Command, args []string) error { return handle(cmd, takes(0, 0)(cmd, args)) },
	}
	cmd.SetFlagErrorFunc(handle)
	cmd.Flags().BoolVar(&o.Hashed, "hashed", false, hashedHelp)
	return cmd
}
