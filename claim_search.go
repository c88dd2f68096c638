package docket

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/docket/docket/internal/part/claim/merge"
	"github.com/docket/docket/record"
)

// A SearchClaimsRequest looks for words in claims' subjects, predicates, values and contexts.
type SearchClaimsRequest struct {
	Text string `json:"text"`
	// Namespace is the one to search. The default is all.
	Namespace string `json:"namespace,omitempty"`
	Viewpoint
	// Limit is the most claims to return, after skipping Offset. The default is 20.
	Limit  int `json:"limit,omitempty"`
	Offset int `json:"offset,omitempty"`
}

// FoundClaims are claims as they stand now, with the conflicts that they are in.
type FoundClaims struct {
	Contract  string     `json:"contract"`
	Claims    []Claim    `json:"claims"`
	Conflicts []Conflict `json:"conflicts"`
	// More says that the limit left some out.
	More bool `json:"more,omitempty"`
	// Missing are the ids that name nothing, or no longer do.
	Missing []string `json:"missing,omitempty"`
	Notes   []string `json:"notes,omitempty"`
}

// SearchClaims returns the standing claims that have all the words or, if there
// are none, some of them: the best first. It never finds one that is withdrawn.
func (d *Docket) SearchClaims(ctx context.Context, req SearchClaimsRequest) (*FoundClaims, error) {
	if req.Limit < 0 || req.Offset < 0 {
		return nil, errors.New("a limit or an offset cannot be negative")
	}
	return readClaims(ctx, d, req.Viewpoint, func(r *claimReader) (*FoundClaims, error) {
		var found finds
		seen, skip := map[*merge.Entry]bool{}, req.Offset
		for hit, err := range r.Search(req.Text, req.Namespace) {
			if err != nil {
				return nil, err
			}
			if seen[hit.Entry] {
				continue
			}
			line := hit.Line()
			for _, e := range line.Claims {
				seen[e] = true
			}
			if skip--; skip >= 0 {
				continue
			}
			if found.more = len(found.statements) == cmp.Or(req.Limit, 20); found.more {
				break
			}
			found.statements = append(found.statements, line)
			found.addConflicts(conflictsWith(hit.View, hit.Entry)...)
		}
		return r.found(found)
	})
}

// A HydrateClaimsRequest holds the ids that an outside index returned.
type HydrateClaimsRequest struct {
	// IDs are claims' tokens, the ids that imported claims had, or conflicts' ids.
	// The prefixes "statefuse:claim:" and "statefuse:conflict:" are understood.
	IDs []string `json:"ids"`
	Viewpoint
}

const maxHydrated = 10_000

// HydrateClaims returns the claims that ids name, in that order and each with its
// state now, whatever the index holds of them. The conflicts are all those on
// their keys, so a stale hit still shows a newer dispute.
func (d *Docket) HydrateClaims(ctx context.Context, req HydrateClaimsRequest) (*FoundClaims, error) {
	if len(req.IDs) > maxHydrated {
		return nil, fmt.Errorf("there are %d ids, over the limit of %d", len(req.IDs), maxHydrated)
	}
	return readClaims(ctx, d, req.Viewpoint, func(r *claimReader) (*FoundClaims, error) {
		h := &hydration{claimReader: r, seen: map[*merge.Entry]bool{}}
		for _, id := range req.IDs {
			known, err := h.add(id)
			if err != nil {
				return nil, err
			}
			if !known {
				h.missing = append(h.missing, id)
			}
		}
		return r.found(h.finds)
	})
}

type hydration struct {
	*claimReader
	finds
	seen map[*merge.Entry]bool
	byID map[string]*merge.Conflict // every conflict, once one is asked for
}

func (h *hydration) add(id string) (known bool, _ error) {
	if id := strings.TrimPrefix(id, "statefuse:conflict:"); strings.HasPrefix(id, conflictPrefix) {
		return h.addConflict(id)
	}
	ref := merge.Named(strings.TrimPrefix(id, "statefuse:claim:"))
	if token, err := record.ParseToken(id); err == nil {
		ref = merge.RefOf(token.ID)
	}
	claims, err := h.Claims(ref)
	for _, c := range claims {
		e, view, err := h.Entry(c)
		if err != nil {
			return false, err
		}
		if !h.seen[e] {
			h.seen[e], h.statements = true, append(h.statements, e.Alone())
			h.addConflicts(view.Conflicts...)
		}
	}
	return len(claims) > 0, err
}

func (h *hydration) addConflict(id string) (known bool, _ error) {
	if h.byID == nil {
		view, err := h.View(merge.Key{})
		if err != nil {
			return false, err
		}
		h.byID = map[string]*merge.Conflict{}
		for _, c := range view.Conflicts {
			h.byID[c.ID] = c
		}
	}
	if h.byID[id] != nil {
		h.addConflicts(h.byID[id])
	}
	return h.byID[id] != nil, nil
}

// finds are [FoundClaims] in the making.
type finds struct {
	statements []merge.Belief
	disputes   []*merge.Conflict
	listed     map[string]bool // the ids of disputes
	more       bool
	missing    []string
}

func (f *finds) addConflicts(conflicts ...*merge.Conflict) {
	if f.listed == nil {
		f.listed = map[string]bool{}
	}
	for _, c := range conflicts {
		if !f.listed[c.ID] {
			f.listed[c.ID], f.disputes = true, append(f.disputes, c)
		}
	}
}

func (r *claimReader) found(f finds) (result *FoundClaims, err error) {
	result = &FoundClaims{Contract: r.Engine.ID, More: f.more, Missing: f.missing, Notes: r.notes()}
	if result.Claims, err = r.lines(f.statements); err != nil {
		return nil, err
	}
	result.Conflicts, err = r.conflicts(f.disputes)
	return result, err
}
