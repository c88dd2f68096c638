package scope

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/docket/docket/record"
)

// A PlaceRequest asks for work to be placed in a scope.
type PlaceRequest struct {
	Name string `json:"name"`
	// Work is a revision, a range A..B or a run's token. Without it, all work
	// that is not yet placed is.
	Work string `json:"work,omitempty"`
	// Committed says that git has just made the commit at HEAD. The call does
	// nothing unless that commit may be the scope's.
	Committed bool `json:"-"`
	// OnDrift is a shell command to start for each new placement that drifted.
	OnDrift string `json:"-"`
}

// Placed is the answer to a [PlaceRequest].
type Placed struct {
	Name string `json:"name"`
	// Placements are of the work that was asked for, whether new or made earlier.
	Placements []*Placement `json:"placements"`
	// Gaps are those that this call recorded, and all that are open.
	Gaps        []*Gap       `json:"gaps"`
	Refused     []*Gap       `json:"refused"`
	Others      []Other      `json:"others"`
	Uncommitted *Uncommitted `json:"uncommitted,omitempty"`
	// Waiting counts the scope's open corrective passes.
	Waiting int `json:"waiting"`
	// Reviewer says what became of [PlaceRequest.OnDrift], if it was started.
	Reviewer string `json:"reviewer,omitempty"`
	Measure  string `json:"measure"`
	Pair

	unjudged bool // some of the work could not be read
}

// Strayed reports whether the work asked for drifted or could not be judged. If
// there was none, it reports whether earlier drift still awaits its review.
func (p *Placed) Strayed() bool {
	drifted := slices.ContainsFunc(p.Placements, func(p *Placement) bool { return p.Verdict == Drift })
	predates := slices.ContainsFunc(p.Refused, func(g *Gap) bool { return g.Cause == Predates })
	return drifted || predates || p.unjudged || len(p.Placements) == 0 && p.Waiting > 0
}

// Place attests work. Drift is a result, not an error. It is an error if there
// was nothing to attest, but what was recorded about that stays.
func (d *Desk) Place(ctx context.Context, req PlaceRequest) (*Placed, error) {
	s, err := d.begin(ctx, req.Name)
	if err != nil {
		return nil, err
	}
	defer s.close()
	result := &Placed{Name: s.name(), Placements: []*Placement{}, Gaps: []*Gap{}, Refused: []*Gap{}, Others: []Other{},
		Measure: Measure, Pair: Limits()}
	if err := s.intact(); err != nil {
		return nil, err
	}
	uncommitted := func() (*Uncommitted, error) { return nil, nil }
	if !req.Committed {
		uncommitted = s.uncommitted(ctx)
	} else if ours, err := s.mayBeOurs(); err != nil || !ours {
		return result, err
	}
	lanes := s.loadLanes(ctx)
	defer lanes.wait()

	sel, err := s.selectWork(ctx, req)
	if err != nil {
		return nil, err
	}
	lost, err := s.rewritten(ctx)
	if err != nil {
		return nil, err
	}
	holes, _ := s.holes(record.Key{})
	gaps := slices.Concat(holes, lost, sel.gaps)
	recorded, err := s.placeAll(ctx, sel, lanes, gaps)
	if err != nil {
		return nil, err
	}
	if result.Uncommitted, err = uncommitted(); err != nil {
		return nil, err
	}
	s.summarize(result, sel, recorded)
	if i := slices.IndexFunc(recorded, func(g *Gap) bool { return g.Cause == Missing }); i >= 0 {
		return nil, fmt.Errorf("%w: %s (recorded as %s); run `docket audit`", ErrMissing, recorded[i].describe(), recorded[i].Token)
	}
	if req.OnDrift != "" {
		result.Reviewer = startReviewer(req.OnDrift, d.Repo.Dir, result)
	}
	return result, s.nothingToShow(req, result, len(recorded) > 0)
}

// mayBeOurs reports whether the commit that git has just made can be the scope's.
// A rebase is left to finish, since its commits may not be the final ones.
func (s *survey) mayBeOurs() (bool, error) {
	byRival := slices.ContainsFunc(s.rivals, func(r *rival) bool { return r.otherAgent && r.Agent == s.Author.Agent })
	if byRival || s.Repo.Rebasing() || s.latest().Branch == "" {
		return !byRival && !s.Repo.Rebasing(), nil
	}
	head, err := s.Repo.Head()
	return head.Branch == s.latest().Branch, err
}

func (s *survey) summarize(result *Placed, sel *selection, recorded []*Gap) {
	asked, made := slices.Clone(sel.known), map[string]bool{}
	for _, u := range sel.units {
		asked, made[u.Unit()] = append(asked, u.Unit()), u.New
	}
	for _, g := range sel.refused {
		result.Refused = append(result.Refused, s.assess(g))
	}
	for _, unit := range asked {
		switch g := s.verdictless(unit); {
		case s.placed[unit] != nil:
			s.placed[unit].New = made[unit]
			result.Placements = append(result.Placements, s.placed[unit])
		case g != nil && g.kind() == RefusalKind:
			result.Refused = append(result.Refused, s.assess(g))
		default:
			result.unjudged = true
		}
	}
	slices.SortStableFunc(result.Placements, func(a, b *Placement) int { return cmp.Compare(a.pos, b.pos) })
	for _, g := range s.gaps {
		isNew := slices.ContainsFunc(recorded, func(r *Gap) bool { return r.Token == g.Token })
		if g.kind() == GapKind && (s.assess(g).Open || isNew) {
			result.Gaps = append(result.Gaps, g)
		}
	}
	result.unjudged = result.unjudged || slices.ContainsFunc(sel.gaps, func(g *Gap) bool { return g.Cause == Shallow })
	result.Others, result.Waiting = append(result.Others, sel.others...), len(s.waiting())
}

// nothingToShow returns the refusal for a call that would otherwise pass on nothing.
func (s *survey) nothingToShow(req PlaceRequest, result *Placed, recorded bool) error {
	// A clean merge is no surprise among other work, though it is when asked for.
	refused := slices.IndexFunc(result.Refused, func(g *Gap) bool { return g.Cause != CleanMerge || req.Work != "" })
	var err error
	switch {
	case len(result.Placements) > 0 || result.unjudged || req.Committed:
	case refused >= 0:
		err = result.Refused[refused].refusal()
	case req.Work != "" && len(result.Others) > 0:
		err = fmt.Errorf("%s, not to %s", result.Others[0], s.name())
	case len(s.placements) == 0 && !recorded:
		err = fmt.Errorf("%w: nothing has been committed under scope %s since it was declared", ErrEmptyWork, s.name())
	}
	if err != nil && result.Uncommitted != nil {
		err = fmt.Errorf("%w; %s", err, result.Uncommitted)
	}
	return err
}
