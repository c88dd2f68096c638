package docket

import (
	"context"
	"slices"

	"github.com/docket/docket/internal/part/claim/merge"
	"github.com/docket/docket/record"
)

// A ViewClaimsRequest asks what is believed about the selected keys.
type ViewClaimsRequest struct {
	ClaimKey
	Viewpoint
}

// A ClaimView is what a set of operations comes to under a contract. Replicas
// that hold the same operations get the same one.
type ClaimView struct {
	// Token is set by [Docket.CiteView].
	Token record.Token `json:"token,omitzero"`
	// Contract is the id of the contract.
	Contract string `json:"contract"`
	// Digest covers the contract, the question, the operations, their authors,
	// At, and the beliefs and conflicts that follow.
	Digest record.Digest `json:"digest"`
	// Operations is how many it rests on, and OperationSet the digest of their ids.
	Operations   int           `json:"operations"`
	OperationSet record.Digest `json:"operation_set"`
	Authors      []record.Key  `json:"authors"`
	// At is the time asked about. For now, it is the latest moment at which a
	// validity began or ended, so that the digest does not change with the clock.
	At record.When `json:"at,omitzero"`

	// Selected are the beliefs, in the order of their keys. A disputed key has
	// none, unless a resolver was asked to guess.
	Selected []Claim `json:"selected"`
	// Compatible are neither selected nor disputed. Only the StateFuse profile has any.
	Compatible []Claim `json:"compatible,omitempty"`
	// Conflicts include those that are settled.
	Conflicts []Conflict `json:"conflicts"`
	// Inapplicable counts the claims that hold at another time or in another context.
	Inapplicable int          `json:"inapplicable,omitempty"`
	Bans         []ClaimEvent `json:"bans,omitempty"`
	// Decisions are all that stand, in a view of every namespace. In any other,
	// they are those that a detector reads.
	Decisions []ClaimEvent `json:"decisions,omitempty"`
	Ignored   []ClaimEvent `json:"ignored,omitempty"`
	Notes     []string     `json:"notes,omitempty"`
}

// ViewClaims returns the beliefs and the conflicts. With a namespace, its cost
// follows what is selected, and not the size of the ledger.
func (d *Docket) ViewClaims(ctx context.Context, req ViewClaimsRequest) (*ClaimView, error) {
	return readClaims(ctx, d, req.Viewpoint, func(r *claimReader) (*ClaimView, error) {
		view, err := r.View(merge.Key(req.ClaimKey))
		if err != nil {
			return nil, err
		}
		return r.view(view)
	})
}

// CiteView is [Docket.ViewClaims], and also records the view. Whoever checks its
// token computes it again from its operations. That does not show that no
// operation was left out.
func (d *Docket) CiteView(ctx context.Context, req ViewClaimsRequest) (*ClaimView, error) {
	return writeClaims(ctx, d, req.Viewpoint, func(w *claimWriter) (*ClaimView, error) {
		view, err := w.View(merge.Key(req.ClaimKey))
		if err != nil {
			return nil, err
		}
		r, err := view.Record(w.Now != nil)
		if err != nil {
			return nil, err
		}
		result, err := w.view(view)
		if err != nil {
			return nil, err
		}
		at := req.At
		if w.Now != nil {
			at = record.Instant(*w.Now)
		}
		s, err := w.tx.Add(w.me, r, at)
		if err != nil {
			return nil, err
		}
		result.Token = s.Token()
		return result, nil
	})
}

func (r *claimReader) view(view *merge.View) (result *ClaimView, err error) {
	pin := view.Pin()
	result = &ClaimView{
		Contract: view.Engine.ID, Digest: pin.Digest, Operations: view.Ops.Len(), OperationSet: pin.Ops,
		Authors: append([]record.Key{}, pin.Authors...), At: view.Query.At,
		Bans: eventsOf(view.Bans), Decisions: eventsOf(view.Decisions), Ignored: ignoredIn(view), Notes: r.notes(),
	}
	for _, e := range view.Entries {
		if e.State == merge.Inapplicable {
			result.Inapplicable++
		}
	}
	if result.Selected, err = r.lines(view.Selected); err != nil {
		return nil, err
	}
	if result.Compatible, err = r.lines(view.Compatible); err != nil {
		return nil, err
	}
	result.Conflicts, err = r.conflicts(view.Conflicts)
	return result, err
}

// A ConflictsRequest asks for the conflicts that touch the selected keys.
type ConflictsRequest struct {
	ClaimKey
	Viewpoint
	// All includes those that are settled.
	All bool `json:"all,omitempty"`
	// Policy asks for advice on each: "preserve", "latest-write-wins" or "causal".
	Policy string `json:"policy,omitempty"`
	// The last two policies abstain unless the caller vouches that a newer value
	// replaces an older one, and that the claims' times or vector clocks are true.
	AssumeReplacement bool `json:"assume_replacement,omitempty"`
	AssumeOrdering    bool `json:"assume_ordering,omitempty"`
}

// A ConflictsResult lists conflicts in the order of their keys.
type ConflictsResult struct {
	Contract  string     `json:"contract"`
	Conflicts []Conflict `json:"conflicts"`
	Notes     []string   `json:"notes,omitempty"`
}

// Conflicts returns the disagreements that wait for someone to settle them.
func (d *Docket) Conflicts(ctx context.Context, req ConflictsRequest) (*ConflictsResult, error) {
	advise, err := merge.Adviser(req.Policy, merge.Assurances{Replacement: req.AssumeReplacement, Ordering: req.AssumeOrdering})
	if err != nil && req.Policy != "" {
		return nil, err
	}
	return readClaims(ctx, d, req.Viewpoint, func(r *claimReader) (*ConflictsResult, error) {
		view, err := r.View(merge.Key(req.ClaimKey))
		if err != nil {
			return nil, err
		}
		found := view.Conflicts
		if !req.All {
			found = slices.DeleteFunc(found, (*merge.Conflict).Settled)
		}
		result := &ConflictsResult{Contract: view.Engine.ID, Notes: r.notes()}
		if result.Conflicts, err = r.conflicts(found); err != nil || advise == nil {
			return result, err
		}
		for i, c := range found {
			pick, reason := advise(c)
			if result.Conflicts[i].Advice = (&Advice{Reason: reason}); pick != nil {
				result.Conflicts[i].Advice.Pick = pick.Line().Token()
			}
		}
		return result, nil
	})
}

// A NamespacesRequest asks for the namespaces whose names start with Prefix.
type NamespacesRequest struct {
	Prefix string `json:"prefix,omitempty"`
	Viewpoint
}

// A Namespace counts what stands under one name.
type Namespace struct {
	Name    string `json:"name"`
	Beliefs int    `json:"beliefs"`
	// Conflicts counts those that are not settled.
	Conflicts int `json:"conflicts"`
}

// A NamespacesResult lists namespaces in the order of their names' bytes.
type NamespacesResult struct {
	Namespaces []Namespace `json:"namespaces"`
}

// Namespaces returns those that have a belief or an unsettled conflict.
func (d *Docket) Namespaces(ctx context.Context, req NamespacesRequest) (*NamespacesResult, error) {
	return readClaims(ctx, d, req.Viewpoint, func(r *claimReader) (*NamespacesResult, error) {
		names, err := r.Namespaces(req.Prefix)
		if err != nil {
			return nil, err
		}
		result := &NamespacesResult{Namespaces: []Namespace{}}
		for _, name := range names {
			view, err := r.View(merge.Key{Namespace: name})
			if err != nil {
				return nil, err
			}
			n := Namespace{name, len(view.Selected) + len(view.Compatible), len(slices.DeleteFunc(view.Conflicts, (*merge.Conflict).Settled))}
			if n.Beliefs+n.Conflicts > 0 {
				result.Namespaces = append(result.Namespaces, n)
			}
		}
		return result, nil
	})
}
