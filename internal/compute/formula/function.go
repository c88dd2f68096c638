package formula

import (
	"fmt"
	"math"
	"strings"
	"sync"
)

// A function is one entry of the language's library. Calling it costs the weight
// of its arguments, and whatever else it spends itself.
type function struct {
	name string
	// params names the type of each parameter: a JSON type, "whole" for a whole
	// number, which arrives as an int64, or "any". Those ending in ? are optional.
	params []string
	apply  func(m *machine, args []any) (any, error)
}

var library = sync.OnceValue(func() map[string]function {
	functions := map[string]function{}
	define := func(name, params string, apply func(*machine, []any) (any, error)) {
		functions[name] = function{name, strings.Fields(params), apply}
	}
	define("size", "any", size)
	define("typeOf", "any", func(_ *machine, v []any) (any, error) { return typeName(v[0]), nil })
	define("string", "any", toString)
	define("number", "any", toNumber)
	define("int", "any", toInt)
	define("double", "any", toDouble)
	define("unixSeconds", "string", unixSeconds)

	define("abs", "number", abs)
	define("floor", "number", rounding(math.Floor))
	define("ceil", "number", rounding(math.Ceil))
	define("trunc", "number", rounding(math.Trunc))
	define("round", "number whole?", round)
	define("sqrt", "number", sqrt)
	define("pow", "number whole", pow)

	define("sum", "list", sum)
	define("mean", "list", mean)
	define("median", "list", median)
	define("variance", "list", variance)
	define("stddev", "list", stddev)
	define("min", "any any? any? any? any? any? any? any?", extreme(-1))
	define("max", "any any? any? any? any? any? any? any?", extreme(1))

	define("sort", "list", sortList)
	define("reverse", "list", reverse)
	define("distinct", "list", distinct)
	define("flatten", "list", flatten)
	define("slice", "list whole whole", slice)
	define("range", "whole", wholeNumbers)
	define("keys", "map", func(m *machine, v []any) (any, error) { return m.listOfStrings(v[0].(*object).keys) })
	define("values", "map", values)

	define("contains", "string string", textTest(strings.Contains))
	define("startsWith", "string string", textTest(strings.HasPrefix))
	define("endsWith", "string string", textTest(strings.HasSuffix))
	define("matches", "string string", matches)
	define("lowerAscii", "string", shiftLetters('A', 'a'))
	define("upperAscii", "string", shiftLetters('a', 'A'))
	define("trim", "string", trim)
	define("indexOf", "string string", indexOf)
	define("substring", "string whole whole?", substring)
	define("replace", "string string string", replace)
	define("split", "string string", split)
	define("join", "list string?", join)
	return functions
})

// lookUp returns the function that a call with so many arguments means.
func lookUp(name string, args int) (function, error) {
	f, ok := library()[name]
	if !ok {
		return f, fmt.Errorf("the formula calls the unknown function %.60q%s", name, whyMissing(name))
	}
	if tooFew := args < len(f.params) && !strings.HasSuffix(f.params[args], "?"); tooFew || args > len(f.params) {
		return f, fmt.Errorf("%s takes (%s), not %d arguments", name, strings.Join(f.params, ", "), args)
	}
	return f, nil
}

// whyMissing explains the absence of functions that people will look for.
func whyMissing(name string) string {
	switch name {
	case "now", "timestamp", "duration":
		return ": a formula has no clock or time zones; unixSeconds reads a time"
	case "log", "log2", "log10", "ln", "exp", "sin", "cos", "tan":
		return ": its last bits would differ between machines"
	case "avg", "average":
		return ": use mean"
	case "len", "count", "length":
		return ": use size"
	case "greatest", "least":
		return ": use max or min"
	case "type":
		return ": use typeOf"
	}
	return ""
}

func (f function) call(m *machine, args []any) (any, error) {
	for i, arg := range args {
		switch want := strings.TrimSuffix(f.params[i], "?"); want {
		case "any", typeName(arg):
		case "whole":
			n, ok := whole(arg)
			if !ok {
				return nil, fmt.Errorf("%s needs a whole number as argument %d", f.name, i+1)
			}
			args[i] = n
		default:
			return nil, fmt.Errorf("%s needs a %s as argument %d, not %s", f.name, want, i+1, describe(arg))
		}
		// The size of a container is known without reading it.
		if _, isText := arg.(string); isText || f.name != "size" {
			if err := m.spend(shapeOf(arg).weight); err != nil {
				return nil, err
			}
		}
	}
	result, err := f.apply(m, args)
	if err != nil && m.halted == nil {
		return nil, fmt.Errorf("%s: %w", f.name, err)
	}
	return result, err
}
