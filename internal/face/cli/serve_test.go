package cli

import (
	"bufio"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestTeam runs the scripts that need a server. They have two more commands:
//
//	start NAME ARG...                 run docket until the script ends, and set NAME to its first line
//	http STATUS METHOD URL [BODY]     make a request, with $DOCKET_TOKEN; its answer is the stdout
func TestTeam(t *testing.T) {
	params := scriptParams("testdata/team")
	params.Cmds["start"] = func(ts *testscript.TestScript, _ bool, args []string) {
		cmd := exec.Command("docket", args[1:]...)
		cmd.Dir, cmd.Env = ts.MkAbs("."), append(os.Environ(), "DOCKET_HOME="+ts.Getenv("DOCKET_HOME"), "DOCKET_LEDGER=", "DOCKET_TOKEN=")
		out, err := cmd.StdoutPipe()
		ts.Check(err)
		ts.Check(cmd.Start())
		ts.Defer(func() {
			if cmd.Process.Signal(os.Interrupt) != nil {
				_ = cmd.Process.Kill()
			} else if err := cmd.Wait(); err != nil {
				t.Errorf("%s did not stop gracefully: %v", args, err)
			}
		})
		line, err := bufio.NewReader(out).ReadString('\n')
		ts.Check(err)
		ts.Setenv(args[0], strings.TrimSpace(line))
	}
	params.Cmds["http"] = func(ts *testscript.TestScript, _ bool, args []string) {
		request, err := http.NewRequest(args[1], args[2], strings.NewReader(strings.Join(args[3:], "")))
		ts.Check(err)
		if token := ts.Getenv("DOCKET_TOKEN"); token != "" {
			request.Header.Set("Authorization", "Bearer "+token)
		}
		response, err := http.DefaultClient.Do(request)
		ts.Check(err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		if ts.Check(err); strconv.Itoa(response.StatusCode) != args[0] {
			ts.Fatalf("status %d, want %s: %s", response.StatusCode, args[0], body)
		}
		_, _ = ts.Stdout().Write(body)
	}
	testscript.Run(t, params)
}
