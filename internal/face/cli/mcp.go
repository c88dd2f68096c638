package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/docket/docket"
	"github.com/docket/docket/internal/face/mcp"
)

func (a *app) mcpCommand() *cobra.Command {
	o := mcp.Options{Version: version()}
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve Docket's tools to an MCP client on standard input and output",
		Long: `Serve MCP on standard input and output. A call reads only files in the repository
or under --source-root, and contacts only the hosts that --allow-host names.`,
		Example: "  docket mcp --allow-host api.github.com",
		Args:    takes(0, 0),
		RunE: a.run(func(ctx context.Context, d *docket.Docket, _ []string) error {
			if o.Root == "" {
				o.Root = a.defaultRoot(d)
			} else if info, err := os.Stat(o.Root); err != nil || !info.IsDir() {
				return fmt.Errorf("the source root %.200q is not a folder", o.Root)
			}
			err := mcp.ServeStdio(ctx, mcp.NewServer(d, o), a.stdin, os.Stdout)
			if errors.Is(err, context.Canceled) {
				return nil
			}
			return err
		}),
	}
	cmd.Flags().StringVar(&o.Root, "source-root", "", "the `DIR` whose files a call may read (default the repository, else this folder)")
	cmd.Flags().StringSliceVar(&o.Hosts, "allow-host", nil, "a `HOST` or HOST:PORT that a call may contact")
	cmd.Flags().BoolVar(&o.ReadOnly, "read-only", false, "offer only the tools that add nothing to the ledger")
	return cmd
}

// defaultRoot returns the project's folder, or "" if there is no project. Some
// clients start their servers in the user's home folder, or at the top of the disk.
func (a *app) defaultRoot(d *docket.Docket) string {
	root := d.Root()
	home, _ := os.UserHomeDir() // without one, only the top of the disk is too wide
	if root == filepath.Clean(home) || root == filepath.Dir(root) {
		a.notef("note: %s is not a project, so no file will be read; name a folder with --source-root", root)
		return ""
	}
	return root
}
