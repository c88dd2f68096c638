package fact

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
)

// Derive checks each input, evaluates the formula and records the result, which a
// receiver recomputes.
func Derive(ctx context.Context, session *core.Session, req api.DeriveRequest) (written *api.Written, err error) {
	var next Draft
	var notes []string
	err = session.Examine(ctx, api.CheckOptions{}, func(examination *core.Examination) (err error) {
		x := In(examination)
		next, notes, err = x.derive(req)
		return err
	})
	if err != nil {
		return nil, err
	}
	err = session.Write(ctx, func(tx *ledger.Tx, me *ledger.Author) (err error) {
		if err := core.StillHeld(tx.View, next.Record.Inputs); err != nil {
			return err
		}
		written, err = Add(ctx, session, tx, me, next)
		return err
	})
	if err != nil {
		return nil, err
	}
	written.Notes = notes
	return written, nil
}

// derive returns the draft of a derived value, and notes on its stale inputs.
func (x *Examiner) derive(req api.DeriveRequest) (_ Draft, notes []string, err error) {
	body := Derivation{Expr: req.Expr, Names: slices.Sorted(maps.Keys(req.Inputs))}
	if body.Measure, err = MeasureOf(&req.Statement); err != nil {
		return Draft{}, nil, err
	}
	if req.Expr == "" || len(req.Inputs) == 0 {
		return Draft{}, nil, errors.New("a derived value needs a formula and at least one input, as NAME=TOKEN")
	}
	tokens := make([]record.Token, len(body.Names))
	for i, name := range body.Names {
		tokens[i] = req.Inputs[name]
	}
	inputs, notes, err := x.Sound(tokens)
	if err != nil {
		return Draft{}, nil, err
	}
	operands := make([]*ledger.Stored, len(inputs))
	for i, input := range inputs {
		operands[i] = &ledger.Stored{Record: input.Record, ID: input.Token.ID}
	}
	r, err := x.Derive(body, operands)
	return Draft{Statement: req.Statement, Record: r}, notes, err
}
