package docket

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/docket/docket/internal/compute/openai"
	"github.com/docket/docket/internal/part/eval"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
)

// A RunEvalRequest names a plan to carry out.
type RunEvalRequest struct {
	Plan record.Token `json:"plan"`
	// Proof holds the plan, if someone else made it. It is copied into the ledger.
	Proof []byte `json:"proof,omitempty"`
	Replay
	// Endpoint confirms the endpoint of someone else's plan, which is not contacted
	// on their word alone.
	Endpoint string `json:"endpoint,omitempty"`
	// APIKey is sent to the endpoint. The default is $OPENAI_API_KEY.
	APIKey string `json:"-"`
}

// EvalRuns says how far a plan has been carried out.
type EvalRuns struct {
	Plan record.Token `json:"plan"`
	// Runs are all that the ledger has for the plan. Written counts the new ones.
	Runs    []record.Token `json:"runs"`
	Written int            `json:"written"`
	Items   int            `json:"items"`
	Notes   []string       `json:"notes,omitempty"`
}

// patience is how many items in a row may fail before the rest are not tried.
const patience = 3

// RunEval records one run for each item of a plan that has none. Each is durable
// as soon as it is done, so after an error or an interruption it can be called again.
func (d *Docket) RunEval(ctx context.Context, req RunEvalRequest) (*EvalRuns, error) {
	if d.within != nil {
		return nil, errConfinedModels
	}
	models, programs, err := d.replayWith(req.Replay)
	if err != nil {
		return nil, err
	}
	plan, own, err := d.openPlan(ctx, req.Plan, req.Proof)
	if err != nil {
		return nil, err
	}
	if err := programs.Match(plan); err != nil {
		return nil, err
	}
	speak, err := speaker(plan, own, models, req)
	if err != nil {
		return nil, err
	}

	result := &EvalRuns{Plan: plan.Token, Items: len(plan.Items)}
	var failure error
	for i, inARow := 0, 0; i < len(plan.Items) && inARow < patience && ctx.Err() == nil; i++ {
		d.progress("running items", int64(i), int64(len(plan.Items)))
		item := &plan.Items[i]
		if err := d.runItem(ctx, plan, item, result, func() (eval.Transcript, error) { return plan.Play(ctx, item, speak, programs) }); err != nil {
			failure, inARow = cmp.Or(failure, fmt.Errorf("item %q: %w", item.ID, err)), inARow+1
		} else {
			inARow = 0
		}
	}
	d.progress("running items", 1, 1)
	if err := cmp.Or(ctx.Err(), failure); err != nil {
		return nil, fmt.Errorf("%w (%d new runs are kept; run the plan again to resume)", err, result.Written)
	}
	return result, d.listRuns(ctx, plan, result)
}

func speaker(plan *eval.Plan, own bool, models *eval.Models, req RunEvalRequest) (eval.Speaker, error) {
	switch m := plan.Model; {
	case m.Mode == eval.Imported:
		return nil, errors.New("the plan takes its replies from a log: use `docket eval import`")
	case req.Endpoint != "" && req.Endpoint != m.Endpoint:
		return nil, fmt.Errorf("that is not the plan's endpoint, %.200q", m.Endpoint)
	case m.Mode == eval.Local:
		engine, err := models.Engine(plan)
		if err != nil {
			return nil, err
		}
		return engine.Speak, nil
	case !own && req.Endpoint == "":
		return nil, fmt.Errorf("someone else's plan would send your key to %.200q; if that is right, repeat it with --endpoint", m.Endpoint)
	}
	client, err := openai.New(plan.Model.Endpoint, cmp.Or(req.APIKey, os.Getenv("OPENAI_API_KEY")))
	return plan.Ask(client), err
}

// runItem records what play gives, unless the item has a run. No transaction is
// open while it plays.
func (d *Docket) runItem(ctx context.Context, plan *eval.Plan, item *eval.Item, result *EvalRuns, play func() (eval.Transcript, error)) error {
	var begun bool
	err := d.read(ctx, func(v *ledger.View) (err error) {
		begun, err = plan.Begun(v, item)
		return err
	})
	if begun || err != nil {
		return err
	}
	transcript, err := play()
	if err != nil {
		return err
	}
	var wrote bool
	err = d.write(ctx, func(tx *ledger.Tx, me *ledger.Author) (err error) {
		wrote, err = plan.Write(tx, me, item, transcript)
		return err
	})
	if wrote && err == nil {
		result.Written++
	}
	return err
}

func (d *Docket) listRuns(ctx context.Context, plan *eval.Plan, result *EvalRuns) error {
	return d.read(ctx, func(v *ledger.View) (err error) {
		result.Runs, err = plan.Runs(v)
		return err
	})
}

// openPlan returns a plan that stands, and whether the user made it. One from a
// proof enters the ledger, so that runs can rest on it.
func (d *Docket) openPlan(ctx context.Context, token record.Token, proof []byte) (plan *eval.Plan, own bool, err error) {
	if token.Kind != "" && token.Kind != eval.PlanKind {
		return nil, false, fmt.Errorf("%s is not a plan; `docket eval plan` makes one", token)
	}
	err = d.examine(ctx, CheckOptions{Proof: proof}, func(x *examination) error {
		results, _, err := x.sound([]record.Token{token})
		if err != nil {
			return err
		}
		key, err := d.signingKey(false)
		if err != nil {
			return err
		}
		own = results[0].Record.Author == publicKey(key)
		if plan, err = eval.ParsePlan(token.ID, results[0].Record); err != nil || proof == nil {
			return err
		}
		entry, batch, err := x.proof.Entry(token.ID)
		if err != nil {
			return err
		}
		return d.write(ctx, func(tx *ledger.Tx, _ *ledger.Author) error {
			// A plan is signed alone, so its proof holds its whole batch.
			_, err := tx.Admit(&ledger.Batch{Head: batch.Head, Logs: batch.Logs, IDs: []record.ID{token.ID}, Records: [][]byte{entry.Bytes}}, x.trust)
			return err
		})
	})
	return plan, own, err
}

// An ImportEvalRequest names an Inspect AI log, in the format .eval or .json.
type ImportEvalRequest struct {
	Plan record.Token `json:"plan"`
	// Proof is as in [RunEvalRequest].
	Proof []byte `json:"proof,omitempty"`
	// Log is a file, a URL, or "-" for Input.
	Log   string    `json:"log"`
	Input io.Reader `json:"input,omitzero"`
}

// ImportEval records a log's replies as the runs of a plan's items, all or none.
// The log's own scores are ignored. An item that has a run keeps it.
func (d *Docket) ImportEval(ctx context.Context, req ImportEvalRequest) (*EvalRuns, error) {
	plan, _, err := d.openPlan(ctx, req.Plan, req.Proof)
	if err != nil {
		return nil, err
	}
	data, origin, err := d.readAll(ctx, req.Log, req.Input)
	if err != nil {
		return nil, err
	}
	transcripts, notes, err := plan.ReadLog(data)
	if err != nil {
		return nil, fmt.Errorf("%.200s: %w", origin.Name, err)
	}
	result := &EvalRuns{Plan: plan.Token, Items: len(plan.Items), Notes: notes}
	err = d.write(ctx, func(tx *ledger.Tx, me *ledger.Author) error {
		result.Written = 0
		for i := range plan.Items {
			d.progress("importing items", int64(i+1), int64(len(plan.Items)))
			item := &plan.Items[i]
			if transcripts[item.ID] == nil {
				continue
			}
			if wrote, err := plan.Write(tx, me, item, transcripts[item.ID]); err != nil {
				return fmt.Errorf("item %q: %w", item.ID, err)
			} else if wrote {
				result.Written++
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if kept := len(transcripts) - result.Written; kept > 0 {
		result.Notes = append(result.Notes, fmt.Sprintf("items that had a run already, and keep it: %d", kept))
	}
	return result, d.listRuns(ctx, plan, result)
}
