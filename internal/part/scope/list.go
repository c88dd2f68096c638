package scope

import (
	"context"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/core"
)

// Scopes returns the latest version of each scope whose author is trusted.
func Scopes(ctx context.Context, session *core.Session) (*api.ScopesResult, error) {
	return core.Examine(ctx, session, api.CheckOptions{}, (*Examiner).listScopes)
}

func (x *Examiner) listScopes() (*api.ScopesResult, error) {
	result := &api.ScopesResult{Scopes: []api.ScopeStanding{}, ScopeLimits: limits}
	if x.View == nil {
		return result, nil
	}
	v := viewOf(x.Examination)
	scopes, err := allScopes(v)
	for _, versions := range scopes {
		sr, err := readRecords(v, versions)
		if err != nil {
			return nil, err
		}
		result.Scopes = append(result.Scopes, api.ScopeStanding{Scope: sr.latest(), Placed: len(sr.placements), Waiting: len(sr.waiting())})
	}
	return result, err
}

// OpenReviews returns the drift that awaits review, in the named scope or, given "", in all.
func OpenReviews(ctx context.Context, session *core.Session, req api.OpenReviewsRequest) (*api.OpenReviewsResult, error) {
	return core.Examine(ctx, session, api.CheckOptions{}, func(x *core.Examination) (*api.OpenReviewsResult, error) {
		if x.View == nil {
			return nil, errUndeclared(req.Name)
		}
		scopes, err := scopesNamed(viewOf(x), req.Name)
		if err != nil {
			return nil, err
		}
		result := &api.OpenReviewsResult{Open: []api.OpenReview{}, ScopeLimits: limits}
		for _, versions := range scopes {
			sr, err := readRecords(viewOf(x), versions)
			if err != nil {
				return nil, err
			}
			for _, p := range sr.waiting() {
				result.Open = append(result.Open, api.OpenReview{Name: sr.name(), Placement: p})
			}
		}
		return result, nil
	})
}
