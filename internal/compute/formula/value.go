package formula

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/docket/docket/record"
)

// While a formula runs, a value is nil, a bool, an int64, a finite float64, a
// string, a *list or an *object. None is changed once made.

// A shape is what a container would take if written out. Containers share their
// parts, so [x, x] is cheap to make and yet costs twice as much to compare.
type shape struct{ weight, depth int }

type list struct {
	shape
	items []any
}

type object struct {
	shape
	keys    []string // in code point order
	members map[string]any
}

const bytesPerWeight = 8

func textWeight(length int) int { return 1 + length/bytesPerWeight }

func shapeOf(v any) shape {
	switch v := v.(type) {
	case string:
		return shape{weight: textWeight(len(v))}
	case *list:
		return v.shape
	case *object:
		return v.shape
	}
	return shape{weight: 1}
}

// include adds a part to the shape of its container.
func (m *machine) include(container *shape, part any) error {
	s := shapeOf(part)
	container.weight += s.weight
	container.depth = max(container.depth, s.depth+1)
	if container.weight > MaxWeight {
		return m.tooHeavy()
	}
	if container.depth > record.MaxDepth {
		return m.overLimit("a value is nested more than %d deep", record.MaxDepth)
	}
	return nil
}

func (m *machine) newList(items []any) (any, error) {
	l := &list{shape: shape{weight: 1, depth: 1}, items: items}
	for _, item := range items {
		if err := m.include(&l.shape, item); err != nil {
			return nil, err
		}
	}
	return l, m.spend(1 + len(items))
}

// objectCost stands for the memory that even a small Go map takes.
const objectCost = 16

func (m *machine) decode(v record.Value) (any, error) {
	return m.decodeNext(jsontext.NewDecoder(strings.NewReader(string(v))))
}

func (m *machine) decodeNext(in *jsontext.Decoder) (any, error) {
	token, err := in.ReadToken()
	if err != nil {
		return nil, err
	}
	switch token.Kind() {
	case 't', 'f':
		return token.Bool(), nil
	case '"':
		return token.String(), nil
	case '0':
		return parseNumber(token.String())
	case '[', '{':
		return m.decodeContainer(in, token.Kind() == '{')
	}
	return nil, nil
}

// decodeContainer reads what follows an opening bracket. An object reads as its
// keys and values in turn.
func (m *machine) decodeContainer(in *jsontext.Decoder, isObject bool) (any, error) {
	var parts []any
	for next := in.PeekKind(); next != ']' && next != '}'; next = in.PeekKind() {
		if len(parts) > MaxWeight {
			return nil, m.tooHeavy()
		}
		part, err := m.decodeNext(in)
		if err != nil {
			return nil, err
		}
		parts = append(parts, part)
	}
	if _, err := in.ReadToken(); err != nil {
		return nil, err
	}
	if isObject {
		return m.objectOfPairs(parts)
	}
	return m.newList(parts)
}

// objectOfPairs makes an object from keys and values in turn.
func (m *machine) objectOfPairs(parts []any) (any, error) {
	members := make(map[string]any, len(parts)/2)
	for pair := range slices.Chunk(parts, 2) {
		key, ok := pair[0].(string)
		if !ok {
			return nil, fmt.Errorf("a map's key must be a string, not %s", describe(pair[0]))
		}
		if _, repeated := members[key]; repeated {
			return nil, fmt.Errorf("the map has the key %.40q twice", key)
		}
		members[key] = pair[1]
	}
	o := &object{shape: shape{weight: 1, depth: 1}, keys: slices.Sorted(maps.Keys(members)), members: members}
	cost := objectCost
	for _, key := range o.keys {
		o.weight += textWeight(len(key))
		cost += textWeight(len(key))
		if err := m.include(&o.shape, members[key]); err != nil {
			return nil, err
		}
	}
	return o, m.spend(cost)
}

func encode(v any) (record.Value, error) {
	var text strings.Builder
	out := json.NewEncoder(&text)
	out.SetEscapeHTML(false)
	if err := out.Encode(plain(v)); err != nil {
		return "", err
	}
	if text.Len() > record.MaxSize {
		return "", fmt.Errorf("%w: the result has more than %d bytes", ErrLimit, record.MaxSize)
	}
	return record.ParseValue([]byte(text.String()))
}

// plain returns v as encoding/json would decode it.
func plain(v any) any {
	switch v := v.(type) {
	case int64, float64:
		return json.Number(formatNumber(v))
	case *list:
		items := make([]any, len(v.items))
		for i, item := range v.items {
			items[i] = plain(item)
		}
		return items
	case *object:
		members := make(map[string]any, len(v.keys))
		for key, member := range v.members {
			members[key] = plain(member)
		}
		return members
	}
	return v
}

// equal compares structure and content. Values of different types are unequal.
func equal(a, b any) bool {
	switch a := a.(type) {
	case int64, float64:
		return isNumber(b) && compareNumbers(a, b) == 0
	case *list:
		b, ok := b.(*list)
		return ok && slices.EqualFunc(a.items, b.items, equal)
	case *object:
		b, ok := b.(*object)
		return ok && a.weight == b.weight && maps.EqualFunc(a.members, b.members, equal)
	}
	return a == b
}

// compare orders two numbers, two strings (by code point) or two bools.
func compare(a, b any) (int, error) {
	if typeName(a) == typeName(b) {
		switch a := a.(type) {
		case int64, float64:
			return compareNumbers(a, b), nil
		case string:
			return strings.Compare(a, b.(string)), nil
		case bool:
			return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)), nil
		}
	}
	return 0, fmt.Errorf("cannot order %s and %s", describe(a), describe(b))
}

func typeName(v any) string {
	switch v.(type) {
	case bool:
		return "bool"
	case int64, float64:
		return "number"
	case string:
		return "string"
	case *list:
		return "list"
	case *object:
		return "map"
	}
	return "null"
}

// describe names a value's type in a message. It leaves the value out, because
// a check that fails must withhold what it read.
func describe(v any) string {
	if v == nil {
		return "null"
	}
	return "a " + typeName(v)
}
