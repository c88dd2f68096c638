// Package gitrepo reads commits, diffs and trees for scope attestation, by
// running git. What it returns depends on the repository's objects alone: not on
// configuration, attributes, replacement refs, grafts, dates or the work tree,
// all of which the agent under examination can change.
package gitrepo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/docket/docket/internal/base/child"
)

// A Repo is a git repository, seen from one of its work trees.
type Repo struct {
	Dir     string // the folder that it was opened from
	GitDir  string // this work tree's own
	Shallow bool

	objects, hooks, format string
	bare                   bool
	head                   Tip
}

// Open finds the repository that holds dir.
func Open(ctx context.Context, dir string) (*Repo, error) {
	r := &Repo{Dir: dir}
	out, err := r.output(ctx, "", "rev-parse", "--is-shallow-repository", "--is-bare-repository", "--show-object-format", "--path-format=absolute",
		"--git-dir", "--git-path", "objects", "--git-path", "hooks",
		"--revs-only", "HEAD^{commit}", "--symbolic-full-name", "HEAD") // nothing, before the first commit
	if err != nil {
		return nil, err
	}
	fields := strings.Split(out, "\n")
	if len(fields) < 6 || !filepath.IsAbs(fields[3]) {
		return nil, errors.New("scopes need git 2.32 or later")
	}
	r.Shallow, r.bare = fields[0] == "true", fields[1] == "true"
	r.format, r.GitDir, r.objects, r.hooks = fields[2], fields[3], fields[4], fields[5]
	if len(fields) > 6 && IsID(fields[6]) {
		r.head = Tip{Commit: fields[6], workTree: dir}
		if name, ok := strings.CutPrefix(fields[len(fields)-1], "refs/heads/"); ok {
			r.head.Branch = name
		}
	}
	return r, nil
}

// IsID reports whether text is a full object id. An id from a record is passed
// to git only if it is one.
func IsID(text string) bool {
	return (len(text) == 40 || len(text) == 64) && strings.Trim(text, "0123456789abcdef") == ""
}

// command prepares git to run in the repository as it is, for what needs refs.
func (r *Repo) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = r.Dir
	// Git runs the repository's filters, so it gets no credentials. Hooks are
	// given the other variables, which would override cmd.Dir.
	cmd.Env = slices.DeleteFunc(child.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return name == "GIT_DIR" || name == "GIT_WORK_TREE" || name == "GIT_INDEX_FILE"
	})
	cmd.Env = append(cmd.Env, "GIT_NO_REPLACE_OBJECTS=1", "GIT_GRAFT_FILE="+os.DevNull+"/none",
		"GIT_OPTIONAL_LOCKS=0", "LC_ALL=C")
	return cmd
}

// output runs git in the repository, and returns its output less the last LF.
func (r *Repo) output(ctx context.Context, stdin string, args ...string) (string, error) {
	return collect(r.command(ctx, args...), stdin)
}

func collect(cmd *exec.Cmd, stdin string) (string, error) {
	var out []byte
	err := stream(cmd, stdin, func(stdout io.Reader) (err error) {
		out, err = io.ReadAll(stdout)
		return err
	})
	return strings.TrimSuffix(string(out), "\n"), err
}

// stream runs git and lets read consume its output. If read fails, git is ended.
func stream(cmd *exec.Cmd, stdin string, read func(io.Reader) error) error {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	if stdin != "" {
		cmd.Stdin = strings.NewReader(stdin)
	}
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return fmt.Errorf("running git: %w", err)
	}
	readErr := read(stdout)
	if readErr != nil {
		_ = cmd.Process.Kill()
	}
	err = cmd.Wait()
	if readErr != nil && cmd.ProcessState.ExitCode() <= 1 {
		return readErr
	}
	if err != nil {
		return &gitError{cmd.Args[1], strings.TrimSpace(stderr.String()), err}
	}
	return nil
}

type gitError struct {
	command, stderr string
	err             error
}

func (e *gitError) Unwrap() error { return e.err }

func (e *gitError) Error() string {
	if e.stderr == "" {
		return fmt.Sprintf("git %s: %v", e.command, e.err)
	}
	first, _, _ := strings.Cut(e.stderr, "\n")
	return fmt.Sprintf("git %s: %s", e.command, strings.TrimPrefix(first, "fatal: "))
}

// saidNo reports whether git exited with 1, which its queries use for "no".
func saidNo(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && exit.ExitCode() == 1
}

// oneALine joins words as git reads them on its standard input.
func oneALine(words []string) string { return strings.Join(words, "\n") + "\n" }
