package fact

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/docket/docket/internal/compute/formula"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// A compiled is the outcome of compiling a formula.
type compiled struct {
	*formula.Program
	err error
}

// evaluate returns what a derivation's formula gives for values, which are in the
// order of its names.
func (x *Examiner) evaluate(d Derivation, values []record.Value) (record.Value, error) {
	if len(values) != len(d.Names) || !slices.IsSorted(d.Names) || len(slices.Compact(slices.Clone(d.Names))) != len(d.Names) {
		return "", errors.New("a formula needs one name for each input, in order")
	}
	key := strings.Join(d.Names, ",") + "\x00" + d.Expr
	program, ok := x.formulas[key]
	if !ok {
		program.Program, program.err = formula.Compile(d.Expr, d.Names)
		x.formulas[key] = program
	}
	if program.err != nil {
		return "", program.err
	}
	inputs := make(map[string]record.Value, len(values))
	for i, name := range d.Names {
		if values[i] == "" && program.Uses(name) {
			return "", fmt.Errorf("the input %s has no value", name)
		}
		inputs[name] = values[i]
	}
	return program.Eval(x.Ctx, inputs)
}

// Derive returns the record of a formula's value. The inputs are in the order of
// its names.
func (x *Examiner) Derive(d Derivation, inputs []*ledger.Stored) (_ *record.Record, err error) {
	r := &record.Record{Kind: KindDerivation, Method: formula.Method}
	values, bundled := make([]record.Value, len(inputs)), false
	for i, input := range inputs {
		if values[i], err = x.operand(input.Record); err != nil {
			return nil, err
		}
		r.Inputs = append(r.Inputs, input.ID)
		bundled = bundled || input.Kind == KindBundle
	}
	r.Value, err = x.evaluate(d, values)
	if err != nil && bundled && strings.Contains(err.Error(), `"values"`) {
		return nil, fmt.Errorf("%w: %w", err, errMixed)
	}
	if err != nil {
		return nil, err
	}
	return r, r.SetBody(d)
}

// recomputeDerivation runs the recompute rung of a derived value.
func (x *Examiner) recomputeDerivation(c *verify.Case) verify.Finding {
	if c.Record.Method != formula.Method {
		return verify.NotRun("this version of Docket does not know formulas in %.40q", c.Record.Method)
	}
	var d Derivation
	if err := c.Record.DecodeBody(&d); err != nil {
		return verify.Failed("the record does not state a formula")
	}
	values := make([]record.Value, len(c.Inputs))
	for i, input := range c.Inputs {
		var err error
		if values[i], err = x.operand(input.Record); err != nil {
			return verify.NotRun("input %s cannot be given to a formula", input.Token())
		}
	}
	// Neither the formula nor its error is shown: both can spell out a value.
	switch value, err := x.evaluate(d, values); {
	case x.Ctx.Err() != nil:
		return verify.NotRun("%v", x.Ctx.Err())
	case err != nil:
		return verify.Failed("the formula gives no value for its inputs")
	case value != c.Record.Value:
		return verify.Failed("the formula does not give the record's value")
	}
	return verify.Passed("the formula gives the value, and each input stands (%d)", len(values))
}

// A member is how a formula sees one record of a bundle.
type member struct {
	Subject  string       `json:"subject"`
	Property string       `json:"property"`
	Time     record.Time  `json:"time"`
	Value    record.Value `json:"value,omitempty"`
	Unit     string       `json:"unit,omitempty"`
	Absent   string       `json:"absent,omitempty"`
}

var errMixed = errors.New("a bundle has .values only if its members share one property, unit and checkpoint; filter its .members")

// operand returns what a formula sees of a record: its value or, for a bundle, a
// map with its "members" and, if they measure one thing alike, their "values".
func (x *Examiner) operand(r *record.Record) (record.Value, error) {
	if r.Kind != KindBundle {
		return r.Value, nil
	}
	var operand struct {
		Members []member       `json:"members"`
		Values  []record.Value `json:"values,omitzero"`
	}
	operand.Values = []record.Value{}
	quantities := map[[3]string]bool{}
	for _, id := range r.Inputs {
		m, err := x.Record(id)
		if err != nil {
			return "", fmt.Errorf("a member of the bundle: %w", err)
		}
		body := Summarize(m)
		operand.Members = append(operand.Members, member{m.Subject, m.Property, m.Time, m.Value, body.Unit, body.Absent(m)})
		if m.Kind != KindAbsence {
			quantities[[3]string{m.Property, body.Unit, body.ModelDigest}] = true
		}
		if m.Value != "" && operand.Values != nil {
			operand.Values = append(operand.Values, m.Value)
		} else if m.Kind != KindAbsence {
			operand.Values = nil // such as a bundle within it, whose values would be left out unseen
		}
	}
	if len(quantities) > 1 {
		operand.Values = nil
	}
	return record.ValueOf(operand)
}
