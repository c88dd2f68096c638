package docket

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/docket/docket/internal/part/fact"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// A SaveStateRequest adds a checkpoint to one of the author's chains.
type SaveStateRequest struct {
	// Name is the chain's, such as that of a task.
	Name string `json:"name"`
	// Tokens are what the agent has come to rely on since the last checkpoint.
	Tokens []record.Token `json:"tokens,omitempty"`
	Note   string         `json:"note,omitempty"`
	// Open are the questions that the checkpoint does not cover.
	Open []string `json:"open,omitempty"`
	// Restart says that the agent relies on Tokens alone, and no longer on what
	// earlier checkpoints did. The chain stays linked.
	Restart bool `json:"restart,omitempty"`
}

// A State is a checkpoint of what an agent relied on.
type State struct {
	Token    record.Token `json:"token"`
	Name     string       `json:"name"`
	SignedAt record.Time  `json:"signed_at"`
	Author   record.Key   `json:"author"`
	Agent    string       `json:"agent,omitempty"`
	Previous *record.ID   `json:"previous,omitempty"`
	Restart  bool         `json:"restart,omitempty"`
	// Relied is what it adds to the checkpoints before it.
	Relied []record.ID `json:"relied"`
	Note   string      `json:"note,omitempty"`
	Open   []string    `json:"open,omitempty"`

	// Current is set by [Docket.States], and Notes by [Docket.SaveState].
	Current verify.Currency `json:"current,omitzero"`
	Notes   []string        `json:"notes,omitempty"`
}

// SaveState checks the tokens and signs a checkpoint that rests on them and on the
// chain's last one. It goes stale when anything that the chain relied on does.
func (d *Docket) SaveState(ctx context.Context, req SaveStateRequest) (state *State, err error) {
	if req.Name == "" {
		return nil, errors.New("name the chain of states")
	}
	relied, notes, err := d.soundRecords(ctx, req.Tokens)
	if err != nil {
		return nil, err
	}
	err = d.write(ctx, func(tx *ledger.Tx, me *ledger.Author) error {
		r := &record.Record{Kind: fact.KindState, Subject: req.Name, Inputs: idsOf(relied)}
		if err := stillHeld(tx.View, r.Inputs); err != nil {
			return err
		}
		key, body := me.Public(), fact.State{Note: req.Note, Open: req.Open}
		last, err := ledger.First(tx.History(ledger.Query{Kinds: []record.Kind{fact.KindState}, Subject: req.Name, Author: &key, Erased: true}))
		switch {
		case err != nil:
			return err
		case last == nil:
		case req.Restart:
			body.Previous, r.Refs = last.ID, []record.ID{last.ID}
		case last.Erased():
			return fmt.Errorf("the chain's last state, %s, is erased: restart the chain", last.Token())
		default:
			body.Previous, r.Inputs = last.ID, append([]record.ID{last.ID}, r.Inputs...)
		}
		if len(r.Inputs) == 0 {
			return errors.New("a chain starts, and restarts, with at least one token")
		}
		if err := r.SetBody(body); err != nil {
			return err
		}
		s, err := tx.Add(me, r, record.When{})
		if err == nil {
			state = stateOf(s)
			state.Notes = notes
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return state, nil
}

func stateOf(s *ledger.Stored) *State {
	var body fact.State
	_ = s.DecodeBody(&body) // the ladder refuses one that is malformed
	state := &State{
		Token: s.Token(), Name: s.Subject, SignedAt: s.Signed, Author: s.Author, Agent: s.Agent,
		Relied: append([]record.ID{}, s.Inputs...), Note: body.Note, Open: body.Open,
	}
	if body.Previous != (record.ID{}) {
		state.Previous, state.Restart = &body.Previous, slices.Index(s.Inputs, body.Previous) != 0
		if !state.Restart {
			state.Relied = state.Relied[1:]
		}
	}
	return state
}

// A StatesRequest names a chain of states.
type StatesRequest struct {
	Name string `json:"name"`
	Reach
}

// A StatesResult lists the checkpoints of that name by trusted authors, oldest first.
type StatesResult struct {
	States []*State `json:"states"`
}

// States returns a chain's checkpoints, and whether what each relied on still holds.
func (d *Docket) States(ctx context.Context, req StatesRequest) (*StatesResult, error) {
	result := &StatesResult{States: []*State{}}
	err := d.examine(ctx, CheckOptions{Reach: req.Reach}, func(x *examination) error {
		if x.view == nil {
			return nil
		}
		chain, err := x.answers(ledger.Query{Kinds: []record.Kind{fact.KindState}, Subject: req.Name}, RecallRequest{History: true}, x.facts.Trusted)
		for _, s := range chain {
			state := stateOf(s)
			state.Current = x.facts.Standing(s.ID, s.Record)
			result.States = append(result.States, state)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return result, nil
}
