package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/docket/docket"
	"github.com/docket/docket/record"
)

// A tool is one row of the table in server.go.
type tool struct {
	name, description string
	writes            bool
	params            []param
	call              func(context.Context, *docket.Docket, json.RawMessage) (any, error)
}

// A param is one argument of a tool.
type param struct {
	name     string
	field    reflect.StructField
	required bool
}

// newTool makes a tool from a function whose answer encodes as a JSON object. Name an
// operation of the table that it calls, and one that writes if any does: the tool is
// listed for the callers who have that right.
//
// The fields of Args are its arguments: each has a json tag, and is required
// unless that says omitempty or omitzero. A doc tag describes one, and an enum
// tag lists its choices. Keep them short: they are sent in every conversation.
func newTool[Args any](name, operation, description string, call func(context.Context, *docket.Docket, Args) (any, error)) tool {
	t := tool{name: name, description: description}
	operations := docket.Operations()
	row := slices.IndexFunc(operations, func(op docket.Operation) bool { return op.Name == operation })
	t.writes = operations[row].Right != docket.RightRead
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Args]()) {
		if name, options, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			t.params = append(t.params, param{name, field, options == ""})
		}
	}
	t.call = func(ctx context.Context, d *docket.Docket, arguments json.RawMessage) (any, error) {
		var args Args
		if err := t.decode(arguments, reflect.ValueOf(&args).Elem()); err != nil {
			return nil, err
		}
		return call(ctx, d, args)
	}
	return t
}

// decode refuses an argument that it does not know, since a misspelt question
// would otherwise go unasked. Models send "" or null for what they leave out.
func (t *tool) decode(arguments json.RawMessage, into reflect.Value) error {
	var given map[string]json.RawMessage
	if len(arguments) > 0 && (!jsontext.Value(arguments).IsValid() || json.Unmarshal(arguments, &given) != nil) {
		return errors.New("the arguments must be a JSON object that has no name twice")
	}
	var missing error
	var names []string
	for _, p := range t.params {
		raw := string(given[p.name])
		delete(given, p.name)
		names = append(names, p.name)
		if raw == "" || raw == `""` || raw == "null" {
			if p.required && missing == nil {
				missing = fmt.Errorf("%s needs the argument %q", t.name, p.name)
			}
			continue
		}
		field := into.FieldByIndex(p.field.Index)
		decoder := json.NewDecoder(strings.NewReader(raw))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(field.Addr().Interface()); err != nil {
			if _, mistyped := errors.AsType[*json.UnmarshalTypeError](err); mistyped {
				err = fmt.Errorf("want %s", schemaOf(p.field.Type).Type)
			}
			return fmt.Errorf("argument %q: %w", p.name, err)
		}
		if choices := p.choices(); choices != nil && !slices.Contains(choices, field.String()) {
			return fmt.Errorf("argument %q: choose from %s", p.name, strings.Join(choices, ", "))
		}
	}
	if len(given) > 0 {
		return fmt.Errorf("%s has no argument %.60q; it takes %s", t.name, slices.Sorted(maps.Keys(given))[0], strings.Join(names, ", "))
	}
	return missing
}

func (p param) choices() []string {
	if list := p.field.Tag.Get("enum"); list != "" {
		return strings.Split(list, ",")
	}
	return nil
}

// A schema is the part of JSON Schema that every client's model can take.
type schema struct {
	Type        string             `json:"type"`
	Description string             `json:"description,omitempty"`
	Enum        []string           `json:"enum,omitempty"`
	Items       *schema            `json:"items,omitempty"`
	Properties  map[string]*schema `json:"properties,omitempty"`
	Required    []string           `json:"required,omitempty"`
}

func schemaOf(t reflect.Type) *schema {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if _, text := reflect.PointerTo(t).MethodByName("UnmarshalText"); text {
		return &schema{Type: "string"}
	}
	switch t.Kind() {
	case reflect.String:
		return &schema{Type: "string"}
	case reflect.Bool:
		return &schema{Type: "boolean"}
	case reflect.Int, reflect.Int64:
		return &schema{Type: "integer"}
	case reflect.Float64:
		return &schema{Type: "number"}
	case reflect.Slice:
		return &schema{Type: "array", Items: schemaOf(t.Elem())}
	}
	return &schema{Type: "object"}
}

// listing returns the tool as tools/list shows it.
func (t *tool) listing() *sdk.Tool {
	input := &schema{Type: "object", Properties: map[string]*schema{}}
	for _, p := range t.params {
		s := schemaOf(p.field.Type)
		s.Description = p.field.Tag.Get("doc")
		s.Enum = p.choices()
		input.Properties[p.name] = s
		if p.required {
			input.Required = append(input.Required, p.name)
		}
	}
	hints := &sdk.ToolAnnotations{ReadOnlyHint: true}
	if t.writes {
		hints = &sdk.ToolAnnotations{DestructiveHint: new(false)}
	}
	return &sdk.Tool{Name: t.name, Description: t.description, InputSchema: input, Annotations: hints}
}

// A value is an argument that is read as on the command line: a string that
// parses as JSON is JSON. That way a long number gets past clients that round.
// Any other JSON is taken as it is.
type value record.Value

func (v *value) UnmarshalJSON(text []byte) error {
	var quoted string
	if json.Unmarshal(text, &quoted) == nil && json.Valid([]byte(quoted)) {
		text = []byte(quoted)
	}
	return (*record.Value)(v).UnmarshalJSON(text)
}
