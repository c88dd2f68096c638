package verify

import (
	"slices"

	"github.com/docket/docket/record"
)

// A Basis says what a check established about a record that stands, beyond who signed it.
type Basis string

// The bases.
const (
	ReadAgain   Basis = "read-again"   // the receiver read the source, and it gives the value
	SendersCopy Basis = "senders-copy" // the sender's copy of the source gives the value
	Recomputed  Basis = "recomputed"   // the value follows from its inputs
	Recorded    Basis = "recorded"     // the signer says that one of Docket's recorders saw the run
	SignersWord Basis = "signers-word" // nothing but the signature bears it out
)

// basis returns what the findings establish, and the same in words. computed says that a
// pass on the recompute rung is a computation, and not only a check of form.
func (f *Findings) basis(computed bool) (Basis, string) {
	recomputed := computed && f.Recompute.Status == Pass && !f.Recompute.Attested
	switch read := f.Source.Status == Pass; {
	case recomputed && read && f.Source.Independent:
		return Recomputed, "recomputed, from sources that were read again"
	case recomputed && read:
		return Recomputed, "recomputed, from the sender's copy of a source"
	case recomputed:
		return Recomputed, "recomputed, from inputs on the signer's word"
	case read && f.Source.Independent:
		return ReadAgain, "read again from its source"
	case read:
		return SendersCopy, "read from the sender's copy of its source"
	}
	return SignersWord, "on the signer's word"
}

// recordedBy says, for each of Docket's recorders, how a run came to be written down.
var recordedBy = map[string]string{
	"exec":  "run by docket exec",
	"hook":  "recorded by Docket's hook",
	"proxy": "recorded by Docket's proxy",
	"eval":  "recorded by docket eval",
}

// basis is [Findings.basis], with what the record's kind adds.
func (c *Case) basis() (Basis, string) {
	r := c.Record
	basis, words := c.found.basis(c.kind.computed)
	switch {
	case r.Kind == "test-run":
		return Recorded, "reported by the agent's client to Docket's hook, on the signer's word"
	case r.Kind == "run" && basis == Recomputed:
		return basis, "recomputed, by replaying the run"
	case r.Kind == "run" && recordedBy[r.Property] != "":
		return Recorded, recordedBy[r.Property] + ", on the signer's word"
	case r.Kind == "run":
		return SignersWord, "a hand-written run, on the signer's word"
	case basis != Recomputed && len(r.Inputs) > 0 && c.checker.Source == nil:
		// The source rung speaks only of its inputs, and its value does not follow from them.
		return SignersWord, "on the signer's word"
	case slices.Contains([]record.Kind{"fact", "absence"}, r.Kind) && slices.ContainsFunc(c.Inputs, (*Case).failed):
		words += ", which is the output of a failure"
	}
	return basis, words
}

func (c *Case) failed() bool { return c.newsAsInput().Outcome == OutcomeFailed }
