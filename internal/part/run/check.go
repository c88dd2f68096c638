package run

import (
	"context"
	"errors"
	"fmt"

	"github.com/docket/docket/internal/read/worktree"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// A Replayer redoes a run whose chain is whole, and gives the finding of its
// recompute rung. The case is the run's start, so its inputs are [Start.Inputs].
type Replayer func(start *verify.Case, r *Run) verify.Finding

// A Checker holds the receiver's side of the checks of runs.
type Checker struct {
	Context context.Context
	// View is the receiver's ledger, or nil. It shows what a proof cannot: that a
	// run went on after its end, or that its nonce had been used.
	View *ledger.View
	// Dir is a folder of the receiver's checkout, or "" to read no checkout.
	Dir string
	// Replayers are keyed by [Start.Replay].
	Replayers map[string]Replayer

	runs  map[record.ID]assembled
	repo  *worktree.Repo
	trees map[string]*worktree.Snapshot
}

type assembled struct {
	run *Run
	err error
}

// Starts returns the rungs of a run's start.
func (k *Checker) Starts() verify.Checker {
	return verify.Checker{Bind: k.bind, Source: retainedOutput}
}

// Steps returns the rungs of a step or a gap.
func (k *Checker) Steps() verify.Checker {
	return verify.Checker{Bind: bindStep, Source: retainedOutput}
}

// Ends returns the rungs of a whole run.
func (k *Checker) Ends() verify.Checker {
	return verify.Checker{Bind: k.bind, Recompute: k.recompute, Source: signersWord, Current: k.current}
}

// run returns the run of an end whose inputs stand, or just the start of a start.
func (k *Checker) run(c *verify.Case) (*Run, error) {
	found, ok := k.runs[c.ID]
	if !ok {
		found.run, found.err = FromCase(c)
		if k.runs == nil {
			k.runs = map[record.ID]assembled{}
		}
		k.runs[c.ID] = found
	}
	return found.run, found.err
}

// FromCase returns the run under examination. The case is a start, or an end
// whose inputs all stand.
func FromCase(c *verify.Case) (*Run, error) {
	if c.Record.Kind == StartKind {
		return ParseStart(c.ID, c.Record)
	}
	chain := make([]Link, len(c.Inputs))
	for i, input := range c.Inputs {
		chain[i] = Link{input.ID, input.Record}
	}
	return Assemble(Link{c.ID, c.Record}, chain)
}

func unreadable(err error) verify.Finding {
	if errors.Is(err, ErrLaterMethod) {
		return verify.NotRun("%v", err)
	}
	return verify.Failed("%v", err)
}

func (k *Checker) recompute(c *verify.Case) verify.Finding {
	r, err := k.run(c)
	if err != nil {
		return unreadable(err)
	}
	if finding, found := k.contradiction(r); found {
		return finding
	}
	whole := fmt.Sprintf("the chain of %d %s is whole", len(r.Steps), plural(len(r.Steps), "step"))
	if gaps := r.Gaps(); gaps > 0 {
		whole += fmt.Sprintf(", with %d %s where the recorder lost an event", gaps, plural(gaps, "gap"))
	}
	switch replay := k.Replayers[r.Replay]; {
	case r.Replay == "":
		return verify.Finding{Status: verify.Pass, Attested: true, Detail: whole + "; it cannot be replayed, so what it says rests on its signer"}
	case replay == nil:
		return verify.NotRun("%s, but this check cannot replay it with %.40q", whole, r.Replay)
	default:
		return replay(c.Inputs[0], r)
	}
}

func plural(n int, noun string) string {
	if n == 1 {
		return noun
	}
	return noun + "s"
}

// contradiction looks in the ledger for another history of a run.
func (k *Checker) contradiction(r *Run) (finding verify.Finding, found bool) {
	if k.View == nil {
		return finding, false
	}
	ends, err := Ends(k.View, r)
	if err != nil {
		return verify.NotRun("%v", err), true
	}
	for _, end := range ends {
		if end.ID != r.End.Token.ID {
			return verify.Failed("its author also signed another end of this run, %s", end.Token()), true
		}
	}
	listed := make(map[record.ID]bool, len(r.Steps))
	for _, step := range r.Steps {
		listed[step.Token.ID] = true
	}
	for s, err := range steps(k.View, r) {
		if err != nil {
			return verify.NotRun("%v", err), true
		}
		if !listed[s.ID] {
			return verify.Failed("its author signed a step that the end leaves out, %s", s.Token()), true
		}
	}
	return finding, false
}

func signersWord(*verify.Case) verify.Finding {
	return verify.NotRun("a run has no source to read again")
}

// retainedOutput fails on content that was altered. It never passes: that bytes
// match a digest of the signer's shows nothing about where they came from.
func retainedOutput(c *verify.Case) verify.Finding {
	for _, digest := range c.Record.Sources {
		if _, err := c.Source(digest); errors.Is(err, verify.ErrBadSource) {
			return verify.Failed("%v", err)
		}
	}
	return signersWord(c)
}
