package eval

import (
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/internal/part/run"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// Part is the part about evaluations of models.
type Part struct{}

// Examiner implements [core.Part].
func (Part) Examiner(x *core.Examination) (core.Examiner, error) {
	models, programs, err := replayWith(x.Session, x.Options.Replay)
	return &examiner{
		Examination: x, ownLedger: x.View, models: models, programs: programs,
		plans: map[record.ID]*Plan{}, runs: map[record.ID]*checkedRun{},
	}, err
}

// An examiner judges this part's records during one examination. It replays a run
// once, however many checks ask, and not at all in an audit.
type examiner struct {
	*core.Examination
	// ownLedger is the receiver's ledger, or nil. It shows the runs and plans that a
	// report leaves out. While a proof is scored, it is set although View is not.
	ownLedger *ledger.View
	models    *modelFinder
	programs  Programs

	// toReplay, unless it is nil, has the only runs to replay. The rest get the cheap checks.
	toReplay map[record.ID]bool
	replays  int // so far, to report progress
	plans    map[record.ID]*Plan
	runs     map[record.ID]*checkedRun // by the id of the end
}

// Checkers implements [core.Examiner].
func (x *examiner) Checkers() map[record.Kind]verify.Checker {
	return map[record.Kind]verify.Checker{
		PlanKind:   {Recompute: x.recomputePlan},
		ReportKind: {Bind: bindReport, Recompute: x.recomputeReport, Current: x.currentReport},
	}
}

// check climbs the ladder for each token. A wrong answer stands, and is for the caller to count.
func (x *examiner) check(require []verify.Rung, tokens ...record.Token) ([]verify.Result, error) {
	return x.CheckRequiring(core.Questions(core.AnyOutcome(), tokens), require).Results, x.Ctx.Err()
}

// plan parses a plan once.
func (x *examiner) plan(id record.ID, r *record.Record) (plan *Plan, err error) {
	if x.plans[id] == nil {
		x.plans[id], err = parsePlan(id, r)
	}
	return x.plans[id], err
}

func (x *examiner) recomputePlan(c *verify.Case) verify.Finding {
	if _, err := x.plan(c.ID, c.Record); err != nil {
		return run.Unreadable(err)
	}
	return verify.Passed("the plan is well formed, and filed under its own suite and model")
}
