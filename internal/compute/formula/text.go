package formula

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"regexp/syntax"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/docket/docket/record"
)

// Nothing here consults Unicode's tables of letters, which grow with each
// release of Go.

func toString(_ *machine, args []any) (any, error) {
	switch v := args[0].(type) {
	case string, bool:
		return fmt.Sprint(v), nil
	case int64, float64:
		return formatNumber(v), nil
	}
	return nil, fmt.Errorf("cannot convert %s", describe(args[0]))
}

func toNumber(_ *machine, args []any) (any, error) {
	if isNumber(args[0]) {
		return args[0], nil
	}
	text, ok := args[0].(string)
	if !ok {
		return nil, fmt.Errorf("cannot convert %s", describe(args[0]))
	}
	text = strings.Trim(text, whiteSpace)
	if !record.Value(text).IsNumber() || !json.Valid([]byte(text)) {
		return nil, errors.New("the string is not a number as JSON writes one")
	}
	return parseNumber(text)
}

func toInt(m *machine, args []any) (any, error) {
	number, err := toNumber(m, args)
	if err != nil {
		return nil, err
	}
	if f, ok := number.(float64); ok {
		number = math.Trunc(f)
	}
	if n, fits := whole(number); fits {
		return n, nil
	}
	return nil, errors.New("the number does not fit in 64 bits")
}

func toDouble(m *machine, args []any) (any, error) {
	number, err := toNumber(m, args)
	if err != nil {
		return nil, err
	}
	return toFloat(number)
}

func unixSeconds(_ *machine, args []any) (any, error) {
	for _, layout := range [...]string{time.RFC3339, time.DateOnly} {
		if t, err := time.ParseInLocation(layout, args[0].(string), time.UTC); err == nil {
			return t.Unix(), nil
		}
	}
	return nil, errors.New("the string is neither an RFC 3339 time nor a date")
}

func textTest(holds func(text, part string) bool) func(*machine, []any) (any, error) {
	return func(_ *machine, args []any) (any, error) { return holds(args[0].(string), args[1].(string)), nil }
}

// matches charges for the worst case of an automaton: each state at each byte.
func matches(m *machine, args []any) (any, error) {
	text, pattern := args[0].(string), args[1].(string)
	if err := m.spend(patternCost * len(pattern)); err != nil {
		return nil, err
	}
	tree, err := syntax.Parse(pattern, syntax.Perl&^syntax.UnicodeGroups)
	if err != nil {
		return nil, err
	}
	if err := m.spend(min(states(tree), MaxCost) * (patternCost + textWeight(len(text)))); err != nil {
		return nil, err
	}
	return regexp.MatchString(pattern, text)
}

// patternCost is charged for each byte and each state of a pattern.
const patternCost = 4

// states bounds the size of a pattern once its repeats are written out.
func states(tree *syntax.Regexp) int {
	count := 1
	if tree.Op == syntax.OpLiteral {
		count = len(tree.Rune)
	}
	for _, part := range tree.Sub {
		count += states(part)
	}
	return count * max(1, tree.Min, tree.Max)
}

// shiftLetters maps the 26 ASCII letters that start at from to those at to.
func shiftLetters(from, to rune) func(*machine, []any) (any, error) {
	shift := func(c rune) rune {
		if from <= c && c < from+26 {
			return c - from + to
		}
		return c
	}
	return func(_ *machine, args []any) (any, error) { return strings.Map(shift, args[0].(string)), nil }
}

// whiteSpace is Unicode's White_Space property, written out.
const whiteSpace = "\t\n\v\f\r \u0085\u00a0\u1680" +
	"\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u2028\u2029\u202f\u205f\u3000"

func trim(_ *machine, args []any) (any, error) {
	return strings.Trim(args[0].(string), whiteSpace), nil
}

func indexOf(_ *machine, args []any) (any, error) {
	before, _, found := strings.Cut(args[0].(string), args[1].(string))
	if !found {
		return int64(-1), nil
	}
	return int64(utf8.RuneCountInString(before)), nil
}

func substring(_ *machine, args []any) (any, error) {
	part, err := between([]rune(args[0].(string)), args[1:])
	return string(part), err
}

func replace(m *machine, args []any) (any, error) {
	text, old, replacement := args[0].(string), args[1].(string), args[2].(string)
	length := len(text) + strings.Count(text, old)*(len(replacement)-len(old))
	if err := m.allocate(textWeight(length)); err != nil {
		return nil, err
	}
	return strings.ReplaceAll(text, old, replacement), nil
}

func split(m *machine, args []any) (any, error) {
	text, separator := args[0].(string), args[1].(string)
	if err := m.allocate(strings.Count(text, separator)); err != nil {
		return nil, err
	}
	return m.listOfStrings(strings.Split(text, separator))
}

func join(m *machine, args []any) (any, error) {
	var separator string
	if len(args) > 1 {
		separator = args[1].(string)
	}
	var parts []string
	length := 0
	for _, item := range args[0].(*list).items {
		part, ok := item.(string)
		if !ok {
			return nil, fmt.Errorf("the list must hold only strings, and has %s", describe(item))
		}
		parts = append(parts, part)
		length += len(part) + len(separator)
	}
	if err := m.allocate(textWeight(length)); err != nil {
		return nil, err
	}
	return strings.Join(parts, separator), nil
}
