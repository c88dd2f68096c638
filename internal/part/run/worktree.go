package run

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/internal/read/source"
	"github.com/docket/docket/internal/read/worktree"
)

// A workTree is the part of a git checkout that a run covers. It is nil outside
// a repository.
type workTree struct {
	repo      *worktree.Repo
	selection worktree.Selection
	// keep leaves the files' contents in git, so that they can be compared later.
	keep   bool
	before *worktree.Snapshot
}

// findWorkTree returns the files under paths, which are relative to the session's
// folder, or else the whole checkout.
func findWorkTree(ctx context.Context, session *core.Session, paths []string, hashed bool) (*workTree, error) {
	var repo *worktree.Repo
	err := worktree.ErrNoRepository
	if session.MayReadRepo() {
		repo, err = worktree.Find(ctx, session.Dir)
	}
	if errors.Is(err, worktree.ErrNoRepository) && len(paths) == 0 {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("the work tree cannot be hashed: %w", err)
	}
	t := &workTree{repo: repo, keep: !hashed}
	for _, name := range paths {
		spec, ok := t.relative(name)
		if !ok {
			return nil, fmt.Errorf("%.200q lies outside the repository", name)
		}
		t.selection.Paths = append(t.selection.Paths, spec)
	}
	slices.Sort(t.selection.Paths)
	for _, own := range session.Private() {
		t.leaveOut(own)
	}
	return t, nil
}

// relative returns a path as seen from the top of the checkout.
func (t *workTree) relative(name string) (string, bool) {
	if !filepath.IsAbs(name) {
		name = path.Join(t.repo.Dir, filepath.ToSlash(name))
		return name, filepath.IsLocal(name)
	}
	if dir, err := filepath.EvalSymlinks(filepath.Dir(name)); err == nil {
		name = filepath.Join(dir, filepath.Base(name))
	}
	name, inside := source.Under(t.repo.Root, name)
	return filepath.ToSlash(name), inside
}

// leaveOut keeps what Docket itself writes from outdating a run. A tracked file
// is covered all the same.
func (t *workTree) leaveOut(name string) {
	name, inside := t.relative(name)
	if inside && name != "." && !strings.HasPrefix(name, ".git/") && !slices.Contains(t.selection.Except, name) {
		t.selection.Except = append(t.selection.Except, name)
	}
}

// leaveOutFile is leaveOut for the file, if any, that a stream is redirected to.
func (t *workTree) leaveOutFile(ctx context.Context, stream any) error {
	file, ok := stream.(*os.File)
	if !ok {
		return nil
	}
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		name, err := t.repo.Untracked(ctx, info)
		if name != "" {
			t.leaveOut(filepath.Join(t.repo.Root, name))
		}
		return err
	}
	return nil
}

// checkout hashes the files for the start of a run.
func (t *workTree) checkout(ctx context.Context) (_ *api.RunCheckout, err error) {
	if t == nil {
		return nil, nil
	}
	if t.before, err = t.repo.Snapshot(ctx, t.selection, t.keep); err != nil {
		return nil, fmt.Errorf("the work tree cannot be hashed: %w", err)
	}
	for _, spec := range t.selection.Paths {
		if matches, err := t.repo.Matches(ctx, spec); err != nil || !matches {
			return nil, errors.Join(err, fmt.Errorf("the path %.200q matches no file, so no edit there could outdate the run", spec))
		}
	}
	return &api.RunCheckout{Dir: t.repo.Dir, Paths: t.selection.Paths, Except: t.selection.Except, Before: treeOf(t.before)}, nil
}

// treeAfter hashes the files for the end of a run. If it cannot, the run ends
// without them, which is better than not at all.
func treeAfter(ctx context.Context, session *core.Session, start api.RunStart) *api.RunTree {
	t, _ := findWorkTree(ctx, session, nil, start.Hashed)
	if t == nil {
		return nil
	}
	if start.Checkout != nil {
		t.selection = selectionOf(start.Checkout)
	}
	after, err := t.repo.Snapshot(ctx, t.selection, t.keep)
	if err != nil {
		return nil
	}
	return new(treeOf(after))
}
