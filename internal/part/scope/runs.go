package scope

import (
	"context"
	"fmt"
	"slices"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/internal/part/run"
	"github.com/docket/docket/internal/part/scope/gitrepo"
	"github.com/docket/docket/internal/part/scope/patch"
	"github.com/docket/docket/internal/read/git"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
)

// A recordedRun is a recorded run that has ended, as far as a scope cares: what the run
// says that it did plays no part.
type recordedRun struct {
	Token record.Token // of its end
	Agent string
	Began int64 // its start's place in the log
	Start *ledger.Stored
	// Before and After are git trees, and Head the commit that it began on. They
	// are empty if the run recorded none.
	Before, After, Head string
	// Partial says that it watched only some paths, so its trees lack any files
	// that it made elsewhere.
	Partial bool
}

func (r recordedRun) hasTrees() bool { return git.IsID(r.Before) && git.IsID(r.After) }

// runUnit returns a run as a unit, under the last version that was logged before
// it began.
func (s *survey) runUnit(r recordedRun) *unit {
	u := &unit{Placement: api.Placement{Run: r.Token.String(), Trees: []string{r.Before, r.After}}, run: r.Token.ID, head: r.Head}
	for _, version := range s.versions {
		if version.Position < r.Began {
			u.version = version
		}
	}
	if u.version == nil {
		u.gap = gapAt(api.CausePredates, u.Run)
	} else if r.Partial {
		u.gap = gapAt(api.CausePartial, u.Run)
	}
	return u
}

// rivalRun returns the scope that a run answers to, if that is not this one.
func (s *survey) rivalRun(r recordedRun) *rival {
	i := slices.IndexFunc(s.rivals, func(other *rival) bool {
		return other.otherAgent && other.Agent == r.Agent && other.Position < r.Began
	})
	if i < 0 {
		return nil
	}
	return s.rivals[i]
}

// namedRun returns the run that the caller asked for.
func (s *survey) namedRun(ctx context.Context, token record.Token) (*unit, error) {
	r, err := core.Read(ctx, s.session, func(v *ledger.View) (recordedRun, error) { return findRun(v, token) })
	switch {
	case err != nil:
		return nil, err
	case !r.hasTrees():
		return nil, fmt.Errorf("%w: %s did not record the trees that it began and ended with, and a run's own account is never scored",
			ErrEmptyWork, r.Token)
	case s.rivalRun(r) != nil:
		return nil, fmt.Errorf("%s answers to scope %s", r.Token, s.rivalRun(r).Name)
	}
	u := s.runUnit(r)
	u.named = !s.session.Confined() // an agent cannot agree, for the user, to disclose a file
	return u, nil
}

// keepUntrackedOut makes a gap of a run whose diff has a file that git does not track. A
// placement holds its diff and travels by sync, so it would publish that file. The run
// can be placed once the file is added to git, or when the user names the run.
func (s *survey) keepUntrackedOut(ctx context.Context, u *unit) error {
	tracked, err := s.repo.Tracked(ctx, s.tip, u.head)
	if err != nil {
		return err
	}
	isUntracked := func(path string) bool { return path != "" && !tracked[path] }
	if slices.ContainsFunc(u.files, func(f patch.File) bool { return isUntracked(f.Old) || isUntracked(f.New) }) {
		u.diff, u.files = nil, nil
		u.gap = gapAt(api.CauseUntracked, u.Run)
	}
	return nil
}

// unplacedRuns returns the runs that changed files on the scope's line since it
// was declared, and that are not settled.
func (s *survey) unplacedRuns(ctx context.Context) (units []*unit, err error) {
	err = read(ctx, s.session, func(v trustedView) error {
		first := s.versions[0]
		runs, err := runsSince(v, ledger.Pos(first.Position).Leaf())
		for _, r := range runs {
			elsewhere := first.Branch != "" && r.Head != first.Base && !s.line[r.Head] && s.placed[r.Head] == nil
			if r.hasTrees() && r.Before != r.After && r.Began > first.Position && !elsewhere &&
				s.rivalRun(r) == nil && !s.settled(r.Token.String()) {
				units = append(units, s.runUnit(r))
			}
		}
		return err
	})
	return units, err
}

// writeRunTrees makes two trees that differ as those of a run do, from the ledger's redacted
// copies of its uncommitted files. exact says that nothing in them was redacted or left out.
func writeRunTrees(
	ctx context.Context, v *ledger.View, dir string, objects *gitrepo.Objects, token record.Token,
) (ids []string, exact bool, err error) {
	r, err := run.Find(v, token)
	if err == nil {
		err = run.LoadEnd(v, r)
	}
	if err != nil {
		return nil, false, err
	}
	if r.Checkout == nil || r.End == nil || r.End.After == nil {
		return nil, false, run.ErrTreeUnknown
	}
	trees, err := run.OpenTrees(ctx, v, dir, token)
	if err != nil {
		return nil, false, err
	}
	return trees.Write(ctx, objects.Scratch(), r.Checkout.Before, *r.End.After)
}

// runDiff returns the diff of a run whose trees git does not have.
func (s *survey) runDiff(ctx context.Context, u *unit) ([]byte, error) {
	ids, err := core.Read(ctx, s.session, func(v *ledger.View) ([]string, error) {
		ids, _, err := writeRunTrees(ctx, v, s.session.Dir, s.objects, record.Token{Kind: run.EndKind, ID: u.run})
		return ids, err
	})
	if err != nil {
		return nil, err
	}
	return s.objects.Diff(ctx, ids...)
}

// findRun returns the run that a token belongs to, or an error if it has not ended.
func findRun(v *ledger.View, token record.Token) (recordedRun, error) {
	r, err := run.Find(v, token)
	if err == nil {
		err = run.LoadEnd(v, r)
	}
	if err != nil {
		return recordedRun{}, err
	}
	if r.End == nil {
		return recordedRun{}, fmt.Errorf("%s has not ended", r.ID)
	}
	start, err := v.Get(r.ID.ID)
	if err != nil {
		return recordedRun{}, err
	}
	found := recordedRun{Token: r.End.Token, Agent: r.Agent, Began: int64(start.Pos), Start: start}
	if r.Checkout != nil && r.End.After != nil {
		found.Before, found.After, found.Head = r.Checkout.Before.Git, r.End.After.Git, r.Checkout.Before.Head
		found.Partial = len(r.Checkout.Paths) > 0 && !slices.Contains(r.Checkout.Paths, ".")
	}
	return found, nil
}

// runsSince returns the runs that a trusted author ended in or after a leaf of the log.
func runsSince(v trustedView, leaf int64) (runs []recordedRun, _ error) {
	for end, err := range v.Scan(run.EndKind, leaf) {
		if err != nil {
			return nil, err
		}
		if !v.accepts(end) {
			continue
		}
		switch found, err := findRun(v.View, end.Token()); {
		case err == nil && found.Token == end.Token():
			runs = append(runs, found)
		case err != nil && !ledger.Absent(err):
			return nil, fmt.Errorf("%s: %w", end.Token(), err)
		}
	}
	return runs, nil
}
