// Package worktree hashes the files of a git checkout as they are on disk,
// uncommitted edits and untracked files included, so that the hash can later be
// compared with the checkout or with a commit.
//
// It works in a copy of the index, and so changes nothing that git status shows.
// Files that git ignores are not covered.
package worktree

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/docket/docket/internal/read/git"
	"github.com/docket/docket/record"
)

// ErrNoRepository means that a folder is not in a git checkout.
var ErrNoRepository = errors.New("not in a git repository")

// A Repo is a git checkout.
type Repo struct {
	Root string // the top folder
	Dir  string // the folder that it was found from, relative to Root, with slashes

	git            git.Runner // in Root
	index, objects string
	inspecting     bool // the repository's own filters are not run
}

// Find returns the checkout that holds dir.
func Find(ctx context.Context, dir string) (*Repo, error) {
	out, err := git.Runner{Dir: dir}.Output(ctx, "rev-parse", "--path-format=absolute",
		"--show-toplevel", "--git-path", "index", "--git-path", "objects", "--show-prefix")
	if errors.Is(err, exec.ErrNotFound) || err != nil && strings.Contains(err.Error(), "not a git repository") {
		return nil, ErrNoRepository
	}
	if err != nil {
		return nil, err
	}
	lines := strings.Split(out, "\n")
	if len(lines) != 4 {
		return nil, fmt.Errorf("the path of %q has a line break in it", dir)
	}
	return &Repo{
		Root: lines[0], Dir: filepath.ToSlash(filepath.Clean(lines[3])),
		git: git.Runner{Dir: lines[0]}, index: lines[1], objects: lines[2],
	}, nil
}

// A Selection says which files a hash covers.
type Selection struct {
	Paths []string // git pathspecs, relative to the root; none means every file
	// Except are untracked files or folders to leave out, such as the file that
	// takes a command's output.
	Except []string
}

func (s Selection) leavesOut(name string) bool {
	// Exporting the proof of a run must not make that run stale.
	return strings.HasSuffix(name, ".docket") ||
		slices.ContainsFunc(s.Except, func(except string) bool { return strings.HasPrefix(name+"/", except+"/") })
}

// A Snapshot is the state of the selected files.
type Snapshot struct {
	// Digest is the hash of what "git ls-files --stage -z" prints for them,
	// followed by the digest of each submodule that has uncommitted edits.
	Digest record.Digest
	// Tree is the git tree of all tracked files and the selected untracked ones.
	Tree string
	// Head is the commit that was checked out, if there was one.
	Head string

	entries []string
}

// Keeps reports whether every file of s is in later, unchanged.
func (s *Snapshot) Keeps(later *Snapshot) bool {
	kept := make(map[string]bool, len(later.entries))
	for _, entry := range later.entries {
		kept[entry] = true
	}
	edited := func(entry string) bool { return strings.HasPrefix(entry, dirtySubmodule) }
	return !slices.ContainsFunc(s.entries, func(entry string) bool { return !kept[entry] }) &&
		!slices.ContainsFunc(later.entries, func(entry string) bool { return edited(entry) && !slices.Contains(s.entries, entry) })
}

// Matches reports whether a pathspec selects any file that git does not ignore.
func (r *Repo) Matches(ctx context.Context, pathspec string) (bool, error) {
	names, err := r.git.List(ctx, "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", pathspec)
	return len(names) > 0, err
}

const (
	submoduleMode  = "160000 "
	dirtySubmodule = "edited "
)

// Snapshot hashes the checkout. With keep, the files' contents go into the
// repository's object store, where "git diff" can read [Snapshot.Tree] until
// git prunes unreachable objects. Otherwise the repository is only read.
func (r *Repo) Snapshot(ctx context.Context, selection Selection, keep bool) (*Snapshot, error) {
	index, err := r.newIndex(keep)
	if err != nil {
		return nil, err
	}
	defer index.remove()
	if err := index.copyFrom(r.index); err != nil {
		return nil, err
	}
	if err := index.addWorkTree(ctx, selection); err != nil {
		return nil, err
	}
	entries, err := index.entries(ctx, selection)
	if err != nil {
		return nil, err
	}
	edits, err := r.submoduleEdits(ctx, entries)
	if err != nil {
		return nil, err
	}
	entries = append(entries, edits...)
	if r.inspecting {
		return newSnapshot(entries, "", ""), nil
	}
	tree, err := index.Output(ctx, "write-tree", "--missing-ok") // a partial clone lacks some files
	if err != nil {
		return nil, err
	}
	head, _ := r.git.Resolve(ctx, "HEAD") // there is none before the first commit
	return newSnapshot(entries, tree, head), nil
}

// Inspect is [Repo.Snapshot] for a check. It only reads, and runs no filter that
// the settings of the repository or of a submodule name, so an edited file that
// has one is hashed as it is on disk. The snapshot has no Tree and no Head.
func (r *Repo) Inspect(ctx context.Context, selection Selection) (*Snapshot, error) {
	runner, err := r.git.WithoutRepositoryFilters(ctx)
	if err != nil {
		return nil, err
	}
	inspected := *r
	inspected.git = runner
	inspected.inspecting = true
	return inspected.Snapshot(ctx, selection, false)
}

// Commit returns the snapshot that a clean checkout of rev would give.
func (r *Repo) Commit(ctx context.Context, rev string, selection Selection) (*Snapshot, error) {
	commit, err := r.git.Resolve(ctx, rev)
	if err != nil {
		return nil, err
	}
	entries, err := r.treeEntries(ctx, commit, selection)
	if err != nil {
		return nil, err
	}
	tree, err := r.git.Output(ctx, "rev-parse", commit+"^{tree}")
	return newSnapshot(entries, tree, commit), err
}

func (r *Repo) treeEntries(ctx context.Context, tree string, selection Selection) ([]string, error) {
	index, err := r.newIndex(false)
	if err != nil {
		return nil, err
	}
	defer index.remove()
	if _, err := index.Output(ctx, "read-tree", "--end-of-options", tree); err != nil {
		return nil, err
	}
	return index.entries(ctx, selection)
}

// Changed returns the names of the selected files that differ between a git
// tree and a snapshot. It fails if the repository does not hold that tree.
func (r *Repo) Changed(ctx context.Context, tree string, now *Snapshot, selection Selection) ([]string, error) {
	then, err := r.treeEntries(ctx, tree, selection)
	counts := map[string]int{}
	for _, entry := range slices.Concat(then, now.entries) {
		counts[entry]++
	}
	var names []string
	for entry, count := range counts {
		if _, name, _ := strings.Cut(entry, "\t"); count == 1 {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

func newSnapshot(entries []string, tree, head string) *Snapshot {
	return &Snapshot{Digest: record.DigestOf(joinZ(entries)), Tree: tree, Head: head, entries: entries}
}

// Untracked returns the name, relative to the root, of the untracked file that
// is the same file as info, or "" if there is none.
func (r *Repo) Untracked(ctx context.Context, info fs.FileInfo) (string, error) {
	names, err := r.git.List(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	for _, name := range names {
		if other, err := os.Lstat(filepath.Join(r.Root, name)); err == nil && os.SameFile(info, other) {
			return name, nil
		}
	}
	return "", err
}

// checkedOutSubmodule returns the name in an index entry, if that is a submodule
// which is checked out under root.
func checkedOutSubmodule(root, entry string) (string, bool) {
	if !strings.HasPrefix(entry, submoduleMode) {
		return "", false
	}
	_, name, _ := strings.Cut(entry, "\t")
	_, err := os.Stat(filepath.Join(root, name, ".git"))
	return name, err == nil
}

// submoduleEdits returns an entry for each submodule whose files differ from its
// commit, which is all that git records of it.
func (r *Repo) submoduleEdits(ctx context.Context, entries []string) ([]string, error) {
	var edits []string
	for _, entry := range entries {
		name, ok := checkedOutSubmodule(r.Root, entry)
		if !ok {
			continue
		}
		sub, err := Find(ctx, filepath.Join(r.Root, name))
		if err != nil {
			return nil, fmt.Errorf("submodule %s: %w", name, err)
		}
		if sub.Root == r.Root {
			continue // its .git is not a repository, so git passed over it
		}
		var now *Snapshot
		if r.inspecting {
			now, err = sub.Inspect(ctx, Selection{})
		} else {
			now, err = sub.Snapshot(ctx, Selection{}, false)
		}
		if err != nil {
			return nil, err
		}
		committed, err := sub.Commit(ctx, "HEAD", Selection{})
		if err != nil {
			return nil, err
		}
		if now.Digest != committed.Digest {
			edits = append(edits, dirtySubmodule+now.Digest.String()+"\t"+name)
		}
	}
	return edits, nil
}

func joinZ(items []string) []byte {
	var joined bytes.Buffer
	for _, item := range items {
		joined.WriteString(item)
		joined.WriteByte(0)
	}
	return joined.Bytes()
}
