package claim

import (
	"fmt"

	"github.com/docket/docket/internal/part/claim/imports"
	"github.com/docket/docket/internal/part/claim/merge"
	"github.com/docket/docket/record"
)

// A plannedOp is an operation to import. The lines that repeat an operation share one plannedOp.
type plannedOp struct {
	op    merge.Op
	token record.Token // zero until the ledger holds it
}

// An importPlanner tells which of a file's operations are new to a store.
type importPlanner struct {
	*store
	byOpID    map[string]*plannedOp
	byContent map[merge.Key]map[string]*plannedOp // a memory file's claims have no ids
}

// plan returns the operations of a line, or why the line is bad.
func (p *importPlanner) plan(line imports.Line) (planned []*plannedOp, bad, err error) {
	for _, op := range line.Ops {
		var a *plannedOp
		if origin := merge.HeaderOf(op).Import; origin == nil {
			a, err = p.statement(op.(*merge.Claim))
		} else if a, err = p.operation(op); err == nil && !merge.HeaderOf(a.op).Import.Equal(origin) {
			return nil, fmt.Errorf("another operation has the op_id %.80q", origin.Op), nil
		}
		if err != nil {
			return nil, nil, err
		}
		planned = append(planned, a)
	}
	return planned, line.Err, nil
}

// operation returns the plannedOp that has op's op_id.
func (p *importPlanner) operation(op merge.Op) (*plannedOp, error) {
	origin := merge.HeaderOf(op).Import
	if a := p.byOpID[origin.Op]; a != nil {
		return a, nil
	}
	a := &plannedOp{op: op}
	p.byOpID[origin.Op] = a
	if p.ledger == nil {
		return a, nil
	}
	records, err := p.ledger.With(merge.ImportTerm(origin.Op))
	for _, s := range records {
		if stored, err := merge.Decode(s.ID, s.Record); err == nil && p.trusted(s) {
			*a = plannedOp{stored, s.Token()}
			if merge.HeaderOf(stored).Import.Equal(origin) {
				break
			}
		}
	}
	return a, err
}

// statement returns the plannedOp that says what c says.
func (p *importPlanner) statement(c *merge.Claim) (*plannedOp, error) {
	content := func(c *merge.Claim) string { return fmt.Sprintf("%q %q %q %v", c.Value, c.Kind, c.Context, c.Valid) }
	known := p.byContent[c.Key]
	if known == nil {
		known = map[string]*plannedOp{}
		p.byContent[c.Key] = known
		ops := new(merge.Ops)
		if p.ledger != nil {
			if err := p.Under(ops, c.Key.Prefix()); err != nil {
				return nil, err
			}
		}
		for _, stored := range ops.Claims {
			known[content(stored)] = &plannedOp{stored, stored.Token()}
		}
	}
	if known[content(c)] == nil {
		known[content(c)] = &plannedOp{op: c}
	}
	return known[content(c)], nil
}
