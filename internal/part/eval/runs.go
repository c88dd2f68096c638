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

// maxFailuresInARow is how many items in a row may fail before the rest are not tried.
const maxFailuresInARow = 3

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
	speak, err := speakerFor(plan, own, models, req)
	if err != nil {
		return nil, err
	}

	result := &api.EvalRuns{Plan: plan.Token, Items: len(plan.Items)}
	var failure error
	for i, inARow := 0, 0; i < len(plan.Items) && inARow < maxFailuresInARow && ctx.Err() == nil; i++ {
		session.Progress("running items", int64(i), int64(len(plan.Items)))
		item := &plan.Items[i]
		wrote, err := plan.runItem(ctx, session, item, speak, programs)
		if err != nil {
			failure = cmp.Or(failure, fmt.Errorf("item %q: %w", item.ID, err))
			inARow++
			continue
		}
		inARow = 0
		if wrote {
			result.Written++
		}
	}
	session.Progress("running items", 1, 1)
	if err := cmp.Or(ctx.Err(), failure); err != nil {
		return nil, fmt.Errorf("%w (%d new runs are kept; run the plan again to resume)", err, result.Written)
	}
	result.Runs, err = core.Read(ctx, session, plan.runTokens)
	return result, err
}

func speakerFor(plan *Plan, own bool, models *modelFinder, req api.RunEvalRequest) (speaker, error) {
	switch m := plan.Model; {
	case m.Mode == api.ModelImported:
		return nil, errors.New("the plan takes its replies from a log: use `docket eval import`")
	case req.Endpoint != "" && req.Endpoint != m.Endpoint:
		return nil, fmt.Errorf("that is not the plan's endpoint, %.200q", m.Endpoint)
	case m.Mode == api.ModelLocal:
		engine, err := models.engineFor(plan)
		if err != nil {
			return nil, err
		}
		return engine.speak, nil
	case !own && req.Endpoint == "":
		return nil, fmt.Errorf("someone else's plan would send your key to %.200q; if that is right, repeat it with --endpoint", m.Endpoint)
	}
	apiKey := cmp.Or(req.APIKey, os.Getenv("OPENAI_API_KEY"))
	client, err := openai.New(plan.Model.Endpoint, apiKey)
	return plan.hostedSpeaker(client, apiKey), err
}

// runItem puts an item to the model and records its run, unless it has one. No
// transaction is open while the model replies.
func (p *Plan) runItem(ctx context.Context, session *core.Session, item *Item, speak speaker, programs Programs) (wrote bool, err error) {
	begun, err := core.Read(ctx, session, func(v *ledger.View) (bool, error) { return p.hasRun(v, item) })
	if begun || err != nil {
		return false, err
	}
	transcript, err := p.converse(ctx, item, speak, programs)
	if err != nil {
		return false, err
	}
	return core.Write(ctx, session, func(tx *ledger.Tx, me *ledger.Author) (bool, error) { return p.writeRun(tx, me, item, transcript) })
}

// openPlan returns a plan that stands, and whether the user made it. One from a
// proof enters the ledger, so that runs can rest on it.
func openPlan(ctx context.Context, session *core.Session, token record.Token, proof []byte) (plan *Plan, own bool, err error) {
	if token.Kind != "" && token.Kind != PlanKind {
		return nil, false, fmt.Errorf("%s is not a plan; `docket eval plan` makes one", token)
	}
	err = session.Examine(ctx, api.CheckOptions{Proof: proof}, func(x *core.Examination) error {
		results, _, err := x.Sound([]record.Token{token})
		if err != nil {
			return err
		}
		key, err := session.SigningKey(false)
		if err != nil {
			return err
		}
		own = results[0].Record.Author == core.PublicKey(key)
		if plan, err = parsePlan(token.ID, results[0].Record); err != nil || proof == nil {
			return err
		}
		entry, batch, err := x.Proof.Entry(token.ID)
		if err != nil {
			return err
		}
		return session.Write(ctx, func(tx *ledger.Tx, _ *ledger.Author) error {
			// A plan is signed alone, so its proof holds its whole batch.
			whole := &ledger.Batch{Head: batch.Head, Logs: batch.Logs, IDs: []record.ID{token.ID}, Records: [][]byte{entry.Bytes}}
			_, err := tx.Admit(whole, x.Trust)
			return err
		})
	})
	return plan, own, err
}
