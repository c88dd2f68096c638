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

type compiled struct {
	*formula.Program
	err error
}

// Evaluate returns what a derivation's formula gives for values, which are in the
// order of its names.
func (x *Examiner) Evaluate(d Derivation, values []record.Value) (record.Value, error) {
	if len(values) != len(d.Names) || !slices.IsSorted(d.Names) || len(slices.Compact(slices.Clone(d.Names))) != len(d.Names) {
		return "", errors.New("a formula needs one name for each input, in order")
	}
	key := strings.Join(d.Names, ",") + "\x00" + d.Expr
	program, ok := x.formulas[key]
	if !ok {
		program.Program, program.err = formula.Compile(d.Expr, d.Names)
		if x.formulas == nil {
			x.formulas = map[string]compiled{}
		}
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
		if values[i], err = x.Operand(input.Record); err != nil {
			return nil, err
		}
		r.Inputs = append(r.Inputs, input.ID)
		bundled = bundled || input.Kind == KindBundle
	}
	if r.Value, err = x.Evaluate(d, values); err != nil && bundled && strings.Contains(err.Error(), `"values"`) {
		return nil, fmt.Errorf("%w: %w", err, errMixed)
	} else if err != nil {
		return nil, err
	}
	return r, r.SetBody(d)
}

// Recompute runs the recompute rung of a derived value.
func (x *Examiner) Recompute(c *verify.Case) verify.Finding {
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
		if values[i], err = x.Operand(input.Record); err != nil {
			return verify.NotRun("input %s cannot be given to a formula", input.Token())
		}
	}
	// Neither the formula nor its error is shown: both can spell out a value.
	switch value, err := x.Evaluate(d, values); {
	case x.Ctx.Err() != nil:
		return verify.NotRun("%v", x.Ctx.Err())
	case err != nil:
		return verify.Failed("the formula gives no value for its inputs")
	case value != c.Record.Value:
		return verify.Failed("the formula does not give the record's value")
	}
	return verify.Passed("the formula gives the value, and each input stands (%d)", len(values))
}
