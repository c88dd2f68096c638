package claimstore

import (
	"fmt"

	"github.com/docket/docket/internal/part/claim/imports"
	"github.com/docket/docket/internal/part/claim/merge"
	"github.com/docket/docket/record"
)

// An Arrival is an operation to import. One that a file repeats has one Arrival.
type Arrival struct {
	Op    merge.Op
	Token record.Token // zero until the ledger holds it
}

// An Importer tells which of a file's operations are new to a store.
type Importer struct {
	store   *Store
	byOpID  map[string]*Arrival
	byWords map[merge.Key]map[string]*Arrival // a memory file's claims have no ids
}

// NewImporter returns an importer for one file.
func NewImporter(store *Store) *Importer {
	return &Importer{store, map[string]*Arrival{}, map[merge.Key]map[string]*Arrival{}}
}

// Plan returns the arrivals of a line, or why the line is bad.
func (im *Importer) Plan(line imports.Line) (arrivals []*Arrival, bad, err error) {
	for _, op := range line.Ops {
		var a *Arrival
		if origin := merge.HeaderOf(op).Import; origin == nil {
			a, err = im.statement(op.(*merge.Claim))
		} else if a, err = im.operation(op); err == nil && !merge.HeaderOf(a.Op).Import.Equal(origin) {
			return nil, fmt.Errorf("another operation has the op_id %.80q", origin.Op), nil
		}
		if err != nil {
			return nil, nil, err
		}
		arrivals = append(arrivals, a)
	}
	return arrivals, line.Err, nil
}

// operation returns the arrival that has op's op_id.
func (im *Importer) operation(op merge.Op) (*Arrival, error) {
	origin := merge.HeaderOf(op).Import
	if a := im.byOpID[origin.Op]; a != nil {
		return a, nil
	}
	a := &Arrival{Op: op}
	im.byOpID[origin.Op] = a
	if im.store.Ledger == nil {
		return a, nil
	}
	records, err := im.store.Ledger.With(merge.ImportTerm(origin.Op))
	for _, s := range records {
		if stored, err := merge.Decode(s.ID, s.Record); err == nil && im.store.Counts(s) {
			if *a = (Arrival{stored, s.Token()}); merge.HeaderOf(stored).Import.Equal(origin) {
				break
			}
		}
	}
	return a, err
}

// statement returns the arrival that says what c says.
func (im *Importer) statement(c *merge.Claim) (*Arrival, error) {
	words := func(c *merge.Claim) string { return fmt.Sprintf("%q %q %q %v", c.Value, c.Kind, c.Context, c.Valid) }
	known := im.byWords[c.Key]
	if known == nil {
		known = map[string]*Arrival{}
		im.byWords[c.Key] = known
		ops := new(merge.Ops)
		if im.store.Ledger != nil {
			if err := im.store.Under(ops, c.Key.Prefix()); err != nil {
				return nil, err
			}
		}
		for _, stored := range ops.Claims {
			known[words(stored)] = &Arrival{stored, stored.Token()}
		}
	}
	if known[words(c)] == nil {
		known[words(c)] = &Arrival{Op: c}
	}
	return known[words(c)], nil
}
