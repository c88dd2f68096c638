package scope

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/docket/docket/api"
)

// reviewerPatience is how long a call waits to hear from the reviewer. A slower
// one goes on by itself, so that drift never holds up the agent.
const reviewerPatience = time.Second

// eachDrift runs the command once for each placement, one after another.
const eachDrift = `command=$1 dir=$2 n=0 status=0; shift 2
while [ $# -gt 0 ]; do
	n=$((n + 1))
	DOCKET_PLACEMENT=$1 DOCKET_COMMIT=$2 sh -c "$command" <"$dir/$n.json" || status=$?
	rm -f "$dir/$n.json"; shift 2
done
exit $status`

// startReviewer starts a command on the new placements that drifted, and says in
// words what became of it. Its failure is no failure of the call.
func startReviewer(command, workDir string, result *api.PlaceResult) string {
	var drifted []*api.Placement
	for _, p := range result.Placements {
		if p.New && p.Verdict == api.VerdictDrift {
			drifted = append(drifted, p)
		}
	}
	if len(drifted) == 0 {
		return ""
	}
	dir, err := os.MkdirTemp("", "docket-review-")
	var cmd *exec.Cmd
	if err == nil {
		cmd, err = reviewerCommand(command, workDir, dir, result.Name, drifted)
	}
	if err != nil {
		_ = os.RemoveAll(dir)
		return fmt.Sprintf("the reviewer could not be started: %v", err)
	}
	done, log := make(chan error, 1), filepath.Join(dir, "output")
	go func() { done <- cmd.Wait() }()
	select {
	case <-time.After(reviewerPatience):
		return "the reviewer is running; its output goes to " + log
	case err = <-done:
	}
	said := "the reviewer has finished"
	if err != nil {
		said = fmt.Sprintf("the reviewer failed (%v)", err)
	}
	const short = 2000
	var output []byte
	if file, err := os.Open(log); err == nil {
		output, _ = io.ReadAll(io.LimitReader(file, short+1))
		_ = file.Close()
	}
	if len(output) > short {
		return said + "; its output is in " + log
	}
	_ = os.RemoveAll(dir)
	return strings.TrimSuffix(said+": "+strings.TrimSpace(string(output)), ": ")
}

// reviewerCommand gives the reviewer files to read and write, and no pipe that
// would keep whoever called Docket waiting.
func reviewerCommand(command, workDir, dir, name string, drifted []*api.Placement) (*exec.Cmd, error) {
	cmd := exec.Command("sh", "-c", eachDrift, "sh", command, dir)
	for i, p := range drifted {
		input, err := json.Marshal(struct {
			api.OpenReview
			api.ScopeLimits
		}{api.OpenReview{Name: name, Placement: p}, limits})
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, strconv.Itoa(i+1)+".json"), append(input, '\n'), 0o600)
		}
		if err != nil {
			return nil, err
		}
		cmd.Args = append(cmd.Args, p.Token.String(), p.Commit)
	}
	output, err := os.Create(filepath.Join(dir, "output"))
	if err != nil {
		return nil, err
	}
	defer output.Close()
	cmd.Dir = workDir
	cmd.Env = append(os.Environ(), "DOCKET_SCOPE="+name)
	cmd.Stdout, cmd.Stderr = output, output
	return cmd, cmd.Start()
}
