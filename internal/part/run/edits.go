package run

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/base/wire"
	"github.com/docket/docket/internal/read/worktree"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
)

// storedEdits is the source that [api.RunTree.Edits] names. It is all that Docket keeps of
// files that are not committed, so erasing a run erases its copies of them.
type storedEdits struct {
	// Salt keeps two runs from sharing the source, and so each can be erased alone.
	Salt  string   `cbor:"salt"`
	Edits [][]byte `cbor:"edits,omitempty"` // a file's name need not be UTF-8
	// Contents are redacted. One that another source of the run has is not repeated.
	Contents worktree.Contents `cbor:"contents,omitempty"`
}

// keepEdits makes a source of edits for the Packer's record, and returns its digest, or nil if there are none.
func (p *Packer) keepEdits(edits worktree.Edits, contents worktree.Contents) *record.Digest {
	if p.hashed || len(edits) == 0 && len(contents) == 0 {
		return nil
	}
	if names := strings.Join(edits, "\n"); p.redactor.Text(names) != names {
		return nil // with a name redacted, they would not give the tree back
	}
	stored := storedEdits{Salt: rand.Text(), Contents: worktree.Contents{}}
	for _, edit := range edits {
		stored.Edits = append(stored.Edits, []byte(edit))
	}
	for id, content := range contents {
		stored.Contents[id] = []byte(p.redactor.Text(string(content)))
	}
	data, err := wire.Encode(stored)
	p.fail(err)
	p.edits = data
	p.noteClean(string(data))
	return new(record.DigestOf(data))
}

// readEdits returns the edits and contents of a tree, given a way to read sources.
func readEdits(tree *api.RunTree, read func(record.Digest) ([]byte, error)) (worktree.Edits, worktree.Contents, error) {
	if tree == nil || tree.Edits == nil {
		return nil, nil, nil
	}
	data, err := read(*tree.Edits)
	if err != nil {
		return nil, nil, err
	}
	var stored storedEdits
	if err := wire.Decode(data, &stored); err != nil {
		return nil, nil, fmt.Errorf("the list of a work tree's edits: %w", err)
	}
	edits := make(worktree.Edits, len(stored.Edits))
	for i, edit := range stored.Edits {
		edits[i] = string(edit)
	}
	return edits, stored.Contents, nil
}

// ErrTreeUnknown means that the files of a recorded tree cannot be listed: the run is
// hashed, its edits were erased or have not come along, or the repository lacks its commit.
var ErrTreeUnknown = errors.New("the files of the recorded work tree are not known here")

// rebuild returns the snapshot that a tree was recorded from.
func rebuild(
	ctx context.Context, repo *worktree.Repo, tree api.RunTree, edits worktree.Edits, selection worktree.Selection,
) (*worktree.Snapshot, error) {
	if s, err := repo.Apply(ctx, tree.Head, edits, selection); err == nil && s.Digest == tree.Digest {
		return s, nil
	}
	// Git has the tree itself if it was committed later, or if the first release recorded it.
	if s, err := repo.Apply(ctx, tree.Git, nil, selection); err == nil && tree.Git != "" {
		return s, nil
	}
	return nil, errors.Join(ErrTreeUnknown, ctx.Err())
}

// Trees compares the work trees that one run has recorded: those of its start, its steps and its end.
type Trees struct {
	repo     *worktree.Repo
	edits    map[record.Digest]worktree.Edits // by the digest of their source
	contents worktree.Contents
}

// OpenTrees reads what the ledger has of a run's work trees. dir is in the repository
// that has their commits, and token is any of the run's.
func OpenTrees(ctx context.Context, v *ledger.View, dir string, token record.Token) (*Trees, error) {
	repo, err := worktree.Find(ctx, dir)
	if err != nil {
		return nil, err
	}
	r, err := Load(v, token)
	if err != nil {
		return nil, err
	}
	var recorded []*api.RunTree
	if r.Checkout != nil {
		recorded = append(recorded, &r.Checkout.Before)
	}
	for _, step := range r.Steps {
		recorded = append(recorded, step.Tree)
	}
	if r.End != nil {
		recorded = append(recorded, r.End.After)
	}
	t := &Trees{repo: repo, edits: map[record.Digest]worktree.Edits{}, contents: worktree.Contents{}}
	for _, tree := range recorded {
		if tree == nil || tree.Edits == nil || t.edits[*tree.Edits] != nil {
			continue
		}
		edits, contents, err := readEdits(tree, v.Source)
		if err != nil && !ledger.Absent(err) {
			return nil, err
		}
		t.edits[*tree.Edits] = edits
		maps.Copy(t.contents, contents)
	}
	return t, nil
}

func (t *Trees) rebuild(ctx context.Context, from, to api.RunTree) (before, after *worktree.Snapshot, err error) {
	if before, err = rebuild(ctx, t.repo, from, t.editsOf(from), worktree.Selection{}); err == nil {
		after, err = rebuild(ctx, t.repo, to, t.editsOf(to), worktree.Selection{})
	}
	return before, after, err
}

func (t *Trees) editsOf(tree api.RunTree) worktree.Edits {
	if tree.Edits == nil {
		return nil
	}
	return t.edits[*tree.Edits]
}

// Changed returns the names of the files that differ between two of the run's trees.
func (t *Trees) Changed(ctx context.Context, from, to api.RunTree) ([]string, error) {
	before, after, err := t.rebuild(ctx, from, to)
	if err != nil {
		return nil, err
	}
	return before.Changed(after), nil
}

// Write is [worktree.WriteTrees] for two of the run's trees. The folder of objects
// must be a temporary one, with the repository's own as an alternate.
func (t *Trees) Write(ctx context.Context, objects string, from, to api.RunTree) (ids []string, exact bool, err error) {
	before, after, err := t.rebuild(ctx, from, to)
	if err != nil {
		return nil, false, err
	}
	if before.Tree() != from.Git || after.Tree() != to.Git {
		return nil, false, ErrTreeUnknown
	}
	return worktree.WriteTrees(objects, before, after, t.contents)
}
