package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/compute/formula"
	"github.com/docket/docket/record"
)

// A scorer decides whether a transcript answers an item.
type scorer struct {
	// admit says why the scorer cannot judge an item, before anything has run.
	admit func(*Item) error
	// judge returns nil for a right answer, and otherwise what is wrong with it.
	judge func(context.Context, *Item, Transcript) error
}

// noCall is the "call" of an item that should be answered without a tool.
const noCall = "none"

func (p *Plan) scorerName(item *Item) string { return cmp.Or(item.Fields["scorer"], p.Settings.Scorer) }

func (p *Plan) prepareScorer(item *Item) (err error) {
	name := p.scorerName(item)
	if _, ok := p.scorers[name]; !ok {
		if p.scorers[name], err = p.newScorer(name); err != nil {
			return err
		}
	}
	return p.scorers[name].admit(item)
}

func (p *Plan) newScorer(name string) (scorer, error) {
	if expr, ok := strings.CutPrefix(name, "cel:"); ok {
		return celScorer(expr)
	}
	switch name {
	case "exact":
		return textScorer(func(answer, expected string) bool { return strings.Trim(answer, space) == expected }), nil
	case "contains":
		return textScorer(strings.Contains), nil
	case "numeric":
		return scorer{admitNumeric, judgeNumeric}, nil
	case "tool":
		return scorer{p.admitCall, judgeCall}, nil
	}
	return scorer{}, fmt.Errorf("%.40q is not a scorer: choose exact, contains, numeric, tool or cel:EXPRESSION", name)
}

func admitExpected(item *Item) error {
	if item.Expected == "" {
		return errors.New("it expects nothing (the column expected, target or answer)")
	}
	return nil
}

func wrongAnswer(t Transcript) error { return fmt.Errorf("answered %.80q", t.Answer()) }

func textScorer(matches func(answer, expected string) bool) scorer {
	return scorer{admitExpected, func(_ context.Context, item *Item, t Transcript) error {
		if !matches(t.Answer(), item.Expected) {
			return wrongAnswer(t)
		}
		return nil
	}}
}

// number matches 12, 0.5, .5, 1,234.5 and 1e-3, without a sign.
var number = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:(?:\d{1,3}(?:,\d{3})+\b|\d+)(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d{1,3}\b)?`)
})

// lastNumber returns the last number in a text, or nil. A hyphen after a word
// or a number, as in "3-4", is not a sign.
func lastNumber(text string) *big.Rat {
	text = strings.ReplaceAll(text, "−", "-")
	matches := number().FindAllStringIndex(text, -1)
	if matches == nil {
		return nil
	}
	start, end := matches[len(matches)-1][0], matches[len(matches)-1][1]
	if start > 0 && text[start-1] == '-' && (start == 1 || !isWordByte(text[start-2])) {
		start--
	}
	value, _ := new(big.Rat).SetString(strings.ReplaceAll(text[start:end], ",", ""))
	return value
}

func admitNumeric(item *Item) error {
	for _, text := range []string{item.Expected, cmp.Or(item.Fields["tolerance"], "0")} {
		digits := strings.TrimPrefix(text, "-")
		if digits == "" || number().FindString(digits) != digits || strings.Contains(text, ",") || lastNumber(text) == nil {
			return fmt.Errorf("the numeric scorer needs a number such as -1234.5, with no comma, not %.40q", text)
		}
	}
	if strings.HasPrefix(item.Fields["tolerance"], "-") {
		return errors.New("its tolerance is negative")
	}
	return nil
}

func judgeNumeric(_ context.Context, item *Item, t Transcript) error {
	off := lastNumber(t.Answer())
	tolerance := lastNumber(cmp.Or(item.Fields["tolerance"], "0"))
	if off == nil || off.Abs(off.Sub(off, lastNumber(item.Expected))).Cmp(tolerance) > 0 {
		return wrongAnswer(t)
	}
	return nil
}

func (p *Plan) admitCall(item *Item) error {
	want := item.Fields["call"]
	name, _, _ := strings.Cut(want, "(")
	switch {
	case want == noCall:
		return nil
	case !isToolName(name) || !strings.HasSuffix(want, ")"):
		return fmt.Errorf("the tool scorer needs the column call, such as CALC(2 + 2) or %s, not %.40q", noCall, want)
	case p.Model.Mode != api.ModelImported && !slices.Contains(p.tools(), name):
		return fmt.Errorf("it expects a call of %.40s, which is not among the plan's tools "+
			"(see --calculator, --table and --program)", name)
	}
	return admitExpected(item)
}

func judgeCall(_ context.Context, item *Item, t Transcript) error {
	calls, want := t.Calls(), item.Fields["call"]
	switch {
	case len(calls) == 0 && want == noCall:
		return nil
	case len(calls) == 0:
		return fmt.Errorf("made no call, and %w", wrongAnswer(t))
	case len(calls) > 1:
		return fmt.Errorf("made %d calls", len(calls))
	case strings.ReplaceAll(calls[0].String(), " ", "") != strings.ReplaceAll(want, " ", ""):
		return fmt.Errorf("called %.80q", calls[0])
	case calls[0].Result != item.Expected:
		return fmt.Errorf("the call gave %.80q", calls[0].Result)
	}
	return nil
}

// errScorer marks an answer that counts as wrong only because its formula failed.
var errScorer = errors.New("the scorer failed")

func celScorer(expr string) (scorer, error) {
	program, err := formula.Compile(expr, []string{"answer", "expected", "calls", "item"})
	if err != nil {
		return scorer{}, fmt.Errorf("the scorer: %w", err)
	}
	admit := func(*Item) error { return nil }
	if program.Uses("expected") {
		admit = admitExpected
	}
	return scorer{admit, func(ctx context.Context, item *Item, t Transcript) error {
		fields := map[string]string{"id": item.ID, "prompt": item.Prompt}
		maps.Copy(fields, item.Fields)
		result, err := program.Eval(ctx, map[string]record.Value{
			"answer": record.Text(t.Answer()), "expected": record.Text(item.Expected),
			"calls": valueOf(t.Calls()), "item": valueOf(fields),
		})
		switch {
		case err != nil:
			return fmt.Errorf("%w: %w", errScorer, err)
		case result == "false":
			return wrongAnswer(t)
		case result != "true":
			return fmt.Errorf("%w: it gave %.40s, not true or false", errScorer, result)
		}
		return nil
	}}, nil
}

// valueOf is for values made of strings and integers. If one is too large to be
// a Value it is none, which matches no step and no formula.
func valueOf(v any) record.Value {
	value, _ := record.ValueOf(v)
	return value
}
