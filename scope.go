package docket

import (
	"context"
	"errors"
	"fmt"

	"github.com/docket/docket/internal/part/scope"
	"github.com/docket/docket/internal/part/scope/gitrepo"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
)

// DeclareScope records what an agent may work on, and seals the commit that the
// repository is at. Only work that comes later can be placed in the scope.
func (d *Docket) DeclareScope(ctx context.Context, req DeclareScopeRequest) (*DeclareScopeResult, error) {
	if req.Hook != nil && d.within != nil {
		return nil, errors.New("only the user can install a hook")
	}
	desk, err := d.desk(ctx, req.Name, signs|needsRepo|creates)
	if err != nil {
		return nil, err
	}
	return orNil(desk.Declare(ctx, req))
}

// AmendScope records a new version of a scope. Work that exists already stays
// under the version that it was done under.
func (d *Docket) AmendScope(ctx context.Context, req AmendScopeRequest) (*DeclareScopeResult, error) {
	desk, err := d.desk(ctx, req.Name, signs|needsRepo)
	if err != nil {
		return nil, err
	}
	return orNil(desk.Amend(ctx, req))
}

// Place attests whether commits and recorded runs stayed in a scope. Drift is a
// result. Having nothing to attest is an error: [ErrNoScope], [ErrEmptyWork] or
// [ErrPredatesScope].
func (d *Docket) Place(ctx context.Context, req PlaceRequest) (*PlaceResult, error) {
	if req.OnDrift != "" && d.within != nil {
		return nil, errors.New("only the user can name a reviewer")
	}
	desk, err := d.desk(ctx, req.Name, signs|needsRepo)
	if err != nil {
		return nil, err
	}
	return orNil(desk.Place(ctx, req))
}

// ReviewDrift closes a corrective pass, by recording whether the work or the scope
// was wrong. The placement's verdict stands either way.
func (d *Docket) ReviewDrift(ctx context.Context, req ReviewDriftRequest) (*ReviewDriftResult, error) {
	desk, err := d.desk(ctx, "", signs)
	if err != nil {
		return nil, err
	}
	return orNil(desk.Review(ctx, req))
}

// An OpenReviewsRequest may name a scope.
type OpenReviewsRequest struct {
	Name string `json:"name,omitempty"`
}

// OpenReviews returns the drift that awaits review, in the named scope or, given
// "", in all.
func (d *Docket) OpenReviews(ctx context.Context, req OpenReviewsRequest) (*OpenReviewsResult, error) {
	desk, err := d.desk(ctx, req.Name, 0)
	if err != nil {
		return nil, err
	}
	return orNil(desk.Waiting(ctx, req.Name))
}

// ReportScope returns a scope's placements, gaps and reviews over a period, and
// the work in the checkout that nothing covers.
func (d *Docket) ReportScope(ctx context.Context, req ReportScopeRequest) (*ScopeReport, error) {
	desk, err := d.desk(ctx, req.Name, triesRepo)
	if err != nil {
		return nil, err
	}
	return desk.Report(ctx, req)
}

// Scopes returns the latest version of each scope whose author is trusted.
func (d *Docket) Scopes(ctx context.Context) (*ScopesResult, error) {
	listing := scope.NoScopes()
	err := d.examine(ctx, CheckOptions{}, func(x *examination) (err error) {
		if x.view != nil {
			listing, err = scope.List(x.view, x.scopeTrust())
		}
		return err
	})
	return orNil(listing, err)
}

// orNil drops the part of a result that was made before an error.
func orNil[T any](result *T, err error) (*T, error) {
	if err != nil {
		return nil, err
	}
	return result, nil
}

// A deskUse says what an operation needs of its desk.
type deskUse int

const (
	signs deskUse = 1 << iota
	creates
	needsRepo
	triesRepo
)

// desk prepares for an operation on the named scope.
func (d *Docket) desk(ctx context.Context, name string, use deskUse) (desk *scope.Desk, err error) {
	desk = &scope.Desk{Runs: scopeRuns{}, Progress: func(done, total int) { d.progress("placing", int64(done), int64(total)) }}
	if use&needsRepo != 0 || use&triesRepo != 0 && d.mayReadRepo() {
		if desk.Repo, err = d.gitRepo(ctx); err != nil {
			return nil, err
		}
	}
	if desk.Ledger, err = d.ledger(ctx, use&creates != 0); errors.Is(err, ErrNoLedger) {
		return nil, scope.Undeclared(name)
	} else if err != nil {
		return nil, err
	}
	if use&signs != 0 {
		desk.Author = &ledger.Author{Agent: d.agent, Now: d.now}
		if desk.Author.Key, err = d.signingKey(true); err != nil {
			return nil, err
		}
	}
	x, err := d.newExamination(ctx, CheckOptions{})
	if err != nil {
		return nil, err
	}
	desk.Trust = func(v *ledger.View) (scope.Trust, error) {
		in := *x
		if err := in.begin(v, nil); err != nil {
			return scope.Trust{}, err
		}
		return in.scopeTrust(), nil
	}
	return desk, nil
}

func (x *examination) scopeTrust() scope.Trust {
	return scope.Trust{Accepts: x.facts.Trusted, Admin: func(key record.Key) bool { return x.trust.Has("admin", key) }}
}

func (d *Docket) mayReadRepo() bool {
	return d.repo.Root != "" && (d.within == nil || holds(d.within.Root, d.repo.Root))
}

func (d *Docket) gitRepo(ctx context.Context) (*gitrepo.Repo, error) {
	if d.within != nil && !d.mayReadRepo() {
		return nil, errors.New("scopes need a git repository, and Docket was not started with one to read")
	}
	repo, err := gitrepo.Open(ctx, d.dir)
	if err != nil {
		return nil, fmt.Errorf("scopes need a git repository: %w", err)
	}
	return repo, nil
}
