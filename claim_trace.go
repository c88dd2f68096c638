package docket

import (
	"slices"

	"github.com/docket/docket/internal/part/claim/merge"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
)

// A claimWalk follows the edges that claims' values make, as of one time.
type claimWalk struct {
	x      *examination
	at     record.When
	reader *claimReader // made for the first claim, since other traces need no contract
}

// holding returns the claim in a record, and whether it holds at the walk's time.
func (w *claimWalk) holding(s *ledger.Stored) (c *merge.Claim, holds bool, err error) {
	op, _ := merge.Decode(s.ID, s.Record)
	c, _ = op.(*merge.Claim)
	if c == nil || !w.x.facts.Trusted(s) {
		return c, false, nil
	}
	if w.x.view == nil {
		at := w.at
		if at.IsZero() {
			at = record.Instant(w.x.claims.Now)
		}
		return c, c.Valid.Meets(merge.Interval{From: at.First(), Until: at.Last() + 1}), nil
	}
	if w.reader == nil {
		if w.reader, err = w.x.claimReader(Viewpoint{At: w.at}); err != nil {
			return nil, false, err
		}
	}
	e, _, err := w.reader.Entry(c)
	return c, err == nil && e.Stands(), err
}

// links returns the edges of a record. That from a claim to the record which its
// value names is there only while the claim holds.
func (w *claimWalk) links(s *ledger.Stored) ([]TraceEdge, error) {
	edges := edgesOf(s)
	c, holds, err := w.holding(s)
	if c == nil {
		return edges, err
	}
	value, isEdge := c.Cites()
	edges = slices.DeleteFunc(edges, func(e TraceEdge) bool {
		ref := merge.RefOf(e.To)
		return isEdge && e.To == value.ID && e.Relation == "cites" && !slices.Contains(c.Evidence, ref) && !slices.Contains(c.From, ref)
	})
	if isEdge && holds {
		edges = append(edges, TraceEdge{From: s.ID, To: value.ID, Relation: "value", Name: c.Key.Predicate})
	}
	return edges, err
}

// neighbours returns the edges from a claim to those about the subject that its
// value names or, in reverse, to it from those whose value names its subject.
func (w *claimWalk) neighbours(s *ledger.Stored, reverse bool) (edges []TraceEdge, _ error) {
	c, holds, err := w.holding(s)
	if !holds || w.x.view == nil {
		return nil, err
	}
	var others []*merge.Entry
	if subject, isText := merge.TextOf(c.Value); reverse {
		others, err = w.reader.Naming(c.Key.Namespace, c.Key.Subject)
	} else if isText && subject != "" {
		others, err = w.reader.About(c.Key.Namespace, subject)
	}
	for _, line := range merge.Statements(others) {
		from, to := c, line.Claim
		if reverse {
			from, to = to, from
		}
		if from.Record != to.Record {
			edges = append(edges, TraceEdge{From: from.Record, To: to.Record, Relation: "value", Name: from.Key.Predicate})
		}
	}
	return edges, err
}
