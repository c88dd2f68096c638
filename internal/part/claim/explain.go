package claim

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/internal/part/claim/merge"
	"github.com/docket/docket/record"
)

const maxClashes = 100

// Explain returns every claim on a key with what has become of it, and the
// records that brought that about.
func Explain(ctx context.Context, session *core.Session, req api.ExplainRequest) (*api.Explanation, error) {
	if (req.ID == "") == (req.Subject == "") || req.ID == "" && (req.Namespace == "" || req.Predicate == "") {
		return nil, errors.New("name either a claim or a conflict, or a namespace, subject and predicate")
	}
	return read(ctx, session, req.Viewpoint, func(r *reader) (*api.Explanation, error) {
		key := merge.Key(req.ClaimKey)
		token, notToken := record.ParseToken(req.ID)
		switch {
		case notToken == nil:
			c, err := r.claim(token)
			if err != nil {
				return nil, err
			}
			key = c.Key
		case req.ID != "":
			_, c, err := r.findConflict(req.ID, req.Namespace, nil)
			if err != nil {
				return nil, err
			}
			key = c.Site.Key
		}
		view, err := r.viewOfKey(key)
		if err != nil {
			return nil, err
		}
		return r.explain(view, view.Entry(token.ID))
	})
}

func (r *reader) explain(view *merge.View, asked *merge.Entry) (result *api.Explanation, err error) {
	result = &api.Explanation{Contract: view.Engine.ID, Clashes: clashesIn(view), History: historyOf(view), Notes: r.notes()}
	if rule, ok := view.Engine.Contract.Predicates[view.Query.Select.Predicate]; ok {
		if result.Rule, err = record.ValueOf(rule); err != nil {
			return nil, err
		}
	}
	statements := merge.Statements(view.Entries)
	if i := slices.IndexFunc(statements, func(b merge.Belief) bool { return slices.Contains(b.Claims, asked) }); i >= 0 {
		first := statements[i]
		first.Entry = asked
		statements = slices.Insert(slices.Delete(statements, i, i+1), 0, first)
	}
	if result.Claims, err = r.claimResults(statements); err != nil {
		return nil, err
	}
	result.Conflicts, err = r.conflictResults(view.Conflicts)
	return result, err
}

func clashesIn(view *merge.View) (clashes []api.Clash) {
	for _, c := range view.Conflicts {
		var entries []*merge.Entry
		for _, line := range merge.Statements(c.Candidates) {
			entries = append(entries, line.Entry)
		}
		for a, b := range c.Pairs(entries) {
			if len(clashes) == maxClashes {
				return clashes
			}
			valid, context := merge.Overlap(a.Claim, b.Claim)
			pair := [2]record.Token{a.Token(), b.Token()}
			clashes = append(clashes, api.Clash{Claims: pair, Validity: validityOf(valid), Context: context})
		}
	}
	return clashes
}

func historyOf(view *merge.View) []api.ClaimEvent {
	history := slices.Concat(eventsOf(view.Ops.Retractions), eventsOf(view.Ops.Bans), eventsOf(view.Ops.Rulings))
	ignored := map[record.Token]string{}
	for _, e := range view.Ignored {
		ignored[e.Token()] = e.Reason
	}
	for i := range history {
		history[i].Ignored = ignored[history[i].Token]
	}
	// A claim that supersedes others is among the claims already.
	history = slices.DeleteFunc(history, func(e api.ClaimEvent) bool { return e.Token.Kind == merge.KindClaim && e.Ignored == "" })
	slices.SortFunc(history, func(a, b api.ClaimEvent) int {
		return cmp.Or(cmp.Compare(a.MadeAt, b.MadeAt), slices.Compare(a.Token.ID[:], b.Token.ID[:]))
	})
	return append([]api.ClaimEvent{}, history...)
}
