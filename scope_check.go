package docket

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/docket/docket/internal/part/run"
	"github.com/docket/docket/internal/part/scope"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

func (x *examination) scopeCheckers() map[record.Kind]verify.Checker {
	k := &scope.Checker{Context: x.ctx, Own: x.ownScopes, Runs: scopeRuns{}, Standing: x.facts.Standing}
	// Git would look above the root, where the receiver has allowed nothing.
	if _, err := os.Stat(filepath.Join(x.place.Root, ".git")); x.place.Root != "" && (err == nil || x.d.within == nil) {
		k.Dir = x.place.Root
	}
	return k.Checkers()
}

// ownScopes consults the user's own ledger, even if the evidence is a proof. Its
// scopes then count under the user's trust, and under any that the check was given.
func (x *examination) ownScopes(use func(*ledger.View, scope.Trust) error) error {
	if x.view != nil {
		return use(x.view, x.scopeTrust())
	}
	return x.d.examine(x.ctx, CheckOptions{}, func(own *examination) error {
		if own.view == nil {
			return nil
		}
		given, err := x.d.examineIn(x.ctx, own.view, CheckOptions{Trust: x.policy.text})
		if err != nil {
			return err
		}
		a, b := own.scopeTrust(), given.scopeTrust()
		return use(own.view, scope.Trust{
			Accepts: func(s *ledger.Stored) bool { return a.Accepts(s) || b.Accepts(s) },
			Admin:   func(key record.Key) bool { return a.Admin(key) || b.Admin(key) },
		})
	})
}

// scopeRuns shows recorded runs to scopes, as the trees that they began and ended with.
type scopeRuns struct{}

func (scopeRuns) Find(v *ledger.View, token record.Token) (scope.Run, error) {
	r, err := run.Find(v, token)
	if err == nil {
		err = r.LoadEnd(v)
	}
	if err != nil {
		return scope.Run{}, err
	}
	if r.End == nil {
		return scope.Run{}, fmt.Errorf("%s has not ended", r.ID)
	}
	start, err := v.Get(r.ID.ID)
	if err != nil {
		return scope.Run{}, err
	}
	found := scope.Run{Token: r.End.Token, Agent: r.Agent, Began: start.Pos, Signed: start.Signed}
	if r.Checkout != nil && r.End.After != nil {
		found.Before, found.After, found.Head = r.Checkout.Before.Git, r.End.After.Git, r.Checkout.Before.Head
		found.Partial = len(r.Checkout.Paths) > 0 && !slices.Contains(r.Checkout.Paths, ".")
	}
	return found, nil
}

func (s scopeRuns) Since(v *ledger.View, leaf int64, keep func(*ledger.Stored) bool) (runs []scope.Run, _ error) {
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
