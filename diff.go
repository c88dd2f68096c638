package docket

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/docket/docket/internal/compute/memory"
	"github.com/docket/docket/internal/part/fact"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// A DiffRequest names two visits: by their tokens, or else as a subject's
// property at two times.
type DiffRequest struct {
	Tokens []record.Token `json:"tokens,omitempty"`

	Subject  string `json:"subject,omitempty"`
	Property string `json:"property,omitempty"`
	// To is the time as of which the later visit is the latest that has a value.
	// The default is now. From is the same for the earlier, and defaults to just before.
	From record.When `json:"from,omitzero"`
	To   record.When `json:"to,omitzero"`
	CheckOptions
}

// A Visit is a value that is compared, and its verdict.
type Visit struct {
	Fact
	Verdict verify.Verdict `json:"verdict"`
	Reason  string         `json:"reason,omitempty"`
}

// A DiffResult is the difference between two visits, and what can account for it.
type DiffResult struct {
	From    Visit `json:"from"`
	To      Visit `json:"to"`
	Changed bool  `json:"changed"`
	// Delta is To less From in exact decimals, if both are numbers.
	Delta record.Value `json:"delta,omitempty"`
	// Cosine and L2 compare vectors. One of zeros has no cosine.
	Cosine *float64 `json:"cosine,omitempty"`
	L2     *float64 `json:"l2,omitempty"`

	Attribution []Attribution `json:"attribution"`
	Summary     string        `json:"summary"`
	Notes       []string      `json:"notes,omitempty"`
}

// An Attribution says how much of a difference one term accounts for.
type Attribution struct {
	// Term is "environment", "sensor", "location", "encoder" or "residual".
	Term string `json:"term"`
	// Share is "all", "none" or "unknown". Unless it is unknown, numbers have an Amount.
	Share    string       `json:"share"`
	Amount   record.Value `json:"amount,omitempty"`
	Evidence []string     `json:"evidence"`
}

// Diff compares two values, and refuses those of different units or checkpoints.
//
// From a proof it takes only what a check would disclose. From the ledger it takes
// any record, as [Docket.Recall] does, since a diff is how a refused one is
// explained; each visit then carries its verdict.
func (d *Docket) Diff(ctx context.Context, req DiffRequest) (result *DiffResult, err error) {
	err = d.examine(ctx, req.CheckOptions, func(x *examination) error {
		tokens, err := x.visitsOf(req)
		if err != nil {
			return err
		}
		result = new(DiffResult)
		var visits [2]memory.Visit
		for i, into := range []*Visit{&result.From, &result.To} {
			if *into, visits[i], err = x.visit(tokens[i]); err != nil {
				return err
			}
		}
		return result.compare(visits[0], visits[1])
	})
	if err != nil {
		return nil, err
	}
	return result, nil
}

// visitsOf returns the earlier and the later token of a request.
func (x *examination) visitsOf(req DiffRequest) ([]record.Token, error) {
	byName := req.Subject != "" || req.Property != "" || !req.From.IsZero() || !req.To.IsZero()
	switch {
	case len(req.Tokens) == 2 && !byName:
		return req.Tokens, nil
	case len(req.Tokens) > 0 || req.Subject == "" || req.Property == "":
		return nil, errors.New("name two tokens, or else a subject and a property")
	case x.view == nil:
		return nil, errors.New("without a ledger, name two tokens")
	case !req.From.IsZero() && !req.To.IsZero() && req.From.Last() > req.To.Last():
		return nil, fmt.Errorf("%s is after %s", req.From, req.To)
	}
	subject, property, err := x.known(req.Subject, req.Property)
	if err != nil {
		return nil, err
	}
	var later *ledger.Stored
	keep := func(s *ledger.Stored) bool {
		return x.facts.Trusted(s) && (s.Erased() || s.Value != "") && (later == nil || !req.From.IsZero() || ledger.Compare(s, later) < 0)
	}
	var tokens []record.Token
	for _, asOf := range []record.When{req.To, cmp.Or(req.From, req.To)} {
		found, err := x.facts.Answer(fact.Query(subject, property, ledger.Bounds{AsOf: asOf}), keep)
		if err != nil {
			return nil, err
		}
		if found == nil || later != nil && found.ID == later.ID {
			return nil, fmt.Errorf("%.200q has no two values of %.200q to compare", req.Subject, req.Property)
		}
		later, tokens = found, slices.Insert(tokens, 0, found.Token())
	}
	return tokens, nil
}

func (x *examination) visit(token record.Token) (Visit, memory.Visit, error) {
	checked := x.check([]verify.Question{{Token: token}}).Results[0]
	s, err := x.unchecked(token.ID)
	switch {
	case checked.Record == nil && (x.view == nil || err != nil || token.Kind != "" && token.Kind != s.Kind):
		return Visit{}, memory.Visit{}, fmt.Errorf("%s is %s at %s", token, checked.Verdict, checked.Reason)
	case err != nil:
		return Visit{}, memory.Visit{}, err
	case s.Value == "":
		return Visit{}, memory.Visit{}, fmt.Errorf("%s has no value to compare", s.Token())
	}
	v := Visit{Fact: factOf(s), Verdict: checked.Verdict, Reason: checked.Reason}
	c, err := x.circumstances(s)
	return v, memory.Visit{Circumstances: c, Value: v.Value, Sigma: v.Sigma}, err
}

func (r *DiffResult) compare(from, to memory.Visit) error {
	if err := alike(&r.From.Fact, &r.To.Fact); err != nil {
		return err
	}
	r.Changed, r.Delta = !from.Value.Equal(to.Value), memory.Difference(from.Value, to.Value)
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
		r.Attribution = append(r.Attribution, Attribution{t.Name, t.Share, t.Amount, append([]string{}, t.Evidence...)})
	}
	r.Summary = summary
	return nil
}

// alike returns why two values are not on one scale, or nil.
func alike(a, b *Fact) error {
	switch {
	case a.Checkpoint != b.Checkpoint:
		return fmt.Errorf("vectors of different checkpoints cannot be compared: %.140s and %.140s", cmp.Or(a.Checkpoint, "none"), cmp.Or(b.Checkpoint, "none"))
	case a.Unit != b.Unit:
		return fmt.Errorf("values in different units cannot be compared: %.40q and %.40q", a.Unit, b.Unit)
	}
	return nil
}
