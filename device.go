package docket

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/docket/docket/internal/part/run"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify/device"
)

// An EnrolDeviceRequest names a device's key.
type EnrolDeviceRequest struct {
	Key  record.Key `json:"key"`
	Name string     `json:"name,omitempty"`
	// Code and Model, if set, are the only ones that its runs may pin. Each is a
	// source to hash, or "sha256:HEX".
	Code  string `json:"code,omitempty"`
	Model string `json:"model,omitempty"`
}

// EnrolDevice adds a "device" line to the user's trust. The key's facts then count
// only as outputs of its runs, whatever other lines name it.
func (d *Docket) EnrolDevice(ctx context.Context, req EnrolDeviceRequest) (*TrustLines, error) {
	if req.Key == (record.Key{}) || strings.Contains(req.Name, "=") {
		return nil, errors.New(`a device needs a key, and its name cannot hold "="`)
	}
	words := []string{"device", req.Key.String()}
	for _, artifact := range [][2]string{{"code", req.Code}, {"model", req.Model}} {
		if artifact[1] == "" {
			continue
		}
		hash, err := d.pin(ctx, artifact[1])
		if err != nil {
			return nil, fmt.Errorf("the %s: %w", artifact[0], err)
		}
		words = append(words, artifact[0]+"="+hash)
	}
	return d.AddTrust(ctx, AddTrustRequest{Text: strings.Join(append(words, strings.Fields(req.Name)...), " ")})
}

// A PublishOutputsRequest names a finished run of the author's.
type PublishOutputsRequest struct {
	Run record.Token `json:"run"`
}

// A PublishOutputsResult has a fact for each of the run's outputs, in their order.
type PublishOutputsResult struct {
	Tokens []record.Token `json:"tokens"`
	Facts  []Written      `json:"facts"`
}

// PublishOutputs signs a fact for each step of type "output" in a run, all or none.
// Such a step's output is a JSON object with subject, property, time and value,
// and perhaps unit, sigma and checkpoint. The run must pin the artifacts "code"
// and "model".
func (d *Docket) PublishOutputs(ctx context.Context, req PublishOutputsRequest) (*PublishOutputsResult, error) {
	var drafts []draft
	var by record.Key
	err := d.examine(ctx, CheckOptions{}, func(x *examination) error {
		checked, _, err := x.sound([]record.Token{x.finished(req.Run)})
		if err != nil {
			return err
		}
		by = checked[0].Record.Author
		drafts, err = x.outputs(run.Link{ID: checked[0].Token.ID, Record: checked[0].Record})
		return err
	})
	if err != nil {
		return nil, err
	}
	var result *PublishOutputsResult
	err = d.write(ctx, func(tx *ledger.Tx, me *ledger.Author) error {
		if me.Public() != by {
			return fmt.Errorf("the run is by %s, and only that key can publish its outputs", by)
		}
		result = new(PublishOutputsResult)
		for _, next := range drafts {
			written, err := d.add(ctx, tx, me, next)
			if err != nil {
				return err
			}
			result.Tokens, result.Facts = append(result.Tokens, written.Token), append(result.Facts, *written)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return result, nil
}

// outputs returns the facts that a sound run has put out.
func (x *examination) outputs(end run.Link) (drafts []draft, err error) {
	if end.Kind != run.EndKind {
		return nil, fmt.Errorf("a %s is not a finished run", end.Kind)
	}
	chain := make([]run.Link, len(end.Inputs))
	held := map[record.ID]*record.Record{end.ID: end.Record}
	for i, id := range end.Inputs {
		if held[id], err = x.peek(id); err != nil {
			return nil, err
		}
		chain[i] = run.Link{ID: id, Record: held[id]}
	}
	r, err := run.Assemble(end, chain)
	if err != nil {
		return nil, err
	}
	for _, step := range r.Steps {
		if step.Type != device.OutputStep {
			continue
		}
		next, err := outputOf(step, end)
		if err != nil {
			return nil, fmt.Errorf("step %d: %w", step.N, err)
		}
		// No receiver who has enrolled the device would take it otherwise.
		if err := device.Admit(next.record, []device.Pins{{}}, func(id record.ID) (*record.Record, error) { return held[id], nil }); err != nil {
			return nil, err
		}
		drafts = append(drafts, next)
	}
	if len(drafts) == 0 {
		return nil, fmt.Errorf("the run has no step of type %q", device.OutputStep)
	}
	return drafts, nil
}

func outputOf(step run.Step, end run.Link) (draft, error) {
	o, err := device.ParseOutput(step.Output.Value)
	if err != nil {
		return draft{}, err
	}
	next := draft{Statement: Statement{
		Subject: o.Subject, Property: o.Property, At: record.Instant(o.Time), Unit: o.Unit, Sigma: o.Sigma, Checkpoint: o.Checkpoint,
	}}
	if _, err := next.measure(); err != nil {
		return draft{}, err
	}
	next.record, err = o.Fact(end.ID, step.Token.ID)
	next.record.Author = end.Author
	return next, err
}
