package revisit

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/compute/memory"
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/internal/part/fact"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// Deviation checks the anchor and scores the number against it.
func Deviation(ctx context.Context, session *core.Session, req api.DriftRequest) (*api.DriftResult, error) {
	tokens := []record.Token{req.Anchor}
	if req.Token != (record.Token{}) {
		tokens = append(tokens, req.Token)
	}
	if req.Anchor == (record.Token{}) || (req.Value == "") == (len(tokens) == 1) {
		return nil, errors.New("drift needs an anchor, and either a value or a token")
	}
	result := &api.DriftResult{Value: req.Value}
	checked, err := core.Examine(ctx, session, req.CheckOptions, func(x *core.Examination) (checked []verify.Result, err error) {
		checked, result.Notes, err = x.Sound(tokens)
		return checked, err
	})
	if err != nil {
		return nil, err
	}
	anchor := checked[0]
	result.Anchor, result.Unit = anchor.Value, anchor.Unit
	result.Sigma = cmp.Or(req.Sigma, fact.Summarize(anchor.Record).Sigma)
	if len(checked) > 1 {
		if err := alike(&api.Fact{Unit: checked[1].Unit}, &api.Fact{Unit: anchor.Unit}); err != nil {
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
	score, standing := memory.Deviation(value, at, sigma)
	result.Score, result.Standing = score, string(standing)
	return result, nil
}
