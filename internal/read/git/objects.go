package git

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// IsID reports whether text is a full object id. An id from a record is passed
// to git only if it is one.
func IsID(text string) bool {
	return (len(text) == 40 || len(text) == 64) && strings.Trim(text, "0123456789abcdef") == ""
}

// Resolve returns the id of the commit that a revision names.
func (r Runner) Resolve(ctx context.Context, revision string) (string, error) {
	id, err := r.Output(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
	if SaidNo(err) || err == nil && !IsID(id) {
		return "", fmt.Errorf("%.200q names no commit in this repository", revision)
	}
	return id, err
}

// Reaches reports whether a commit is head or an ancestor of it, whatever the
// dates say. Both must be in the repository.
func (r Runner) Reaches(ctx context.Context, head, commit string) (bool, error) {
	_, err := r.Output(ctx, "merge-base", "--is-ancestor", "--end-of-options", commit, head)
	if SaidNo(err) {
		return false, nil
	}
	return err == nil, err
}

// A TreeEntry is a file, link, folder or submodule in a tree.
type TreeEntry struct {
	Path, ID string
	Regular  bool // it is a regular file
	Size     int  // -1 if it is no file, or the repository lacks its content
}

// ListTree returns what git ls-tree lists for the arguments.
func (r Runner) ListTree(ctx context.Context, args ...string) ([]TreeEntry, error) {
	listed, err := r.List(ctx, append([]string{"ls-tree", "-l", "-z", "--full-tree"}, args...)...)
	entries := make([]TreeEntry, len(listed))
	for i, line := range listed {
		about, path, _ := strings.Cut(line, "\t")
		fields := strings.Fields(about) // mode, kind, id, size
		if len(fields) != 4 {
			return nil, fmt.Errorf("git ls-tree: cannot read the line %.200q", line)
		}
		entries[i] = TreeEntry{Path: path, ID: fields[2], Regular: strings.HasPrefix(fields[0], "100"), Size: -1}
		if size, err := strconv.Atoi(fields[3]); err == nil {
			entries[i].Size = size
		}
	}
	return entries, err
}

// ReadObjects calls visit for each named object in turn. The kind of one that is
// not there is "missing". The content is valid until visit returns. An object of
// more than maxSize bytes is an error.
func (r Runner) ReadObjects(ctx context.Context, names []string, maxSize int, visit func(i int, kind string, content []byte) error) error {
	if len(names) == 0 {
		return nil
	}
	read := func(stdout io.Reader) error {
		out := bufio.NewReaderSize(stdout, 64<<10)
		var content []byte
		for i, name := range names {
			header, err := out.ReadString('\n')
			fields := strings.Fields(header) // id, kind and, unless it is missing, size
			if err != nil || len(fields) < 2 {
				return fmt.Errorf("git cat-file stopped at object %s", name)
			}
			content = content[:0]
			if size, err := strconv.Atoi(fields[len(fields)-1]); err == nil {
				if size > maxSize {
					return fmt.Errorf("object %s is over the limit of %d bytes", name, maxSize)
				}
				content = slices.Grow(content, size+1)[:size]
				if _, err := io.ReadFull(out, content[:size+1]); err != nil { // a line feed follows it
					return fmt.Errorf("git cat-file stopped in object %s: %w", name, err)
				}
			}
			if err := visit(i, fields[1], content); err != nil {
				return err
			}
		}
		return nil
	}
	return r.WithInput(lines(names)).Stream(ctx, read, "cat-file", "--batch", "--buffer")
}

// Has reports whether the repository holds all the objects.
func (r Runner) Has(ctx context.Context, ids ...string) (bool, error) {
	out, err := r.WithInput(lines(ids)).Output(ctx, "cat-file", "--batch-check")
	return err == nil && !strings.Contains(out, "missing"), err
}

func lines(words []string) io.Reader { return strings.NewReader(strings.Join(words, "\n") + "\n") }
