package released

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/docket/docket/internal/testkit/prooftest"
)

// TestRoutesKeepTheirJSON holds today's OpenAPI document against each release's.
// A client relies on routes and on the paths of fields, so the names of the
// schemas play no part.
func TestRoutesKeepTheirJSON(t *testing.T) {
	t.Parallel()
	today := parseAPI(t, servedAPI(newUser(t)))
	for _, release := range releases(t) {
		released := parseAPI(t, prooftest.Must(os.ReadFile(filepath.Join(release, "openapi.json"))))
		for _, change := range breakingChanges(released, today) {
			t.Errorf("since %s: %s", release, change)
		}
	}
}

func TestBreakingChangesAreFound(t *testing.T) {
	const released = `{"paths": {"/v1/tree": {"post": {
		"parameters": [{"in": "query", "name": "depth"}],
		"requestBody": {"content": {"application/json": {"schema": {"properties": {"root": {"type": "string"}}, "required": []}}}},
		"responses": {"200": {"content": {"application/json": {"schema": {"$ref": "#/components/schemas/Node"}}}}}}}},
		"components": {"schemas": {"Node": {"properties": {
			"children": {"items": {"$ref": "#/components/schemas/Node"}},
			"labels": {"additionalProperties": {"properties": {"size": {"type": "integer"}}}}}}}}}`
	for _, test := range []struct{ old, new, want string }{
		{"Node", "Renamed", ""},
		{`"children"`, `"added": {}, "children"`, ""},
		{"/v1/tree", "/v2/tree", "post /v1/tree is gone"},
		{"depth", "levels", "post /v1/tree: the parameter depth is gone"},
		{"application/json", "text/plain", "post /v1/tree request application/json is gone"},
		{`"required": []`, `"required": ["root"]`, "post /v1/tree request application/json $.root is now required"},
		{`"size"`, `"length"`, "post /v1/tree 200 application/json $.labels.*.size is gone"},
		{"integer", "string", "post /v1/tree 200 application/json $.labels.*.size was integer, and is string"},
		{`{"items": {"$ref": "#/components/schemas/Node"}}`, `{"items": {}}`, "post /v1/tree 200 application/json $.children[].labels is gone"},
	} {
		today := strings.ReplaceAll(released, test.old, test.new)
		got := breakingChanges(parseAPI(t, []byte(released)), parseAPI(t, []byte(today)))
		if test.want == "" && len(got) > 0 || test.want != "" && !slices.Contains(got, test.want) {
			t.Errorf("with %s for %s: got %q, want %q", test.new, test.old, got, test.want)
		}
	}
}

// servedAPI returns the OpenAPI document of a server that it starts.
func servedAPI(u *user) []byte {
	server := u.command("serve", "--listen", "127.0.0.1:0")
	stdout := prooftest.Must(server.StdoutPipe())
	u.must(server.Start())
	u.Cleanup(func() { _ = server.Wait() }) // the end of the test kills it
	url := strings.TrimSpace(prooftest.Must(bufio.NewReader(stdout).ReadString('\n')))
	answer, err := http.Get(url + "/openapi.json")
	u.must(err)
	defer answer.Body.Close()
	return prooftest.Must(io.ReadAll(answer.Body))
}

// An api is the part of an OpenAPI document that a client relies on.
type api struct {
	Paths      map[string]map[string]operation
	Components struct{ Schemas map[string]*schema }
}

type operation struct {
	Parameters  []struct{ In, Name string }
	RequestBody body
	Responses   map[string]body
}

type body struct {
	Content map[string]struct{ Schema *schema } // by media type
}

type schema struct {
	Ref                  string `json:"$ref"`
	Type                 string
	Required             []string
	Properties           map[string]*schema
	Items                *schema
	AdditionalProperties *schema
}

// UnmarshalJSON reads the schemas true and false as ones that promise nothing.
func (s *schema) UnmarshalJSON(data []byte) error {
	if data[0] != '{' {
		return nil
	}
	type fields schema
	return json.Unmarshal(data, (*fields)(s))
}

func parseAPI(t *testing.T, document []byte) *api {
	parsed := new(api)
	if err := json.Unmarshal(document, parsed); err != nil || len(parsed.Paths) == 0 {
		t.Fatalf("no routes in %.100q: %v", document, err)
	}
	return parsed
}

// resolve follows a reference to one of the document's components.
func (a *api) resolve(s *schema) *schema {
	if s != nil && s.Ref != "" {
		return a.Components.Schemas[path.Base(s.Ref)]
	}
	return s
}

// A comparison walks a release's document and today's side by side.
type comparison struct {
	released, today *api
	compared        map[schemaPair]bool // each pair is compared once, which ends the walk of a recursive schema
	changes         []string
}

type schemaPair struct {
	released, today *schema
	inRequest       bool
}

// breakingChanges lists what a client of the release could rely on, and today cannot.
func breakingChanges(released, today *api) []string {
	c := &comparison{released: released, today: today, compared: map[schemaPair]bool{}}
	for route, methods := range released.Paths {
		for method, was := range methods {
			if is, ok := today.Paths[route][method]; ok {
				c.operations(method+" "+route, was, is)
			} else {
				c.report("%s %s is gone", method, route)
			}
		}
	}
	slices.Sort(c.changes)
	return c.changes
}

func (c *comparison) report(format string, args ...any) {
	c.changes = append(c.changes, fmt.Sprintf(format, args...))
}

func (c *comparison) operations(route string, was, is operation) {
	for _, parameter := range was.Parameters {
		if !slices.Contains(is.Parameters, parameter) {
			c.report("%s: the parameter %s is gone", route, parameter.Name)
		}
	}
	c.bodies(route+" request", was.RequestBody, is.RequestBody, true)
	for status, response := range was.Responses {
		c.bodies(route+" "+status, response, is.Responses[status], false)
	}
}

func (c *comparison) bodies(where string, was, is body, inRequest bool) {
	for mediaType, content := range was.Content {
		if now, ok := is.Content[mediaType]; ok {
			c.schemas(where+" "+mediaType+" $", content.Schema, now.Schema, inRequest)
		} else {
			c.report("%s %s is gone", where, mediaType)
		}
	}
}

func (c *comparison) schemas(where string, was, is *schema, inRequest bool) {
	was, is = c.released.resolve(was), c.today.resolve(is)
	switch {
	case was == nil:
		return
	case is == nil:
		c.report("%s is gone", where)
		return
	}
	pair := schemaPair{was, is, inRequest}
	if c.compared[pair] {
		return
	}
	c.compared[pair] = true

	if was.Type != "" && was.Type != is.Type {
		c.report("%s was %s, and is %s", where, was.Type, is.Type)
	}
	for _, name := range is.Required {
		if inRequest && !slices.Contains(was.Required, name) {
			c.report("%s.%s is now required", where, name)
		}
	}
	for name, field := range was.Properties {
		c.schemas(where+"."+name, field, is.Properties[name], inRequest)
	}
	c.schemas(where+"[]", was.Items, is.Items, inRequest)
	if isMap := len(was.Properties) == 0; isMap {
		c.schemas(where+".*", was.AdditionalProperties, is.AdditionalProperties, inRequest)
	}
}
