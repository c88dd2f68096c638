package docket

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/docket/docket/internal/part/run"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
)

// A CaptureRequest is what a recorder saw. No server offers this operation, so
// that an agent cannot write its own record through one.
type CaptureRequest struct {
	// Recorder is "hook", which adds to the latest run for Item, or "proxy", which
	// adds to Run.
	Recorder string
	Item     string
	Run      record.Token
	// Command names the run if Item is empty.
	Command []string
	Hashed  bool

	Steps []Step
	// End closes the run after the steps.
	End bool
}

// treePatience is how long a hook waits for the work tree's hash. A run without
// one is better than an agent that is kept waiting.
const treePatience = 2 * time.Second

// Capture appends steps to a recorder's run in one commit. If there is no open
// run, or it is full, it starts another, which cites the last.
func (d *Docket) Capture(ctx context.Context, req CaptureRequest) (*RunProgress, error) {
	recorder := run.Recorder(req.Recorder)
	if d.within != nil || recorder != run.Hook && recorder != run.Proxy {
		return nil, fmt.Errorf("%.40q cannot record here", req.Recorder)
	}
	c := &capture{CaptureRequest: req}
	var err error
	if c.start, c.packer, err = d.newStart(ctx, recorder, StartRunRequest{Item: req.Item, Hashed: req.Hashed}); err != nil {
		return nil, err
	}
	if c.start.Item == "" && len(req.Command) > 0 {
		c.start.Item = c.packer.Item(req.Command)
	}
	for _, step := range req.Steps {
		packed, p := step.pack(c.start)
		c.steps, c.packers = append(c.steps, packed), append(c.packers, p)
	}

	treeCtx, cancel := context.WithTimeout(ctx, treePatience)
	defer cancel()
	c.needsTree = recorder == run.Hook && d.repo.Root != ""
	if req.End && c.needsTree {
		c.end.After = d.treeAfter(treeCtx, c.start)
	}
	if err = d.write(ctx, c.write); errors.Is(err, errNeedsTree) {
		tree, _ := d.workTree(treeCtx, nil, req.Hashed)
		c.start.Checkout, _ = tree.checkout(treeCtx)
		c.needsTree = false
		err = d.write(ctx, c.write)
	}
	if err != nil {
		return nil, err
	}
	return c.result, nil
}

// errNeedsTree leaves a transaction, so that git does not run while the ledger
// is locked, nor at all for the many events that find their run open.
var errNeedsTree = errors.New("a new run needs the work tree's hash")

// A capture is a request with its secrets taken out.
type capture struct {
	CaptureRequest
	start     run.Start
	packer    *run.Packer // of the start
	steps     []run.Step
	packers   []*run.Packer
	end       run.End
	needsTree bool
	result    *RunProgress
}

func (c *capture) write(tx *ledger.Tx, me *ledger.Author) error {
	w, err := c.writer(tx, me)
	if err != nil {
		return err
	}
	token, p := w.Run.ID, c.packer
	for i := 0; i < len(c.steps) && err == nil; i++ {
		p = c.packers[i]
		token, err = w.Step(c.steps[i], p)
	}
	if c.End && err == nil {
		token, err = w.End(c.end, run.NewPacker(c.start, nil))
	}
	c.result = progress(w, token, p)
	return err
}

// writer returns the writer of a run that has room for the steps.
func (c *capture) writer(tx *ledger.Tx, me *ledger.Author) (w *run.Writer, err error) {
	var last *run.Run
	switch {
	case c.start.Recorder == run.Hook:
		last, err = run.Latest(tx.View, me.Public(), run.Hook, c.start.Item)
	case c.Run != record.Token{}:
		last, err = run.Find(tx.View, c.Run)
	}
	if last != nil && err == nil {
		c.start.Refs = []record.ID{last.ID.ID}
		if w, err = run.Resume(tx, me, last); err == nil {
			if last.Recorder != c.start.Recorder {
				return nil, fmt.Errorf("%s belongs to the %s recorder", last.ID, last.Recorder)
			}
			if last.Hashed == c.Hashed && w.Count()+len(c.steps) <= run.MaxSteps {
				return w, nil
			}
			_, err = w.End(run.End{}, run.NewPacker(last.Start, nil))
		}
	}
	if errors.Is(err, run.ErrEnded) || ledger.Absent(err) {
		err = nil
	}
	if c.needsTree || err != nil {
		return nil, cmp.Or(err, errNeedsTree)
	}
	return run.Begin(tx, me, c.start, c.packer)
}
