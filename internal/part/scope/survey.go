package scope

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/docket/docket/internal/part/scope/gitrepo"
)

// A survey holds a scope's book against the repository as it is now.
type survey struct {
	*Desk
	*book
	objects *gitrepo.Objects

	tip     gitrepo.Tip     // of the scope's branch, or of HEAD
	graph   gitrepo.Graph   // what has come after the base, on that line and those asked about
	line    map[string]bool // the part of it that the tip reaches
	commits map[string]gitrepo.Commit

	rivals   []*rival
	standing map[string]Cause // Predates or Shallow, for commits that cannot be judged
}

// tips returns the tip of a branch or, given "", of HEAD, and those of others.
func (d *Desk) tips(ctx context.Context, branch string, others []string) (tip gitrepo.Tip, all map[string]gitrepo.Tip, err error) {
	if branch != "" {
		all, err = d.Repo.Branches(ctx, append(others, branch)...)
		return all[branch], all, err
	}
	if tip, err = d.Repo.Head(); err == nil {
		all, err = d.Repo.Branches(ctx, others...)
	}
	return tip, all, err
}

// begin reads a scope's book and finds its tip. The survey must be closed.
func (d *Desk) begin(ctx context.Context, name string) (*survey, error) {
	s := &survey{Desk: d, standing: map[string]Cause{}}
	var scopes [][]*Declaration
	err := d.read(ctx, func(v shelf) (err error) {
		if s.book, err = readBook(v, name); err != nil || s.latest().Agent == "" && s.latest().Branch == "" {
			return err
		}
		scopes, err = allScopes(v)
		return err
	})
	if err != nil || d.Repo == nil {
		return s, err
	}
	var branches []string
	for _, versions := range scopes {
		if r := rivalOf(s.latest(), versions[0]); r != nil {
			if s.rivals = append(s.rivals, r); r.Branch != "" {
				branches = append(branches, r.Branch)
			}
		}
	}
	var tips map[string]gitrepo.Tip
	if s.tip, tips, err = d.tips(ctx, s.latest().Branch, branches); err != nil {
		return nil, err
	}
	for _, r := range s.rivals {
		r.tip = tips[r.Branch].Commit
	}
	s.objects, err = d.Repo.Objects()
	return s, err
}

func (s *survey) close() {
	if s.objects != nil {
		s.objects.Close()
	}
}

// walk reads the commits that the tip, or another head, has added to the base.
func (s *survey) walk(ctx context.Context, head string) (err error) {
	base := s.latest().Base
	args := []string{s.tip.Commit, head, "^" + base}
	for _, r := range s.rivals {
		args = append(args, r.tip, r.Base)
	}
	if s.graph, err = s.Repo.Walk(ctx, args...); err != nil {
		return err
	}
	s.line = s.graph.Ancestors(s.tip.Commit)
	ours := s.graph.Ancestors(s.tip.Commit, head)
	unsettled := slices.DeleteFunc(slices.Clone(s.graph.Order), func(id string) bool { return !ours[id] || s.settled(id) })
	if s.commits, err = s.objects.Commits(ctx, append(unsettled, base)); err != nil {
		return err
	}

	// A commit is later than the base if one of its parents is the base or is
	// later. Git is asked about the rest, because dates can mislead its walk.
	_, hasBase := s.commits[base]
	later := map[string]bool{base: true}
	for _, id := range unsettled {
		commit := s.commits[id]
		later[id] = slices.ContainsFunc(commit.Parents, func(parent string) bool { return later[parent] || s.placed[parent] != nil })
		switch {
		case later[id]:
		case !hasBase && !s.Repo.Shallow:
			return fmt.Errorf("this repository lacks commit %s, where scope %s was declared; fetch it", short(base), s.name())
		case hasBase:
			earlier, err := s.Repo.Reaches(ctx, base, id)
			if err != nil {
				return err
			}
			if later[id] = !earlier && !s.Repo.Shallow; earlier {
				s.standing[id] = Predates
				continue
			}
		}
		switch {
		case s.versions[0].lists(id):
			s.standing[id] = Predates
		case !later[id] || len(s.graph.Parents[id]) < len(commit.Parents):
			s.standing[id] = Shallow
		}
	}
	return nil
}

// unplaced returns, parents first, those of some commits that the book has not settled.
func (s *survey) unplaced(among map[string]bool) []string {
	return slices.DeleteFunc(slices.Clone(s.graph.Order), func(id string) bool { return !among[id] || s.settled(id) })
}

// rewritten returns the gaps for commits that the book names and that history
// has lost. Work on another branch is not lost while a branch holds it.
func (s *survey) rewritten(ctx context.Context) ([]*Gap, error) {
	known := map[string]bool{}
	for _, p := range s.placements {
		// Another author's commits may never have been fetched here.
		if p.Commit != "" && (s.Author == nil || p.Author == s.Author.Public()) {
			known[p.Commit] = true
		}
	}
	maps.DeleteFunc(known, func(id string, _ bool) bool { return s.line[id] || s.has(id, Rewritten) != nil })
	if s.Repo.Shallow || s.tip.Commit == "" {
		return nil, nil
	}
	base := s.latest().Base
	if len(known) > 0 && s.latest().Branch == "" {
		held, err := s.Repo.Walk(ctx, "--branches", "^"+base)
		if err != nil {
			return nil, err
		}
		// A copy on another branch does not excuse a rewrite of the one it was placed on.
		maps.DeleteFunc(known, func(id string, _ bool) bool {
			return held.Has(id) && (s.tip.Branch == "" || s.placed[id].Branch != s.tip.Branch)
		})
	}
	lost := slices.SortedFunc(maps.Keys(known), func(a, b string) int { return s.placed[a].Sequence - s.placed[b].Sequence })

	keepsBase := s.tip.Commit == base || s.has(base, Rewritten) != nil
	for id := range s.line {
		keepsBase = keepsBase || slices.Contains(s.graph.Parents[id], base)
	}
	if !keepsBase && s.latest().Branch == "" { // HEAD may only be visiting an older branch
		var err error
		if keepsBase, err = s.Repo.OnBranch(ctx, base); err != nil {
			return nil, err
		}
	}
	if !keepsBase {
		lost = slices.Insert(lost, 0, base)
	}
	return gapsOver(Rewritten, lost), nil
}

// Uncommitted are edits in the work tree, which no placement covers.
type Uncommitted struct {
	Status string   `json:"status"` // always "not covered"
	Count  int      `json:"count"`
	Paths  []string `json:"paths"` // the first of them
}

// uncommitted starts to look at the work tree, and returns what waits for the
// answer, which is nil if there are no edits.
func (s *survey) uncommitted(ctx context.Context) func() (*Uncommitted, error) {
	var paths []string
	done := make(chan error, 1)
	go func(tip gitrepo.Tip) {
		var err error
		paths, err = s.Repo.Uncommitted(ctx, tip)
		done <- err
	}(s.tip)
	return func() (*Uncommitted, error) {
		if err := <-done; err != nil || len(paths) == 0 {
			return nil, err
		}
		return new(Uncommitted).with(paths), nil
	}
}

// with returns the edits, of which there may be none yet, and some more.
func (u *Uncommitted) with(paths []string) *Uncommitted {
	all := *cmp.Or(u, new(Uncommitted))
	all.Status, all.Count = "not covered", all.Count+len(paths)
	for _, path := range paths[:min(len(paths), maxListed-len(all.Paths))] {
		all.Paths = append(all.Paths, plainPath(path))
	}
	return &all
}

func (u *Uncommitted) String() string {
	return "uncommitted edits are not covered: " + some(u.Paths, u.Count)
}
