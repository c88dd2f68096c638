package claim

import (
	"slices"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/internal/part/claim/merge"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
)

// A Walk follows the edges that claims' values make, as of one time.
type Walk struct {
	x      *examiner
	at     record.When
	reader *reader // made for the first claim, since other traces need no contract
}

// holding returns the claim in a record, and whether it holds at the walk's time.
func (w *Walk) holding(s *ledger.Stored) (c *merge.Claim, holds bool, err error) {
	op, _ := merge.Decode(s.ID, s.Record)
	c, _ = op.(*merge.Claim)
	if c == nil || !w.x.Trusted(s) {
		return c, false, nil
	}
	if w.x.View == nil {
		at := w.at
		if at.IsZero() {
			at = record.Instant(w.x.now)
		}
		return c, c.Valid.Meets(merge.During(at)), nil
	}
	if w.reader == nil {
		if w.reader, err = w.x.readerAt(api.Viewpoint{At: w.at}); err != nil {
			return nil, false, err
		}
	}
	e, _, err := w.reader.entry(c)
	return c, err == nil && e.Stands(), err
}

// Links returns the edges of a record, given those that its envelope shows. The edge
// from a claim to the record that its value names is there only while the claim holds.
func (w *Walk) Links(s *ledger.Stored, edges []api.TraceEdge) ([]api.TraceEdge, error) {
	c, holds, err := w.holding(s)
	if c == nil {
		return edges, err
	}
	value, isEdge := c.Cites()
	edges = slices.DeleteFunc(edges, func(e api.TraceEdge) bool {
		ref := merge.RefOf(e.To)
		return isEdge && e.To == value.ID && e.Relation == "cites" && !slices.Contains(c.Evidence, ref) && !slices.Contains(c.From, ref)
	})
	if isEdge && holds {
		edges = append(edges, api.TraceEdge{From: s.ID, To: value.ID, Relation: "value", Name: c.Key.Predicate})
	}
	return edges, err
}

// Neighbours returns the edges from a claim to those about the subject that its
// value names or, in reverse, to it from those whose value names its subject.
func (w *Walk) Neighbours(s *ledger.Stored, reverse bool) (edges []api.TraceEdge, _ error) {
	c, holds, err := w.holding(s)
	if !holds || w.x.View == nil {
		return nil, err
	}
	var others []*merge.Entry
	if subject, isText := merge.TextOf(c.Value); reverse {
		others, err = w.reader.claimsNaming(c.Key.Namespace, c.Key.Subject)
	} else if isText && subject != "" {
		others, err = w.reader.claimsAbout(c.Key.Namespace, subject)
	}
	for _, line := range merge.Statements(others) {
		from, to := c, line.Claim
		if reverse {
			from, to = to, from
		}
		if from.Record != to.Record {
			edges = append(edges, api.TraceEdge{From: from.Record, To: to.Record, Relation: "value", Name: from.Key.Predicate})
		}
	}
	return edges, err
}

// NewWalk returns a walk among the claims that hold at a time, or now.
func NewWalk(x *core.Examination, at record.When) *Walk {
	return &Walk{x: core.Find[*examiner](x), at: at}
}

// claimsAbout returns the standing claims about a subject.
func (r *reader) claimsAbout(namespace, subject string) ([]*merge.Entry, error) {
	view, err := r.view(merge.Key{Namespace: namespace, Subject: subject})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(view.Entries, func(e *merge.Entry) bool { return !e.Stands() }), nil
}

// claimsNaming returns the standing claims whose value is the name of a subject.
func (r *reader) claimsNaming(namespace, subject string) (found []*merge.Entry, _ error) {
	ops := new(merge.Ops)
	if err := r.With(ops, []string{merge.EdgeTerm(namespace, subject)}); err != nil {
		return nil, err
	}
	for _, c := range ops.Claims {
		e, _, err := r.entry(c)
		if err != nil {
			return nil, err
		}
		if e.Stands() {
			found = append(found, e)
		}
	}
	return found, nil
}
