package mcp

import (
	"bytes"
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

// blanks, as a part of a tool's arguments, learns which of them were sent empty.
type blanks struct{ names []string }

func (b *blanks) noteBlank(name string) { b.names = append(b.names, name) }

// decode refuses an argument that it does not know, since a misspelt question
// would otherwise go unasked. An empty one counts as left out.
func (t *tool) decode(arguments json.RawMessage, into reflect.Value) error {
	given, err := members(arguments)
	if err != nil {
		return err
	}
	var missing error
	var names []string
	for _, p := range t.params {
		raw, wasSent := given[p.name]
		delete(given, p.name)
		names = append(names, p.name)
		raw = p.unwrap(raw)
		if !p.isBlank(raw) {
			if err := p.decode(raw, into.FieldByIndex(p.field.Index)); err != nil {
				return fmt.Errorf("argument %q: %w", p.name, err)
			}
			continue
		}
		if p.required && missing == nil {
			missing = fmt.Errorf("%s needs the argument %q", t.name, p.name)
		}
		if args, ok := into.Addr().Interface().(interface{ noteBlank(string) }); ok && wasSent {
			args.noteBlank(p.name)
		}
	}
	if len(given) > 0 {
		return fmt.Errorf("%s has no argument %.60q; it takes %s", t.name, slices.Sorted(maps.Keys(given))[0], strings.Join(names, ", "))
	}
	return missing
}

// members returns the arguments of a call by name. They may come as an object, or as its text.
func members(arguments json.RawMessage) (given map[string]json.RawMessage, err error) {
	arguments = fromText(arguments)
	if len(arguments) == 0 || string(arguments) == `""` {
		return nil, nil
	}
	if json.Unmarshal(arguments, &given) != nil {
		return nil, errors.New("the arguments must be a JSON object")
	}
	return given, checkJSON(arguments)
}

// checkJSON refuses what encoding/json would read as something other than what was sent.
func checkJSON(text []byte) error {
	switch {
	case !jsontext.Value(text).IsValid(jsontext.AllowInvalidUTF8(true)):
		return errors.New("an object must have no name twice")
	case !jsontext.Value(text).IsValid():
		return errors.New(`a text has invalid Unicode, such as \ud83d, which is half of an emoji; send the whole character, or leave it out`)
	}
	return nil
}

// fromText returns the JSON that a string holds. Anything else is returned as it is.
func fromText(raw json.RawMessage) json.RawMessage {
	if text, err := jsontext.AppendUnquote(nil, raw); err == nil && json.Valid(text) {
		return bytes.TrimSpace(text)
	}
	return raw
}

// unwrap returns an argument as the type that its schema names. Some clients send lists,
// objects and numbers as JSON text, and a list of one as that item.
func (p param) unwrap(raw json.RawMessage) json.RawMessage {
	want := schemaOf(p.field.Type).Type
	if want == "string" || p.isBlank(raw) {
		return raw
	}
	if inner := fromText(raw); want != "array" || inner[0] == '[' || p.isBlank(inner) {
		return inner
	}
	if raw[0] == '"' && raw[1] != '[' {
		return slices.Concat([]byte("["), raw, []byte("]"))
	}
	return raw
}

// isBlank reports whether an argument is what clients send for one that they leave out.
func (p param) isBlank(raw json.RawMessage) bool {
	if len(raw) == 0 || string(raw) == `""` || string(raw) == "null" {
		return true
	}
	const longestBlank = 20
	if kind := p.field.Type.Kind(); p.required || kind != reflect.Map && kind != reflect.Slice || len(raw) > longestBlank {
		return false
	}
	var compact bytes.Buffer
	return json.Compact(&compact, raw) == nil && slices.Contains([]string{"{}", "[]", `[""]`}, compact.String())
}

func (p param) decode(raw json.RawMessage, field reflect.Value) error {
	if err := checkJSON(raw); err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(field.Addr().Interface())
	if _, mistyped := errors.AsType[*json.UnmarshalTypeError](err); mistyped {
		return fmt.Errorf("want %s", schemaOf(p.field.Type).Type)
	}
	if choices := p.choices(); err == nil && choices != nil && !slices.Contains(choices, field.String()) {
		return fmt.Errorf("choose from %s", strings.Join(choices, ", "))
	}
	return err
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

// listing returns the tool as tools/list shows it. mayContact says whether a call can reach any host.
func (t *tool) listing(mayContact bool) *sdk.Tool {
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
		hints = &sdk.ToolAnnotations{DestructiveHint: new(false), OpenWorldHint: &mayContact} // Codex asks before a call that may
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
