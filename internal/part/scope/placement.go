package scope

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/docket/docket/internal/part/scope/gitrepo"
	"github.com/docket/docket/internal/part/scope/sensor"
	"github.com/docket/docket/record"
)

// A Verdict says whether a unit of work stayed in its scope.
type Verdict string

// The verdicts.
const (
	In    Verdict = "in"
	Drift Verdict = "drift"
)

// A Placement attests one unit of work: a commit or a recorded run. Its record's
// value is the verdict. Its inputs are the version of the scope that judged it,
// and then the sealed diff.
type Placement struct {
	Entry `cbor:"-"`
	Scope record.ID `cbor:"scope" json:"-"` // version 1
	// Sequence numbers an author's placements in the scope, from 1.
	Sequence int `cbor:"sequence" json:"sequence"`

	Commit  string   `cbor:"commit,omitempty" json:"commit"`
	Parents []string `cbor:"parents,omitempty" json:"parents,omitempty"`
	Message string   `cbor:"message,omitempty" json:"message,omitempty"` // never scored
	Branch  string   `cbor:"branch,omitempty" json:"branch,omitempty"`   // where it was found
	Run     string   `cbor:"run,omitempty" json:"run,omitempty"`
	Trees   []string `cbor:"trees,omitempty" json:"trees,omitempty"` // a run's, at its start and end

	// Claim is why the work is known to be this scope's and no other's, if it is.
	Claim Claim `cbor:"claim,omitempty" json:"claim,omitempty"`
	// Replaces are the placements of the commits that this one was rebased,
	// amended or squashed from. They are the refs of a commit's record.
	Replaces []record.Token `cbor:"-" json:"replaces,omitempty"`

	Sensor  string `cbor:"sensor" json:"sensor"`
	Vectors string `cbor:"vectors" json:"vectors"` // see [sensor.Sensor.Vectors]
	Outcome

	// The rest is not recorded, but follows from what is.
	Version  record.Token   `cbor:"-" json:"scope"`
	Sealed   []record.Token `cbor:"-" json:"sealed"`
	Reasons  []string       `cbor:"-" json:"reasons"`
	Location string         `cbor:"-" json:"location"`
	New      bool           `cbor:"-" json:"new,omitempty"` // this call made it
	Review   *Review        `cbor:"-" json:"review,omitempty"`
}

// An Outcome is all that the sensor decides, and all that a check computes again.
type Outcome struct {
	Verdict   Verdict `cbor:"-" json:"verdict"`
	Distance  int     `cbor:"distance" json:"distance"`
	Threshold int     `cbor:"threshold" json:"threshold"`
	Lines     int     `cbor:"lines" json:"lines"` // how many were scored

	// Cell is the coordinate: row and column, from 0. The scope is the corner
	// where both are below LaneAnchors.
	Cell        [2]int  `cbor:"cell" json:"cell"`
	LaneAnchors int     `cbor:"lane_anchors" json:"lane_anchors"`
	Walk        [3]Step `cbor:"walk" json:"walk"` // row, column, row
	// Worst is the passage that the distance and the walk were taken on.
	Worst Passage `cbor:"worst" json:"worst"`

	// Each list is cut off at maxListed, and has its full count beside it.
	Drifted      []Passage `cbor:"drifted,omitempty" json:"drifted,omitempty"`
	DriftedCount int       `cbor:"drifted_count,omitempty" json:"drifted_count,omitempty"`
	Outside      []string  `cbor:"outside,omitempty" json:"outside,omitempty"`
	OutsideCount int       `cbor:"outside_count,omitempty" json:"outside_count,omitempty"`
	Unread       []Unread  `cbor:"unread,omitempty" json:"unread,omitempty"`
	UnreadCount  int       `cbor:"unread_count,omitempty" json:"unread_count,omitempty"`
}

const maxListed = 100

// A Step is an anchor on the walk, and the files that it is mostly made of.
type Step struct {
	Anchor int      `cbor:"anchor" json:"anchor"`
	Files  []string `cbor:"files" json:"files"`
}

// A Passage is some lines of one file's diff, with its context.
type Passage struct {
	File     string `cbor:"file" json:"file"`
	First    int    `cbor:"first" json:"first_line"`
	Last     int    `cbor:"last" json:"last_line"`
	Distance int    `cbor:"distance" json:"distance"`
	// Resembles names the anchor outside the scope that pulls it, if it drifted.
	Resembles []string `cbor:"resembles,omitempty" json:"resembles,omitempty"`
}

// An Unread is a file that only the path rule could judge.
type Unread struct {
	File string `cbor:"file" json:"file"`
	Why  string `cbor:"why" json:"why"`
}

// outcomeOf judges a reading, which must not be empty.
func outcomeOf(lane *sensor.Lane, r *sensor.Reading) Outcome {
	passage := func(p sensor.Piece) Passage {
		named := Passage{File: plainPath(p.Path), First: p.First, Last: p.Last, Distance: p.Distance}
		if p.Distance > lane.Threshold {
			named.Resembles = lane.Anchors.Files[p.Anchor]
		}
		return named
	}
	o := Outcome{Verdict: In, Distance: r.Worst.Distance, Threshold: lane.Threshold, Lines: r.Lines,
		Cell: [2]int{r.Walk[2], r.Walk[1]}, LaneAnchors: lane.Anchors.Lane, Worst: passage(r.Worst)}
	for i, anchor := range r.Walk {
		o.Walk[i] = Step{anchor, lane.Anchors.Files[anchor]}
	}
	for _, piece := range r.Pieces {
		if piece.Distance > lane.Threshold {
			o.Drifted = append(o.Drifted, passage(piece))
		}
	}
	slices.SortStableFunc(o.Drifted, func(a, b Passage) int { return b.Distance - a.Distance })
	for _, path := range slices.Compact(r.Outside) {
		o.Outside = append(o.Outside, plainPath(path))
	}
	for _, file := range r.Unread {
		o.Unread = append(o.Unread, Unread{plainPath(file.Path), file.Why})
	}
	o.Drifted, o.DriftedCount = cut(o.Drifted)
	o.Outside, o.OutsideCount = cut(o.Outside)
	o.Unread, o.UnreadCount = cut(o.Unread)
	if o.DriftedCount+o.OutsideCount > 0 {
		o.Verdict = Drift
	}
	return o
}

func cut[T any](list []T) ([]T, int) { return list[:min(len(list), maxListed)], len(list) }

// maxMessage is how much of a commit's message is recorded.
const maxMessage = 4096

func recordedMessage(message string) string {
	return strings.ToValidUTF8(strings.TrimSpace(message[:min(len(message), maxMessage)]), "\uFFFD")
}

func parsePlacement(entry Entry, r *record.Record) (*Placement, error) {
	p := new(Placement)
	verdict, err := decode(r, PlacementKind, p)
	if err != nil {
		return nil, err
	}
	p.Verdict = Verdict(verdict)
	isCommit := p.Run == "" && len(p.Trees) == 0
	isRun := p.Commit == "" && len(p.Parents) == 0 && len(p.Trees) == 2 && isRunToken(p.Run)
	switch {
	case !isCommit && !isRun, slices.ContainsFunc(slices.Concat(p.objects(), p.Parents), func(id string) bool { return !gitrepo.IsID(id) }):
		return nil, errors.New("it names neither a commit nor a run")
	case len(r.Inputs) < 2 || p.Sequence < 1:
		return nil, errors.New("it lacks its scope, its diff or its number")
	}
	for _, id := range r.Refs {
		if isCommit {
			p.Replaces = append(p.Replaces, record.Token{Kind: PlacementKind, ID: id})
		}
	}
	p.settle(entry)
	return p, nil
}

func isRunToken(text string) bool {
	token, err := record.ParseToken(text)
	return err == nil && token.Kind != "" && token.String() == text
}

// settle fills in what follows from the record.
func (p *Placement) settle(entry Entry) {
	p.Entry, p.Version = entry, record.Token{Kind: ScopeKind, ID: entry.inputs[0]}
	for _, id := range entry.inputs[1:] {
		p.Sealed = append(p.Sealed, record.Token{Kind: SealedKind, ID: id})
	}
	p.Reasons, p.Location = p.reasons(), p.location()
}

// Unit returns the commit's id or the run's token.
func (p *Placement) Unit() string { return cmp.Or(p.Commit, p.Run) }

// objects returns what git has to compare to give the unit's diff.
func (p *Placement) objects() []string {
	if p.Run != "" {
		return p.Trees
	}
	return []string{p.Commit}
}

// reasons says why work drifted, under each of the two rules separately.
func (o *Outcome) reasons() []string {
	reasons := []string{}
	if o.OutsideCount > 0 {
		reasons = append(reasons, "path: the scope's globs do not cover "+some(o.Outside, o.OutsideCount))
	}
	const few = 3
	for _, p := range o.Drifted[:min(few, len(o.Drifted))] {
		reasons = append(reasons, fmt.Sprintf("content: %s resembles %s (distance %d, over the threshold of %d)",
			p, anchorName(p.Resembles), p.Distance, o.Threshold))
	}
	if o.DriftedCount > few {
		reasons = append(reasons, fmt.Sprintf("content: so do passages in %d more files", o.DriftedCount-few))
	}
	return reasons
}

// location names the cell and the walk to it.
func (o *Outcome) location() string {
	side := "inside"
	if max(o.Cell[0], o.Cell[1]) >= o.LaneAnchors {
		side = "outside"
	}
	step := func(i int) string {
		return fmt.Sprintf("%d (%s)", o.Walk[i].Anchor, anchorName(o.Walk[i].Files[:min(1, len(o.Walk[i].Files))]))
	}
	return fmt.Sprintf("%s walks from row %s by column %s to row %s, %s the scope's %d×%[6]d corner",
		o.Worst, step(0), step(1), step(2), side, o.LaneAnchors)
}

func (p Passage) String() string {
	switch p.First {
	case 0:
		return "the name " + p.File
	case p.Last:
		return fmt.Sprintf("%s:%d", p.File, p.First)
	}
	return fmt.Sprintf("%s:%d-%d", p.File, p.First, p.Last)
}

func anchorName(files []string) string {
	names := make([]string, len(files))
	for i, file := range files {
		names[i] = cmp.Or(file, "the statement")
	}
	return cmp.Or(strings.Join(names, ", "), "an empty anchor")
}
