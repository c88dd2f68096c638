package scope

import (
	"errors"
	"fmt"
	"slices"

	"github.com/docket/docket/internal/part/scope/gitrepo"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
)

// A Cause is why work has no placement.
type Cause string

// Causes of gaps: work that should have a placement that can be recomputed.
const (
	Skipped   Cause = "skipped"   // later commits were placed, and these were not
	Rewritten Cause = "rewritten" // these commits have left the history
	Shallow   Cause = "shallow"   // the clone lacks the history to judge them
	TooLarge  Cause = "too-large" // the diff is over the limit
	NoTrees   Cause = "no-trees"  // the repository lacks a run's trees
	Partial   Cause = "partial"   // a run watched only some paths
	Evicted   Cause = "evicted"   // a placement, or what it rests on, was erased
	Missing   Cause = "missing"   // a placement is gone without an eviction
)

// Causes of refusals: work that was looked at, and can never have a placement.
const (
	Predates   Cause = "predates"   // it existed when the scope was declared
	Unreadable Cause = "unreadable" // it has nothing to score, and no path strays
	Empty      Cause = "empty"      // it changes nothing
	CleanMerge Cause = "merge"      // it adds nothing to the commits that it merges
)

// A Gap names work that has no placement, and says why. It is the body of gap
// and refusal records, whose value is the cause.
type Gap struct {
	Entry `cbor:"-"` // zero if it has not been recorded
	Scope record.ID  `cbor:"scope" json:"-"`
	Cause Cause      `cbor:"-" json:"cause"`

	Commits []string `cbor:"commits,omitempty" json:"commits,omitempty"`
	Runs    []string `cbor:"runs,omitempty" json:"runs,omitempty"`
	// Hole is set for a gap in an author's sequence of placements.
	Hole *Hole `cbor:"hole,omitempty" json:"hole,omitempty"`
	// Unread lists the files of unreadable work.
	Unread []string `cbor:"unread,omitempty" json:"unread,omitempty"`

	Detail string `cbor:"-" json:"detail"`
	// Open says that the work still has no placement, of its own or as rewritten.
	Open bool `cbor:"-" json:"open"`
}

// A Hole is a run of sequence numbers.
type Hole struct {
	Author record.Key `cbor:"author" json:"author"`
	First  int        `cbor:"first" json:"first"`
	Last   int        `cbor:"last" json:"last"`
}

// maxGapCommits keeps a gap's record under the limit.
const maxGapCommits = 10_000

// gapsOver returns the gaps that name some commits: none, if there are none.
func gapsOver(cause Cause, commits []string) (gaps []*Gap) {
	for part := range slices.Chunk(commits, maxGapCommits) {
		gaps = append(gaps, &Gap{Cause: cause, Commits: part})
	}
	return gaps
}

// gapAt returns the gap that names one unit.
func gapAt(cause Cause, unit string) *Gap {
	if gitrepo.IsID(unit) {
		return &Gap{Cause: cause, Commits: []string{unit}}
	}
	return &Gap{Cause: cause, Runs: []string{unit}}
}

func (g *Gap) units() []string { return slices.Concat(g.Commits, g.Runs) }

func (g *Gap) kind() record.Kind {
	if g.Cause == Predates || g.Cause == Unreadable || g.Cause.nothing() {
		return RefusalKind
	}
	return GapKind
}

// nothing reports whether there was no work to cover.
func (c Cause) nothing() bool { return c == Empty || c == CleanMerge }

func parseGap(entry Entry, r *record.Record) (*Gap, error) {
	g := &Gap{Entry: entry}
	cause, err := decode(r, r.Kind, g)
	if g.Cause = Cause(cause); err == nil && g.kind() != r.Kind {
		err = errors.New("its cause does not fit its kind")
	}
	return g, err
}

// record signs a gap, and enters it in the book.
func (d *Desk) record(tx *ledger.Tx, b *book, g *Gap) (err error) {
	g.Scope = b.identity()
	r := &record.Record{Kind: g.kind(), Value: record.Text(string(g.Cause)), Refs: []record.ID{g.Scope}}
	if g.Entry, err = d.add(tx, b.name(), r, g); err == nil {
		b.enterGap(g)
	}
	return err
}

func (g *Gap) describe() string {
	units := some(g.units(), len(g.Commits)+len(g.Runs))
	if h := g.Hole; h != nil {
		number := fmt.Sprintf("placement number %d", h.First)
		if h.Last != h.First {
			number = fmt.Sprintf("placement numbers %d to %d", h.First, h.Last)
		}
		switch {
		case g.Cause == Missing:
			return number + ": not in the ledger, and no eviction says so"
		case units != "":
			return fmt.Sprintf("%s (%s): its diff or its scope was evicted, so it cannot be recomputed", number, units)
		}
		return number + ": evicted"
	}
	switch g.Cause {
	case Skipped:
		return units + ": passed over when later work was placed"
	case Rewritten:
		return units + ": no longer in the history, which was rewritten"
	case Shallow:
		return units + ": this shallow clone lacks earlier commits; run `git fetch --unshallow` and place again"
	case TooLarge:
		return fmt.Sprintf("%s: %v", units, gitrepo.ErrTooLarge)
	case NoTrees:
		return units + ": this repository lacks the trees that the run began and ended with"
	case Partial:
		return units + ": the run watched only some paths, so files that it made elsewhere would not show"
	case Predates:
		return units + ": existed before the scope was declared"
	case Unreadable:
		return fmt.Sprintf("%s: has no text to score, and no path strays: %s", units, some(g.Unread, len(g.Unread)))
	case Empty:
		return units + ": changes nothing"
	case CleanMerge:
		return units + ": a merge that adds nothing of its own"
	}
	return units
}

// refusal returns the error for a call that had nothing else to show.
func (g *Gap) refusal() error {
	if g.Cause == Predates {
		return fmt.Errorf("%w: %s", ErrPredates, g.describe())
	}
	return fmt.Errorf("%w: %s", ErrEmptyWork, g.describe())
}
