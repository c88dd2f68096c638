package worktree

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/docket/docket/internal/read/git"
)

// A scratchIndex runs git with an index in a temporary folder, so that the
// repository's own index is never written.
type scratchIndex struct {
	git.Runner
	file string
}

// newIndex returns an empty index, which must be removed. With keep, new objects
// go into the repository. Otherwise they go into the temporary folder.
func (r *Repo) newIndex(keep bool) (*scratchIndex, error) {
	tmp, err := os.MkdirTemp("", "docket-tree-")
	if err != nil {
		return nil, err
	}
	file := filepath.Join(tmp, "index")
	runner := r.git.WithEnv("GIT_INDEX_FILE=" + file)
	if !keep {
		objects := r.objects
		if strings.ContainsRune(objects, os.PathListSeparator) {
			objects = strconv.Quote(objects)
		}
		runner = runner.WithEnv("GIT_OBJECT_DIRECTORY="+tmp, "GIT_ALTERNATE_OBJECT_DIRECTORIES="+objects)
	}
	return &scratchIndex{runner, file}, nil
}

func (x *scratchIndex) remove() { _ = os.RemoveAll(filepath.Dir(x.file)) }

// copyFrom copies another index, if it exists. It keeps that index's time, by
// which git knows which files it cannot judge by their own times.
func (x *scratchIndex) copyFrom(file string) error {
	info, err := os.Stat(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(x.file, data, 0o600), os.Chtimes(x.file, info.ModTime(), info.ModTime()))
}

// addWorkTree makes the index hold the tracked files as they are on disk, and the
// selected untracked ones.
func (x *scratchIndex) addWorkTree(ctx context.Context, selection Selection) error {
	tagged, err := x.List(ctx, "ls-files", "-z", "-v", "--stage")
	if err != nil {
		return err
	}
	if err := x.clearMarks(ctx, tagged); err != nil {
		return err
	}
	// git add would run git status in each submodule, under that repository's settings.
	add := []string{"add", "--update", "--sparse", "--"}
	var submodules []string
	for _, line := range tagged {
		if name, ok := checkedOutSubmodule(x.Dir, line[len("H "):]); ok && !throughLink(filepath.Join(x.Dir, name)) {
			submodules = append(submodules, name)
			add = append(add, ":(exclude,literal)"+name)
		}
	}
	if _, err := x.Output(ctx, add...); err != nil {
		return err
	}
	untracked, err := x.List(ctx, append([]string{"ls-files", "-z", "--others", "--exclude-standard", "--"}, selection.Paths...)...)
	if err != nil {
		return err
	}
	untracked = slices.DeleteFunc(untracked, selection.leavesOut)
	for i, name := range untracked {
		untracked[i] = strings.TrimSuffix(name, "/") // a repository inside this one
	}
	return x.update(ctx, append(submodules, untracked...), "--add", "--remove", "--replace")
}

func throughLink(path string) bool {
	target, err := filepath.EvalSymlinks(path)
	return err != nil || target != path
}

// clearMarks clears the marks that tell git not to look at a file, given what
// "git ls-files -v --stage" lists. Files that a sparse checkout left out keep
// theirs, or they would count as deleted.
func (x *scratchIndex) clearMarks(ctx context.Context, tagged []string) error {
	var assumed, skipped []string
	for _, line := range tagged {
		tag := line[0]
		_, name, _ := strings.Cut(line, "\t")
		if tag == 'h' || tag == 's' {
			assumed = append(assumed, name)
		}
		if tag == 'S' || tag == 's' {
			skipped = append(skipped, name)
		}
	}
	if len(skipped) > 0 {
		if sparse, _ := x.Output(ctx, "config", "--bool", "core.sparseCheckout"); sparse == "true" {
			skipped = slices.DeleteFunc(skipped, func(name string) bool {
				_, err := os.Lstat(filepath.Join(x.Dir, name))
				return err != nil
			})
		}
	}
	return errors.Join(x.update(ctx, assumed, "--no-assume-unchanged"), x.update(ctx, skipped, "--no-skip-worktree"))
}

func (x *scratchIndex) entries(ctx context.Context, selection Selection) ([]string, error) {
	return x.List(ctx, append([]string{"ls-files", "-z", "--stage", "--"}, selection.Paths...)...)
}

func (x *scratchIndex) update(ctx context.Context, names []string, flags ...string) error {
	if len(names) == 0 {
		return nil
	}
	args := slices.Concat([]string{"update-index"}, flags, []string{"-z", "--stdin"})
	_, err := x.WithInput(bytes.NewReader(joinZ(names))).Output(ctx, args...)
	return err
}
