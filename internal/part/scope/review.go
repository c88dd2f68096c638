package scope

import (
	"context"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
)

func parseReview(entry api.ScopeEntry, r *record.Record) (*api.DriftReview, error) {
	review := &api.DriftReview{ScopeEntry: entry}
	var err error
	if review.Wrong, err = decode(r, ReviewKind, review); err != nil {
		return nil, err
	}
	if len(r.Inputs) != 1 || review.Wrong != api.WrongWork && review.Wrong != api.WrongScope {
		return nil, errors.New("it names no placement, or finds neither the work nor the scope wrong")
	}
	review.Placement = record.Token{Kind: PlacementKind, ID: r.Inputs[0]}
	return review, nil
}

// ReviewDrift records whether the work or the scope was wrong. A second review of a
// placement supersedes the first.
func ReviewDrift(ctx context.Context, session *core.Session, req api.ReviewDriftRequest) (*api.ReviewDriftResult, error) {
	if err := requireLedger(ctx, session, ""); err != nil {
		return nil, err
	}
	switch {
	case req.Wrong != api.WrongWork && req.Wrong != api.WrongScope:
		return nil, fmt.Errorf("say what was wrong: %q or %q", api.WrongWork, api.WrongScope)
	case len(req.Note) > maxStatement || !utf8.ValidString(req.Note):
		return nil, fmt.Errorf("a note must be UTF-8 text of up to %d bytes", maxStatement)
	}
	return core.Write(ctx, session, func(tx *ledger.Tx, me *ledger.Author) (*api.ReviewDriftResult, error) {
		s, err := tx.Resolve(req.Placement)
		if err != nil {
			return nil, err
		}
		p, err := parsePlacement(entryOf(s), s.Record)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", s.Token(), err)
		}
		if p.Verdict != api.VerdictDrift {
			return nil, fmt.Errorf("%s did not drift, so there is nothing to review", p.Token)
		}
		r := &record.Record{Kind: ReviewKind, Value: record.Text(req.Wrong), Inputs: []record.ID{s.ID}}
		for earlier, err := range tx.Citing(s.ID, ledger.ByInputs) {
			if err != nil {
				return nil, err
			}
			if earlier.Kind == ReviewKind {
				r.Supersedes = []record.ID{earlier.ID}
			}
		}
		review := &api.DriftReview{Placement: p.Token, Wrong: req.Wrong, Note: req.Note}
		review.ScopeEntry, err = writer{tx, me, s.Subject}.add(r, review)
		return &api.ReviewDriftResult{DriftReview: review, Name: s.Subject, ScopeLimits: limits}, err
	})
}
