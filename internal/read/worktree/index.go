package worktree

import (
	"bufio"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zeebo/blake3"

	"github.com/docket/docket/internal/read/git"
	"github.com/docket/docket/record"
)

// A scratchIndex runs git with an index in a temporary folder, so that the
// repository's own index is never written.
type scratchIndex struct {
	git.Runner
	file string
}

// newIndex returns an empty index, which must be removed.
func (r *Repo) newIndex() (*scratchIndex, error) {
	tmp, err := os.MkdirTemp("", "docket-tree-")
	if err != nil {
		return nil, err
	}
	file := filepath.Join(tmp, "index")
	return &scratchIndex{r.git.WithEnv("GIT_INDEX_FILE=" + file), file}, nil
}

func (x *scratchIndex) remove() { _ = os.RemoveAll(filepath.Dir(x.file)) }

func (x *scratchIndex) update(ctx context.Context, input []string, flags ...string) error {
	if len(input) == 0 {
		return nil
	}
	_, err := x.WithInput(strings.NewReader(strings.Join(input, "\x00")+"\x00")).Output(ctx, append([]string{"update-index", "-z"}, flags...)...)
	return err
}

// copyIndex replaces one index with another. It keeps the index's time, by which
// git knows which files it cannot judge by their own times.
func copyIndex(from, to string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	tmp, err := os.CreateTemp(filepath.Dir(to), filepath.Base(to)+"-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(tmp.Name()) }()
	_, err = tmp.Write(data)
	if err := errors.Join(err, tmp.Close(), os.Chtimes(tmp.Name(), info.ModTime(), info.ModTime())); err != nil {
		return err
	}
	return os.Rename(tmp.Name(), to)
}

// hash returns the entries that "git add" would make for some files, without storing their
// contents. tracked holds the present entries of those that have one, since git takes a
// file's mode and line ends from there on some systems.
//
// A recording remembers the ids and times of untracked files in r.cache, so that a large one
// is not read again for each step of an agent.
func (r *Repo) hash(ctx context.Context, names, tracked []string) ([]string, error) {
	if len(names) == 0 {
		return nil, nil
	}
	useCache := !r.inspecting && len(names) > len(tracked)
	entries, err := r.hashFrom(ctx, names, tracked, useCache)
	if err != nil && useCache && ctx.Err() == nil && os.Remove(r.cache) == nil {
		return r.hashFrom(ctx, names, tracked, useCache) // a crash may have left half of the cache
	}
	return entries, err
}

func (r *Repo) hashFrom(ctx context.Context, names, tracked []string, useCache bool) ([]string, error) {
	index, err := r.newIndex()
	if err != nil {
		return nil, err
	}
	defer index.remove()
	if useCache {
		if err := copyIndex(r.cache, index.file); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	if err := index.update(ctx, tracked, "--index-info"); err != nil {
		return nil, err
	}
	if err := index.update(ctx, names, "--info-only", "--add", "--remove", "--replace", "--stdin"); err != nil {
		return nil, err
	}
	entries, err := index.List(ctx, "ls-files", "-z", "--stage")
	if err != nil {
		return nil, err
	}
	wanted := setOf(names)
	var gone []string
	entries = slices.DeleteFunc(entries, func(entry string) bool {
		if !wanted[nameOf(entry)] {
			gone = append(gone, nameOf(entry))
		}
		return !wanted[nameOf(entry)]
	})
	if useCache && index.update(ctx, gone, "--force-remove", "--stdin") == nil {
		_ = copyIndex(index.file, r.cache) // a sandbox may keep the git directory read-only
	}
	return entries, nil
}

// An entry is a line of "git ls-files --stage": "MODE ID STAGE\tNAME".
func nameOf(entry string) string { return entry[strings.IndexByte(entry, '\t')+1:] }

func modeAndID(entry string) (mode, id string) {
	mode, rest, _ := strings.Cut(entry, " ")
	id, _, _ = strings.Cut(rest, " ")
	return mode, id
}

// overlay returns the entries of base without those of the dropped names, and with the added
// ones, whose names are among them. The lists and the result are in the order of their names.
func overlay(base, dropped, added []string) []string {
	entries := make([]string, 0, len(base)+len(added))
	for _, name := range dropped {
		place, _ := search(base, name)
		entries = append(entries, base[:place]...)
		base = base[place:]
		for len(base) > 0 && nameOf(base[0]) == name { // a conflict has several
			base = base[1:]
		}
		if len(added) > 0 && nameOf(added[0]) == name {
			entries = append(entries, added[0])
			added = added[1:]
		}
	}
	return append(entries, base...)
}

// search returns the place of the first entry whose name is not less than name.
func search(entries []string, name string) (place int, found bool) {
	return slices.BinarySearchFunc(entries, name, func(entry, name string) int { return strings.Compare(nameOf(entry), name) })
}

func setOf(items []string) map[string]bool {
	set := make(map[string]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}

// sumOf returns the digest of some lists, with a zero byte after each item.
func sumOf(lists ...[]string) record.Digest {
	hasher := blake3.New()
	w := bufio.NewWriterSize(hasher, 64<<10)
	for _, items := range lists {
		for _, item := range items {
			_, _ = w.WriteString(item) // hashing cannot fail
			_ = w.WriteByte(0)
		}
	}
	_ = w.Flush()
	return record.Digest(hasher.Sum(nil))
}
