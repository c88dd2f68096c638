package formula

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"

	"github.com/docket/docket/record"
)

// A step computes one node of a formula.
type step func(*machine) (any, error)

// A compiler turns a syntax tree into steps, and resolves every name on the way.
type compiler struct {
	text      []rune
	info      *ast.SourceInfo
	variables []string // inputs, then those of enclosing macros; the index is the slot
	used      []bool
	slots     int
	depth     int
}

func (c *compiler) compile(e ast.Expr) (step, error) {
	c.depth++
	if c.depth > maxNesting {
		return nil, errTooNested()
	}
	run, err := c.node(e)
	c.depth--
	return func(m *machine) (any, error) {
		if err := m.spend(1); err != nil {
			return nil, err
		}
		return run(m)
	}, err
}

func (c *compiler) compileAll(exprs []ast.Expr) (steps []step, err error) {
	steps = make([]step, len(exprs))
	for i, e := range exprs {
		if steps[i], err = c.compile(e); err != nil {
			return nil, err
		}
	}
	return steps, nil
}

// eager returns a step that evaluates every operand, in order, and then apply.
func (c *compiler) eager(operands []ast.Expr, apply func(*machine, []any) (any, error)) (step, error) {
	steps, err := c.compileAll(operands)
	return func(m *machine) (_ any, err error) {
		values := make([]any, len(steps))
		for i, operand := range steps {
			if values[i], err = operand(m); err != nil {
				return nil, err
			}
		}
		return apply(m, values)
	}, err
}

func (c *compiler) node(e ast.Expr) (step, error) {
	switch e.Kind() {
	case ast.LiteralKind:
		value, err := c.literal(e)
		return func(*machine) (any, error) { return value, nil }, err
	case ast.IdentKind:
		return c.variable(e.AsIdent())
	case ast.ListKind:
		return c.eager(e.AsList().Elements(), (*machine).newList)
	case ast.MapKind:
		var parts []ast.Expr
		for _, entry := range e.AsMap().Entries() {
			parts = append(parts, entry.AsMapEntry().Key(), entry.AsMapEntry().Value())
		}
		return c.eager(parts, (*machine).objectOfPairs)
	case ast.SelectKind:
		field := e.AsSelect().FieldName()
		return c.eager([]ast.Expr{e.AsSelect().Operand()}, func(m *machine, v []any) (any, error) {
			return m.index(v[0], field)
		})
	case ast.CallKind:
		return c.call(e.AsCall())
	}
	return nil, errors.New("a formula works on JSON values, and cannot build a message")
}

func (c *compiler) literal(e ast.Expr) (any, error) {
	switch value := e.AsLiteral().Value().(type) {
	case bool, int64, string:
		return value, nil
	case float64:
		// The parser has rounded it already, so the rule is applied to its text.
		span, _ := c.info.GetOffsetRange(e.ID())
		_, err := parseFloat(string(record.Value(numberAt(c.text[span.Start:])).Reduced()))
		return value, err
	case uint64, []byte:
		return nil, errors.New("a formula works on JSON values, and has no unsigned or bytes literals")
	}
	return nil, nil
}

// numberAt returns the magnitude of the number that text starts with.
func numberAt(text []rune) string {
	start := slices.IndexFunc(text, func(c rune) bool { return c == '.' || '0' <= c && c <= '9' })
	number := "0"
	for _, c := range text[max(start, 0):] {
		signOfExponent := (c == '+' || c == '-') && strings.HasSuffix(strings.ToLower(number), "e")
		if !signOfExponent && !strings.ContainsRune("0123456789.eE", c) {
			break
		}
		number += string(c)
	}
	return number
}

func (c *compiler) variable(name string) (step, error) {
	for slot, bound := range slices.Backward(c.variables) {
		if bound != name {
			continue
		}
		if slot < len(c.used) {
			c.used[slot] = true
		}
		return func(m *machine) (any, error) { return m.slots[slot], nil }, nil
	}
	if len(c.used) == 0 {
		return nil, fmt.Errorf("the formula uses the unknown name %.60q, and has no inputs", name)
	}
	return nil, fmt.Errorf("the formula uses the unknown name %.60q; its inputs are %.200s",
		name, strings.Join(c.variables[:len(c.used)], ", "))
}

func (c *compiler) call(call ast.CallExpr) (step, error) {
	name, args := call.FunctionName(), call.Args()
	if call.IsMemberFunction() {
		// x.f(y) means f(x, y), unless x is a namespace as in math.abs(y).
		if namespace := call.Target().AsIdent(); namespace != "math" && namespace != "cel" {
			args = append([]ast.Expr{call.Target()}, args...)
		}
	}
	switch name {
	case operators.LogicalAnd, operators.LogicalOr:
		operands, err := c.compileAll(args)
		return func(m *machine) (any, error) {
			return m.logical(name == operators.LogicalOr, len(operands), func(i int) (any, error) { return operands[i](m) })
		}, err
	case operators.Conditional:
		return c.conditional(args)
	case "has":
		return c.has(args)
	case "bind":
		return c.bind(args)
	case "all", "exists", "exists_one", "map", "filter", "sortBy":
		return c.comprehension(name, args)
	}
	if apply := operator(name); apply != nil {
		return c.eager(args, apply)
	}
	f, err := lookUp(name, len(args))
	if err != nil {
		return nil, err
	}
	return c.eager(args, f.call)
}

func (c *compiler) conditional(args []ast.Expr) (step, error) {
	parts, err := c.compileAll(args)
	return func(m *machine) (any, error) {
		holds, err := truth(parts[0](m))
		switch {
		case err != nil:
			return nil, err
		case holds:
			return parts[1](m)
		}
		return parts[2](m)
	}, err
}

func (c *compiler) has(args []ast.Expr) (step, error) {
	if len(args) != 1 || args[0].Kind() != ast.SelectKind {
		return nil, errors.New("has takes one field, as in has(x.name)")
	}
	selection := args[0].AsSelect()
	return c.eager([]ast.Expr{selection.Operand()}, func(m *machine, v []any) (any, error) {
		if _, ok := v[0].(*object); !ok {
			return nil, fmt.Errorf("has needs a map, not %s", describe(v[0]))
		}
		return m.contains(v[0], selection.FieldName())
	})
}
