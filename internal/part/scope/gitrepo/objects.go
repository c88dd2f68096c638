package gitrepo

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// MaxDiff is the limit on the diff of one unit of work, in bytes.
const MaxDiff = 32 << 20

// ErrTooLarge means that a diff is over [MaxDiff].
var ErrTooLarge = fmt.Errorf("its diff is over the limit of %d MiB", MaxDiff>>20)

// Objects reads a repository's objects through a temporary git directory that
// holds nothing else. No option turns off info/attributes, and one line there
// would have git call every source file binary. It also never fetches.
type Objects struct {
	gitDir string
	env    []string
}

// Objects returns a reader of the repository's objects, which must be closed.
func (r *Repo) Objects() (*Objects, error) {
	dir, err := os.MkdirTemp("", "docket-git-")
	if err != nil {
		return nil, err
	}
	// The limits keep git's own memory small while it reads a whole tree.
	config := "[core]\nrepositoryformatversion = 1\nbare = true\npackedGitLimit = 128m\npackedGitWindowSize = 16m\n" +
		"[extensions]\nobjectformat = " + r.format + "\n"
	o := &Objects{gitDir: dir, env: []string{
		"PATH=" + os.Getenv("PATH"), "LC_ALL=C", "GIT_DIR=" + dir, "GIT_OBJECT_DIRECTORY=" + r.objects,
		"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_ATTR_NOSYSTEM=1",
		"XDG_CONFIG_HOME=" + dir,
	}}
	err = errors.Join(
		os.Mkdir(filepath.Join(dir, "refs"), 0o700),
		os.WriteFile(filepath.Join(dir, "HEAD"), []byte("ref: refs/heads/none\n"), 0o600),
		os.WriteFile(filepath.Join(dir, "config"), []byte(config), 0o600),
	)
	if err != nil {
		o.Close()
		return nil, err
	}
	return o, nil
}

// Close removes the temporary directory.
func (o *Objects) Close() { _ = os.RemoveAll(o.gitDir) }

func (o *Objects) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir, cmd.Env = o.gitDir, o.env
	return cmd
}

// Diff returns the diff of a commit, or of two trees, with three lines of
// context and renames detected. For a merge it holds only the hunks that differ
// from every parent.
func (o *Objects) Diff(ctx context.Context, ids ...string) ([]byte, error) {
	args := []string{"diff-tree", "-r", "--root", "--cc", "--no-commit-id", "--unified=3", "--full-index",
		"--find-renames", "-l1000", "--diff-algorithm=myers", "--indent-heuristic", "--end-of-options"}
	var diff []byte
	err := stream(o.command(ctx, append(args, ids...)...), "", func(out io.Reader) (err error) {
		if diff, err = io.ReadAll(io.LimitReader(out, MaxDiff+1)); len(diff) > MaxDiff {
			return ErrTooLarge
		}
		return err
	})
	return diff, err
}

// A Commit is what a commit object says.
type Commit struct {
	ID          string
	Parents     []string // as the object names them, even where a shallow clone lacks them
	Name, Email string   // of its author
	Message     string
}

// Commits reads commits. Those that the repository lacks are left out.
func (o *Objects) Commits(ctx context.Context, ids []string) (map[string]Commit, error) {
	commits := make(map[string]Commit, len(ids))
	err := o.read(ctx, ids, func(i int, kind string, content []byte) error {
		if kind != "commit" {
			return nil
		}
		headers, message, _ := strings.Cut(string(content), "\n\n")
		commit := Commit{ID: ids[i], Message: message}
		for header := range strings.SplitSeq(headers, "\n") {
			switch key, value, _ := strings.Cut(header, " "); key {
			case "parent":
				commit.Parents = append(commit.Parents, value)
			case "author":
				commit.Name, value, _ = strings.Cut(value, " <")
				commit.Email, _, _ = strings.Cut(value, ">")
			}
		}
		commits[commit.ID] = commit
		return nil
	})
	return commits, err
}

// Has reports whether the repository holds all the objects.
func (o *Objects) Has(ctx context.Context, ids ...string) (bool, error) {
	out, err := collect(o.command(ctx, "cat-file", "--batch-check"), oneALine(ids))
	return err == nil && !strings.Contains(out, "missing"), err
}

// read calls visit on each object in turn; the kind of one that is not there is
// "missing". The content is valid until visit returns.
func (o *Objects) read(ctx context.Context, ids []string, visit func(i int, kind string, content []byte) error) error {
	if len(ids) == 0 {
		return nil
	}
	return stream(o.command(ctx, "cat-file", "--batch", "--buffer"), oneALine(ids), func(stdout io.Reader) error {
		out := bufio.NewReaderSize(stdout, 64<<10)
		var content []byte
		for i := range ids {
			header, err := out.ReadString('\n')
			fields := strings.Fields(header) // id, kind and, unless missing, size
			if err != nil || len(fields) < 2 {
				return fmt.Errorf("git cat-file stopped at object %s", ids[i])
			}
			content = content[:0]
			if size, err := strconv.Atoi(fields[len(fields)-1]); err == nil {
				content = slices.Grow(content, size+1)[:size+1]
				if _, err := io.ReadFull(out, content); err != nil {
					return fmt.Errorf("git cat-file stopped in object %s: %w", ids[i], err)
				}
				content = content[:size]
			}
			if err := visit(i, fields[1], content); err != nil {
				return err
			}
		}
		return nil
	})
}

// A Listing is the regular files of a commit, in bytewise order of path.
type Listing struct {
	Paths []string

	objects *Objects
	wanted  []int // indexes into Paths
	blobs   []string
}

// List lists a commit's files. Those over maxSize will not be read.
func (o *Objects) List(ctx context.Context, commit string, maxSize int) (*Listing, error) {
	out, err := collect(o.command(ctx, "ls-tree", "-r", "-l", "-z", "--end-of-options", commit), "")
	if err != nil {
		return nil, err
	}
	l := &Listing{objects: o}
	// Git sorts a folder as its name and a slash, so this order is bytewise.
	for entry := range strings.SplitSeq(out, "\x00") {
		about, path, _ := strings.Cut(entry, "\t")
		fields := strings.Fields(about) // mode, kind, id, size
		if len(fields) != 4 || !strings.HasPrefix(fields[0], "100") {
			continue
		}
		size, err := strconv.Atoi(fields[3])
		if err != nil {
			return nil, fmt.Errorf("this clone lacks the content of %q in commit %.12s: check that commit out once", path, commit)
		}
		if size <= maxSize {
			l.wanted, l.blobs = append(l.wanted, len(l.Paths)), append(l.blobs, fields[2])
		}
		l.Paths = append(l.Paths, path)
	}
	return l, nil
}

// Each calls visit with the content of each file, which is valid until it returns.
func (l *Listing) Each(ctx context.Context, visit func(path string, content []byte) error) error {
	return l.objects.read(ctx, l.blobs, func(i int, kind string, content []byte) error {
		if kind != "blob" {
			return fmt.Errorf("object %s is %s", l.blobs[i], kind)
		}
		return visit(l.Paths[l.wanted[i]], content)
	})
}
