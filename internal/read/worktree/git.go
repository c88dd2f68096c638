package worktree

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/docket/docket/internal/base/child"
)

// A git runs git in one folder, with an index and an object store of its own
// where those are set.
type git struct {
	dir     string
	index   string
	objects string // where new objects go
	shared  string // where the others are, if objects is set
}

// scratch returns a git with an empty index, which adds objects to the
// repository only with keep.
func (r *Repo) scratch(keep bool) (g git, cleanup func(), err error) {
	tmp, err := os.MkdirTemp("", "docket-tree-")
	if err != nil {
		return git{}, nil, err
	}
	g = git{dir: r.Root, index: filepath.Join(tmp, "index")}
	if !keep {
		g.objects, g.shared = tmp, r.objects
	}
	return g, func() { os.RemoveAll(tmp) }, nil
}

// settings turns off each shortcut by which git could miss an edit, and each
// feature that would write beside the real index or run a hook.
var settings = []string{
	"-c", "core.fsmonitor=false", "-c", "core.untrackedCache=false", "-c", "core.ignoreStat=false",
	"-c", "core.trustCtime=true", "-c", "core.checkStat=default", "-c", "core.splitIndex=false",
	"-c", "index.sparse=false", "-c", "core.safecrlf=false", "-c", "core.hooksPath=" + os.DevNull,
}

// redirects are the variables that would make git read other files than those
// around its folder. Git itself sets some of them for its hooks.
var redirects = []string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY",
	"GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS",
	"GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS",
}

func (g git) run(ctx context.Context, stdin []byte, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", slices.Concat(settings, args)...)
	cmd.Dir = g.dir
	// Git runs the repository's filters, which a recorded command can set.
	cmd.Env = slices.DeleteFunc(child.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(redirects, name)
	})
	cmd.Env = append(cmd.Env, "LC_ALL=C", "GIT_NO_REPLACE_OBJECTS=1")
	if g.index != "" {
		cmd.Env = append(cmd.Env, "GIT_INDEX_FILE="+g.index)
	}
	if g.objects != "" {
		cmd.Env = append(cmd.Env, "GIT_OBJECT_DIRECTORY="+g.objects, "GIT_ALTERNATE_OBJECT_DIRECTORIES="+quotePath(g.shared))
	}
	if stdin != nil {
		cmd.Stdin = bytes.NewReader(stdin)
	}
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %s (%w)", args[0], bytes.TrimSpace(stderr.Bytes()), err)
	}
	return string(out), nil
}

// quotePath protects a path that has the separator of a list of paths in it.
func quotePath(path string) string {
	if strings.ContainsRune(path, os.PathListSeparator) {
		return strconv.Quote(path)
	}
	return path
}

// list runs a command that ends each item with a zero byte.
func (g git) list(ctx context.Context, args ...string) ([]string, error) {
	out, err := g.run(ctx, nil, args...)
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 }), err
}

func (g git) entries(ctx context.Context, selection Selection) ([]string, error) {
	return g.list(ctx, append([]string{"ls-files", "-z", "--stage", "--"}, selection.Paths...)...)
}

func (g git) updateIndex(ctx context.Context, names []string, flags ...string) error {
	if len(names) == 0 {
		return nil
	}
	_, err := g.run(ctx, joinZ(names), slices.Concat([]string{"update-index"}, flags, []string{"-z", "--stdin"})...)
	return err
}
