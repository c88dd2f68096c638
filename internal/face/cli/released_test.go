package cli

import (
	"encoding/json"
	"flag"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/docket/docket"
	"github.com/docket/docket/internal/face/httpapi"
	"github.com/docket/docket/internal/face/mcp"
	"github.com/docket/docket/internal/testkit/prooftest"
)

var releasing = flag.Bool("release", false, "add today's names to those that are promised")

// TestReleasedNamesStay holds today's commands, flags, routes, JSON fields, MCP
// tools and Go names against those of every release.
func TestReleasedNamesStay(t *testing.T) {
	const file = "../../../test/released/testdata/names.txt"
	d := prooftest.Must(docket.Open(docket.Options{Home: t.TempDir(), Dir: t.TempDir()}))
	defer d.Close()
	today := slices.Concat(commandNames(new(app).root()), restNames(t, d), toolNames(t, d), goNames(t))
	slices.Sort(today)
	promised := strings.FieldsFunc(string(prooftest.Must(os.ReadFile(file))), func(r rune) bool { return r == '\n' || r == '\r' })
	for _, name := range promised {
		if _, found := slices.BinarySearch(today, name); !found {
			t.Errorf("a release had %s", name)
		}
	}
	if *releasing && !t.Failed() {
		if err := os.WriteFile(file, []byte(strings.Join(slices.Compact(today), "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func commandNames(cmd *cobra.Command) []string {
	names := []string{cmd.CommandPath()}
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) { names = append(names, cmd.CommandPath()+" --"+f.Name) })
	for _, child := range cmd.Commands() {
		names = append(names, commandNames(child)...)
	}
	return names
}

type schema struct{ Properties map[string]json.RawMessage }

func restNames(t *testing.T, d *docket.Docket) (names []string) {
	server := prooftest.Must(httpapi.New(t.Context(), d, httpapi.Options{Limits: httpapi.DefaultLimits(), Log: slog.New(slog.DiscardHandler)}))
	answer := httptest.NewRecorder()
	server.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "http://localhost/openapi.json", nil))
	var api struct {
		Paths      map[string]map[string]json.RawMessage
		Components struct{ Schemas map[string]schema }
	}
	if err := json.Unmarshal(answer.Body.Bytes(), &api); err != nil {
		t.Fatal(err)
	}
	for path, methods := range api.Paths {
		for method := range methods {
			names = append(names, "http "+method+" "+path)
		}
	}
	for name, s := range api.Components.Schemas {
		for field := range s.Properties {
			names = append(names, "json "+name+"."+field)
		}
	}
	return names
}

func toolNames(t *testing.T, d *docket.Docket) (names []string) {
	near, far := sdk.NewInMemoryTransports()
	defer prooftest.Must(mcp.NewServer(d, mcp.Options{}).Connect(t.Context(), far, nil)).Close()
	session := prooftest.Must(sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), near, nil))
	defer session.Close()
	for _, tool := range prooftest.Must(session.ListTools(t.Context(), nil)).Tools {
		var input schema
		if err := json.Unmarshal(prooftest.Must(json.Marshal(tool.InputSchema)), &input); err != nil {
			t.Fatal(err)
		}
		for argument := range input.Properties {
			names = append(names, "mcp "+tool.Name+"."+argument)
		}
	}
	return names
}

func goNames(t *testing.T) (names []string) {
	const module = "github.com/docket/docket"
	compiled := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		archive, err := exec.CommandContext(t.Context(), "go", "list", "-export", "-f", "{{.Export}}", path).Output()
		if err != nil {
			return nil, err
		}
		return os.Open(strings.TrimSpace(string(archive)))
	})
	for _, path := range []string{module, module + "/verify", module + "/record"} {
		pkg := prooftest.Must(compiled.Import(path))
		for _, name := range pkg.Scope().Names() {
			add := func(member types.Object, suffix string) {
				if token.IsExported(name) && member.Exported() {
					names = append(names, fmt.Sprintf("go %s.%s%s", pkg.Name(), name, suffix))
				}
			}
			object := pkg.Scope().Lookup(name)
			add(object, "")
			if _, isType := object.(*types.TypeName); !isType {
				continue
			}
			for method := range types.NewMethodSet(types.NewPointer(object.Type())).Methods() {
				add(method.Obj(), "."+method.Obj().Name())
			}
			if fields, ok := object.Type().Underlying().(*types.Struct); ok {
				for field := range fields.Fields() {
					add(field, "."+field.Name())
				}
			}
		}
	}
	return names
}
