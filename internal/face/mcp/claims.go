package mcp

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/docket/docket"
	"github.com/docket/docket/record"
)

const (
	defaultNamespace = "memory"
	maxCandidates    = 8 // of one conflict, in an answer
)

// A belief is a claim in an answer.
type belief struct {
	Token record.Token `json:"token"`
	docket.ClaimKey
	shown
	Context map[string]record.Value `json:"context,omitempty"`
	docket.Validity
	State   string             `json:"state,omitempty"`
	Basis   string             `json:"basis,omitempty"`
	Authors int                `json:"witnesses"`
	Marks   []docket.ClaimMark `json:"marks,omitempty"`
}

func beliefOf(c *docket.Claim) belief {
	marks := c.Marks[:min(len(c.Marks), 3)]
	return belief{c.Token, c.ClaimKey, show(c.Value), c.Context, c.Validity, c.State, c.Basis, c.Witnesses, marks}
}

// A dispute is a conflict in an answer.
type dispute struct {
	ID         string   `json:"id"`
	Status     string   `json:"status"`
	Reason     string   `json:"reason,omitempty"`
	Candidates []belief `json:"candidates"`
	Unlisted   int      `json:"more_candidates,omitempty"`
}

func disputesOf(conflicts ...docket.Conflict) []dispute {
	disputes := make([]dispute, len(conflicts))
	for i, c := range conflicts {
		listed := min(len(c.Candidates), maxCandidates)
		disputes[i] = dispute{ID: c.ID, Status: c.Status, Reason: clip(c.Reason, maxValue), Unlisted: len(c.Candidates) - listed}
		for j := range listed {
			disputes[i].Candidates = append(disputes[i].Candidates, beliefOf(&c.Candidates[j]))
		}
	}
	return disputes
}

type rememberArgs struct {
	Action     string                  `json:"action,omitempty" enum:"add,retract,resolve"`
	Namespace  string                  `json:"namespace,omitempty"`
	Subject    string                  `json:"subject,omitempty"`
	Predicate  string                  `json:"predicate,omitempty"`
	Value      value                   `json:"value,omitempty"`
	Token      record.Token            `json:"token,omitzero" doc:"claim that add corrects, retract drops, or resolve keeps (with value: replaces)"`
	Evidence   []record.Token          `json:"evidence,omitempty"`
	Context    map[string]record.Value `json:"context,omitempty"`
	ValidFrom  *record.Time            `json:"valid_from,omitempty"`
	ValidUntil *record.Time            `json:"valid_until,omitempty"`
	Reason     string                  `json:"reason,omitempty"`
}

func (a *rememberArgs) key() docket.ClaimKey {
	return docket.ClaimKey{Namespace: cmp.Or(a.Namespace, defaultNamespace), Subject: a.Subject, Predicate: a.Predicate}
}

func (a *rememberArgs) validity() docket.Validity {
	return docket.Validity{ValidFrom: a.ValidFrom, ValidUntil: a.ValidUntil}
}

func (a *rememberArgs) tokens() []record.Token {
	if a.Token == (record.Token{}) {
		return nil
	}
	return []record.Token{a.Token}
}

// beliefs shows claims that say the same as one belief, with one token. So correcting or
// retracting that token here applies to all of those claims.
func rememberTool() tool {
	return newTool("remember", "claim/add",
		"Add a claim (subject, predicate, value) to memory shared between agents. "+
			"A different value opens a conflict, and neither wins until resolved.",
		func(ctx context.Context, d *docket.Docket, a rememberArgs) (any, error) {
			switch a.Action {
			case "retract":
				return retract(ctx, d, &a)
			case "resolve":
				return resolve(ctx, d, &a)
			}
			return remember(ctx, d, &a)
		})
}

func remember(ctx context.Context, d *docket.Docket, a *rememberArgs) (any, error) {
	req := docket.AddClaimRequest{
		ClaimKey: a.key(), Value: record.Value(a.Value), Context: a.Context, Validity: a.validity(),
		Evidence: a.Evidence, Supersedes: a.tokens(), Repeats: true,
	}
	if a.Reason != "" {
		req.Provenance, _ = record.ValueOf(map[string]string{"reason": a.Reason}) // text always encodes
	}
	if len(req.Supersedes) > 0 {
		// A correction is about what it corrects, unless it says otherwise.
		found, err := d.HydrateClaims(ctx, docket.HydrateClaimsRequest{IDs: []string{a.Token.String()}})
		if err != nil {
			return nil, err
		}
		for _, old := range found.Claims {
			req.Namespace = cmp.Or(a.Namespace, old.Namespace)
			req.Subject = cmp.Or(a.Subject, old.Subject)
			req.Predicate = cmp.Or(a.Predicate, old.Predicate)
			if req.Context == nil {
				req.Context = old.Context
			}
			req.Validity = cmp.Or(req.Validity, old.Validity)
			req.Kind = old.Kind
		}
	}
	added, err := d.AddClaim(ctx, req)
	if err != nil {
		return nil, err
	}
	return struct {
		belief
		Conflicts []dispute `json:"conflicts,omitempty"`
		Notes     []string  `json:"notes,omitempty"`
	}{beliefOf(&added.Claim), firstPage(disputesOf(added.Conflicts...)), added.Notes}, nil
}

func retract(ctx context.Context, d *docket.Docket, a *rememberArgs) (any, error) {
	req := docket.RetractRequest{Tokens: a.tokens(), Repeats: true, Validity: a.validity(), Reason: a.Reason, Evidence: a.Evidence}
	if len(req.Tokens) == 0 {
		req.Matching = &docket.ClaimMatch{ClaimKey: a.key(), Value: record.Value(a.Value), Context: a.Context}
	}
	result, err := d.Retract(ctx, req)
	if err != nil {
		return nil, err
	}
	return struct {
		Token     record.Token `json:"token"`
		Withdrawn int          `json:"withdrawn"`
		Notes     []string     `json:"notes,omitempty"`
	}{result.Token, len(result.Withdrawn), result.Notes}, nil
}

func resolve(ctx context.Context, d *docket.Docket, a *rememberArgs) (any, error) {
	if len(a.tokens()) == 0 {
		return nil, errors.New("resolve needs the token of a candidate, as beliefs lists them")
	}
	req := docket.ResolveRequest{Select: a.tokens(), Validity: a.validity(), Reason: a.Reason, Evidence: a.Evidence}
	if a.Value != "" {
		// Models often repeat the value of the claim that they keep.
		found, err := d.HydrateClaims(ctx, docket.HydrateClaimsRequest{IDs: []string{a.Token.String()}})
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(found.Claims, func(c docket.Claim) bool { return c.Value.Equal(record.Value(a.Value)) }) {
			req.Conflict = a.Token.String()
			req.Select = nil
			req.Outcome = "replace"
			req.Value = record.Value(a.Value)
		}
	}
	result, err := d.Resolve(ctx, req)
	if err != nil {
		return nil, err
	}
	return struct {
		Token    record.Token `json:"token"`
		Claim    record.Token `json:"claim,omitzero"`
		Conflict dispute      `json:"conflict"`
	}{result.Token, result.Claim, disputesOf(result.Conflict)[0]}, nil
}

func beliefsTool() tool {
	type args struct {
		Query     string      `json:"query,omitempty" doc:"words to search for, instead of subject"`
		Namespace string      `json:"namespace,omitempty"`
		Subject   string      `json:"subject,omitempty"`
		Predicate string      `json:"predicate,omitempty"`
		At        record.When `json:"at,omitzero"`
		Offset    int         `json:"offset,omitempty"`
	}
	return newTool("beliefs", "claim/view", "Look up shared memory: open conflicts, then what is believed.",
		func(ctx context.Context, d *docket.Docket, a args) (any, error) {
			viewpoint := docket.Viewpoint{At: a.At}
			if a.Query == "" {
				key := docket.ClaimKey{Namespace: a.Namespace, Subject: a.Subject, Predicate: a.Predicate}
				view, err := d.ViewClaims(ctx, docket.ViewClaimsRequest{ClaimKey: key, Viewpoint: viewpoint})
				if err != nil {
					return nil, err
				}
				return beliefsPage(slices.Concat(view.Selected, view.Compatible), view.Conflicts, a.Offset, view.Notes), nil
			}
			// Every page is cut from the same hundred best hits, so that pages do not overlap.
			found, err := d.SearchClaims(ctx, docket.SearchClaimsRequest{
				Text: a.Query + " " + a.Subject + " " + a.Predicate, Namespace: a.Namespace, Viewpoint: viewpoint, Limit: 100})
			if err != nil {
				return nil, err
			}
			if found.More {
				found.Notes = append(found.Notes, "more claims match than can be listed; add words")
			}
			return beliefsPage(found.Claims, found.Conflicts, a.Offset, found.Notes), nil
		})
}

// beliefsPage pages through the unsettled conflicts and then the claims, as one list.
func beliefsPage(claims []docket.Claim, conflicts []docket.Conflict, offset int, notes []string) any {
	var all []any
	for _, c := range disputesOf(slices.DeleteFunc(conflicts, func(c docket.Conflict) bool { return c.Settled })...) {
		all = append(all, c)
	}
	for i := range claims {
		if claims[i].State != "disputed" {
			all = append(all, beliefOf(&claims[i]))
		}
	}
	answer := struct {
		Conflicts []dispute `json:"conflicts"`
		Beliefs   []belief  `json:"beliefs"`
		Next      int       `json:"next,omitempty"`
		Notes     []string  `json:"notes,omitempty"`
	}{Conflicts: []dispute{}, Beliefs: []belief{}, Notes: notes}
	all, answer.Next = page(all, offset)
	for _, item := range all {
		switch item := item.(type) {
		case dispute:
			answer.Conflicts = append(answer.Conflicts, item)
		case belief:
			answer.Beliefs = append(answer.Beliefs, item)
		}
	}
	return answer
}
