// Package gitrepo reads commits, diffs and trees for scope attestation, by
// running git. What it returns depends on the repository's objects alone: not on
// configuration, attributes, replacement refs, grafts, dates or the work tree,
// all of which the agent under examination can change.
package gitrepo

import (
	"context"
	"errors"
	"path/filepath"
	"strings"

	"github.com/docket/docket/internal/read/git"
)

// A Repo is a git repository, seen from one of its work trees.
type Repo struct {
	git.Runner // in the folder that it was opened from

	GitDir  string // this work tree's own
	Shallow bool

	objects, hooks, format string
	bare                   bool
	head                   Tip
}

// Open finds the repository that holds dir.
func Open(ctx context.Context, dir string) (*Repo, error) {
	out, err := git.Runner{Dir: dir, Hooks: true}.Output(ctx, "rev-parse",
		"--is-shallow-repository", "--is-bare-repository", "--show-object-format",
		"--path-format=absolute", "--git-dir", "--git-path", "objects", "--git-path", "hooks",
		"--revs-only", "HEAD^{commit}", "--symbolic-full-name", "HEAD") // these print nothing before the first commit
	if err != nil {
		return nil, err
	}
	fields := strings.Split(out, "\n")
	if len(fields) < 6 || !filepath.IsAbs(fields[3]) {
		return nil, errors.New("scopes need git 2.32 or later")
	}
	r := &Repo{
		Runner:  git.Runner{Dir: dir},
		Shallow: fields[0] == "true", bare: fields[1] == "true", format: fields[2],
		GitDir: fields[3], objects: fields[4], hooks: fields[5],
	}
	if len(fields) > 6 && git.IsID(fields[6]) {
		r.head = Tip{Commit: fields[6], workTree: dir}
		if name, ok := strings.CutPrefix(fields[len(fields)-1], "refs/heads/"); ok {
			r.head.Branch = name
		}
	}
	return r, nil
}
