package scope

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/docket/docket/internal/part/scope/sensor"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
)

// A ReportRequest asks for a scope's record over a measurement period. The period
// goes by when records were signed, since a commit's dates are the agent's word.
type ReportRequest struct {
	// Name may be left out if there is only one scope.
	Name  string      `json:"name,omitempty"`
	Since record.When `json:"since,omitzero"`
	Until record.When `json:"until,omitzero"`
}

func (r ReportRequest) covers(t record.Time) bool {
	return (r.Since.IsZero() || t >= r.Since.First()) && (r.Until.IsZero() || t <= r.Until.Last())
}

// A Report is what the ledger holds about a scope in a period, and what it lacks.
// It repeats the records; only a check recomputes them.
type Report struct {
	ReportRequest
	// Status is "drift" if any work drifted, else "incomplete" if any is not
	// covered, else "empty" if there was none, and only then "in".
	Status  string  `json:"status"`
	Summary Summary `json:"summary"`
	// Versions are the declaration and its amendments up to the period's end.
	Versions   []Version    `json:"versions"`
	Placements []*Placement `json:"placements"`
	// Gaps holds the period's, and those that the next placement will record,
	// which have no token yet.
	Gaps    []*Gap `json:"gaps"`
	Refused []*Gap `json:"refused"`

	// These three come from the checkout as it is now, whatever the period.
	Unplaced    []string     `json:"unplaced"` // commits and runs
	Others      []Other      `json:"others"`
	Uncommitted *Uncommitted `json:"uncommitted,omitempty"`

	Notes   []string `json:"notes"`
	Measure string   `json:"measure"`
	Pair
}

// A Summary counts what is in a report.
type Summary struct {
	Placed     int `json:"placed"`
	In         int `json:"in"`
	Drift      int `json:"drift"`
	Waiting    int `json:"waiting"` // drift whose corrective pass is open
	WrongWork  int `json:"wrong_work"`
	WrongScope int `json:"wrong_scope"`
	OpenGaps   int `json:"open_gaps"` // and refusals of work that changed something
	Unplaced   int `json:"unplaced"`
}

// A Version is a declaration, with the lattice that its placements lie on.
type Version struct {
	*Declaration
	LaneAnchors int `json:"lane_anchors"`
	// Anchors names each of the 144 rows and columns by the files that it is mostly
	// made of; "" is the statement. There are none if they were evicted.
	Anchors [][]string `json:"anchors"`
}

// Report writes nothing. It is an error if a record is missing without an eviction.
func (d *Desk) Report(ctx context.Context, req ReportRequest) (*Report, error) {
	if !req.Since.IsZero() && !req.Until.IsZero() && req.Until.Last() < req.Since.First() {
		return nil, errors.New("the period ends before it begins")
	}
	name, err := d.only(ctx, req.Name)
	if err != nil {
		return nil, err
	}
	s, err := d.begin(ctx, name)
	if err != nil {
		return nil, err
	}
	defer s.close()
	req.Name = s.name()
	r := &Report{ReportRequest: req, Versions: []Version{}, Placements: []*Placement{}, Gaps: []*Gap{}, Refused: []*Gap{},
		Unplaced: []string{}, Others: []Other{}, Notes: []string{}, Measure: Measure, Pair: Limits()}
	if err := s.intact(); errors.Is(err, ErrMissing) {
		return nil, err
	} else if err != nil {
		r.Notes = append(r.Notes, "a version of the scope was evicted")
	}
	pending, _ := s.holes(record.Key{})
	for _, hole := range pending {
		if hole.Cause == Missing && s.unrecorded(hole) != nil {
			return nil, fmt.Errorf("%w: %s; run `docket audit`, and `docket scope place` to record the gap", ErrMissing, hole.describe())
		}
	}
	if d.Repo == nil {
		r.Notes = append(r.Notes, "no checkout was consulted, so work that was never placed does not show")
	} else {
		lost, err := s.reportCheckout(ctx, r)
		if err != nil {
			return nil, err
		}
		pending = append(pending, lost...)
	}
	if err := s.reportVersions(ctx, r); err != nil {
		return nil, err
	}
	s.reportRecords(r, pending)
	return r, nil
}

// only returns the name or, given "", the token of the one scope that there is.
func (d *Desk) only(ctx context.Context, name string) (string, error) {
	if name != "" {
		return name, nil
	}
	err := d.read(ctx, func(v shelf) error {
		scopes, err := allScopes(v)
		var names []string
		for _, versions := range scopes {
			name, names = versions[0].Token.String(), append(names, versions[0].Name)
		}
		switch {
		case err != nil || len(names) == 1:
			return err
		case len(names) == 0:
			return Undeclared("")
		}
		return fmt.Errorf("name one of the scopes: %s", some(names, len(names)))
	})
	return name, err
}

// reportCheckout adds the work that has no placement, and returns the gaps that
// placing it would record.
func (s *survey) reportCheckout(ctx context.Context, r *Report) ([]*Gap, error) {
	uncommitted := s.uncommitted(ctx)
	sel, err := s.selectWork(ctx, PlaceRequest{})
	if err != nil {
		return nil, err
	}
	for _, u := range sel.units {
		r.Unplaced = append(r.Unplaced, u.Unit())
	}
	r.Others = append(r.Others, sel.others...)
	if r.Uncommitted, err = uncommitted(); err != nil {
		return nil, err
	}
	unwatched, err := s.Repo.Unwatched(ctx, s.tip)
	if err != nil {
		return nil, err
	}
	if len(unwatched) > 0 {
		r.Notes = append(r.Notes, "files that git was told not to watch (assume-unchanged or skip-worktree) count as edited")
		r.Uncommitted = r.Uncommitted.with(unwatched)
	}
	lost, err := s.rewritten(ctx)
	return append(lost, sel.gaps...), err
}

func (s *survey) reportVersions(ctx context.Context, r *Report) error {
	for i, declaration := range s.versions {
		if i > 0 && !r.Until.IsZero() && declaration.Time > r.Until.Last() {
			break
		}
		version := Version{Declaration: declaration, Anchors: [][]string{}}
		switch lane, err := s.lane(ctx, declaration); {
		case err == nil:
			version.LaneAnchors, version.Anchors = lane.Anchors.Lane, anchorFiles(lane.Anchors)
		case ledger.Absent(err) || errors.Is(err, errLater):
			r.Notes = append(r.Notes, fmt.Sprintf("the anchors of version %d cannot be read: %v", declaration.Version, err))
		default:
			return err
		}
		r.Versions = append(r.Versions, version)
	}
	return nil
}

func anchorFiles(a *sensor.Anchors) (names [][]string) {
	for _, files := range a.Files {
		names = append(names, append([]string{}, files...))
	}
	return names
}

func (b *book) reportRecords(r *Report, pending []*Gap) {
	sum := &r.Summary
	for _, p := range b.placements {
		if !r.covers(p.Time) {
			continue
		}
		r.Placements = append(r.Placements, p)
		sum.Drift += one(p.Verdict != In)
		sum.Waiting += one(b.waits(p))
		sum.WrongWork += one(p.Review != nil && p.Review.Wrong == WrongWork)
		sum.WrongScope += one(p.Review != nil && p.Review.Wrong == WrongScope)
	}
	gaps := slices.DeleteFunc(slices.Clone(b.gaps), func(g *Gap) bool { return !r.covers(g.Time) })
	for _, g := range pending {
		if g = b.unrecorded(g); g != nil {
			gaps = append(gaps, g)
		}
	}
	for _, g := range gaps {
		if sum.OpenGaps += one(b.assess(g).Open); g.kind() == GapKind {
			r.Gaps = append(r.Gaps, g)
		} else {
			r.Refused = append(r.Refused, g)
		}
	}
	sum.Placed, sum.In, sum.Unplaced = len(r.Placements), len(r.Placements)-sum.Drift, len(r.Unplaced)
	switch {
	case sum.Drift > 0:
		r.Status = string(Drift)
	case sum.OpenGaps+sum.Unplaced > 0 || r.Uncommitted != nil:
		r.Status = "incomplete"
	case sum.Placed == 0:
		r.Status = "empty"
	default:
		r.Status = string(In)
	}
}

func one(counts bool) int {
	if counts {
		return 1
	}
	return 0
}
