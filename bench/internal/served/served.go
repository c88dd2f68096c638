// Package served runs `docket serve` as a process, and calls it over loopback.
package served

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"

	json "github.com/go-json-experiment/json/v1"
)

// An Operator runs the program with one home and one ledger.
type Operator struct{ Binary, Home, Ledger string }

// Command returns one of the operator's commands.
func (o Operator) Command(args ...string) *exec.Cmd {
	cmd := exec.Command(o.Binary, args...)
	cmd.Dir = o.Home
	cmd.Env = append(os.Environ(), "DOCKET_HOME="+o.Home, "DOCKET_LEDGER="+o.Ledger)
	return cmd
}

// Run returns what a command prints, or an error with all that it said.
func (o Operator) Run(args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := o.Command(args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("docket %s: %w: %s%s", strings.Join(args, " "), err, out, &stderr)
	}
	return strings.TrimSpace(string(out)), err
}

// A Server is a running `docket serve`.
type Server struct {
	URL     string
	Process *exec.Cmd
}

// Serve starts a server with no rate limit, and waits until it listens.
func (o Operator) Serve(listen string, flags ...string) (*Server, error) {
	cmd := o.Command(append([]string{"serve", "--listen", listen, "--rate", "0"}, flags...)...)
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	url, err := bufio.NewReader(out).ReadString('\n')
	return &Server{strings.TrimSpace(url), cmd}, err
}

// Kill ends the server without warning.
func (s *Server) Kill() {
	_ = s.Process.Process.Kill()
	_ = s.Process.Wait()
}

var client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 256}}

// Call posts a body, or gets the URL if that is empty, and decodes a JSON answer
// unless result is nil.
func Call(url, secret, body string, result any) error {
	request, err := http.NewRequest(http.MethodPost, url, strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+secret)
	if body == "" {
		request.Method = http.MethodGet
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	switch {
	case err == nil && response.StatusCode != http.StatusOK:
		return fmt.Errorf("%s: %s", response.Status, data)
	case err == nil && result != nil:
		return json.Unmarshal(data, result)
	}
	return err
}
