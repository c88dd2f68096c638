package fact

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// KindState records what an agent relied on, which is its Inputs. Its subject
// names a chain of states.
const KindState record.Kind = "state"

// A State is the body of a state.
type State struct {
	// Previous is the state before it in the chain. It is the first of Inputs if
	// the author still relies on all that it did, and otherwise the first of Refs.
	Previous record.ID `cbor:"previous,omitzero"`
	Note     string    `cbor:"note,omitempty"`
	Open     []string  `cbor:"open,omitempty"` // what it does not cover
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
	case slices.Index(r.Refs, body.Previous) == 0 && previous.ID != body.Previous:
		return verify.Passed("it starts afresh after %s, and all that it relied on stands (%d)", body.Previous, len(c.Inputs))
	case previous.ID != body.Previous || previous.Record.Kind != KindState:
		return verify.Failed("it does not rest on the state that it names as its predecessor")
	case previous.Record.Subject != r.Subject || previous.Record.Author != r.Author:
		return verify.Failed("its predecessor is not an earlier state of the same chain and author")
	}
	return verify.Passed("its chain is unbroken, and all that it relied on stands (%d new)", len(c.Inputs)-1)
}

// SaveState checks the tokens and signs a state that rests on them and on the
// chain's last one.
func SaveState(ctx context.Context, session *core.Session, req api.SaveStateRequest) (*api.State, error) {
	if req.Name == "" {
		return nil, errors.New("name the chain of states")
	}
	relied, notes, err := session.SoundRecords(ctx, req.Tokens)
	if err != nil {
		return nil, err
	}
	return core.Write(ctx, session, func(tx *ledger.Tx, me *ledger.Author) (*api.State, error) {
		r := &record.Record{Kind: KindState, Subject: req.Name, Inputs: core.IDsOf(relied)}
		if err := core.StillHeld(tx.View, r.Inputs); err != nil {
			return nil, err
		}
		key, body, kinds := me.Public(), State{Note: req.Note, Open: req.Open}, []record.Kind{KindState}
		last, err := latestOf(tx.View, ledger.Query{Kinds: kinds, Subject: req.Name, Author: &key, Erased: true}, me)
		switch {
		case err != nil:
			return nil, err
		case last == nil:
		case req.Restart:
			body.Previous = last.ID
			r.Refs = []record.ID{last.ID}
		case last.Erased():
			return nil, fmt.Errorf("the chain's last state, %s, is erased: restart the chain", last.Token())
		default:
			body.Previous = last.ID
			r.Inputs = append([]record.ID{last.ID}, r.Inputs...)
		}
		if len(r.Inputs) == 0 {
			return nil, errors.New("a chain starts, and restarts, with at least one token")
		}
		if err := r.SetBody(body); err != nil {
			return nil, err
		}
		s, err := tx.AddLatest(me, r, record.When{}, kinds)
		if err != nil {
			return nil, err
		}
		state := stateOf(s)
		state.Notes = notes
		return state, nil
	})
}

func stateOf(s *ledger.Stored) *api.State {
	var body State
	_ = s.DecodeBody(&body) // the ladder refuses one that is malformed
	state := &api.State{
		Token: s.Token(), Name: s.Subject, SignedAt: s.Signed, Author: s.Author, Agent: s.Agent,
		Relied: append([]record.ID{}, s.Inputs...), Note: body.Note, Open: body.Open,
	}
	if body.Previous != (record.ID{}) {
		state.Previous = &body.Previous
		state.Restart = slices.Index(s.Inputs, body.Previous) != 0
		if !state.Restart {
			state.Relied = state.Relied[1:]
		}
	}
	return state
}

// States returns a chain's states, and whether what each relied on still holds.
func States(ctx context.Context, session *core.Session, req api.StatesRequest) (*api.StatesResult, error) {
	return core.Examine(ctx, session, api.CheckOptions{Reach: req.Reach}, func(x *Examiner) (*api.StatesResult, error) {
		result := &api.StatesResult{States: []*api.State{}}
		if x.View == nil {
			return result, nil
		}
		chain, err := x.history(ledger.Query{Kinds: []record.Kind{KindState}, Subject: req.Name}, 0, x.Trusted)
		for _, s := range chain {
			state := stateOf(s)
			state.Current = x.Standing(s.ID, s.Record)
			result.States = append(result.States, state)
		}
		return result, err
	})
}
