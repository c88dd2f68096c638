package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/docket/docket"
	"github.com/docket/docket/record"
)

// These tests need real processes, signals, disks or servers. What a script can
// say is in internal/face/cli/testdata.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"docket": main, "writer": writer})
}

const writes = 200

// writer records values one by one, and prints each token as soon as it has it.
func writer() {
	d, err := docket.Open(docket.Options{})
	for i := 0; i < writes && err == nil; i++ {
		var w *docket.Written
		w, err = d.Record(context.Background(), docket.RecordRequest{
			Statement: docket.Statement{Subject: os.Args[1], Property: strconv.Itoa(i)}, Value: record.Value(strconv.Itoa(i)),
		})
		if err == nil {
			fmt.Println(w.Token)
		}
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
}

// A user works in a folder of their own, with a home in it.
type user struct {
	*testing.T
	dir, ledger string
}

func newUser(t *testing.T) *user {
	dir := t.TempDir()
	return &user{t, dir, filepath.Join(dir, "ledger")}
}

func (u *user) must(err error) {
	u.Helper()
	if err != nil {
		u.Fatal(err)
	}
}

func (u *user) write(name, content string) {
	u.Helper()
	u.must(os.WriteFile(filepath.Join(u.dir, name), []byte(content), 0o600))
}

func (u *user) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(u.Context(), program, args...)
	cmd.Dir = u.dir
	cmd.Env = append(os.Environ(), "DOCKET_HOME="+filepath.Join(u.dir, "home"), "DOCKET_LEDGER="+u.ledger, "DOCKET_KEY=")
	return cmd
}

type outcome struct {
	status         int
	stdout, stderr string
}

func (u *user) run(cmd *exec.Cmd) outcome {
	u.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		u.Fatal(err)
	}
	return outcome{cmd.ProcessState.ExitCode(), strings.TrimSpace(stdout.String()), stderr.String()}
}

// docket runs a command that must end with a status, and returns its stdout.
func (u *user) docket(status int, args ...string) string {
	u.Helper()
	got := u.run(u.command("docket", args...))
	if got.status != status {
		u.Fatalf("docket %.200q: status %d, want %d\n%.2000s\n%s", args, got.status, status, got.stdout, got.stderr)
	}
	return got.stdout
}

// fails requires a command to end in an error that names a cause, with no token.
func (u *user) fails(cause string, cmd *exec.Cmd) {
	u.Helper()
	if got := u.run(cmd); got.status != 2 || got.stdout != "" || !strings.Contains(got.stderr, cause) || len(got.stderr) > 1000 {
		u.Errorf("%.100q: want a short error with %q, got status %d\n%.200s\n%.1000s", cmd.Args, cause, got.status, got.stdout, got.stderr)
	}
}

// holds requires every token to be accepted, and the audit to pass.
func (u *user) holds(tokens ...string) {
	u.Helper()
	for ; len(tokens) > 0; tokens = tokens[min(len(tokens), 400):] {
		u.docket(0, append([]string{"check"}, tokens[:min(len(tokens), 400)]...)...)
	}
	u.docket(0, "audit")
}
