package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
)

// treeTimeout is how long a hook waits for the work tree's hash. A run without
// one is better than an agent that is kept waiting.
const treeTimeout = 2 * time.Second

// Capture appends steps to a recorder's run in one commit.
func Capture(ctx context.Context, session *core.Session, req api.CaptureRequest) (*api.RunProgress, error) {
	recorder := api.RunRecorder(req.Recorder)
	if recorder != api.HookRecorder && recorder != api.ProxyRecorder {
		return nil, fmt.Errorf("%.40q cannot record here", req.Recorder)
	}
	start, packer, err := newStart(ctx, session, recorder, api.StartRunRequest{Item: req.Item, Hashed: req.Hashed})
	if err != nil {
		return nil, err
	}
	c := &recording{CaptureRequest: req, start: start, packer: packer}
	if c.start.Item == "" && len(req.Command) > 0 {
		c.start.Item = c.packer.item(req.Command)
	}
	for _, step := range req.Steps {
		packed, p := packStep(step, c.start)
		c.steps = append(c.steps, packed)
		c.packers = append(c.packers, p)
	}

	treeCtx, cancel := context.WithTimeout(ctx, treeTimeout)
	defer cancel()
	c.needsTree = recorder == api.HookRecorder && session.Repo.Root != ""
	if req.End && c.needsTree {
		c.end.After = treeAfter(treeCtx, session, c.start)
	}
	result, err := core.Write(ctx, session, c.write)
	if errors.Is(err, errNeedsTree) {
		tree, _ := findWorkTree(treeCtx, session, nil, req.Hashed)
		c.start.Checkout, _ = tree.checkout(treeCtx)
		c.needsTree = false
		return core.Write(ctx, session, c.write)
	}
	return result, err
}

// errNeedsTree leaves a transaction, so that git does not run while the ledger
// is locked, nor at all for the many events that find their run open.
var errNeedsTree = errors.New("a new run needs the work tree's hash")

// A recording is a request with its secrets taken out.
type recording struct {
	api.CaptureRequest
	start     api.RunStart
	packer    *Packer // of the start
	steps     []api.RunStep
	packers   []*Packer
	end       api.RunEnd
	needsTree bool
}

func (c *recording) write(tx *ledger.Tx, me *ledger.Author) (*api.RunProgress, error) {
	w, err := c.writer(tx, me)
	if err != nil {
		return nil, err
	}
	token, p := w.Run.ID, c.packer
	for i := 0; i < len(c.steps) && err == nil; i++ {
		p = c.packers[i]
		token, err = w.Step(c.steps[i], p)
	}
	if c.End && err == nil {
		token, err = w.End(c.end, NewPacker(c.start, nil))
	}
	return w.progress(token, p), err
}

// writer returns the writer of a run that has room for the steps.
func (c *recording) writer(tx *ledger.Tx, me *ledger.Author) (w *Writer, err error) {
	var last *api.Run
	switch {
	case c.start.Recorder == api.HookRecorder:
		last, err = latestStart(tx.View, me.Public(), api.HookRecorder, c.start.Item)
	case c.Run != record.Token{}:
		last, err = Find(tx.View, c.Run)
	}
	if last != nil && err == nil {
		c.start.Refs = []record.ID{last.ID.ID}
		if w, err = resumeWriter(tx, me, last); err == nil {
			if last.Recorder != c.start.Recorder {
				return nil, fmt.Errorf("%s belongs to the %s recorder", last.ID, last.Recorder)
			}
			if last.Hashed == c.Hashed && w.count+len(c.steps) <= maxSteps {
				return w, nil
			}
			_, err = w.End(api.RunEnd{}, NewPacker(last.Start, nil))
		}
	}
	if errors.Is(err, errEnded) || ledger.Absent(err) {
		err = nil
	}
	if c.needsTree || err != nil {
		return nil, cmp.Or(err, errNeedsTree)
	}
	return Begin(tx, me, c.start, c.packer)
}
