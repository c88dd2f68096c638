package statement

import (
	"context"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/part/run"
	"github.com/docket/docket/internal/store/ledger"
)

// A treeReader tells the judge in which files two of the work trees that a hook recorded differ.
type treeReader struct {
	ctx  context.Context
	view *ledger.View
	root string
	run  *api.Run

	stated map[string]api.RunTree // by name
	trees  *run.Trees             // opened at the first question
	// answers are kept, since the judge asks about the same trees many times, and each question runs git.
	answers map[[2]string][]string
}

// name returns the judge's name for a step's tree, which is empty if the step has none.
func (t *treeReader) name(tree *api.RunTree) string {
	if tree == nil {
		return ""
	}
	name := tree.Digest.String()
	t.stated[name] = *tree
	return name
}

// changed is the judge's Changed. If the files cannot be listed, any difference counts as a change.
func (t *treeReader) changed(from, to string) (paths []string, known bool) {
	if t.answers == nil {
		t.answers = map[[2]string][]string{}
		if t.root != "" {
			t.trees, _ = run.OpenTrees(t.ctx, t.view, t.root, t.run.ID)
		}
	}
	pair := [2]string{from, to}
	paths, isAnswered := t.answers[pair]
	if !isAnswered && t.trees != nil {
		paths, _ = t.trees.Changed(t.ctx, t.stated[from], t.stated[to])
		t.answers[pair] = paths
	}
	return paths, len(paths) > 0
}
