package eval

import (
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/internal/part/run"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// Part is the part about evaluations of models.
type Part struct{}

// Examiner implements [core.Part].
func (Part) Examiner(x *core.Examination) (core.Examiner, error) {
	models, programs, err := replayWith(x.Session, x.Options.Replay)
	checker := &Checker{
		Context: x.Ctx, View: x.View, Models: models, Programs: programs, Cheap: x.Auditing,
		Progress: func(done, total int) { x.Session.Progress("replaying runs", int64(done), int64(total)) },
		Verify: func(tokens []record.Token, require []verify.Rung) (*verify.Report, error) {
			return x.CheckRequiring(core.Questions(verify.Question{}, tokens), require), x.Ctx.Err()
		},
	}
	return &Examiner{x, checker}, err
}

// An Examiner judges this part's records during one examination.
type Examiner struct {
	*core.Examination
	checker *Checker
}

// In returns this part's examiner in an examination.
func In(x *core.Examination) *Examiner { return core.Find[*Examiner](x) }

// Checkers implements [core.Examiner].
func (x *Examiner) Checkers() map[record.Kind]verify.Checker {
	return map[record.Kind]verify.Checker{PlanKind: x.checker.Plans(), ReportKind: x.checker.Reports()}
}

// Replayers implements [run.ReplayerSource].
func (x *Examiner) Replayers() map[string]run.Replayer { return x.checker.Replayers() }
