package httpapi

import (
	"bytes"
	"encoding"
	"encoding/json"
	"io"
	"maps"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/invopop/jsonschema"

	"github.com/docket/docket"
	"github.com/docket/docket/record"
)

const jsonType = "application/json"

type object = map[string]any

// A description is an OpenAPI document in the making.
type description struct {
	paths   map[string]object
	schemas jsonschema.Definitions
}

// describe returns the OpenAPI 3.1 description, made from the types that the
// operations take and return.
func describe(version string) ([]byte, error) {
	d := &description{map[string]object{}, jsonschema.Definitions{}}
	for _, op := range operations() {
		o := d.add(route{method: "POST", path: "/v1/" + op.Name, summary: op.Summary, right: op.Right, gives: jsonType, result: op.Result})
		o["requestBody"] = object{"content": d.content(jsonType, op.Request)}
	}
	const text = "text/plain"
	for _, r := range append(routes(),
		route{method: "GET", path: "/healthz", summary: "Say whether the ledger can be read",
			gives: jsonType, result: reflect.TypeFor[map[string]string]()},
		route{method: "GET", path: "/checkpoint", summary: "Get the log's C2SP checkpoint; its tiles are under /tile/", gives: text},
		route{method: "GET", path: "/log-key", summary: "Get the log's verifier key, to compare with one from its operator", gives: text},
		route{method: "GET", path: "/metrics", summary: "Get Prometheus metrics", right: docket.RightRead, gives: text},
	) {
		d.add(r)
	}
	for name, schema := range d.schemas {
		if strings.HasSuffix(name, "Request") {
			// An operation says itself what it lacks. Only results may gain fields.
			schema.Required, schema.AdditionalProperties = nil, jsonschema.FalseSchema
		}
	}
	data, err := json.Marshal(object{
		"openapi": "3.1.0",
		"info": object{"title": "Docket", "version": version, "description": "Verifiable memory and evidence for AI agents. " +
			"A check answers 200 whatever its verdict: act only if that is `accepted`. Numbers in values are exact decimals."},
		"paths":      d.paths,
		"components": object{"schemas": d.schemas, "securitySchemes": object{"bearer": object{"type": "http", "scheme": "bearer"}}},
	})
	return bytes.ReplaceAll(data, []byte(`"#/$defs/`), []byte(`"#/components/schemas/`)), err
}

func (d *description) add(r route) object {
	o := object{
		"summary":     r.summary,
		"operationId": strings.ToLower(r.method) + strings.NewReplacer("/v1/", "-", "/", "-", "{", "", "}", "").Replace(r.path),
		"responses": object{
			"200":     object{"description": "The result", "content": d.content(r.gives, r.result)},
			"default": object{"description": "Why it was not done", "content": d.content(jsonType, reflect.TypeFor[refusal]())},
		},
	}
	if r.right != public {
		o["security"], o["description"] = []object{{"bearer": []string{}}}, "Needs the right `"+string(r.right)+"`."
	}
	if r.takes != "" {
		o["requestBody"] = object{"required": true, "content": d.content(r.takes, nil)}
	}
	parameters, text := []object{}, object{"type": "string"}
	for _, match := range regexp.MustCompile(`\{(\w+)\}`).FindAllStringSubmatch(r.path, -1) {
		parameters = append(parameters, object{"name": match[1], "in": "path", "required": true, "schema": text})
	}
	for _, name := range r.query {
		parameters = append(parameters, object{"name": name, "in": "query", "schema": text})
	}
	if o["parameters"] = parameters; d.paths[r.path] == nil {
		d.paths[r.path] = object{}
	}
	d.paths[r.path][strings.ToLower(r.method)] = o
	return o
}

func (d *description) content(mediaType string, of reflect.Type) object {
	if of == nil {
		return object{mediaType: object{}}
	}
	optional := map[string][]string{} // the names of fields, by the name of their schema
	visit := func(t reflect.Type) *jsonschema.Schema {
		optional[schemaName(t)] = optionalFields(t)
		return ownSchema(t)
	}
	reflector := jsonschema.Reflector{Anonymous: true, AllowAdditionalProperties: true, Namer: schemaName, Mapper: visit}
	schema := reflector.ReflectFromType(of)
	for name, defined := range schema.Definitions {
		defined.Required = slices.DeleteFunc(defined.Required, func(field string) bool { return slices.Contains(optional[name], field) })
	}
	maps.Copy(d.schemas, schema.Definitions)
	schema.Definitions, schema.Version = nil, ""
	return object{mediaType: object{"schema": schema}}
}

// optionalFields returns the JSON names of the fields that t has from an embedded pointer
// which can be nil. Such a pointer is tagged `jsonschema:"optional"`.
func optionalFields(t reflect.Type) (names []string) {
	if t.Kind() != reflect.Struct {
		return nil
	}
	for _, embedded := range reflect.VisibleFields(t) {
		if embedded.Tag.Get("jsonschema") != "optional" {
			continue
		}
		for _, field := range reflect.VisibleFields(embedded.Type.Elem()) {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			names = append(names, name)
		}
	}
	return names
}

// ownSchema describes the types whose JSON is not that of their Go kind.
func ownSchema(t reflect.Type) *jsonschema.Schema {
	switch {
	case t == reflect.TypeFor[record.Value]():
		return &jsonschema.Schema{Description: "any JSON value"}
	case t == reflect.TypeFor[io.Reader]():
		return &jsonschema.Schema{Description: `the content of the source "-": text, or {"base64": "…"}`}
	case t == reflect.TypeFor[time.Duration]():
		return &jsonschema.Schema{Type: "string", Examples: []any{"90s", "12h"}}
	case t == reflect.TypeFor[docket.TrustText](), t.Implements(reflect.TypeFor[encoding.TextMarshaler]()):
		return &jsonschema.Schema{Type: "string"}
	}
	return nil
}

// schemaName keeps apart types of one name in different packages.
func schemaName(t reflect.Type) string {
	if pkg := path.Base(t.PkgPath()); t.Name() != "" && pkg != "api" {
		return pkg + "." + t.Name()
	}
	return t.Name()
}
