package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/docket/docket"
	"github.com/docket/docket/verify"
)

// runE is the type of a command's RunE.
type runE = func(*cobra.Command, []string) error

// An operation is a method of the Docket, such as (*docket.Docket).Sync.
type operation[Req, Res any] = func(*docket.Docket, context.Context, Req) (Res, error)

// call returns the RunE of a command that calls one operation and prints its result.
// By the time it runs, the command's arguments and flags have filled in *req.
func call[Req, Res any](a *app, op operation[Req, Res], req *Req, printText func(Res)) runE {
	return a.run(func(ctx context.Context, d *docket.Docket, _ []string) error {
		result, err := op(d, ctx, *req)
		return output(a, result, err, printText)
	})
}

// callPlain is [call] for an operation that takes no request.
func callPlain[Res any](a *app, op func(*docket.Docket, context.Context) (Res, error), printText func(Res)) runE {
	return a.run(func(ctx context.Context, d *docket.Docket, _ []string) error {
		result, err := op(d, ctx)
		return output(a, result, err, printText)
	})
}

// callForVerdict is [call] for a command whose exit status is a verdict on its result.
func callForVerdict[Req, Res any](a *app, op operation[Req, Res], req *Req, printText func(Res), verdict func(Res) verify.Verdict) runE {
	return a.run(func(ctx context.Context, d *docket.Docket, _ []string) error {
		result, err := op(d, ctx, *req)
		if err != nil {
			return err
		}
		return a.emitVerdict(result, verdict(result), func() { printText(result) })
	})
}

// output returns an operation's error, or else prints its result with [app.emit].
func output[Res any](a *app, result Res, err error, printText func(Res)) error {
	if err != nil {
		return err
	}
	return a.emit(result, func() { printText(result) })
}

// emitVerdict is [app.emit] for a result whose verdict sets the exit status.
func (a *app) emitVerdict(result any, verdict verify.Verdict, printText func()) error {
	if err := a.emit(result, printText); err != nil {
		return err
	}
	return exitFor(verdict)
}

// acceptedIf returns the verdict accepted if ok, and otherwise the one that is given.
func acceptedIf(ok bool, otherwise verify.Verdict) verify.Verdict {
	if ok {
		return verify.Accepted
	}
	return otherwise
}
