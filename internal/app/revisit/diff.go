package revisit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/compute/memory"
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/internal/part/fact"
	"github.com/docket/docket/internal/read/selector"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
)

// Diff compares two values, and refuses those of different units or model digests.
func Diff(ctx context.Context, session *core.Session, req api.DiffRequest) (*api.DiffResult, error) {
	return core.Examine(ctx, session, req.CheckOptions, func(x *fact.Examiner) (*api.DiffResult, error) {
		tokens, err := visitsOf(x, req)
		if err != nil {
			return nil, err
		}
		result := new(api.DiffResult)
		from, err := checkVisit(x, tokens[0], &result.From)
		if err != nil {
			return nil, err
		}
		to, err := checkVisit(x, tokens[1], &result.To)
		if err != nil {
			return nil, err
		}
		return result, compare(result, from, to)
	})
}

// visitsOf returns the earlier and the later token of a request.
func visitsOf(x *fact.Examiner, req api.DiffRequest) ([]record.Token, error) {
	byName := req.Subject != "" || req.Property != "" || !req.From.IsZero() || !req.To.IsZero()
	switch {
	case len(req.Tokens) == 2 && !byName:
		return req.Tokens, nil
	case len(req.Tokens) > 0 || req.Subject == "" || req.Property == "":
		return nil, errors.New("name two tokens, or else a subject and a property")
	case x.View == nil:
		return nil, errors.New("without a ledger, name two tokens")
	case !req.From.IsZero() && !req.To.IsZero() && req.From.Last() > req.To.Last():
		return nil, fmt.Errorf("%s is after %s", req.From, req.To)
	}
	subject, property, err := x.Known(req.Subject, req.Property)
	if err != nil {
		return nil, err
	}
	var later *ledger.Stored
	passed := false // whether the search for the earlier value has come to the later one
	keep := func(s *ledger.Stored) bool {
		if later != nil && req.From.IsZero() && !passed {
			passed = s.ID == later.ID
			return false
		}
		return x.Trusted(s) && (s.Erased() || s.Value != "")
	}
	var tokens []record.Token
	for _, asOf := range []record.When{req.To, cmp.Or(req.From, req.To)} {
		found, err := x.Answer(fact.Query(subject, property, ledger.Bounds{AsOf: asOf}), keep)
		if err != nil {
			return nil, err
		}
		if found == nil || later != nil && found.ID == later.ID {
			return nil, fmt.Errorf("%.200q has no two values of %.200q to compare", req.Subject, req.Property)
		}
		later = found
		tokens = slices.Insert(tokens, 0, found.Token())
	}
	return tokens, nil
}

// checkVisit describes a record and its verdict in v, and returns how its value came to be.
func checkVisit(x *fact.Examiner, token record.Token, v *api.Visit) (memory.Visit, error) {
	checked := x.CheckTokens(token)[0]
	s, err := x.Unchecked(token.ID)
	switch {
	case checked.Record == nil && (x.View == nil || err != nil || token.Kind != "" && token.Kind != s.Kind):
		return memory.Visit{}, fmt.Errorf("%s is %s at %s", token, checked.Verdict, checked.Reason)
	case err != nil:
		return memory.Visit{}, err
	case s.Value == "":
		return memory.Visit{}, fmt.Errorf("%s has no value to compare", s.Token())
	}
	*v = api.Visit{Fact: fact.Describe(s), Verdict: checked.Verdict, Reason: checked.Reason}
	c, err := circumstances(x, s)
	return memory.Visit{Circumstances: c, Value: v.Value, Sigma: v.Sigma}, err
}

func compare(r *api.DiffResult, from, to memory.Visit) error {
	if err := alike(&r.From.Fact, &r.To.Fact); err != nil {
		return err
	}
	r.Changed = !from.Value.Equal(to.Value) || from.Value != to.Value && (isText(&r.From.Fact) || isText(&r.To.Fact))
	r.Delta = memory.Difference(from.Value, to.Value)
	if a, b := memory.Vector(from.Value), memory.Vector(to.Value); a != nil && b != nil {
		switch distance, err := memory.Between(a, b); {
		case err == nil:
			r.Cosine, r.L2 = distance.Cosine, &distance.L2
			if r.From.Checkpoint == "" {
				r.Notes = append(r.Notes, "neither list names a checkpoint, so nothing shows that they are vectors of one model")
			}
		case r.From.Checkpoint != "":
			return err
		}
	}
	terms, summary := memory.Attribute(from, to)
	for _, t := range terms {
		evidence := append([]string{}, t.Evidence...)
		r.Attribution = append(r.Attribution, api.Attribution{Term: t.Name, Share: t.Share, Amount: t.Amount, Evidence: evidence})
	}
	r.Summary = summary
	return nil
}

// isText reports whether a value is a piece of its source's text, whose spelling counts.
func isText(f *api.Fact) bool {
	s, err := selector.Parse(f.Select)
	return err == nil && record.Spelled(s.Method())
}

// alike returns why two values are not on one scale, or nil.
func alike(a, b *api.Fact) error {
	switch {
	case a.Checkpoint != b.Checkpoint:
		return fmt.Errorf("vectors of different checkpoints cannot be compared: %.140s and %.140s",
			cmp.Or(a.Checkpoint, "none"), cmp.Or(b.Checkpoint, "none"))
	case a.Unit != b.Unit:
		return fmt.Errorf("values in different units cannot be compared: %.40q and %.40q", a.Unit, b.Unit)
	}
	return nil
}
