package docket

import (
	"context"
	"errors"

	"github.com/docket/docket/internal/compute/hub"
	"github.com/docket/docket/internal/part/eval"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// The parts of a score. docs/evaluation.md describes their fields.
type (
	// An EvalScore is what a checker found of one plan.
	EvalScore = eval.Score
	// An EvalTally is a count of right answers, with its 95% Wilson interval.
	EvalTally = eval.Tally
	// An EvalOutcome is one item's line in a score.
	EvalOutcome = eval.Outcome
	// An EvalSample says what a partial replay shows.
	EvalSample = eval.Sample
	// An EvalComparison sets two scores for one suite side by side.
	EvalComparison = eval.Comparison
	// An EvalPairing counts a suite's items by which side passed them.
	EvalPairing = eval.Pairing
)

// Replay is what the user supplies to run or replay an evaluation. A plan
// chooses among these by hash, and never names a path.
type Replay struct {
	// Models are folders, or names of pulled models. The default is any model that
	// the user has pulled, or has named in a plan.
	Models []string `json:"-"`
	// Programs are executable files, by the name of the tool that each one is.
	Programs map[string]string `json:"-"`
}

func (d *Docket) replayWith(r Replay) (*eval.Models, eval.Programs, error) {
	if d.within != nil && len(r.Models)+len(r.Programs) > 0 {
		return nil, nil, errConfinedModels
	}
	models := &eval.Models{Store: hub.DefaultStore()}
	for _, name := range r.Models {
		models.Named = append(models.Named, d.modelPath(name))
	}
	programs, err := eval.FindPrograms(d.dir, r.Programs)
	return models, programs, err
}

// newEvalChecker returns the checker of plans, reports and replays. It has no view yet.
func (x *examination) newEvalChecker(r Replay) (k *eval.Checker, err error) {
	k = &eval.Checker{
		Context:  x.ctx,
		Progress: func(done, total int) { x.d.progress("replaying runs", int64(done), int64(total)) },
		Verify: func(tokens []record.Token, require []verify.Rung) (*verify.Report, error) {
			asked := *x
			asked.require = require
			return asked.check(questions(verify.Question{}, tokens)), x.ctx.Err()
		},
	}
	k.Models, k.Programs, err = x.d.replayWith(r)
	return k, err
}

// A ScoreEvalRequest names the plan to score. It must be the checker's choice:
// a plan copied from the sender's message fixes nothing.
type ScoreEvalRequest struct {
	Plan record.Token `json:"plan"`
	// Sample, if it is not 0, is how many runs to replay, drawn at random.
	Sample int `json:"sample,omitempty"`
	CheckOptions
}

// ScoreEval checks a plan's runs, replays them, and scores what the replays gave.
// What is wrong with the records shows in the verdict. Unless the evidence is a
// proof, or the score is withheld, it records a report.
func (d *Docket) ScoreEval(ctx context.Context, req ScoreEvalRequest) (score *EvalScore, err error) {
	err = d.examineEval(ctx, req.CheckOptions, req.Sample, func(scoreOf func(record.Token) (*EvalScore, error)) (err error) {
		score, err = scoreOf(req.Plan)
		return err
	})
	if err != nil || req.Proof != nil || score.Tally == nil || score.Report != (record.Token{}) {
		return score, err
	}
	return score, d.write(ctx, func(tx *ledger.Tx, me *ledger.Author) error { return eval.WriteReport(tx, me, score) })
}

// A CompareEvalsRequest names two plans, or their reports, for one suite.
type CompareEvalsRequest struct {
	A      record.Token `json:"a"`
	B      record.Token `json:"b"`
	Sample int          `json:"sample,omitempty"`
	CheckOptions
}

// CompareEvals scores two plans as [Docket.ScoreEval] does, and pairs their
// items. It records nothing.
func (d *Docket) CompareEvals(ctx context.Context, req CompareEvalsRequest) (comparison *EvalComparison, err error) {
	err = d.examineEval(ctx, req.CheckOptions, req.Sample, func(scoreOf func(record.Token) (*EvalScore, error)) error {
		a, err := scoreOf(req.A)
		if err != nil {
			return err
		}
		b, err := scoreOf(req.B)
		if err == nil {
			comparison, err = eval.Compare(a, b)
		}
		return err
	})
	return comparison, err
}

// examineEval calls use with a way to score plans. Beside a proof, the user's own
// ledger still shows the plans and runs that the proof leaves out.
func (d *Docket) examineEval(ctx context.Context, o CheckOptions, sample int, use func(scoreOf func(record.Token) (*EvalScore, error)) error) error {
	if sample < 0 {
		return errors.New("a sample cannot be negative")
	}
	return d.examine(ctx, o, func(x *examination) error {
		with := func(v *ledger.View) error {
			x.evals.View = v
			return use(func(token record.Token) (*EvalScore, error) {
				return x.evals.Score(eval.Request{Token: token, Proof: x.proof, Sample: sample, Require: o.Require})
			})
		}
		if x.proof == nil {
			return with(x.view)
		}
		if _, err := d.ledger(ctx, false); errors.Is(err, ErrNoLedger) {
			return with(nil)
		}
		return d.read(ctx, with)
	})
}
