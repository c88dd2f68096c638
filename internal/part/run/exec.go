package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/base/child"
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/record"
)

// RunCommand runs a command, and records its arguments, status and output, and the
// work tree before and after.
func RunCommand(ctx context.Context, session *core.Session, req api.ExecRequest) (*api.ExecResult, error) {
	if len(req.Command) == 0 {
		return nil, errors.New("name the command to run")
	}
	program := req.Command[0]
	if strings.ContainsAny(program, `/`+string(os.PathSeparator)) {
		program = session.Path(program)
	}
	program, err := exec.LookPath(program)
	if err != nil {
		return nil, err
	}
	tree, opened, err := startExec(ctx, session, req, program)
	if err != nil {
		return nil, err
	}

	cmd := exec.CommandContext(ctx, program)
	cmd.Args = req.Command
	cmd.Dir = session.Dir
	cmd.Env = child.Environ()
	cmd.Stdin = req.Stdin
	ended, err := execute(cmd, cmp.Or(req.Stdout, io.Discard), cmp.Or(req.Stderr, io.Discard), req.Signals)
	if err != nil {
		return nil, err
	}

	ctx = context.WithoutCancel(ctx) // that a command was stopped is worth recording
	p := NewPacker(opened.Start, os.Environ())
	step, value := p.command(req.Command, ended)
	end := api.RunEnd{Result: value}
	if tree != nil {
		after, err := tree.repo.Snapshot(ctx, tree.selection, tree.keep)
		end.Edited = err != nil || !tree.before.Keeps(after)
		if err == nil {
			end.After = new(treeOf(after))
		}
	}
	written, err := resume(ctx, session, opened, p, func(w *Writer) (record.Token, error) {
		if _, err := w.Step(step, p); err != nil {
			return record.Token{}, err
		}
		return w.End(end, NewPacker(opened.Start, nil))
	})
	if err != nil {
		return &api.ExecResult{ExitCode: ended.exitCode}, fmt.Errorf("the command ran, but was not recorded: %w", err)
	}
	return &api.ExecResult{RunProgress: *written, ExitCode: ended.exitCode, Edited: end.Edited}, nil
}

func startExec(ctx context.Context, session *core.Session, req api.ExecRequest, program string) (*workTree, *api.Run, error) {
	start, p, err := newStart(ctx, session, api.ExecRecorder, req.StartRunRequest)
	if err != nil {
		return nil, nil, err
	}
	start.Item = cmp.Or(start.Item, p.item(req.Command))
	// A program may be runnable but not readable.
	if hash, err := session.Pin(ctx, program); err == nil {
		start.Artifacts["program"] = hash
	}
	tree, err := findWorkTree(ctx, session, req.Paths, req.Hashed)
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
	begun, err := begin(ctx, session, start, p)
	if err != nil {
		return nil, nil, err
	}
	key, err := session.SigningKey(false)
	return tree, &api.Run{ID: begun.Run, Author: core.PublicKey(key), Start: start}, err
}
