package formula

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"unicode/utf8"

	"github.com/docket/docket/record"
)

func size(_ *machine, args []any) (any, error) {
	switch v := args[0].(type) {
	case string:
		return int64(utf8.RuneCountInString(v)), nil
	case *list:
		return int64(len(v.items)), nil
	case *object:
		return int64(len(v.keys)), nil
	}
	return nil, fmt.Errorf("%s has none", describe(args[0]))
}

func (m *machine) listOfStrings(texts []string) (any, error) {
	items := make([]any, len(texts))
	for i, text := range texts {
		items[i] = text
	}
	return m.newList(items)
}

func values(m *machine, args []any) (any, error) {
	o := args[0].(*object)
	items := make([]any, len(o.keys))
	for i, key := range o.keys {
		items[i] = o.members[key]
	}
	return m.newList(items)
}

func sortList(m *machine, args []any) (any, error) {
	items := args[0].(*list).items
	return m.sortByKeys(items, items)
}

// sortByKeys returns items in the order of their keys; ties keep their order.
func (m *machine) sortByKeys(items, keys []any) (any, error) {
	rounds := bits.Len(uint(len(keys)))
	order := make([]int, len(keys))
	for i, key := range keys {
		if err := m.spend(rounds * shapeOf(key).weight); err != nil {
			return nil, err
		}
		if _, err := compare(keys[0], key); err != nil {
			return nil, err
		}
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int {
		result, _ := compare(keys[i], keys[j]) // each compares with the first, so with all
		return result
	})
	sorted := make([]any, len(items))
	for i, from := range order {
		sorted[i] = items[from]
	}
	return m.newList(sorted)
}

func reverse(m *machine, args []any) (any, error) {
	items := slices.Clone(args[0].(*list).items)
	slices.Reverse(items)
	return m.newList(items)
}

// encodingCost is charged for each element that distinct writes out.
const encodingCost = 16

func distinct(m *machine, args []any) (any, error) {
	var kept []any
	seen := map[record.Value]bool{}
	for _, item := range args[0].(*list).items {
		if err := m.spend(encodingCost * shapeOf(item).weight); err != nil {
			return nil, err
		}
		text, err := encode(item)
		if err != nil {
			return nil, err
		}
		if !seen[text] {
			seen[text] = true
			kept = append(kept, item)
		}
	}
	return m.newList(kept)
}

func flatten(m *machine, args []any) (any, error) {
	var items []any
	for _, item := range args[0].(*list).items {
		if inner, ok := item.(*list); ok {
			items = append(items, inner.items...)
		} else {
			items = append(items, item)
		}
	}
	return m.newList(items)
}

func slice(m *machine, args []any) (any, error) {
	items, err := between(args[0].(*list).items, args[1:])
	if err != nil {
		return nil, err
	}
	return m.newList(items)
}

// between returns items from a start up to an optional end.
func between[T any](items []T, bounds []any) ([]T, error) {
	start, end := bounds[0].(int64), int64(len(items))
	if len(bounds) > 1 {
		end = bounds[1].(int64)
	}
	if start < 0 || start > end || end > int64(len(items)) {
		return nil, fmt.Errorf("the range is reversed, or outside 0 to %d", len(items))
	}
	return items[start:end], nil
}

func wholeNumbers(m *machine, args []any) (any, error) {
	count := args[0].(int64)
	if count < 0 {
		return nil, errors.New("the count is negative")
	}
	if err := m.allocate(int(min(count, MaxWeight+1))); err != nil {
		return nil, err
	}
	items := make([]any, count)
	for i := range count {
		items[i] = i
	}
	return m.newList(items)
}
