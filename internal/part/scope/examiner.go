package scope

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/internal/part/fact"
	"github.com/docket/docket/internal/part/run"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// Part is the part about whether agents stayed in scope.
type Part struct{}

// Examiner implements [core.Part].
func (Part) Examiner(x *core.Examination) (core.Examiner, error) {
	return &Examiner{x}, nil
}

// An Examiner judges this part's records during one examination.
type Examiner struct {
	*core.Examination
}

// examinerIn returns this part's examiner in an examination.
func examinerIn(x *core.Examination) *Examiner { return core.Find[*Examiner](x) }

// Checkers implements [core.Examiner].
func (x *Examiner) Checkers() map[record.Kind]verify.Checker {
	k := &Checker{Context: x.Ctx, Own: x.ownScopes, Runs: scopeRuns{}, Standing: fact.In(x.Examination).Standing}
	// Git would look above the root, where the receiver has allowed nothing.
	if _, err := os.Stat(filepath.Join(x.Place.Root, ".git")); x.Place.Root != "" && (err == nil || !x.Session.Confined()) {
		k.Dir = x.Place.Root
	}
	return k.Checkers()
}

// ownScopes consults the user's own ledger, even if the evidence is a proof. Its
// scopes then count under the user's trust, and under any that the check was given.
func (x *Examiner) ownScopes(use func(*ledger.View, Trust) error) error {
	if x.View != nil {
		return use(x.View, x.scopeTrust())
	}
	return x.Session.Examine(x.Ctx, api.CheckOptions{}, func(own *core.Examination) error {
		if own.View == nil {
			return nil
		}
		given, err := x.Session.ExamineIn(x.Ctx, own.View, api.CheckOptions{Trust: x.Policy.Text})
		if err != nil {
			return err
		}
		a, b := examinerIn(own).scopeTrust(), examinerIn(given).scopeTrust()
		return use(own.View, Trust{
			Accepts: func(s *ledger.Stored) bool { return a.Accepts(s) || b.Accepts(s) },
			Admin:   func(key record.Key) bool { return a.Admin(key) || b.Admin(key) },
		})
	})
}

// scopeRuns shows recorded runs to scopes, as the trees that they began and ended with.
type scopeRuns struct{}

func (scopeRuns) Find(v *ledger.View, token record.Token) (Run, error) {
	r, err := run.Find(v, token)
	if err == nil {
		err = r.LoadEnd(v)
	}
	if err != nil {
		return Run{}, err
	}
	if r.End == nil {
		return Run{}, fmt.Errorf("%s has not ended", r.ID)
	}
	start, err := v.Get(r.ID.ID)
	if err != nil {
		return Run{}, err
	}
	found := Run{Token: r.End.Token, Agent: r.Agent, Began: start.Pos, Signed: start.Signed}
	if r.Checkout != nil && r.End.After != nil {
		found.Before, found.After, found.Head = r.Checkout.Before.Git, r.End.After.Git, r.Checkout.Before.Head
		found.Partial = len(r.Checkout.Paths) > 0 && !slices.Contains(r.Checkout.Paths, ".")
	}
	return found, nil
}

func (s scopeRuns) Since(v *ledger.View, leaf int64, keep func(*ledger.Stored) bool) (runs []Run, _ error) {
	for end, err := range v.Scan(run.EndKind, leaf) {
		if err != nil {
			return nil, err
		}
		if !keep(end) {
			continue
		}
		switch found, err := s.Find(v, end.Token()); {
		case err == nil && found.Token == end.Token():
			runs = append(runs, found)
		case err != nil && !ledger.Absent(err):
			return nil, fmt.Errorf("%s: %w", end.Token(), err)
		}
	}
	return runs, nil
}
