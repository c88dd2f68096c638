package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/docket/docket"
	"github.com/docket/docket/verify"
)

// asWitness is [app.run] for a command that needs the user's witness.
func (a *app) asWitness(do func(context.Context, *docket.Witness) error) runE {
	return a.run(func(ctx context.Context, d *docket.Docket, _ []string) error {
		w, err := d.OpenWitness(ctx)
		if err != nil {
			return err
		}
		defer w.Close()
		return do(ctx, w)
	})
}

func (a *app) witnessCommand() *cobra.Command {
	var address string
	cmd := &cobra.Command{
		Use:   "witness",
		Short: "Cosign other people's logs, so that none can show two histories",
		Long: `Run a C2SP tlog-witness for each log that has a line in your trust file, and print
its witness line. Its key and memory are in DOCKET_HOME. It speaks plain HTTP:
all that it is sent and answers is signed.`,
		Example: "  docket trust add team.trust\n  docket witness --listen :7380",
		Args:    expects(),
		RunE: a.asWitness(func(ctx context.Context, w *docket.Witness) error {
			listener, err := net.Listen("tcp", address)
			if err != nil {
				return err
			}
			defer listener.Close()
			if err := errors.Join(a.printWitness(w, "", "http://"+listener.Addr().String()), a.stdout.Flush()); err != nil {
				return err
			}
			a.notef("witnessing on %s", listener.Addr())
			server := &http.Server{Handler: w, ReadTimeout: 10 * time.Second, WriteTimeout: 30 * time.Second}
			return listenUntilDone(ctx, server, listener, 30*time.Second)
		}),
	}
	cmd.Flags().StringVar(&address, "listen", "127.0.0.1:7380", "the `ADDR` to listen on")
	cmd.AddCommand(a.witnessKeyCommand(), a.witnessForksCommand())
	return cmd
}

func (a *app) witnessKeyCommand() *cobra.Command {
	var name, url string
	cmd := &cobra.Command{
		Use:     "key",
		Short:   "Print the witness line that logs and receivers need",
		Example: "  docket witness key --name auditor --url https://witness.example.com",
		Args:    expects(),
		RunE:    a.asWitness(func(_ context.Context, w *docket.Witness) error { return a.printWitness(w, name, url) }),
	}
	cmd.Flags().StringVar(&name, "name", "", "the `NAME` that quorum and group lines call it by")
	cmd.Flags().StringVar(&url, "url", "", "the `URL` at which logs reach it")
	return cmd
}

func (a *app) printWitness(w *docket.Witness, name, url string) error {
	name = cmp.Or(name, w.Name())
	if strings.ContainsAny(name+url, " \t\r\n") {
		return errors.New("a witness's name and URL are one word each")
	}
	line := strings.TrimSpace(fmt.Sprintf("witness %s %s %s", name, w.Key(), url))
	return a.emit(map[string]string{"name": name, "key": w.Key(), "url": url, "trust": line + "\n"}, func() { a.linef("%s", line) })
}

func (a *app) witnessForksCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "forks",
		Short:   "Print both checkpoints of each second history that was refused",
		Long:    "Print both checkpoints of each second history that was refused. The exit status is 1 if there is any.",
		Example: "  docket witness forks",
		Args:    expects(),
		RunE: a.asWitness(func(ctx context.Context, w *docket.Witness) error {
			forks, err := w.Forks(ctx)
			if err != nil {
				return err
			}
			return a.emitVerdict(map[string]any{"forks": forks}, acceptedIf(len(forks) == 0, verify.Refused), func() {
				for _, fork := range forks {
					if fork.Proven {
						a.linef("%s signed two histories of one size:\n", fork.Origin)
					} else {
						a.linef("%s was not shown to extend the first of these with the second:\n", fork.Origin)
					}
					eachLine(a.linef, "%s", strings.Split(fork.Cosigned+"\n"+fork.Offered, "\n"))
				}
				a.notef("%s", count(len(forks), "fork"))
			})
		}),
	}
}

func (a *app) cosignCommand() *cobra.Command {
	var trustFile string
	var every time.Duration
	cmd := &cobra.Command{
		Use:   "cosign",
		Short: "Have witnesses cosign the log, for receivers who want a quorum",
		Long: `Ask each witness that has a URL in the trust file to cosign the latest checkpoint.
Proofs that are exported afterwards carry the cosignatures. The exit status is 1
if a witness has cosigned another history, and 3 if one has not cosigned.`,
		Example: "  docket cosign && docket export $TOKEN -o result.docket",
		Args:    expects(),
		RunE: a.run(func(ctx context.Context, d *docket.Docket, _ []string) error {
			var req docket.CosignRequest
			if every < 0 {
				return errors.New("--every cannot be negative")
			}
			if trustFile != "" {
				if err := a.trustFlag(&req.Trust)(trustFile); err != nil {
					return err
				}
			}
			result, err := d.Cosign(ctx, req)
			if err != nil {
				return err
			}
			if every > 0 {
				d.KeepCosigned(ctx, req, every, func(result *docket.CosignResult, err error) {
					if err == nil {
						err = errors.Join(a.printCosigned(result), a.stdout.Flush())
					}
					if err != nil {
						a.complain(err)
					}
				})
				return nil
			}
			switch err := a.printCosigned(result); {
			case err != nil:
				return err
			case slices.ContainsFunc(result.Witnesses, func(w docket.Cosignature) bool { return w.Fork }):
				return exitFor(verify.Refused)
			case slices.ContainsFunc(result.Witnesses, func(w docket.Cosignature) bool { return !w.Cosigned }):
				return exitFor(verify.Undecided)
			}
			return nil
		}),
	}
	cmd.Flags().StringVar(&trustFile, "trust", "", "take the witness lines from `FILE`, not from your trust file")
	cmd.Flags().DurationVar(&every, "every", 0, "keep running, and ask again after each `DURATION` if the log has grown")
	return cmd
}

func (a *app) printCosigned(r *docket.CosignResult) error {
	return a.emit(r, func() {
		if r.LogSize == 0 {
			a.linef("the log is empty, so there is nothing to cosign")
		}
		for _, w := range r.Witnesses {
			if w.Cosigned {
				a.linef("%s has cosigned size %d", w.Name, r.LogSize)
			} else {
				a.linef("%s has not cosigned size %d: %s", w.Name, r.LogSize, w.Detail)
			}
		}
	})
}
