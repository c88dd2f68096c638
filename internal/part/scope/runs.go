package scope

import (
	"context"
	"fmt"
	"slices"

	"github.com/docket/docket/internal/part/scope/gitrepo"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
)

// A Run is a recorded run that has ended, as far as a scope cares: what the run
// says that it did plays no part.
type Run struct {
	Token  record.Token // of its end
	Agent  string
	Began  ledger.Pos  // its start's place in the log
	Signed record.Time // when its start was signed
	// Before and After are git trees, and Head the commit that it began on. They
	// are empty if the run recorded none.
	Before, After, Head string
	// Partial says that it watched only some paths, so its trees lack any files
	// that it made elsewhere.
	Partial bool
}

// Runs reads recorded runs, which are another part's.
type Runs interface {
	// Find returns the run that a token belongs to, or an error if it has not ended.
	Find(v *ledger.View, token record.Token) (Run, error)
	// Since returns the runs that ended in or after a leaf of the log, if keep accepts the end.
	Since(v *ledger.View, leaf int64, keep func(*ledger.Stored) bool) ([]Run, error)
}

func (r Run) hasTrees() bool { return gitrepo.IsID(r.Before) && gitrepo.IsID(r.After) }

// runUnit returns a run as a unit, under the last version that was logged before
// it began.
func (s *survey) runUnit(r Run) *unit {
	u := &unit{Placement: Placement{Run: r.Token.String(), Trees: []string{r.Before, r.After}}, run: r.Token.ID}
	for _, version := range s.versions {
		if version.pos < r.Began {
			u.version = version
		}
	}
	if u.version == nil {
		u.gap = gapAt(Predates, u.Run)
	} else if r.Partial {
		u.gap = gapAt(Partial, u.Run)
	}
	return u
}

// rivalRun returns the scope that a run answers to, if that is not this one.
func (s *survey) rivalRun(r Run) *rival {
	i := slices.IndexFunc(s.rivals, func(other *rival) bool { return other.otherAgent && other.Agent == r.Agent && other.pos < r.Began })
	if i < 0 {
		return nil
	}
	return s.rivals[i]
}

// namedRun returns the run that the caller asked for.
func (s *survey) namedRun(ctx context.Context, token record.Token) (u *unit, err error) {
	err = s.Session.Read(ctx, func(v *ledger.View) error {
		r, err := s.Runs.Find(v, token)
		switch {
		case err != nil:
			return err
		case !r.hasTrees():
			return fmt.Errorf("%w: %s did not record the trees that it began and ended with, and a run's own account is never scored", ErrEmptyWork, r.Token)
		case s.rivalRun(r) != nil:
			return fmt.Errorf("%s answers to scope %s", r.Token, s.rivalRun(r).Name)
		}
		u = s.runUnit(r)
		return nil
	})
	return u, err
}

// unplacedRuns returns the runs that changed files on the scope's line since it
// was declared, and that the book has not settled.
func (s *survey) unplacedRuns(ctx context.Context) (units []*unit, err error) {
	err = s.read(ctx, func(v shelf) error {
		first := s.versions[0]
		runs, err := s.Runs.Since(v.View, first.pos.Leaf(), v.Accepts)
		for _, r := range runs {
			elsewhere := first.Branch != "" && r.Head != first.Base && !s.line[r.Head] && s.placed[r.Head] == nil
			if r.hasTrees() && r.Before != r.After && r.Began > first.pos && !elsewhere &&
				s.rivalRun(r) == nil && !s.settled(r.Token.String()) {
				units = append(units, s.runUnit(r))
			}
		}
		return err
	})
	return units, err
}
