package eval

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/docket/docket/internal/part/run"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// A Checker holds the receiver's side of the checks of evaluations. It replays a
// run once, however many checks ask, and is for one goroutine.
type Checker struct {
	Context context.Context
	// View is the receiver's ledger, or nil. It shows the runs and plans that a
	// report leaves out.
	View *ledger.View
	// Models and Programs are the receiver's own copies of what plans pin.
	Models   *Models
	Programs Programs
	// Cheap leaves out every replay, so runs pass on their form alone.
	Cheap bool
	// Verify climbs the ladder for each token, with this Checker among the checkers.
	Verify func(tokens []record.Token, require []verify.Rung) (*verify.Report, error)
	// Progress, if set, is told of each replay. The total is 0 if it is not known.
	Progress func(done, total int)

	// only, if it is not nil, has the runs to replay. The rest get the cheap checks.
	only    map[record.ID]bool
	plans   map[record.ID]*Plan
	runs    map[record.ID]*checkedRun
	replays int
}

// A checkedRun is a run that has passed the cheap checks.
type checkedRun struct {
	plan       *Plan
	item       *Item
	transcript Transcript
	replayed   bool
	err        error // of its replay
}

func (k *Checker) plan(id record.ID, r *record.Record) (plan *Plan, err error) {
	if k.plans == nil {
		k.plans, k.runs = map[record.ID]*Plan{}, map[record.ID]*checkedRun{}
	}
	if k.plans[id] == nil {
		k.plans[id], err = ParsePlan(id, r)
	}
	return k.plans[id], err
}

func unreadable(err error) verify.Finding {
	if errors.Is(err, run.ErrLaterMethod) {
		return verify.NotRun("%v", err)
	}
	return verify.Failed("%v", err)
}

// replayRun is the [run.Replayer] for [Method].
func (k *Checker) replayRun(start *verify.Case, r *run.Run) verify.Finding {
	if len(start.Inputs) != 1 {
		return verify.Failed("the run rests on %d records, not on one plan", len(start.Inputs))
	}
	plan, err := k.plan(start.Inputs[0].ID, start.Inputs[0].Record)
	if err != nil {
		return unreadable(fmt.Errorf("its plan: %w", err))
	}
	id := r.End.Token.ID
	if k.runs[id] == nil {
		if k.runs[id], err = plan.checkCheaply(r); err != nil {
			return verify.Failed("%v", err)
		}
	}
	checked := k.runs[id]
	if !checked.replayed && !k.Cheap && (k.only == nil || k.only[id]) {
		checked.replayed, checked.err = true, k.replay(checked)
		if k.replays++; k.Progress != nil {
			k.Progress(k.replays, len(k.only))
		}
	}

	_, different := errors.AsType[*difference](checked.err)
	switch {
	case different:
		return verify.Failed("%v", checked.err)
	case checked.err != nil:
		return verify.NotRun("it cannot be replayed: %v", checked.err)
	case !checked.replayed:
		return attested("it follows its plan, but was not among the runs replayed")
	case plan.Model.Mode != Local:
		return attested("it follows its plan, and the plan's tools give the same results; but the replies are %s, and rest on the signer", plan.Model.Mode)
	}
	return verify.Passed("replayed under %s: every token, logit and tool result is the same", plan.Token)
}

func attested(format string, args ...any) verify.Finding {
	finding := verify.Passed(format, args...)
	finding.Attested = true
	return finding
}

// checkCheaply does all that needs neither the model nor a program.
func (p *Plan) checkCheaply(r *run.Run) (*checkedRun, error) {
	item := p.byID[r.Item]
	if item == nil {
		return nil, &difference{"the start", "item", "the plan has none of that name"}
	}
	if err := p.checkStart(item, r.Start); err != nil {
		return nil, err
	}
	t, err := transcriptOf(r)
	if err != nil {
		return nil, err
	}
	step := 1
	for i, turn := range t {
		if p.Model.Mode != Local && (turn.Tokens != nil || turn.Witness != "") {
			return nil, differs(step, "tokens", "a reply that is %s has none", p.Model.Mode)
		}
		if p.Model.Mode != Imported { // another harness has its own rules for turns and calls
			if err := p.checkTurn(step, turn, i+1, len(t)); err != nil {
				return nil, err
			}
		}
		for _, call := range turn.Calls {
			step++
			if result, ok := p.Settings.builtIn(call); ok && result != call.Result {
				return nil, differs(step, "result", "%s gives another for that argument", call.Tool)
			}
		}
		step++
	}
	return &checkedRun{plan: p, item: item, transcript: t}, nil
}

func (p *Plan) checkStart(item *Item, have run.Start) error {
	switch want := p.start(item); {
	case have.Recorder != want.Recorder || have.Hashed || have.Redacted != nil || have.Checkout != nil || have.Refs != nil:
		return &difference{"the start", "recorder", "it is not in the form of an evaluation's"}
	case have.Nonce != want.Nonce:
		return &difference{"the start", "nonce", "it is not the plan's"}
	case have.Prompt.Value != want.Prompt.Value:
		return &difference{"the start", "prompt", "it is not the one that the plan has for the item"}
	case !maps.Equal(have.Artifacts, want.Artifacts):
		return &difference{"the start", "artifacts", "they are not the model and tools that the plan pins"}
	}
	return nil
}

// checkTurn holds turn n of count to the rules of [Plan.Play].
func (p *Plan) checkTurn(step int, turn Turn, n, count int) error {
	call, called := findCall(turn.Text, p.Settings.tools())
	switch {
	case len(turn.Tokens) > p.Settings.Tokens:
		return differs(step, "tokens", "there are more than the plan's %d", p.Settings.Tokens)
	case !called && (len(turn.Calls) > 0 || n < count):
		return differs(step+1, "type", "the reply before it calls no tool, so the run should have ended")
	case !called:
		return nil
	case len(turn.Calls) == 0:
		return differs(step+1, "tool", "the call that step %d makes is missing", step)
	case turn.Calls[0].Tool != call.Tool:
		return differs(step+1, "tool", "it is not the one that step %d calls", step)
	case turn.Calls[0].Argument != call.Argument:
		return differs(step+1, "argument", "it is not the one that step %d gives", step)
	case len(turn.Calls) > 1:
		return differs(step+2, "type", "a reply makes only one call")
	case n < count && n == p.Settings.Turns:
		return differs(step+2, "reply", "the plan allows no more than %d", n)
	case n == count && n < p.Settings.Turns:
		return differs(step+2, "reply", "it is missing")
	}
	return nil
}

// replay runs the model and the programs. With a Local model, a program gets an
// argument only once the model has been seen to give it.
func (k *Checker) replay(r *checkedRun) error {
	var engine *Engine
	err := k.Programs.Match(r.plan)
	if err == nil && r.plan.Model.Mode == Local {
		engine, err = k.Models.Engine(r.plan)
	}
	if err != nil {
		return err
	}
	step := 1
	for i, turn := range r.transcript {
		if engine != nil {
			again, err := engine.replay(k.Context, r.item, r.transcript[:i], turn.Tokens)
			if err != nil {
				return err
			}
			if err := compareTurns(step, turn, again); err != nil {
				return err
			}
		}
		for _, call := range turn.Calls {
			if step++; r.plan.Settings.Commands[call.Tool] == "" {
				continue
			}
			if result, err := k.Programs[call.Tool].call(k.Context, call.Argument); err != nil {
				return err
			} else if result != call.Result {
				return differs(step, "result", "%s gives another for that argument", call.Tool)
			}
		}
		step++
	}
	return nil
}

func compareTurns(step int, have, want Turn) error {
	switch {
	case !slices.Equal(have.Tokens, want.Tokens):
		i := 0
		for i < min(len(have.Tokens), len(want.Tokens)) && have.Tokens[i] == want.Tokens[i] {
			i++
		}
		return differs(step, fmt.Sprintf("tokens[%d]", i), "the model gives something else")
	case have.Text != want.Text:
		return differs(step, "text", "it is not what the tokens spell")
	case have.Witness != want.Witness:
		return differs(step, "witness", "the tokens are the same, but the model's files or logits are not")
	}
	return nil
}
