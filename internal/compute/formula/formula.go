// Package formula evaluates CEL expressions over JSON values, with the same
// result on every machine and in every later release.
//
// A signed record says "this formula gave this value", and a receiver checks it
// years later, so results, errors and cost are all part of [Method]. For that
// reason cel-go only parses. Its runtime has a cost model that changes between
// releases, iterates maps in Go's order, truncates 7 / 2 and rounds an integer
// to compare it with a double; the evaluator here does none of these.
// The language is described in docs/reference/formulas.md and pinned by
// testdata/vectors.jsonl.
package formula

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"cel.dev/cel-go/common"
	"cel.dev/cel-go/parser"

	"github.com/docket/docket/record"
)

// Method names the language in records. Changing what any accepted formula
// gives, or costs, takes a new Method.
const Method = "cel@1"

// Limits on a formula. A value's weight is one for itself and for each element
// or member at any depth, and one for every eight bytes of text.
const (
	MaxLength = 16 << 10  // bytes in a formula
	MaxCost   = 5_000_000 // steps taken, plus the weight of what they read and make
	MaxWeight = 2_000_000 // of any one value

	maxNesting = 250 // of a formula's syntax tree
)

// ErrLimit is wrapped by errors about a formula's cost, size or depth.
var ErrLimit = errors.New("over a formula's limit")

// A Program is a compiled formula. It is safe for concurrent use.
type Program struct {
	root  step
	names []string
	used  []bool // by index into names
	slots int    // variables alive at once, inputs included
}

// Compile parses a formula that may refer to the given input names.
func Compile(expr string, names []string) (*Program, error) {
	for i, name := range names {
		if err := CheckName(name); err != nil {
			return nil, err
		}
		if slices.Contains(names[:i], name) {
			return nil, fmt.Errorf("the input name %q is given twice", name)
		}
	}
	if len(expr) > MaxLength {
		return nil, fmt.Errorf("%w: it has %d bytes, and may have %d", ErrLimit, len(expr), MaxLength)
	}
	if strings.TrimSpace(expr) == "" {
		return nil, errors.New("the formula is empty")
	}
	// With no macros installed, map, filter and the rest arrive as plain calls.
	syntax, err := parser.NewParser(parser.EnablePrattParser(true), parser.MaxRecursionDepth(maxNesting))
	if err != nil {
		return nil, err
	}
	tree, issues := syntax.Parse(common.NewTextSource(expr))
	if problems := issues.GetErrors(); len(problems) > 0 {
		return nil, syntaxError(problems[0])
	}
	c := compiler{text: []rune(expr), info: tree.SourceInfo(), variables: slices.Clone(names), slots: len(names)}
	c.used = make([]bool, len(names))
	root, err := c.compile(tree.Expr())
	if err != nil {
		return nil, err
	}
	return &Program{root: root, names: slices.Clone(names), used: c.used, slots: c.slots}, nil
}

func syntaxError(problem *common.Error) error {
	if strings.Contains(problem.Message, "recursion") {
		return errTooNested()
	}
	message := strings.TrimPrefix(problem.Message, "Syntax error: ")
	return fmt.Errorf("the formula has a syntax error at %d:%d: %.200s", problem.Location.Line(), problem.Location.Column()+1, message)
}

func errTooNested() error {
	return fmt.Errorf("%w: it is nested more than %d deep", ErrLimit, maxNesting)
}

// reserved holds CEL's keywords and the namespaces of functions.
const reserved = "true false null in as break const continue else for function if import let loop " +
	"package namespace return var void while cel math"

// CheckName says why name cannot be the name of an input, or returns nil.
func CheckName(name string) error {
	if slices.Contains(strings.Fields(reserved), name) {
		return fmt.Errorf("%q is a reserved word in a formula: choose another name", name)
	}
	valid := name != ""
	for i, c := range name {
		letter := c == '_' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
		digit := '0' <= c && c <= '9'
		valid = valid && (letter || digit && i > 0)
	}
	if !valid {
		return fmt.Errorf("%.60q is not a valid name in a formula: use ASCII letters, digits and _, and no digit first", name)
	}
	return nil
}

// Uses reports whether the formula refers to the input.
func (p *Program) Uses(name string) bool {
	i := slices.Index(p.names, name)
	return i >= 0 && p.used[i]
}

// Eval computes the formula. It needs a value for each input that the formula
// uses. Any error but the context's recurs whenever the inputs are equal.
func (p *Program) Eval(ctx context.Context, inputs map[string]record.Value) (record.Value, error) {
	m := &machine{ctx: ctx, slots: make([]any, p.slots)}
	for i, name := range p.names {
		if !p.used[i] {
			continue
		}
		if inputs[name] == "" {
			return "", fmt.Errorf("the input %s has no value", name)
		}
		var err error
		if m.slots[i], err = m.decode(inputs[name]); err != nil {
			return "", fmt.Errorf("the input %s: %w", name, err)
		}
	}
	result, err := p.root(m)
	if err != nil {
		return "", err
	}
	return encode(result)
}

// A machine is the state of one evaluation.
type machine struct {
	ctx      context.Context
	slots    []any
	cost     int
	nextPoll int
	halted   error // once set, no operator may recover from it
}

// pollEvery is how much may be spent between looks at the context.
const pollEvery = 1 << 14

// spend charges for work before it is done.
func (m *machine) spend(cost int) error {
	if m.halted != nil {
		return m.halted
	}
	if cost > MaxCost-m.cost {
		return m.overLimit("it costs more than %d", MaxCost)
	}
	m.cost += cost
	if m.cost >= m.nextPoll {
		m.nextPoll = m.cost + pollEvery
		m.halted = m.ctx.Err()
	}
	return m.halted
}

// allocate charges for a value that is about to be made.
func (m *machine) allocate(weight int) error {
	if weight > MaxWeight {
		return m.tooHeavy()
	}
	return m.spend(weight)
}

func (m *machine) tooHeavy() error {
	return m.overLimit("a value weighs more than %d", MaxWeight)
}

func (m *machine) overLimit(format string, limit int) error {
	m.halted = fmt.Errorf("%w: "+format, ErrLimit, limit)
	return m.halted
}
