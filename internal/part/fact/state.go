package fact

import (
	"slices"

	"github.com/docket/docket/internal/base/wire"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// KindState is a checkpoint of what an agent relied on, which is its Inputs. Its
// subject names a chain of them.
const KindState record.Kind = "state"

// A State is the body of a state.
type State struct {
	// Previous is the state before it in the chain. It is the first of Inputs if
	// the author still relies on all that it did, and otherwise the first of Refs.
	Previous record.ID `cbor:"previous,omitzero"`
	Note     string    `cbor:"note,omitempty"`
	Open     []string  `cbor:"open,omitempty"` // what it does not cover
}

// States returns the rungs of a state.
func (x *Examiner) States() verify.Checker {
	return verify.Checker{Recompute: recomputeState, Current: x.Current}
}

func recomputeState(c *verify.Case) verify.Finding {
	r := c.Record
	var body State
	if r.Method != "" {
		return verify.NotRun("this version of Docket does not know states made by %.40q", r.Method)
	}
	if r.DecodeBody(&body) != nil || r.Value != "" || r.Property != "" || len(c.Inputs) == 0 {
		return verify.Failed("a state has inputs, a predecessor, a note and open questions, and nothing else")
	}
	switch previous := c.Inputs[0]; {
	case body.Previous == record.ID{}:
		return verify.Passed("it starts its chain, and all that it relied on stands (%d)", len(c.Inputs))
	case slices.Index(r.Refs, body.Previous) == 0:
		return verify.Passed("it starts afresh after %s, and all that it relied on stands (%d)", body.Previous, len(c.Inputs))
	case previous.ID != body.Previous || previous.Record.Kind != KindState:
		return verify.Failed("it does not rest on the state that it names as its predecessor")
	case previous.Record.Subject != r.Subject || previous.Record.Author != r.Author || previous.Record.Signed >= r.Signed:
		return verify.Failed("its predecessor is not an earlier state of the same chain and author")
	}
	return verify.Passed("its chain is unbroken, and all that it relied on stands (%d new)", len(c.Inputs)-1)
}

// prose is what the author of a bundle, state or absence says about it.
type prose struct {
	Purpose string   `cbor:"purpose"`
	Extent  string   `cbor:"extent"`
	Note    string   `cbor:"note"`
	Open    []string `cbor:"open"`
}

func proseOf(r *record.Record) (body prose) {
	if len(r.Body) == 0 || wire.Pick(r.Body, &body) != nil {
		return prose{}
	}
	return body
}

// Open returns the questions that a bundle or a state leaves open.
func Open(r *record.Record) []string { return proseOf(r).Open }

// Remarks returns a record's purpose, extent, note and open questions, labelled.
func Remarks(r *record.Record) (remarks []string) {
	body := proseOf(r)
	say := func(label string, texts ...string) {
		for _, text := range texts {
			if text != "" {
				remarks = append(remarks, label+": "+text)
			}
		}
	}
	say("purpose", body.Purpose)
	say("extent", body.Extent)
	say("note", body.Note)
	say("open", body.Open...)
	return remarks
}
