package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
)

func (w *Writer) progress(token record.Token, p *Packer) *api.RunProgress {
	return &api.RunProgress{Token: token, Run: w.Run.ID, Steps: w.count, Redacted: p.redacted()}
}

// StartManual opens a run whose steps the caller reports.
func StartManual(ctx context.Context, session *core.Session, req api.StartRunRequest) (*api.RunProgress, error) {
	start, p, err := newStart(ctx, session, api.ManualRecorder, req)
	if err != nil {
		return nil, err
	}
	tree, err := findWorkTree(ctx, session, session.Dir, nil)
	if err != nil {
		return nil, err
	}
	if tree != nil {
		before, err := tree.stateAfter(ctx, nil, nil, p)
		if err != nil {
			return nil, err
		}
		start.Checkout = tree.checkout(*before)
	}
	return begin(ctx, session, start, p)
}

func newStart(ctx context.Context, session *core.Session, recorder api.RunRecorder, req api.StartRunRequest) (api.RunStart, *Packer, error) {
	start := api.RunStart{Recorder: recorder, Nonce: req.Nonce, Hashed: req.Hashed, Artifacts: map[string]string{}}
	p := NewPacker(start, os.Environ())
	start.Item = p.label(req.Item)
	start.Prompt = p.text(req.Prompt)
	for name, artifact := range req.Artifacts {
		if name == "" || strings.ContainsAny(name, "=\n") {
			return start, nil, fmt.Errorf("%.60q cannot be an artifact's name", name)
		}
		hash, err := session.Pin(ctx, artifact)
		if err != nil {
			return start, nil, fmt.Errorf("artifact %.60q: %w", name, err)
		}
		start.Artifacts[name] = hash
	}
	return start, p, nil
}

func begin(ctx context.Context, session *core.Session, start api.RunStart, p *Packer) (*api.RunProgress, error) {
	return core.Write(ctx, session, func(tx *ledger.Tx, me *ledger.Author) (*api.RunProgress, error) {
		w, err := Begin(tx, me, start, p)
		if err != nil {
			return nil, err
		}
		return w.progress(w.Run.ID, p), nil
	})
}

// AddStep appends a step to a run of [StartManual].
func AddStep(ctx context.Context, session *core.Session, req api.AddStepRequest) (*api.RunProgress, error) {
	r, err := manualRun(ctx, session, req.Run)
	if err != nil {
		return nil, err
	}
	step, p := packStep(req.Step, r.Start)
	return resume(ctx, session, r, p, func(w *Writer) (record.Token, error) { return w.Step(step, p) })
}

// EndManual closes a run of [StartManual].
func EndManual(ctx context.Context, session *core.Session, req api.EndRunRequest) (*api.RunProgress, error) {
	r, err := manualRun(ctx, session, req.Run)
	if err != nil {
		return nil, err
	}
	var end api.RunEnd
	p := NewPacker(r.Start, os.Environ())
	if req.Result != "" {
		if r.Hashed {
			return nil, errors.New("a hashed run states no result; add it as a step")
		}
		if end.Result, err = record.ParseValue(p.clean([]byte(req.Result))); err != nil {
			return nil, cmp.Or(p.err, err)
		}
		p.noteClean(string(end.Result))
	}
	// If the files cannot be hashed, the run ends without them, which is better than not at all.
	if tree, _ := findWorkTree(ctx, session, session.Dir, nil); tree != nil && r.Checkout != nil {
		tree.selection = selectionOf(r.Checkout)
		end.After, _ = tree.stateAfter(ctx, &r.Checkout.Before, nil, p)
	}
	return resume(ctx, session, r, p, func(w *Writer) (record.Token, error) { return w.End(end, p) })
}

// manualRun finds a run that its caller may add to. The caller may be the agent that
// is being recorded, so the runs of hooks, proxies and commands are refused.
func manualRun(ctx context.Context, session *core.Session, token record.Token) (*api.Run, error) {
	r, err := core.Read(ctx, session, func(v *ledger.View) (*api.Run, error) { return Find(v, token) })
	if err == nil && r.Recorder != api.ManualRecorder {
		return nil, fmt.Errorf("%s belongs to the %s recorder, and nothing else adds to it", r.ID, r.Recorder)
	}
	return r, err
}

// resume calls add with the writer of an open run.
func resume(
	ctx context.Context, session *core.Session, r *api.Run, p *Packer, add func(*Writer) (record.Token, error),
) (*api.RunProgress, error) {
	return core.Write(ctx, session, func(tx *ledger.Tx, me *ledger.Author) (*api.RunProgress, error) {
		w, err := resumeWriter(tx, me, r)
		if err != nil {
			return nil, err
		}
		token, err := add(w)
		return w.progress(token, p), err
	})
}

// packStep redacts a step. That is slow for a long one, so it is done before the
// ledger is locked.
func packStep(s api.Step, start api.RunStart) (api.RunStep, *Packer) {
	p := NewPacker(start, os.Environ())
	return api.RunStep{
		Type: p.label(cmp.Or(s.Type, api.ResultStep)), Name: p.label(s.Name), Call: p.label(s.Call),
		Actor: p.label(s.Actor), Status: p.label(s.Status), Input: p.json(s.Input), Output: p.json(s.Output),
	}, p
}
