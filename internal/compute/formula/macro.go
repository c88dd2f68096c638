package formula

import (
	"cmp"
	"fmt"
	"slices"

	"cel.dev/cel-go/common/ast"
)

// withVariable compiles bodies with one more variable visible, and returns its slot.
func (c *compiler) withVariable(variable ast.Expr, bodies []ast.Expr) (int, []step, error) {
	if err := CheckName(variable.AsIdent()); err != nil {
		return 0, nil, err
	}
	slot := len(c.variables)
	c.variables = append(c.variables, variable.AsIdent())
	c.slots = max(c.slots, len(c.variables))
	steps, err := c.compileAll(bodies)
	c.variables = c.variables[:slot]
	return slot, steps, err
}

// bind compiles cel.bind(name, value, body).
func (c *compiler) bind(args []ast.Expr) (step, error) {
	if len(args) != 3 || args[0].Kind() != ast.IdentKind {
		return nil, fmt.Errorf("bind is written cel.bind(name, value, expression)")
	}
	slot, body, err := c.withVariable(args[0], args[2:])
	if err != nil {
		return nil, err
	}
	return c.eager(args[1:2], func(m *machine, value []any) (any, error) {
		m.slots[slot] = value[0]
		return body[0](m)
	})
}

// A loop runs the bodies of a macro over the elements of a list or the keys of
// a map.
type loop struct {
	*machine
	items  []any
	slot   int
	bodies []step
}

func (l loop) run(body, item int) (any, error) {
	l.slots[l.slot] = l.items[item]
	return l.bodies[body](l.machine)
}

// comprehension compiles items.name(variable, body), and the form of map that
// takes a condition before its body.
func (c *compiler) comprehension(name string, args []ast.Expr) (step, error) {
	if wellFormed := len(args) == 3 || len(args) == 4 && name == "map"; !wellFormed || args[1].Kind() != ast.IdentKind {
		return nil, fmt.Errorf("%s is written list.%[1]s(name, expression)", name)
	}
	slot, bodies, err := c.withVariable(args[1], args[2:])
	if err != nil {
		return nil, err
	}
	return c.eager(args[:1], func(m *machine, over []any) (_ any, err error) {
		if o, ok := over[0].(*object); ok {
			if over[0], err = m.listOfStrings(o.keys); err != nil {
				return nil, err
			}
		}
		items, ok := over[0].(*list)
		if !ok {
			return nil, fmt.Errorf("%s needs a list or a map, not %s", name, describe(over[0]))
		}
		return loop{m, items.items, slot, bodies}.macro(name)
	})
}

func (l loop) macro(name string) (_ any, err error) {
	if name == "all" || name == "exists" {
		return l.logical(name == "exists", len(l.items), func(i int) (any, error) { return l.run(0, i) })
	}
	if name == "filter" || name == "exists_one" || len(l.bodies) == 2 {
		if l.items, err = l.matching(); err != nil {
			return nil, err
		}
	}
	switch name {
	case "filter":
		return l.newList(l.items)
	case "exists_one":
		return len(l.items) == 1, nil
	}
	var results []any
	for i := range l.items {
		result, err := l.run(len(l.bodies)-1, i)
		if err != nil {
			return nil, err
		}
		results = append(results, result)
	}
	if name == "sortBy" {
		return l.sortByKeys(l.items, results)
	}
	return l.newList(results)
}

// matching returns the items for which the first body holds.
func (l loop) matching() (kept []any, _ error) {
	for i, item := range l.items {
		holds, err := truth(l.run(0, i))
		if err != nil {
			return nil, err
		}
		if holds {
			kept = append(kept, item)
		}
	}
	return slices.Clip(kept), nil
}

// errorCost is charged for an error that evaluation goes on after.
const errorCost = 16

// logical is || (decisive is true) and && (false) over n operands. As CEL says,
// one decisive operand outweighs errors in the others, in any position.
func (m *machine) logical(decisive bool, n int, operand func(int) (any, error)) (any, error) {
	var first error
	for i := range n {
		holds, err := truth(operand(i))
		if err == nil {
			if holds == decisive {
				return decisive, nil
			}
			continue
		}
		if halted := m.spend(errorCost); halted != nil {
			return nil, halted
		}
		first = cmp.Or(first, err)
	}
	return !decisive, first
}

// truth returns the result of a step that must be a condition.
func truth(v any, err error) (bool, error) {
	holds, ok := v.(bool)
	if err == nil && !ok {
		err = fmt.Errorf("a condition must be true or false, not %s", describe(v))
	}
	return holds, err
}
