package docket

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/docket/docket/internal/part/earth/sensing"
	"github.com/docket/docket/internal/part/fact"
	"github.com/docket/docket/internal/read/source"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// ErrStale means that [Docket.Ensure] found a stale record that it cannot make
// again, such as an assertion that has expired, or an input that is erased.
var ErrStale = fact.ErrStale

// An EnsureRequest asks for a fresh record: in place of a token, or else of a
// subject's property.
type EnsureRequest struct {
	Token    record.Token `json:"token,omitzero"`
	Subject  string       `json:"subject,omitempty"`
	Property string       `json:"property,omitempty"`
	// Source and Select say where to observe the property, unless the latest
	// record was read from there. An Earth product at a place needs neither.
	Source string `json:"source,omitempty"`
	Select string `json:"select,omitempty"`
	// MaxAge is how old the record, and each that it rests on, may be.
	MaxAge time.Duration `json:"max_age,omitempty"`
	Reach
}

// An EnsureResult is the fresh record, and the work that it took.
type EnsureResult struct {
	Fact
	// Made lists the records that were written, inputs first. If there are none,
	// the record was reused.
	Made []MadeFact `json:"made"`
}

// A MadeFact is a record that [Docket.Ensure] wrote.
type MadeFact struct {
	Fact
	// Action is "observed", "recomputed" or "bundled".
	Action string `json:"action"`
	// Replaces is the stale record, and Why says what was wrong with it.
	Replaces *record.Token `json:"replaces,omitempty"`
	Why      string        `json:"why,omitempty"`
}

// Ensure reuses a record that is fresh, and otherwise makes it again: it takes the
// successors of superseded inputs, reads changed sources, and recomputes just what
// depends on them. It writes all of that or nothing.
//
// A source that may not be read, as on a host that is not allowed, leaves the
// result's Current unknown.
func (d *Docket) Ensure(ctx context.Context, req EnsureRequest) (*EnsureResult, error) {
	byName := req.Subject != "" || req.Property != "" || req.Source != "" || req.Select != ""
	switch {
	case byName == (req.Token != record.Token{}), byName && (req.Subject == "" || req.Property == ""):
		return nil, errors.New("name a token, or else a subject and a property")
	case req.Source == source.Stream || req.Select != "" && req.Source == "":
		return nil, errors.New("a selector needs a source that can be read again")
	case req.MaxAge < 0:
		return nil, errors.New("a maximum age cannot be negative")
	}
	options := CheckOptions{Reach: req.Reach}
	var plan *fact.Renewal
	err := d.examine(ctx, options, func(x *examination) (err error) {
		plan, err = x.planRenewal(req)
		return err
	})
	if err != nil {
		return nil, err
	}
	result := &EnsureResult{Made: []MadeFact{}}
	var fresh *ledger.Stored
	switch {
	case plan == nil:
		fresh, err = d.makeFirst(ctx, req, result)
	case !plan.Standing.Stale():
		result.Fact = factOf(plan.Of)
		result.Current = plan.Standing
		return result, nil
	default:
		err = d.write(ctx, func(tx *ledger.Tx, me *ledger.Author) error {
			x, err := d.examineIn(ctx, tx.View, options)
			if err == nil {
				fresh, err = (&renewing{x, tx, me, result, map[*fact.Renewal]*ledger.Stored{}}).renew(plan)
			}
			return err
		})
	}
	if err != nil {
		return nil, err
	}
	result.Fact = factOf(fresh)
	err = d.examine(ctx, options, func(x *examination) error {
		if result.Current = x.facts.Standing(fresh.ID, fresh.Record); result.Current.Stale() {
			return fmt.Errorf("%s %w: it was just made, and is %s (%s)", fresh.Token(), ErrStale, result.Current.Status, result.Current.Detail)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return result, nil
}

// planRenewal returns nil if there is no record to start from.
func (x *examination) planRenewal(req EnsureRequest) (*fact.Renewal, error) {
	start, err := x.startOf(req)
	if start == nil || err != nil {
		return nil, err
	}
	x.facts.MaxAge = req.MaxAge
	plan, err := (&fact.Renewer{Checker: x.facts, Again: x.observeAgain}).Plan(start)
	if err != nil {
		return nil, err
	}
	// Whatever is kept must pass a check, or it would be passed off as fresh.
	var kept []record.Token
	seen := map[*fact.Renewal]bool{}
	for queue := []*fact.Renewal{plan}; len(queue) > 0; queue = queue[1:] {
		if n := queue[0]; !seen[n] {
			if seen[n], queue = true, append(queue, n.Inputs...); !n.Standing.Stale() {
				kept = append(kept, n.Of.Token())
			}
		}
	}
	_, _, err = x.sound(kept)
	return plan, err
}

func (x *examination) startOf(req EnsureRequest) (*ledger.Stored, error) {
	switch {
	case x.view == nil && req.Subject == "":
		return nil, ErrNoLedger
	case x.view == nil:
		return nil, nil
	case req.Subject == "":
		return x.view.Resolve(req.Token)
	}
	subject, property, err := x.known(req.Subject, req.Property)
	if err != nil {
		return nil, err
	}
	latest, err := x.facts.Answer(fact.Query(subject, property, ledger.Bounds{}), x.facts.Trusted)
	if latest == nil || req.Source == "" {
		return latest, err
	}
	asked := spelled(verify.Question{Fields: map[string]string{"source": req.Source, "select": req.Select}}).Fields
	if was := fact.Summarize(latest.Record); was.Source != asked["source"] || was.Select != asked["select"] {
		return nil, nil
	}
	return latest, nil
}

// makeFirst observes a property that has no record to go by.
func (d *Docket) makeFirst(ctx context.Context, req EnsureRequest, result *EnsureResult) (*ledger.Stored, error) {
	if req.Source == "" && sensing.IsPlace(req.Subject) {
		return d.surveyFirst(ctx, req, result)
	}
	if req.Source == "" {
		return nil, fmt.Errorf("%.200q has no %.200q yet: name a source to observe it from", req.Subject, req.Property)
	}
	written, err := d.Observe(ctx, ObserveRequest{
		Reading: Reading{Source: req.Source}, Select: req.Select, Statement: Statement{Subject: req.Subject, Property: req.Property},
	})
	if err != nil {
		return nil, err
	}
	if !written.Existing {
		result.Made = append(result.Made, MadeFact{Fact: written.Fact, Action: "observed"})
	}
	return written.stored, nil
}

// A renewing carries out a plan in one transaction.
type renewing struct {
	*examination
	tx     *ledger.Tx
	me     *ledger.Author
	result *EnsureResult
	done   map[*fact.Renewal]*ledger.Stored
}

func (w *renewing) renew(n *fact.Renewal) (fresh *ledger.Stored, err error) {
	if fresh = w.done[n]; fresh != nil {
		return fresh, nil
	}
	if !n.Standing.Stale() {
		return w.tx.Get(n.Of.ID) // unless it was evicted meanwhile
	}
	inputs := make([]*ledger.Stored, len(n.Inputs))
	for i, input := range n.Inputs {
		if inputs[i], err = w.renew(input); err != nil {
			return nil, err
		}
	}
	old := n.Of.Token()
	made := MadeFact{Replaces: &old, Why: string(n.Standing.Status) + ": " + n.Standing.Detail}
	switch {
	case n.Read != nil:
		made.Action = "observed"
		fresh, err = w.observed(n)
	case n.Of.Kind == fact.KindBundle:
		made.Action = "bundled"
		fresh, err = w.bundled(n, inputs)
	default:
		made.Action = "recomputed"
		fresh, err = w.recomputed(n, inputs)
	}
	if err != nil {
		return nil, err
	}
	made.Fact = factOf(fresh)
	w.done[n], w.result.Made = fresh, append(w.result.Made, made)
	return fresh, nil
}

func (w *renewing) add(n *fact.Renewal, r *record.Record, corrects ...record.Token) (*ledger.Stored, error) {
	next := draft{Statement: Statement{Subject: n.Of.Subject, Property: n.Of.Property, At: n.At, Supersedes: corrects}, record: r, renews: true}
	if n.Root != "" {
		next.dir = w.d.dirNote(source.Origin{Dir: n.Root})
	}
	written, err := w.d.add(w.ctx, w.tx, w.me, next)
	if err != nil {
		return nil, err
	}
	return written.stored, nil
}

func (w *renewing) observed(n *fact.Renewal, corrects ...record.Token) (*ledger.Stored, error) {
	if err := retainAll(w.tx, n.Sources); err != nil {
		return nil, err
	}
	return w.add(n, n.Read, corrects...)
}

// retainAll retains sources, but none that an eviction has dropped.
func retainAll(tx *ledger.Tx, sources [][]byte) error {
	for _, data := range sources {
		dropped, err := tx.Dropped(record.DigestOf(data))
		if err == nil && !dropped {
			_, err = tx.Retain(data)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *renewing) bundled(n *fact.Renewal, members []*ledger.Stored) (*ledger.Stored, error) {
	var body fact.Bundle
	if err := n.Of.DecodeBody(&body); err != nil {
		return nil, err
	}
	seen := map[record.ID]bool{} // two members may have one successor
	members = slices.DeleteFunc(members, func(s *ledger.Stored) bool {
		defer func() { seen[s.ID] = true }()
		return seen[s.ID]
	})
	bundle, err := addBundle(w.tx, w.me, body, members)
	if err == nil {
		err = w.tx.Flush() // a formula reads the members from the ledger
	}
	if err != nil {
		return nil, err
	}
	return w.tx.Get(bundle.Token.ID)
}

func (w *renewing) recomputed(n *fact.Renewal, inputs []*ledger.Stored) (*ledger.Stored, error) {
	var body fact.Derivation
	if err := n.Of.DecodeBody(&body); err != nil {
		return nil, err
	}
	r, err := w.facts.Derive(body, inputs)
	if err != nil {
		return nil, fmt.Errorf("%s %w: %w", n.Of.Token(), ErrStale, err)
	}
	return w.add(n, r)
}
