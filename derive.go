package docket

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/docket/docket/internal/part/fact"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
)

// A DeriveRequest computes a value from other records.
type DeriveRequest struct {
	Statement
	// Expr is a formula in the subset of CEL that docs/formulas.md describes.
	Expr string `json:"expr"`
	// Inputs are the records that Expr refers to, by name.
	Inputs map[string]record.Token `json:"inputs"`
}

// Derive checks each input, evaluates the formula and records the result, which a
// receiver recomputes. An input that is refused or undecided is an error.
func (d *Docket) Derive(ctx context.Context, req DeriveRequest) (written *Written, err error) {
	var next draft
	var notes []string
	err = d.examine(ctx, CheckOptions{}, func(x *examination) (err error) {
		next, notes, err = x.derive(req)
		return err
	})
	if err != nil {
		return nil, err
	}
	err = d.write(ctx, func(tx *ledger.Tx, me *ledger.Author) (err error) {
		if err := stillHeld(tx.View, next.record.Inputs); err != nil {
			return err
		}
		written, err = d.add(ctx, tx, me, next)
		return err
	})
	if err != nil {
		return nil, err
	}
	written.Notes = notes
	return written, nil
}

// derive returns the draft of a derived value, and notes on its stale inputs.
func (x *examination) derive(req DeriveRequest) (_ draft, notes []string, err error) {
	body := fact.Derivation{Expr: req.Expr, Names: slices.Sorted(maps.Keys(req.Inputs))}
	if body.Measure, err = req.measure(); err != nil {
		return draft{}, nil, err
	}
	if req.Expr == "" || len(req.Inputs) == 0 {
		return draft{}, nil, errors.New("a derived value needs a formula and at least one input, as NAME=TOKEN")
	}
	tokens := make([]record.Token, len(body.Names))
	for i, name := range body.Names {
		tokens[i] = req.Inputs[name]
	}
	inputs, notes, err := x.sound(tokens)
	if err != nil {
		return draft{}, nil, err
	}
	operands := make([]*ledger.Stored, len(inputs))
	for i, input := range inputs {
		operands[i] = &ledger.Stored{Record: input.Record, ID: input.Token.ID}
	}
	r, err := x.facts.Derive(body, operands)
	return draft{Statement: req.Statement, record: r}, notes, err
}
