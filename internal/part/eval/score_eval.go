package eval

import (
	"context"
	"errors"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/compute/hub"
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
)

func replayWith(session *core.Session, r api.Replay) (*Models, Programs, error) {
	if session.Confined() && len(r.Models)+len(r.Programs) > 0 {
		return nil, nil, errConfinedModels
	}
	models := &Models{Store: hub.DefaultStore()}
	for _, name := range r.Models {
		models.Named = append(models.Named, modelPath(session, name))
	}
	programs, err := FindPrograms(session.Dir, r.Programs)
	return models, programs, err
}

// ScoreEval checks a plan's runs, replays them, and scores what the replays gave.
func ScoreEval(ctx context.Context, session *core.Session, req api.ScoreEvalRequest) (score *Score, err error) {
	err = examineEval(ctx, session, req.CheckOptions, req.Sample, func(scoreOf func(record.Token) (*Score, error)) (err error) {
		score, err = scoreOf(req.Plan)
		return err
	})
	if err != nil || req.Proof != nil || score.Tally == nil || score.Report != (record.Token{}) {
		return score, err
	}
	return score, session.Write(ctx, func(tx *ledger.Tx, me *ledger.Author) error { return WriteReport(tx, me, score) })
}

// CompareEvals scores two plans as Docket.ScoreEval does, and pairs their
// items.
func CompareEvals(ctx context.Context, session *core.Session, req api.CompareEvalsRequest) (comparison *Comparison, err error) {
	err = examineEval(ctx, session, req.CheckOptions, req.Sample, func(scoreOf func(record.Token) (*Score, error)) error {
		a, err := scoreOf(req.A)
		if err != nil {
			return err
		}
		b, err := scoreOf(req.B)
		if err == nil {
			comparison, err = Compare(a, b)
		}
		return err
	})
	return comparison, err
}

// examineEval calls use with a way to score plans. Beside a proof, the user's own
// ledger still shows the plans and runs that the proof leaves out.
func examineEval(ctx context.Context, session *core.Session, o api.CheckOptions, sample int, use func(scoreOf func(record.Token) (*Score, error)) error) error {
	if sample < 0 {
		return errors.New("a sample cannot be negative")
	}
	return session.Examine(ctx, o, func(examination *core.Examination) error {
		x := In(examination)
		with := func(v *ledger.View) error {
			x.checker.View = v
			return use(func(token record.Token) (*Score, error) {
				return x.checker.Score(Request{Token: token, Proof: x.Proof, Sample: sample, Require: o.Require})
			})
		}
		if x.Proof == nil {
			return with(x.View)
		}
		if _, err := session.Ledger(ctx, false); errors.Is(err, ledger.ErrNoLedger) {
			return with(nil)
		}
		return session.Read(ctx, with)
	})
}
