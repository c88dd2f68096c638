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

	"github.com/docket/docket/record"
)

// ErrNoRepository means that a folder is not in a git checkout.
var ErrNoRepository = errors.New("not in a git repository")

// A Repo is a git checkout.
type Repo struct {
	Root string // the top folder
	Dir  string // the folder that it was found from, relative to Root, with slashes

	index, objects string
}

// Find returns the checkout that holds dir.
func Find(ctx context.Context, dir string) (*Repo, error) {
	out, err := git{dir: dir}.run(ctx, nil, "rev-parse", "--path-format=absolute",
		"--show-toplevel", "--git-path", "index", "--git-path", "objects", "--show-prefix")
	if errors.Is(err, exec.ErrNotFound) || err != nil && strings.Contains(err.Error(), "not a git repository") {
		return nil, ErrNoRepository
	}
	if err != nil {
		return nil, err
	}
	lines := strings.Split(out, "\n")
	if len(lines) != 5 {
		return nil, fmt.Errorf("the path of %q has a line break in it", dir)
	}
	return &Repo{Root: lines[0], index: lines[1], objects: lines[2], Dir: filepath.ToSlash(filepath.Clean(lines[3]))}, nil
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
	names, err := git{dir: r.Root}.list(ctx, "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", pathspec)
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
	g, cleanup, err := r.scratch(keep)
	if err != nil {
		return nil, err
	}
	defer cleanup()
	if err := copyIndex(r.index, g.index); err != nil {
		return nil, err
	}
	if err := r.distrustIndex(ctx, g); err != nil {
		return nil, err
	}
	if _, err := g.run(ctx, nil, "add", "--update", "--sparse"); err != nil {
		return nil, err
	}
	untracked, err := g.list(ctx, append([]string{"ls-files", "-z", "--others", "--exclude-standard", "--"}, selection.Paths...)...)
	if err != nil {
		return nil, err
	}
	untracked = slices.DeleteFunc(untracked, selection.leavesOut)
	for i, name := range untracked {
		untracked[i] = strings.TrimSuffix(name, "/") // a repository inside this one
	}
	if err := g.updateIndex(ctx, untracked, "--add", "--remove", "--replace"); err != nil {
		return nil, err
	}
	entries, err := g.entries(ctx, selection)
	if err != nil {
		return nil, err
	}
	edits, err := r.submoduleEdits(ctx, entries)
	if err != nil {
		return nil, err
	}
	tree, err := g.run(ctx, nil, "write-tree")
	if err != nil {
		return nil, err
	}
	head, _ := r.resolve(ctx, "HEAD") // there is none before the first commit
	return newSnapshot(append(entries, edits...), tree, head), nil
}

// Commit returns the snapshot that a clean checkout of rev would give.
func (r *Repo) Commit(ctx context.Context, rev string, selection Selection) (*Snapshot, error) {
	commit, err := r.resolve(ctx, rev)
	if err != nil {
		return nil, err
	}
	entries, err := r.treeEntries(ctx, commit, selection)
	if err != nil {
		return nil, err
	}
	tree, err := git{dir: r.Root}.run(ctx, nil, "rev-parse", commit+"^{tree}")
	return newSnapshot(entries, tree, commit), err
}

func (r *Repo) treeEntries(ctx context.Context, tree string, selection Selection) ([]string, error) {
	g, cleanup, err := r.scratch(false)
	if err != nil {
		return nil, err
	}
	defer cleanup()
	if _, err := g.run(ctx, nil, "read-tree", "--end-of-options", tree); err != nil {
		return nil, err
	}
	return g.entries(ctx, selection)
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
	return &Snapshot{Digest: record.DigestOf(joinZ(entries)), Tree: strings.TrimSpace(tree), Head: head, entries: entries}
}

func (r *Repo) resolve(ctx context.Context, rev string) (string, error) {
	commit, err := git{dir: r.Root}.run(ctx, nil, "rev-parse", "--verify", "--quiet", "--end-of-options", rev+"^{commit}")
	if err != nil {
		return "", fmt.Errorf("%q is not a commit of this repository", rev)
	}
	return strings.TrimSpace(commit), nil
}

// Untracked returns the name, relative to the root, of the untracked file that
// is the same file as info, or "" if there is none.
func (r *Repo) Untracked(ctx context.Context, info fs.FileInfo) (string, error) {
	names, err := git{dir: r.Root}.list(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	for _, name := range names {
		if other, err := os.Lstat(filepath.Join(r.Root, name)); err == nil && os.SameFile(info, other) {
			return name, nil
		}
	}
	return "", err
}

// distrustIndex clears the marks that tell git not to look at a file. Files that
// a sparse checkout left out keep theirs, or they would count as deleted.
func (r *Repo) distrustIndex(ctx context.Context, g git) error {
	entries, err := g.list(ctx, "ls-files", "-z", "-v")
	if err != nil {
		return err
	}
	var assumed, skipped []string
	for _, entry := range entries {
		tag, name := entry[0], entry[2:]
		if tag == 'h' || tag == 's' {
			assumed = append(assumed, name)
		}
		if tag == 'S' || tag == 's' {
			skipped = append(skipped, name)
		}
	}
	if len(skipped) > 0 {
		if sparse, _ := g.run(ctx, nil, "config", "--bool", "core.sparseCheckout"); sparse == "true\n" {
			skipped = slices.DeleteFunc(skipped, func(name string) bool {
				_, err := os.Lstat(filepath.Join(r.Root, name))
				return err != nil
			})
		}
	}
	return errors.Join(g.updateIndex(ctx, assumed, "--no-assume-unchanged"), g.updateIndex(ctx, skipped, "--no-skip-worktree"))
}

// submoduleEdits returns an entry for each submodule whose files differ from its
// commit, which is all that git records of it.
func (r *Repo) submoduleEdits(ctx context.Context, entries []string) ([]string, error) {
	var edits []string
	for _, entry := range entries {
		if !strings.HasPrefix(entry, submoduleMode) {
			continue
		}
		_, name, _ := strings.Cut(entry, "\t")
		dir := filepath.Join(r.Root, name)
		if _, err := os.Stat(filepath.Join(dir, ".git")); err != nil {
			continue // not checked out
		}
		sub, err := Find(ctx, dir)
		if err != nil {
			return nil, fmt.Errorf("submodule %s: %w", name, err)
		}
		if sub.Root == r.Root {
			continue // its .git is not a repository, so git passed over it
		}
		now, err := sub.Snapshot(ctx, Selection{}, false)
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

// copyIndex keeps the time of the index, by which git knows which files it
// cannot judge by their own times.
func copyIndex(from, to string) error {
	info, err := os.Stat(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(to, data, 0o600), os.Chtimes(to, info.ModTime(), info.ModTime()))
}

func joinZ(items []string) []byte {
	var joined bytes.Buffer
	for _, item := range items {
		joined.WriteString(item)
		joined.WriteByte(0)
	}
	return joined.Bytes()
}
