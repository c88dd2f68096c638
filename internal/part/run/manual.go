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

func progress(w *Writer, token record.Token, p *Packer) *api.RunProgress {
	return &api.RunProgress{Token: token, Run: w.Run.ID, Steps: w.Count(), Redacted: p.Redacted()}
}

// StartManual opens a run whose steps the caller reports.
func StartManual(ctx context.Context, session *core.Session, req api.StartRunRequest) (*api.RunProgress, error) {
	start, p, err := newStart(ctx, session, Manual, req)
	if err != nil {
		return nil, err
	}
	tree, err := findWorkTree(ctx, session, nil, req.Hashed)
	if err == nil {
		start.Checkout, err = tree.checkout(ctx)
	}
	if err != nil {
		return nil, err
	}
	return begin(ctx, session, start, p)
}

func newStart(ctx context.Context, session *core.Session, recorder Recorder, req api.StartRunRequest) (Start, *Packer, error) {
	start := Start{Recorder: recorder, Nonce: req.Nonce, Hashed: req.Hashed, Artifacts: map[string]string{}}
	p := NewPacker(start, os.Environ())
	start.Item, start.Prompt = p.Label(req.Item), p.Text(req.Prompt)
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

func begin(ctx context.Context, session *core.Session, start Start, p *Packer) (result *api.RunProgress, err error) {
	err = session.Write(ctx, func(tx *ledger.Tx, me *ledger.Author) error {
		w, err := Begin(tx, me, start, p)
		if err == nil {
			result = progress(w, w.Run.ID, p)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return result, nil
}

// AddStep appends a step to a run of Docket.StartRun.
func AddStep(ctx context.Context, session *core.Session, req api.AddStepRequest) (*api.RunProgress, error) {
	r, err := manualRun(ctx, session, req.Run)
	if err != nil {
		return nil, err
	}
	step, p := packStep(req.Step, r.Start)
	return resume(ctx, session, r, p, func(w *Writer) (record.Token, error) { return w.Step(step, p) })
}

// EndManual closes a run of Docket.StartRun.
func EndManual(ctx context.Context, session *core.Session, req api.EndRunRequest) (*api.RunProgress, error) {
	r, err := manualRun(ctx, session, req.Run)
	if err != nil {
		return nil, err
	}
	var end End
	p := NewPacker(r.Start, os.Environ())
	if req.Result != "" {
		if r.Hashed {
			return nil, errors.New("a hashed run states no result; add it as a step")
		}
		if end.Result, err = record.ParseValue(p.Clean([]byte(req.Result))); err != nil {
			return nil, cmp.Or(p.Err(), err)
		}
	}
	if r.Checkout != nil {
		end.After = treeAfter(ctx, session, r.Start)
	}
	return resume(ctx, session, r, p, func(w *Writer) (record.Token, error) { return w.End(end, p) })
}

// manualRun keeps a caller, who may be the agent being recorded, from writing in
// a recorder's name.
func manualRun(ctx context.Context, session *core.Session, token record.Token) (r *Run, err error) {
	err = session.Read(ctx, func(v *ledger.View) (err error) {
		r, err = Find(v, token)
		return err
	})
	if err == nil && r.Recorder != Manual {
		return nil, fmt.Errorf("%s belongs to the %s recorder, and nothing else adds to it", r.ID, r.Recorder)
	}
	return r, err
}

// resume calls add with the writer of an open run.
func resume(ctx context.Context, session *core.Session, r *Run, p *Packer, add func(*Writer) (record.Token, error)) (result *api.RunProgress, err error) {
	err = session.Write(ctx, func(tx *ledger.Tx, me *ledger.Author) error {
		w, err := Resume(tx, me, r)
		if err != nil {
			return err
		}
		token, err := add(w)
		result = progress(w, token, p)
		return err
	})
	if err != nil {
		return nil, err
	}
	return result, nil
}

// packStep redacts a step. That is slow for a long one, so it is done before the
// ledger is locked.
func packStep(s api.Step, start Start) (Step, *Packer) {
	p := NewPacker(start, os.Environ())
	return Step{
		Type: p.Label(cmp.Or(s.Type, ResultStep)), Name: p.Label(s.Name), Call: p.Label(s.Call),
		Actor: p.Label(s.Actor), Status: p.Label(s.Status), Input: p.JSON(s.Input), Output: p.JSON(s.Output),
	}, p
}
