package docket

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/docket/docket/internal/compute/memory"
	"github.com/docket/docket/internal/part/fact"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// A DriftRequest scores a number against an anchor.
type DriftRequest struct {
	// Value is the number, unless Token names a record of it.
	Value  record.Value `json:"value,omitempty"`
	Token  record.Token `json:"token,omitzero"`
	Anchor record.Token `json:"anchor"`
	// Sigma stands in for the anchor's own.
	Sigma record.Value `json:"sigma,omitempty"`
	CheckOptions
}

// A DriftResult says how far a number is from its anchor.
type DriftResult struct {
	Value  record.Value `json:"value"`
	Anchor record.Value `json:"anchor"`
	Sigma  record.Value `json:"sigma,omitempty"`
	Unit   string       `json:"unit,omitempty"`
	// Score is r/(1+r), where r is the distance over 3σ.
	Score float64 `json:"score"`
	// Standing is "consistent" below 3σ, "tension" below 9σ, and otherwise "contradicted".
	Standing string   `json:"standing"`
	Notes    []string `json:"notes,omitempty"`
}

// Drift checks the anchor and scores the number against it. Without a positive
// sigma there is no scale, and the score is 0 for the same number and otherwise 1.
// A record that is refused or undecided is an error.
func (d *Docket) Drift(ctx context.Context, req DriftRequest) (*DriftResult, error) {
	tokens := []record.Token{req.Anchor}
	if req.Token != (record.Token{}) {
		tokens = append(tokens, req.Token)
	}
	if req.Anchor == (record.Token{}) || (req.Value == "") == (len(tokens) == 1) {
		return nil, errors.New("drift needs an anchor, and either a value or a token")
	}
	var checked []verify.Result
	result := &DriftResult{Value: req.Value}
	err := d.examine(ctx, req.CheckOptions, func(x *examination) (err error) {
		checked, result.Notes, err = x.sound(tokens)
		return err
	})
	if err != nil {
		return nil, err
	}
	anchor := checked[0]
	result.Anchor, result.Unit, result.Sigma = anchor.Value, anchor.Unit, cmp.Or(req.Sigma, fact.Summarize(anchor.Record).Sigma)
	if len(checked) > 1 {
		if err := alike(&Fact{Unit: checked[1].Unit}, &Fact{Unit: anchor.Unit}); err != nil {
			return nil, err
		}
		result.Value = checked[1].Value
	}
	value, at, sigma := memory.Decimal(result.Value), memory.Decimal(result.Anchor), memory.Decimal(result.Sigma)
	switch {
	case value == nil:
		return nil, fmt.Errorf("%.40s is not a number that can be scored", cmp.Or(result.Value, "an absence"))
	case at == nil:
		return nil, fmt.Errorf("the anchor %s is not a number that can be scored", anchor.Token)
	case sigma == nil || sigma.Sign() <= 0:
		result.Notes = append(result.Notes, "there is no positive sigma, so any difference at all is a contradiction")
	}
	score, standing := memory.Drift(value, at, sigma)
	result.Score, result.Standing = score, string(standing)
	return result, nil
}
