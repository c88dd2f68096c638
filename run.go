package docket

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/docket/docket/internal/part/run"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
)

// A StartRunRequest says what a run is for. Each field is bound on its own.
type StartRunRequest struct {
	// Item names the task.
	Item   string `json:"item"`
	Prompt string `json:"prompt,omitempty"`
	// Nonce should come from whoever will check the run, who then knows that it is
	// no older than their asking. The default is a random one.
	Nonce string `json:"nonce,omitempty"`
	// Artifacts are pinned by name. Each is a source to hash, or "sha256:HEX".
	Artifacts map[string]string `json:"artifacts,omitempty"`
	// Hashed keeps only salted hashes of the prompt, the inputs and the outputs.
	Hashed bool `json:"hashed,omitempty"`
}

// A Step is one thing that happened in a run. Secrets are taken out of it before
// anything is hashed or stored.
type Step struct {
	// Type is "result" (the default), "call", "prompt", "message" or the caller's own.
	Type string `json:"type,omitempty"`
	Name string `json:"name,omitempty"` // of the tool
	// Call is shared by a call and its result.
	Call   string          `json:"call,omitempty"`
	Actor  string          `json:"actor,omitempty"` // a subagent
	Status string          `json:"status,omitempty"`
	Input  json.RawMessage `json:"input,omitempty"`
	Output json.RawMessage `json:"output,omitempty"`
}

// An AddStepRequest appends a step to the run that Run is any token of.
type AddStepRequest struct {
	Run record.Token `json:"run"`
	Step
}

// An EndRunRequest closes the run that Run is any token of.
type EndRunRequest struct {
	Run record.Token `json:"run"`
	// Result becomes the value of the run's token.
	Result record.Value `json:"result,omitempty"`
}

// A RunProgress is the result of adding to a run.
type RunProgress struct {
	// Token is that of the last record written. Only an end's stands for the run.
	Token record.Token `json:"token"`
	Run   record.Token `json:"run"` // its start
	Steps int          `json:"steps"`
	// Redacted names the rules that took a secret out of what was written.
	Redacted []string `json:"redacted,omitempty"`
}

func progress(w *run.Writer, token record.Token, p *run.Packer) *RunProgress {
	return &RunProgress{Token: token, Run: w.Run.ID, Steps: w.Count(), Redacted: p.Redacted()}
}

// StartRun opens a run whose steps the caller reports. In a git repository, it
// also records the work tree.
func (d *Docket) StartRun(ctx context.Context, req StartRunRequest) (*RunProgress, error) {
	start, p, err := d.newStart(ctx, run.Manual, req)
	if err != nil {
		return nil, err
	}
	tree, err := d.workTree(ctx, nil, req.Hashed)
	if err == nil {
		start.Checkout, err = tree.checkout(ctx)
	}
	if err != nil {
		return nil, err
	}
	return d.begin(ctx, start, p)
}

func (d *Docket) newStart(ctx context.Context, recorder run.Recorder, req StartRunRequest) (run.Start, *run.Packer, error) {
	start := run.Start{Recorder: recorder, Nonce: req.Nonce, Hashed: req.Hashed, Artifacts: map[string]string{}}
	p := run.NewPacker(start, os.Environ())
	start.Item, start.Prompt = p.Label(req.Item), p.Text(req.Prompt)
	for name, artifact := range req.Artifacts {
		if name == "" || strings.ContainsAny(name, "=\n") {
			return start, nil, fmt.Errorf("%.60q cannot be an artifact's name", name)
		}
		hash, err := d.pin(ctx, artifact)
		if err != nil {
			return start, nil, fmt.Errorf("artifact %.60q: %w", name, err)
		}
		start.Artifacts[name] = hash
	}
	return start, p, nil
}

// pin returns the hash of an artifact, which is a source or a hash already.
func (d *Docket) pin(ctx context.Context, artifact string) (string, error) {
	if digits, ok := strings.CutPrefix(strings.ToLower(artifact), "sha256:"); ok {
		if sum, err := hex.DecodeString(digits); err != nil || len(sum) != sha256.Size {
			return "", errors.New("sha256: must be followed by 64 hex digits")
		}
		return "sha256:" + digits, nil
	}
	var r io.ReadCloser
	var err error
	// Nothing is retained, so the user's own file may be larger than a source.
	if info, statErr := os.Stat(d.path(artifact)); d.within == nil && statErr == nil && info.Mode().IsRegular() {
		r, err = os.Open(d.path(artifact))
	} else {
		r, _, err = d.open(ctx, artifact, nil)
	}
	if err != nil {
		return "", err
	}
	defer r.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, r)
	return "sha256:" + hex.EncodeToString(hash.Sum(nil)), err
}

func (d *Docket) begin(ctx context.Context, start run.Start, p *run.Packer) (result *RunProgress, err error) {
	err = d.write(ctx, func(tx *ledger.Tx, me *ledger.Author) error {
		w, err := run.Begin(tx, me, start, p)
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

// AddStep appends a step to a run of [Docket.StartRun].
func (d *Docket) AddStep(ctx context.Context, req AddStepRequest) (*RunProgress, error) {
	r, err := d.manualRun(ctx, req.Run)
	if err != nil {
		return nil, err
	}
	step, p := req.pack(r.Start)
	return d.resume(ctx, r, p, func(w *run.Writer) (record.Token, error) { return w.Step(step, p) })
}

// EndRun closes a run of [Docket.StartRun]. The token that it returns stands for
// the whole run.
func (d *Docket) EndRun(ctx context.Context, req EndRunRequest) (*RunProgress, error) {
	r, err := d.manualRun(ctx, req.Run)
	if err != nil {
		return nil, err
	}
	var end run.End
	p := run.NewPacker(r.Start, os.Environ())
	if req.Result != "" {
		if r.Hashed {
			return nil, errors.New("a hashed run states no result; add it as a step")
		}
		if end.Result, err = record.ParseValue(p.Clean([]byte(req.Result))); err != nil {
			return nil, cmp.Or(p.Err(), err)
		}
	}
	if r.Checkout != nil {
		end.After = d.treeAfter(ctx, r.Start)
	}
	return d.resume(ctx, r, p, func(w *run.Writer) (record.Token, error) { return w.End(end, p) })
}

// manualRun keeps a caller, who may be the agent being recorded, from writing in
// a recorder's name.
func (d *Docket) manualRun(ctx context.Context, token record.Token) (r *run.Run, err error) {
	err = d.read(ctx, func(v *ledger.View) (err error) {
		r, err = run.Find(v, token)
		return err
	})
	if err == nil && r.Recorder != run.Manual {
		return nil, fmt.Errorf("%s belongs to the %s recorder, and nothing else adds to it", r.ID, r.Recorder)
	}
	return r, err
}

// resume calls add with the writer of an open run.
func (d *Docket) resume(ctx context.Context, r *run.Run, p *run.Packer, add func(*run.Writer) (record.Token, error)) (result *RunProgress, err error) {
	err = d.write(ctx, func(tx *ledger.Tx, me *ledger.Author) error {
		w, err := run.Resume(tx, me, r)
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

// pack redacts a step. That is slow for a long one, so it is done before the
// ledger is locked.
func (s Step) pack(start run.Start) (run.Step, *run.Packer) {
	p := run.NewPacker(start, os.Environ())
	return run.Step{
		Type: p.Label(cmp.Or(s.Type, run.ResultStep)), Name: p.Label(s.Name), Call: p.Label(s.Call),
		Actor: p.Label(s.Actor), Status: p.Label(s.Status), Input: p.JSON(s.Input), Output: p.JSON(s.Output),
	}, p
}
