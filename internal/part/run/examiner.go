package run

import (
	"fmt"
	"maps"

	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// Part is the part about what agents did.
type Part struct{}

// Examiner implements [core.Part].
func (Part) Examiner(x *core.Examination) (core.Examiner, error) {
	return &Examiner{Examination: x}, nil
}

// An Examiner judges this part's records during one examination.
type Examiner struct {
	*core.Examination
	checker *Checker
}

// In returns this part's examiner in an examination.
func In(x *core.Examination) *Examiner { return core.Find[*Examiner](x) }

// A ReplayerSource is the examiner of a part whose runs can be redone.
type ReplayerSource interface {
	// Replayers are keyed by [Start.Replay].
	Replayers() map[string]Replayer
}

// Checker returns the receiver's side of the checks of runs.
func (x *Examiner) Checker() *Checker {
	if x.checker != nil {
		return x.checker
	}
	x.checker = &Checker{Context: x.Ctx, View: x.View, Dir: x.Place.Root, Replayers: map[string]Replayer{}}
	if x.Place.Root != "" && x.Place.Root == x.Session.Repo.Root {
		x.checker.Dir = x.Session.Dir
	}
	for offer := range core.All[ReplayerSource](x.Examination) {
		maps.Copy(x.checker.Replayers, offer.Replayers())
	}
	return x.checker
}

// Checkers implements [core.Examiner].
func (x *Examiner) Checkers() map[record.Kind]verify.Checker {
	k := x.Checker()
	return map[record.Kind]verify.Checker{StartKind: k.Starts(), StepKind: k.Steps(), GapKind: k.Steps(), EndKind: k.Ends()}
}

// OwnStanding says whether the files that a run was made on are still as they were.
func (x *Examiner) OwnStanding(id record.ID, r *record.Record) (verify.Currency, bool) {
	if r.Kind != EndKind {
		return verify.Currency{}, false
	}
	return x.Checker().Standing(Link{ID: id, Record: r}, x.Peek), true
}

// Printed lets a fact rest on the output of a run.
func (x *Examiner) Printed(fact *verify.Case, name string, digest record.Digest) verify.Finding {
	return Printed(fact, name, digest)
}

// ReadOutput returns what a command printed or a step put out, once its record is checked.
func (x *Examiner) ReadOutput(name string) (data []byte, stated string, holder record.ID, err error) {
	output, err := ParseOutput(name)
	if err != nil {
		return nil, "", holder, err
	}
	results, _, err := x.Sound([]record.Token{x.Finished(output.Token)})
	if err != nil {
		return nil, "", holder, err
	}
	output.Token = results[0].Token
	content, err := output.Content(x.Peek)
	if err == nil {
		data, err = content.Bytes(x.Evidence.Source)
	}
	if ledger.Absent(err) {
		err = fmt.Errorf("%s is no longer retained", output)
	}
	return data, output.String(), output.Token.ID, err
}

// Finished returns the token of a run's end in place of that of its start, if
// the evidence has one, and any other token as it is.
func (x *Examiner) Finished(token record.Token) record.Token {
	if token.Kind != StartKind {
		return token
	}
	if x.View != nil {
		if r, err := Find(x.View, token); err == nil && r.LoadEnd(x.View) == nil {
			return r.Token()
		}
	} else if x.Proof != nil {
		for _, offered := range x.Proof.About {
			if r, err := x.Peek(offered.ID); err == nil && r.Kind == EndKind && len(r.Inputs) > 0 && r.Inputs[0] == token.ID {
				return offered
			}
		}
	}
	return token
}
