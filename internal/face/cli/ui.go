package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/cli/browser"
	"github.com/spf13/cobra"

	"github.com/docket/docket"
	"github.com/docket/docket/internal/face/web"
)

func (a *app) uiCommand() *cobra.Command {
	s := newServing()
	s.local = true
	var printLink bool
	cmd := &cobra.Command{
		Use:   "ui",
		Short: "Open the ledger in your browser",
		Long: `Serve the web page on this machine, and open it signed in as you. It runs until
it is interrupted, and the sign-in ends with it.`,
		Example: "  docket ui\n  docket ui --print-link --listen 127.0.0.1:7371   # to forward with ssh -L",
		Args:    takes(0, 0),
		RunE: a.run(func(ctx context.Context, d *docket.Docket, _ []string) error {
			private, err := os.MkdirTemp("", "docket-ui-")
			if err != nil {
				return err
			}
			defer os.RemoveAll(private)
			return a.serve(ctx, d, s, func(url string) error {
				link := web.SignedIn(url, s.Owner)
				if printLink {
					a.notef("Whoever has this link acts as you, until you press Ctrl-C.")
					return a.emitURL(link)
				}
				// Every user can read a browser's arguments, so the link goes in a file.
				door := filepath.Join(private, "docket.html")
				if err := os.WriteFile(door, web.Redirect(link), 0o600); err != nil {
					return err
				}
				a.notef("Opening your browser; Ctrl-C stops. If no page appears, use --print-link.")
				go func() { // the opener may wait until the browser ends
					browser.Stdout, browser.Stderr = nil, nil
					if err := browser.OpenFile(door); err != nil {
						fmt.Fprintf(a.stderr, "The browser did not start: %v\n", err)
					}
				}()
				return a.emitURL(url)
			})
		}),
	}
	cmd.Flags().StringVar(&s.listen, "listen", "", "the `ADDR` to listen on (default a free port of 127.0.0.1)")
	cmd.Flags().BoolVar(&printLink, "print-link", false, "open no browser, and print a link that signs in")
	cmd.Flags().StringSliceVar(&s.Hosts, "allow-host", nil, "a `HOST` or HOST:PORT that records' URLs may be read from")
	return cmd
}

func (a *app) emitURL(url string) error {
	return a.emit(map[string]string{"url": url}, func() { a.printf("%s\n", url) })
}
