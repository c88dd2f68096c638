package docket

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"

	"github.com/docket/docket/internal/base/child"
	"github.com/docket/docket/internal/part/run"
	"github.com/docket/docket/record"
)

// An ExecRequest runs a command and records it. No server offers this operation.
type ExecRequest struct {
	// Command is the program and its arguments. No shell reads them.
	Command []string
	// Item defaults to the command line.
	StartRunRequest
	// Paths narrow the files that are hashed. They may have git's wildcards.
	Paths []string
	// Outputs are untracked files that the caller will write, such as the one for
	// the token. They are not hashed.
	Outputs []string

	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Signals are passed on to the command.
	Signals <-chan os.Signal
}

// An ExecResult is how a command ended, and the token that says so.
type ExecResult struct {
	RunProgress
	ExitCode int `json:"exit_code"` // 128 + N if signal N ended it
	// Edited says that files changed while the command ran, so the token is stale.
	Edited bool `json:"edited,omitempty"`
}

// Exec runs a command, and records its arguments, status and output, and the
// work tree before and after. The run's start is durable before the command
// begins, so an attempt that is cut short stays on record. If the command ran
// but could not be recorded, there is both a result without a token and an error.
// The command does not inherit Docket's credentials, such as $DOCKET_KEY.
func (d *Docket) Exec(ctx context.Context, req ExecRequest) (*ExecResult, error) {
	if d.within != nil {
		return nil, errors.New("only the user can run a command")
	}
	if len(req.Command) == 0 {
		return nil, errors.New("name the command to run")
	}
	program := req.Command[0]
	if strings.ContainsAny(program, `/`+string(os.PathSeparator)) {
		program = d.path(program)
	}
	program, err := exec.LookPath(program)
	if err != nil {
		return nil, err
	}
	tree, opened, err := d.startExec(ctx, req, program)
	if err != nil {
		return nil, err
	}

	cmd := exec.CommandContext(ctx, program)
	cmd.Args, cmd.Dir, cmd.Env, cmd.Stdin = req.Command, d.dir, child.Environ(), req.Stdin
	outcome, err := run.Execute(cmd, cmp.Or(req.Stdout, io.Discard), cmp.Or(req.Stderr, io.Discard), req.Signals)
	if err != nil {
		return nil, err
	}

	ctx = context.WithoutCancel(ctx) // that a command was stopped is worth recording
	p := run.NewPacker(opened.Start, os.Environ())
	step, value := p.Command(req.Command, outcome)
	end := run.End{Result: value}
	if tree != nil {
		after, err := tree.repo.Snapshot(ctx, tree.selection, tree.keep)
		if end.Edited = err != nil || !tree.before.Keeps(after); err == nil {
			end.After = new(run.TreeOf(after))
		}
	}
	written, err := d.resume(ctx, opened, p, func(w *run.Writer) (record.Token, error) {
		if _, err := w.Step(step, p); err != nil {
			return record.Token{}, err
		}
		return w.End(end, run.NewPacker(opened.Start, nil))
	})
	if err != nil {
		return &ExecResult{ExitCode: outcome.ExitCode}, fmt.Errorf("the command ran, but was not recorded: %w", err)
	}
	return &ExecResult{RunProgress: *written, ExitCode: outcome.ExitCode, Edited: end.Edited}, nil
}

func (d *Docket) startExec(ctx context.Context, req ExecRequest, program string) (*workTree, *run.Run, error) {
	start, p, err := d.newStart(ctx, run.Exec, req.StartRunRequest)
	if err != nil {
		return nil, nil, err
	}
	start.Item = cmp.Or(start.Item, p.Item(req.Command))
	// A program may be runnable but not readable.
	if hash, err := d.pin(ctx, program); err == nil {
		start.Artifacts["program"] = hash
	}
	tree, err := d.workTree(ctx, req.Paths, req.Hashed)
	if tree != nil {
		for _, name := range req.Outputs {
			tree.leaveOut(name)
		}
		err = errors.Join(tree.leaveOutFile(ctx, req.Stdout), tree.leaveOutFile(ctx, req.Stderr))
	}
	if err == nil {
		start.Checkout, err = tree.checkout(ctx)
	}
	if err != nil {
		return nil, nil, err
	}
	begun, err := d.begin(ctx, start, p)
	if err != nil {
		return nil, nil, err
	}
	key, err := d.signingKey(false)
	return tree, &run.Run{ID: begun.Run, Author: publicKey(key), Start: start}, err
}
