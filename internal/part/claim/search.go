package claim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/internal/part/claim/merge"
	"github.com/docket/docket/record"
)

// SearchClaims returns the standing claims that have all the words or, if there
// are none, some of them: the best first.
func SearchClaims(ctx context.Context, session *core.Session, req api.SearchClaimsRequest) (*api.FoundClaims, error) {
	if req.Limit < 0 || req.Offset < 0 {
		return nil, errors.New("a limit or an offset cannot be negative")
	}
	return read(ctx, session, req.Viewpoint, func(r *reader) (*api.FoundClaims, error) {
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

const maxHydrated = 10_000

// HydrateClaims returns the claims that ids name, in that order and each with its
// state now, whatever the index holds of them.
func HydrateClaims(ctx context.Context, session *core.Session, req api.HydrateClaimsRequest) (*api.FoundClaims, error) {
	if len(req.IDs) > maxHydrated {
		return nil, fmt.Errorf("there are %d ids, over the limit of %d", len(req.IDs), maxHydrated)
	}
	return read(ctx, session, req.Viewpoint, func(r *reader) (*api.FoundClaims, error) {
		h := &hydration{reader: r, seen: map[*merge.Entry]bool{}}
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
	*reader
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

func (r *reader) found(f finds) (result *api.FoundClaims, err error) {
	result = &api.FoundClaims{Contract: r.Engine.ID, More: f.more, Missing: f.missing, Notes: r.notes()}
	if result.Claims, err = r.lines(f.statements); err != nil {
		return nil, err
	}
	result.Conflicts, err = r.conflicts(f.disputes)
	return result, err
}
