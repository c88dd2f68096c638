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
	all, err := readAllRecords(viewOf(x.Examination))
	for _, sr := range all {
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
		scopes, err := recordsNamed(viewOf(x), req.Name)
		result := &api.OpenReviewsResult{Open: []api.OpenReview{}, ScopeLimits: limits}
		for _, sr := range scopes {
			for _, p := range sr.waiting() {
				result.Open = append(result.Open, api.OpenReview{Name: sr.name(), Placement: p})
			}
		}
		return result, err
	})
}

// readAllRecords returns the records of every scope, in the order of their names.
func readAllRecords(v trustedView) ([]*scopeRecords, error) {
	scopes, err := allScopes(v)
	all := make([]*scopeRecords, len(scopes))
	for i, versions := range scopes {
		if all[i], err = readRecords(v, versions[0].Token.String()); err != nil {
			return nil, err
		}
	}
	return all, err
}

// recordsNamed returns the records of one scope or, given "", those of all. It is an error if there is no such scope.
func recordsNamed(v trustedView, name string) ([]*scopeRecords, error) {
	if name != "" {
		sr, err := readRecords(v, name)
		if err != nil {
			return nil, err
		}
		return []*scopeRecords{sr}, nil
	}
	all, err := readAllRecords(v)
	if err == nil && len(all) == 0 {
		err = errUndeclared("")
	}
	return all, err
}
