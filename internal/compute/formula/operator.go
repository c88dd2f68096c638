package formula

import (
	"fmt"
	"slices"

	"cel.dev/cel-go/common/operators"
)

// operator returns the meaning of an operator that evaluates all its operands,
// or nil if name is not one.
func operator(name string) func(*machine, []any) (any, error) {
	switch name {
	case operators.Add:
		return func(m *machine, v []any) (any, error) { return m.add(v[0], v[1]) }
	case operators.Subtract, operators.Multiply, operators.Divide, operators.Modulo:
		symbol := name[1] // names are spelled _*_
		return func(_ *machine, v []any) (any, error) { return arithmetic(symbol, v[0], v[1]) }
	case operators.Negate:
		return func(_ *machine, v []any) (any, error) { return arithmetic('-', int64(0), v[0]) }
	case operators.LogicalNot:
		return func(_ *machine, v []any) (any, error) {
			holds, err := truth(v[0], nil)
			return !holds, err
		}
	case operators.Equals, operators.NotEquals:
		return func(m *machine, v []any) (any, error) {
			if err := m.spendOnComparing(v[0], v[1]); err != nil {
				return nil, err
			}
			return equal(v[0], v[1]) == (name == operators.Equals), nil
		}
	case operators.Less:
		return ordering(-1)
	case operators.LessEquals:
		return ordering(-1, 0)
	case operators.Greater:
		return ordering(1)
	case operators.GreaterEquals:
		return ordering(1, 0)
	case operators.In:
		return func(m *machine, v []any) (any, error) { return m.contains(v[1], v[0]) }
	case operators.Index:
		return func(m *machine, v []any) (any, error) { return m.index(v[0], v[1]) }
	}
	return nil
}

// ordering returns the operator that holds for the given results of compare.
func ordering(holdsFor ...int) func(*machine, []any) (any, error) {
	return func(m *machine, v []any) (any, error) {
		if err := m.spendOnComparing(v[0], v[1]); err != nil {
			return nil, err
		}
		order, err := compare(v[0], v[1])
		return slices.Contains(holdsFor, order), err
	}
}

func (m *machine) spendOnComparing(a, b any) error {
	return m.spend(min(shapeOf(a).weight, shapeOf(b).weight))
}

// add sums numbers, and joins strings or lists.
func (m *machine) add(a, b any) (any, error) {
	switch a := a.(type) {
	case string:
		if b, ok := b.(string); ok {
			if err := m.allocate(textWeight(len(a) + len(b))); err != nil {
				return nil, err
			}
			return a + b, nil
		}
	case *list:
		if b, ok := b.(*list); ok {
			return m.newList(slices.Concat(a.items, b.items))
		}
	}
	return arithmetic('+', a, b)
}

// contains reports whether a list has an element, or a map a key.
func (m *machine) contains(container, sought any) (any, error) {
	switch container := container.(type) {
	case *list:
		if err := m.spend(container.weight); err != nil {
			return nil, err
		}
		return slices.ContainsFunc(container.items, func(item any) bool { return equal(item, sought) }), nil
	case *object:
		key, isText := sought.(string)
		_, found := container.members[key]
		return isText && found, m.spend(textWeight(len(key)))
	}
	return nil, fmt.Errorf("in needs a list or a map on its right, not %s", describe(container))
}

func (m *machine) index(container, at any) (any, error) {
	switch container := container.(type) {
	case *list:
		if i, ok := whole(at); ok {
			if i < 0 || i >= int64(len(container.items)) {
				return nil, fmt.Errorf("an index is outside a list of %d", len(container.items))
			}
			return container.items[i], nil
		}
	case *object:
		if key, ok := at.(string); ok {
			if err := m.spend(textWeight(len(key))); err != nil {
				return nil, err
			}
			if member, found := container.members[key]; found {
				return member, nil
			}
			return nil, fmt.Errorf("the map has no key %.40q", key)
		}
	}
	return nil, fmt.Errorf("cannot look up %s in %s: a list takes a whole number, and a map a string", describe(at), describe(container))
}
