package worktree

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/docket/docket/internal/read/git"
)

// Edits say how a snapshot differs from the commit that was checked out. With that commit,
// they give the snapshot back. Each is an entry, or "deleted\tNAME".
type Edits []string

const deleted = "deleted\t"

// Edits returns how a snapshot that [Repo.Snapshot] has just taken differs from its Head.
func (r *Repo) Edits(ctx context.Context, s *Snapshot) (Edits, error) {
	if s.Head == "" {
		return slices.Concat(s.all, s.submodules), nil
	}
	names, err := r.git.List(ctx, "diff-index", "-z", "--cached", "--name-only", "--no-renames", "--ignore-submodules=none", s.Head, "--")
	if err != nil {
		return nil, err
	}
	names = append(names, s.unstaged...)
	slices.Sort(names)
	var edits Edits
	for _, name := range slices.Compact(names) {
		if entry := entryOf(s.all, name); entry != "" {
			edits = append(edits, entry)
		} else {
			edits = append(edits, deleted+name)
		}
	}
	return append(edits, s.submodules...), nil
}

// Apply returns the snapshot that edits make of a commit or a tree, or of nothing if base is
// empty. Both may come from a record, so the caller compares the digest with that record's.
func (r *Repo) Apply(ctx context.Context, base string, edits Edits, selection Selection) (*Snapshot, error) {
	if base != "" && !git.IsID(base) {
		return nil, errors.New("the base of a work tree is not an object id")
	}
	index, err := r.newIndex()
	if err != nil {
		return nil, err
	}
	defer index.remove()
	if base != "" {
		if _, err := index.Output(ctx, "read-tree", base); err != nil {
			return nil, err
		}
	}
	s := &Snapshot{format: r.format}
	var updates []string
	for _, edit := range edits {
		switch {
		case strings.HasPrefix(edit, dirtySubmodule):
			s.submodules = append(s.submodules, edit)
		case strings.HasPrefix(edit, deleted):
			updates = append(updates, "0 "+strings.Repeat("0", len(r.format.id("blob", nil)))+"\t"+nameOf(edit))
		default:
			updates = append(updates, edit)
		}
	}
	if err := index.update(ctx, updates, "--index-info"); err != nil {
		return nil, err
	}
	if s.entries, err = index.List(ctx, append([]string{"ls-files", "-z", "--stage", "--"}, selection.Paths...)...); err != nil {
		return nil, err
	}
	s.all = s.entries
	s.sum()
	return s, nil
}

// Reapply is [Repo.Apply] to the Head of a snapshot of all files, whose own edits are present. It reads
// from git only what those have replaced, so it costs little in a large repository.
func (r *Repo) Reapply(ctx context.Context, s *Snapshot, present, edits Edits) (*Snapshot, error) {
	other := &Snapshot{format: r.format}
	var dropped, added []string
	for _, edit := range edits {
		switch {
		case strings.HasPrefix(edit, dirtySubmodule):
			other.submodules = append(other.submodules, edit)
			continue
		case !strings.HasPrefix(edit, deleted):
			added = append(added, edit)
		}
		dropped = append(dropped, nameOf(edit))
	}
	isEdited := setOf(dropped)
	var restored []string
	for _, edit := range present {
		if name := nameOf(edit); !isEdited[name] && !strings.HasPrefix(edit, dirtySubmodule) {
			restored = append(restored, name)
		}
	}
	if len(restored) > 0 {
		committed, err := r.git.WithEnv("GIT_LITERAL_PATHSPECS=1").List(ctx, append([]string{"ls-tree", "-z", s.Head, "--"}, restored...)...)
		if err != nil {
			return nil, err
		}
		for _, line := range committed { // "MODE TYPE ID\tNAME"
			if fields := strings.Fields(line); fields[1] != "tree" {
				added = append(added, fields[0]+" "+fields[2]+" 0\t"+nameOf(line))
			}
		}
	}
	dropped = append(dropped, restored...)
	slices.Sort(dropped)
	slices.SortFunc(added, func(a, b string) int { return strings.Compare(nameOf(a), nameOf(b)) })
	other.entries = overlay(s.all, dropped, added)
	other.all = other.entries
	other.sum()
	return other, nil
}

// Contents holds the text of files by their blob ids. A file that is not text has one zero byte.
type Contents map[string][]byte

// A file that is over maxContent, or would take the contents over maxContents, is left out of them.
const (
	maxContent  = 2 << 20
	maxContents = 16 << 20
)

// Contents reads the files of those edits that are not among the known ones.
func (r *Repo) Contents(ctx context.Context, edits, known Edits) Contents {
	contents, room := Contents{}, maxContents
	isKnown := setOf(known)
	for _, edit := range edits {
		mode, id := modeAndID(edit)
		if isKnown[edit] || contents[id] != nil || ctx.Err() != nil || !strings.HasPrefix(mode, "100") && mode != linkMode {
			continue
		}
		if data := r.content(nameOf(edit), id, min(room, maxContent)); data != nil {
			contents[id] = data
			room -= len(data)
		}
	}
	return contents
}

// content returns a file as git would store it, or nil if it is text of over limit bytes.
func (r *Repo) content(name, id string, limit int) []byte {
	path := filepath.Join(r.Root, name)
	if target, err := os.Readlink(path); err == nil {
		return []byte(filepath.ToSlash(target))
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	const sniffed = 8000 // as git does
	start, err := io.ReadAll(io.LimitReader(file, sniffed))
	if err == nil && bytes.IndexByte(start, 0) >= 0 {
		return []byte{0}
	}
	data, err := io.ReadAll(io.LimitReader(io.MultiReader(bytes.NewReader(start), file), int64(limit)+1))
	if err != nil || len(data) > limit {
		return nil
	}
	if r.format.id("blob", data) == id {
		return data
	}
	if data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")); r.format.id("blob", data) == id {
		return data
	}
	return []byte{0} // a filter rewrites it, and may be there to encrypt it
}

// Between returns the contents that a diff of two snapshots needs.
func (c Contents) Between(before, after *Snapshot) Contents {
	needed := Contents{}
	for _, entry := range slices.Concat(without(before.all, after.all), without(after.all, before.all)) {
		if _, id := modeAndID(entry); c[id] != nil {
			needed[id] = c[id]
		}
	}
	return needed
}

// without returns the entries that are not among the others. Both are in the order of their names.
func without(entries, others []string) (rest []string) {
	for _, entry := range entries {
		for len(others) > 0 && others[0] != entry && nameOf(others[0]) < nameOf(entry) {
			others = others[1:]
		}
		if len(others) > 0 && others[0] == entry {
			others = others[1:]
		} else {
			rest = append(rest, entry)
		}
	}
	return rest
}
