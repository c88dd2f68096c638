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
)

// SaveState checks the tokens and signs a checkpoint that rests on them and on the
// chain's last one.
func SaveState(ctx context.Context, session *core.Session, req api.SaveStateRequest) (state *api.State, err error) {
	if req.Name == "" {
		return nil, errors.New("name the chain of states")
	}
	relied, notes, err := session.SoundRecords(ctx, req.Tokens)
	if err != nil {
		return nil, err
	}
	err = session.Write(ctx, func(tx *ledger.Tx, me *ledger.Author) error {
		r := &record.Record{Kind: KindState, Subject: req.Name, Inputs: core.IDsOf(relied)}
		if err := core.StillHeld(tx.View, r.Inputs); err != nil {
			return err
		}
		key, body := me.Public(), State{Note: req.Note, Open: req.Open}
		last, err := ledger.First(tx.History(ledger.Query{Kinds: []record.Kind{KindState}, Subject: req.Name, Author: &key, Erased: true}))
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

func stateOf(s *ledger.Stored) *api.State {
	var body State
	_ = s.DecodeBody(&body) // the ladder refuses one that is malformed
	state := &api.State{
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

// States returns a chain's checkpoints, and whether what each relied on still holds.
func States(ctx context.Context, session *core.Session, req api.StatesRequest) (*api.StatesResult, error) {
	result := &api.StatesResult{States: []*api.State{}}
	err := session.Examine(ctx, api.CheckOptions{Reach: req.Reach}, func(examination *core.Examination) error {
		x := In(examination)
		if x.View == nil {
			return nil
		}
		chain, err := x.answers(ledger.Query{Kinds: []record.Kind{KindState}, Subject: req.Name}, api.RecallRequest{History: true}, x.Trusted)
		for _, s := range chain {
			state := stateOf(s)
			state.Current = x.Standing(s.ID, s.Record)
			result.States = append(result.States, state)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return result, nil
}
