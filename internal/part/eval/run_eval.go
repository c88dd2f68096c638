package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/compute/openai"
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
)

// patience is how many items in a row may fail before the rest are not tried.
const patience = 3

// RunEval records one run for each item of a plan that has none.
func RunEval(ctx context.Context, session *core.Session, req api.RunEvalRequest) (*api.EvalRuns, error) {
	models, programs, err := replayWith(session, req.Replay)
	if err != nil {
		return nil, err
	}
	plan, own, err := openPlan(ctx, session, req.Plan, req.Proof)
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

	result := &api.EvalRuns{Plan: plan.Token, Items: len(plan.Items)}
	var failure error
	for i, inARow := 0, 0; i < len(plan.Items) && inARow < patience && ctx.Err() == nil; i++ {
		session.Progress("running items", int64(i), int64(len(plan.Items)))
		item := &plan.Items[i]
		if err := runItem(ctx, session, plan, item, result, func() (Transcript, error) { return plan.Play(ctx, item, speak, programs) }); err != nil {
			failure, inARow = cmp.Or(failure, fmt.Errorf("item %q: %w", item.ID, err)), inARow+1
		} else {
			inARow = 0
		}
	}
	session.Progress("running items", 1, 1)
	if err := cmp.Or(ctx.Err(), failure); err != nil {
		return nil, fmt.Errorf("%w (%d new runs are kept; run the plan again to resume)", err, result.Written)
	}
	return result, listRuns(ctx, session, plan, result)
}

func speaker(plan *Plan, own bool, models *Models, req api.RunEvalRequest) (Speaker, error) {
	switch m := plan.Model; {
	case m.Mode == Imported:
		return nil, errors.New("the plan takes its replies from a log: use `docket eval import`")
	case req.Endpoint != "" && req.Endpoint != m.Endpoint:
		return nil, fmt.Errorf("that is not the plan's endpoint, %.200q", m.Endpoint)
	case m.Mode == Local:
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
func runItem(ctx context.Context, session *core.Session, plan *Plan, item *Item, result *api.EvalRuns, play func() (Transcript, error)) error {
	var begun bool
	err := session.Read(ctx, func(v *ledger.View) (err error) {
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
	err = session.Write(ctx, func(tx *ledger.Tx, me *ledger.Author) (err error) {
		wrote, err = plan.Write(tx, me, item, transcript)
		return err
	})
	if wrote && err == nil {
		result.Written++
	}
	return err
}

func listRuns(ctx context.Context, session *core.Session, plan *Plan, result *api.EvalRuns) error {
	return session.Read(ctx, func(v *ledger.View) (err error) {
		result.Runs, err = plan.Runs(v)
		return err
	})
}

// openPlan returns a plan that stands, and whether the user made it. One from a
// proof enters the ledger, so that runs can rest on it.
func openPlan(ctx context.Context, session *core.Session, token record.Token, proof []byte) (plan *Plan, own bool, err error) {
	if token.Kind != "" && token.Kind != PlanKind {
		return nil, false, fmt.Errorf("%s is not a plan; `docket eval plan` makes one", token)
	}
	err = session.Examine(ctx, api.CheckOptions{Proof: proof}, func(examination *core.Examination) error {
		x := In(examination)
		results, _, err := x.Sound([]record.Token{token})
		if err != nil {
			return err
		}
		key, err := session.SigningKey(false)
		if err != nil {
			return err
		}
		own = results[0].Record.Author == core.PublicKey(key)
		if plan, err = ParsePlan(token.ID, results[0].Record); err != nil || proof == nil {
			return err
		}
		entry, batch, err := x.Proof.Entry(token.ID)
		if err != nil {
			return err
		}
		return session.Write(ctx, func(tx *ledger.Tx, _ *ledger.Author) error {
			// A plan is signed alone, so its proof holds its whole batch.
			_, err := tx.Admit(&ledger.Batch{Head: batch.Head, Logs: batch.Logs, IDs: []record.ID{token.ID}, Records: [][]byte{entry.Bytes}}, x.Trust)
			return err
		})
	})
	return plan, own, err
}

// ImportEval records a log's replies as the runs of a plan's items, all or none.
func ImportEval(ctx context.Context, session *core.Session, req api.ImportEvalRequest) (*api.EvalRuns, error) {
	plan, _, err := openPlan(ctx, session, req.Plan, req.Proof)
	if err != nil {
		return nil, err
	}
	data, origin, err := session.ReadAll(ctx, req.Log, req.Input)
	if err != nil {
		return nil, err
	}
	transcripts, notes, err := plan.ReadLog(data)
	if err != nil {
		return nil, fmt.Errorf("%.200s: %w", origin.Name, err)
	}
	result := &api.EvalRuns{Plan: plan.Token, Items: len(plan.Items), Notes: notes}
	err = session.Write(ctx, func(tx *ledger.Tx, me *ledger.Author) error {
		result.Written = 0
		for i := range plan.Items {
			session.Progress("importing items", int64(i+1), int64(len(plan.Items)))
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
	return result, listRuns(ctx, session, plan, result)
}
