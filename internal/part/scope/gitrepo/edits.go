package gitrepo

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/docket/docket/internal/read/git"
)

// inWorkTree returns what a git command lists in the work tree where a tip is
// checked out. If it is checked out nowhere, the list is empty.
func (r *Repo) inWorkTree(ctx context.Context, tip Tip, args ...string) ([]string, error) {
	if _, err := os.Stat(tip.workTree); err != nil || r.bare && tip.workTree == r.Dir {
		return nil, nil //nolint:nilerr // with no work tree there are no edits
	}
	return git.Runner{Dir: tip.workTree}.List(ctx, args...)
}

// Uncommitted returns the paths that are changed, staged or untracked in the
// work tree where a tip is checked out.
func (r *Repo) Uncommitted(ctx context.Context, tip Tip) ([]string, error) {
	paths, err := r.inWorkTree(ctx, tip,
		"status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal", "--ignore-submodules=none")
	for i, entry := range paths {
		paths[i] = entry[len("XY "):]
	}
	return paths, err
}

// Unwatched returns the files whose edits [Repo.Uncommitted] cannot see, since git
// was told not to look at them. Those that a sparse checkout leaves out are not
// among them.
func (r *Repo) Unwatched(ctx context.Context, tip Tip) (paths []string, _ error) {
	entries, err := r.inWorkTree(ctx, tip, "ls-files", "-v", "-z", ":/")
	for _, entry := range entries {
		switch tag, path, _ := strings.Cut(entry, " "); tag {
		case "h": // assume-unchanged
			paths = append(paths, path)
		case "S", "s": // skip-worktree
			if _, err := os.Lstat(filepath.Join(tip.workTree, path)); err == nil {
				paths = append(paths, path)
			}
		}
	}
	return paths, err
}

// Tracked returns the paths that are in the index of the work tree where a tip is checked
// out, or in a commit. A commit that the repository lacks adds none.
func (r *Repo) Tracked(ctx context.Context, tip Tip, commit string) (map[string]bool, error) {
	args := []string{"ls-files", "-z", "--full-name"}
	if id, err := r.Resolve(ctx, commit); err == nil {
		args = append(args, "--with-tree="+id)
	}
	paths, err := r.inWorkTree(ctx, tip, append(args, ":/")...)
	tracked := make(map[string]bool, len(paths))
	for _, path := range paths {
		tracked[path] = true
	}
	return tracked, err
}
