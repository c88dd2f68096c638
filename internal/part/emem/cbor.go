package emem

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/fxamacker/cbor/v2"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/docket/docket/record"
)

// emem's CBOR is not the deterministic kind: maps keep their writer's order, a
// float takes the narrowest width that holds it, and bytes are lists of integers.
var encoder = sync.OnceValue(func() cbor.EncMode {
	return must(cbor.EncOptions{
		ShortestFloat: cbor.ShortestFloat16,
		ByteArray:     cbor.ByteArrayToArray,
		NilContainers: cbor.NilContainerAsEmpty,
	}.EncMode())
})

func decoder(unknown cbor.ExtraDecErrorCond) func() cbor.DecMode {
	return sync.OnceValue(func() cbor.DecMode {
		return must(cbor.DecOptions{
			DupMapKey:         cbor.DupMapKeyEnforcedAPF,
			IndefLength:       cbor.IndefLengthForbidden,
			TagsMd:            cbor.TagsForbidden,
			MaxNestedLevels:   record.MaxDepth,
			FieldNameMatching: cbor.FieldNameMatchingCaseSensitive,
			DefaultMapType:    reflect.TypeFor[map[string]any](),
			ExtraReturnErrors: unknown,
		}.DecMode())
	})
}

var (
	lenient = decoder(cbor.ExtraDecErrorNone)
	strict  = decoder(cbor.ExtraDecErrorUnknownField)
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func decode(data []byte, into any) error { return lenient().Unmarshal(data, into) }

// encode is for this package's own types and for trees, which all have an encoding.
func encode(v any) []byte { return must(encoder().Marshal(v)) }

// An object is a map that keeps its order.
type object []member

type member struct {
	name  string
	value any
}

func (o object) MarshalCBOR() ([]byte, error) {
	data := encode(len(o))
	data[0] |= 5 << 5 // a map's head is an integer's, with another major type
	for _, m := range o {
		data = append(append(data, encode(m.name)...), encode(m.value)...)
	}
	return data, nil
}

func (o object) get(name string) any {
	if i := slices.IndexFunc(o, func(m member) bool { return m.name == name }); i >= 0 {
		return o[i].value
	}
	return nil
}

// pick returns the members of v with the given names, in that order. Served JSON
// sorts its keys, adds unsigned ones and may write null for what is absent.
func pick(v any, names ...string) object {
	from, _ := v.(object)
	var picked object
	for _, name := range names {
		if value := from.get(name); value != nil {
			picked = append(picked, member{name, value})
		}
	}
	return picked
}

// update replaces a member's value, if there is such a member.
func (o object) update(name string, with func(any) any) {
	for i := range o {
		if o[i].name == name {
			o[i].value = with(o[i].value)
		}
	}
}

// each returns a function that maps the items of a list.
func each(f func(any) any) func(any) any {
	return func(v any) any {
		items, _ := v.([]any)
		for i := range items {
			items[i] = f(items[i])
		}
		return v
	}
}

// sorted puts the keys of every map in v in string order.
func sorted(v any) any {
	o, _ := v.(object)
	slices.SortFunc(o, func(a, b member) int { return strings.Compare(a.name, b.name) })
	for _, m := range o {
		sorted(m.value)
	}
	return each(sorted)(v)
}

// parseTree reads JSON and keeps what decides its CBOR: the order of members,
// and whether a number was spelled as a float.
func parseTree(text []byte) (any, error) {
	return readTree(jsontext.NewDecoder(bytes.NewReader(text)))
}

func readTree(in *jsontext.Decoder) (any, error) {
	if in.StackDepth() > record.MaxDepth {
		return nil, fmt.Errorf("it is nested more than %d deep", record.MaxDepth)
	}
	token, err := in.ReadToken()
	if err != nil {
		return nil, err
	}
	switch token.Kind() {
	case '"':
		return token.String(), nil
	case 't', 'f':
		return token.Bool(), nil
	case '0':
		return readNumber(token.String())
	case 'n':
		return nil, nil
	}
	isMap, items := token.Kind() == '{', []any{}
	for next := in.PeekKind(); next != '}' && next != ']'; next = in.PeekKind() {
		item, err := readTree(in)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	if _, err = in.ReadToken(); err != nil || !isMap {
		return items, err
	}
	members := object{}
	for pair := range slices.Chunk(items, 2) {
		members = append(members, member{pair[0].(string), pair[1]})
	}
	return members, nil
}

func readNumber(text string) (any, error) {
	switch {
	case strings.ContainsAny(text, ".eE"):
		return strconv.ParseFloat(text, 64)
	case text[0] == '-':
		return strconv.ParseInt(text, 10, 64)
	}
	return strconv.ParseUint(text, 10, 64)
}

// valueOf returns decoded CBOR as a value. A float keeps its point: 918.0.
func valueOf(v any) (record.Value, error) {
	spelled, err := spellFloats(v)
	if err != nil {
		return "", err
	}
	return record.ValueOf(spelled)
}

func spellFloats(v any) (spelled any, err error) {
	switch v := v.(type) {
	case []byte:
		return nil, errors.New("a value holds a byte string")
	case float64:
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return fmt.Sprint(v), nil // as text, since JSON has no such number
		}
		text, err := json.Marshal(v)
		if !bytes.ContainsAny(text, ".e") {
			text = append(text, ".0"...)
		}
		return json.Number(text), err
	case []any:
		items := make([]any, len(v))
		for i := 0; i < len(v) && err == nil; i++ {
			items[i], err = spellFloats(v[i])
		}
		return items, err
	case map[string]any:
		members := make(map[string]any, len(v))
		for name, item := range v {
			if members[name], err = spellFloats(item); err != nil {
				return nil, err
			}
		}
		return members, nil
	}
	return v, nil
}

// number returns a decoded number as a float.
func number(v any) (float64, bool) {
	switch v := v.(type) {
	case float64:
		return v, true
	case uint64:
		return float64(v), true
	case int64:
		return float64(v), true
	}
	return 0, false
}
