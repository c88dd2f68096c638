package scope

import (
	"context"
	"errors"
	"fmt"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/internal/part/scope/gitrepo"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
)

// DeclareScope records what an agent may work on, and seals the commit that the
// repository is at.
func DeclareScope(ctx context.Context, session *core.Session, req DeclareRequest) (*Declared, error) {
	if req.Hook != nil && session.Confined() {
		return nil, errors.New("only the user can install a hook")
	}
	desk, err := newDesk(ctx, session, req.Name, needsRepo|creates)
	if err != nil {
		return nil, err
	}
	return orNil(desk.Declare(ctx, req))
}

// AmendScope records a new version of a scope.
func AmendScope(ctx context.Context, session *core.Session, req AmendRequest) (*Declared, error) {
	desk, err := newDesk(ctx, session, req.Name, needsRepo)
	if err != nil {
		return nil, err
	}
	return orNil(desk.Amend(ctx, req))
}

// Place attests whether commits and recorded runs stayed in a scope.
func Place(ctx context.Context, session *core.Session, req PlaceRequest) (*Placed, error) {
	if req.OnDrift != "" && session.Confined() {
		return nil, errors.New("only the user can name a reviewer")
	}
	desk, err := newDesk(ctx, session, req.Name, needsRepo)
	if err != nil {
		return nil, err
	}
	return orNil(desk.Place(ctx, req))
}

// ReviewDrift closes a corrective pass, by recording whether the work or the scope
// was wrong.
func ReviewDrift(ctx context.Context, session *core.Session, req ReviewRequest) (*Reviewed, error) {
	desk, err := newDesk(ctx, session, "", 0)
	if err != nil {
		return nil, err
	}
	return orNil(desk.Review(ctx, req))
}

// OpenReviews returns the drift that awaits review, in the named scope or, given
// "", in all.
func OpenReviews(ctx context.Context, session *core.Session, req api.OpenReviewsRequest) (*Waiting, error) {
	desk, err := newDesk(ctx, session, req.Name, 0)
	if err != nil {
		return nil, err
	}
	return orNil(desk.Waiting(ctx, req.Name))
}

// ReportScope returns a scope's placements, gaps and reviews over a period, and
// the work in the checkout that nothing covers.
func ReportScope(ctx context.Context, session *core.Session, req ReportRequest) (*Report, error) {
	desk, err := newDesk(ctx, session, req.Name, triesRepo)
	if err != nil {
		return nil, err
	}
	return desk.Report(ctx, req)
}

// Scopes returns the latest version of each scope whose author is trusted.
func Scopes(ctx context.Context, session *core.Session) (*Listing, error) {
	listing := NoScopes()
	err := session.Examine(ctx, api.CheckOptions{}, func(examination *core.Examination) (err error) {
		x := examinerIn(examination)
		if x.View != nil {
			listing, err = List(x.View, x.scopeTrust())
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
	creates deskUse = 1 << iota
	needsRepo
	triesRepo
)

// newDesk prepares for an operation on the named scope.
func newDesk(ctx context.Context, session *core.Session, name string, use deskUse) (desk *Desk, err error) {
	desk = &Desk{Session: session, Runs: scopeRuns{}, Progress: func(done, total int) { session.Progress("placing", int64(done), int64(total)) }}
	if use&needsRepo != 0 || use&triesRepo != 0 && session.MayReadRepo() {
		if desk.Repo, err = gitRepo(ctx, session); err != nil {
			return nil, err
		}
	}
	if _, err = session.Ledger(ctx, use&creates != 0); errors.Is(err, ledger.ErrNoLedger) {
		return nil, Undeclared(name)
	} else if err != nil {
		return nil, err
	}
	if use&needsRepo != 0 { // those operations ask who signs before they write
		desk.Author = &ledger.Author{Agent: session.Agent}
		desk.Author.Key, err = session.SigningKey(true)
	}
	return desk, err
}

func (x *Examiner) scopeTrust() Trust {
	return Trust{Accepts: x.Trusted, Admin: func(key record.Key) bool { return x.Trust.Has("admin", key) }}
}

func gitRepo(ctx context.Context, session *core.Session) (*gitrepo.Repo, error) {
	if session.Confined() && !session.MayReadRepo() {
		return nil, errors.New("scopes need a git repository, and Docket was not started with one to read")
	}
	repo, err := gitrepo.Open(ctx, session.Dir)
	if err != nil {
		return nil, fmt.Errorf("scopes need a git repository: %w", err)
	}
	return repo, nil
}
