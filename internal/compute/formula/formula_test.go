package formula

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/docket/docket/record"
)

// The vectors are the meaning of Method. Add to them; never change one.
//
//go:embed testdata/vectors.jsonl
var vectors []byte

type vector struct {
	Expr   string
	Inputs map[string]record.Value
	Value  record.Value
	Error  string // compile, eval or limit
	Says   string
}

func readVectors(t testing.TB) (all []vector) {
	for line := range bytes.Lines(vectors) {
		var v vector
		if err := json.Unmarshal(line, &v); err != nil {
			t.Fatalf("%s: %v", line, err)
		}
		all = append(all, v)
	}
	return all
}

// run returns a formula's value, or its error and the class of that error.
func run(expr string, inputs map[string]record.Value) (value record.Value, class string, err error) {
	class = "compile"
	program, err := Compile(expr, slices.Sorted(maps.Keys(inputs)))
	if err == nil {
		class = "eval"
		value, err = program.Eval(context.Background(), inputs)
	}
	switch {
	case err == nil:
		class = ""
	case errors.Is(err, ErrLimit):
		class = "limit"
	}
	return value, class, err
}

func TestVectors(t *testing.T) {
	for _, v := range readVectors(t) {
		value, class, err := run(v.Expr, v.Inputs)
		if class != v.Error || value != v.Value || err != nil && !strings.Contains(err.Error(), v.Says) {
			t.Errorf("%s with %v\n got %s %s %v\nwant %s %s %s", v.Expr, v.Inputs, value, class, err, v.Value, v.Error, v.Says)
		}
	}
}

func TestEveryFunctionHasAVector(t *testing.T) {
	for name := range library() {
		if !bytes.Contains(vectors, []byte(name+"(")) {
			t.Errorf("no vector calls %s", name)
		}
	}
}

func TestBlowUpsAreRefused(t *testing.T) {
	repeated := func(start, next string, times int) string {
		return "cel.bind(x, " + start + ", " + strings.Repeat("cel.bind(x, "+next+", ", times) + "x == x" + strings.Repeat(")", times+1)
	}
	for name, expr := range map[string]string{
		"doubled string": repeated("'ab'", "x + x", 60),
		"doubled list":   repeated("[1]", "x + x", 60),
		"shared parts":   repeated("[1]", "[x, x]", 60),
		"shared members": repeated("1", "{'a': x, 'b': x}", 60),
		"deep value":     repeated("1", "[x]", record.MaxDepth+1),
		"large result":   "range(600000).map(i, 'abcdefg')",
		"deep formula":   strings.Repeat("[", 4000) + strings.Repeat("]", 4000),
		"long chain":     "1" + strings.Repeat("+1", 4000),
		"long formula":   "1" + strings.Repeat(" ", MaxLength),
	} {
		if _, class, err := run(expr, nil); class != "limit" {
			t.Errorf("%s: got %v, want a limit", name, err)
		}
	}
}

func TestEvalNeedsItsInputsAndALiveContext(t *testing.T) {
	program, err := Compile("a > 1 || true", []string{"a", "b"})
	if err != nil {
		t.Fatal(err)
	}
	if !program.Uses("a") || program.Uses("b") {
		t.Error("the formula uses a and not b")
	}
	if _, err := program.Eval(t.Context(), nil); err == nil {
		t.Error("evaluated without its input")
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := program.Eval(cancelled, map[string]record.Value{"a": "1"}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want cancellation", err)
	}
}

// FuzzFormula checks that a result is repeatable, and is an input that reads
// back as itself.
func FuzzFormula(f *testing.F) {
	for _, v := range readVectors(f) {
		if !strings.Contains(v.Expr, "range") {
			f.Add(v.Expr)
		}
	}
	f.Fuzz(func(t *testing.T, expr string) {
		value, class, _ := run(expr, nil)
		if again, againClass, _ := run(expr, nil); again != value || againClass != class {
			t.Fatalf("gave %s %s, then %s %s", value, class, again, againClass)
		}
		if class != "" {
			return
		}
		if back, _, err := run("x", map[string]record.Value{"x": value}); back != value {
			t.Fatalf("%s reads back as %s, %v", value, back, err)
		}
	})
}
