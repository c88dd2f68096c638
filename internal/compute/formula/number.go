package formula

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/docket/docket/record"
)

// Each floating-point result is stored in an interface before it is used again,
// which rounds it, so no compiler can fuse a product with a sum. Only operations
// that IEEE 754 defines exactly are used.

var (
	errOverflow     = errors.New("integer overflow: the result does not fit in 64 bits (use double() for an approximate one)")
	errDivideByZero = errors.New("division by zero")
	errNotFinite    = errors.New("the result is too large for a float64")
	errWouldRound   = errors.New("an integer beyond 2^53 would be rounded to a float64")
)

const (
	twoTo63       = 1 << 63
	maxIntDigits  = 19
	maxRealDigits = 767 // in the longest exact expansion of a float64
)

// parseNumber reads a JSON number by its value, whatever its spelling: a whole
// number that fits is an int64, and any other must be one that a float64 carries.
func parseNumber(text string) (any, error) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n, nil
	}
	reduced := string(record.Value(text).Reduced())
	digits, exponent, _ := strings.Cut(reduced, "e")
	if zeros, _ := strconv.Atoi(exponent); 0 <= zeros && zeros < maxIntDigits {
		if n, err := strconv.ParseInt(digits+strings.Repeat("0", zeros), 10, 64); err == nil {
			return n, nil
		}
	}
	return parseFloat(reduced)
}

// parseFloat returns the float64 nearest to a reduced number if it carries that
// number: if printing it, in its shortest form or to as many digits as were
// written, gives the number back.
func parseFloat(reduced string) (float64, error) {
	digits, _, _ := strings.Cut(strings.TrimPrefix(reduced, "-"), "e")
	if f, err := strconv.ParseFloat(reduced, 64); err == nil && len(digits) <= maxRealDigits {
		for _, precision := range [...]int{-1, len(digits) - 1} {
			if record.Value(strconv.FormatFloat(f, 'e', precision, 64)).Reduced() == record.Value(reduced) {
				return f, nil
			}
		}
	}
	return 0, errors.New("a number has more digits or range than an int64 or a float64 can carry")
}

// formatNumber writes the text that parseNumber reads back as the same value.
func formatNumber(v any) string {
	if n, ok := whole(v); ok {
		return strconv.FormatInt(n, 10)
	}
	return string(jsontext.AppendFloat(nil, v.(float64), 64)) // as ECMAScript prints it; v is finite
}

func isNumber(v any) bool { return typeName(v) == "number" }

// whole returns v as an int64 if it is a whole number that fits.
func whole(v any) (int64, bool) {
	if f, ok := v.(float64); ok && f == math.Trunc(f) && -twoTo63 <= f && f < twoTo63 {
		return int64(f), true
	}
	n, ok := v.(int64)
	return n, ok
}

// toFloat returns a number as a float64, unless that would change it.
func toFloat(v any) (float64, error) {
	n, isInt := v.(int64)
	if !isInt {
		return v.(float64), nil
	}
	if back, ok := whole(float64(n)); !ok || back != n {
		return 0, errWouldRound
	}
	return float64(n), nil
}

func finite(f float64) (any, error) {
	if math.IsInf(f, 0) || math.IsNaN(f) {
		return nil, errNotFinite
	}
	return f, nil
}

// exact returns a number as a fraction.
func exact(v any) *big.Rat {
	if n, ok := v.(int64); ok {
		return new(big.Rat).SetInt64(n)
	}
	return new(big.Rat).SetFloat64(v.(float64))
}

// nearest rounds a fraction to a float64, ties to even.
func nearest(r *big.Rat) (any, error) {
	f, _ := r.Float64()
	return finite(f)
}

// integer returns n as an int64, if it fits.
func integer(n *big.Int) (any, error) {
	if !n.IsInt64() {
		return nil, errOverflow
	}
	return n.Int64(), nil
}

// compareNumbers orders two numbers by their exact values.
func compareNumbers(a, b any) int {
	x, errA := toFloat(a)
	y, errB := toFloat(b)
	if errA == nil && errB == nil {
		return cmp.Compare(x, y)
	}
	return exact(a).Cmp(exact(b))
}

// arithmetic applies one of + - * / % to two numbers.
func arithmetic(op byte, a, b any) (any, error) {
	if !isNumber(a) || !isNumber(b) {
		return nil, fmt.Errorf("cannot apply %c to %s and %s%s", op, describe(a), describe(b), conversionHint(a, b))
	}
	if (op == '/' || op == '%') && equal(b, int64(0)) {
		return nil, errDivideByZero
	}
	if op == '%' {
		return remainder(a, b)
	}
	i, aIsInt := a.(int64)
	j, bIsInt := b.(int64)
	if aIsInt && bIsInt && (op != '/' || i%j == 0) {
		return intArithmetic(op, i, j)
	}
	x, err := toFloat(a)
	if err != nil {
		return nil, err
	}
	y, err := toFloat(b)
	if err != nil {
		return nil, err
	}
	return floatArithmetic(op, x, y)
}

func conversionHint(a, b any) string {
	_, aIsText := a.(string)
	_, bIsText := b.(string)
	if aIsText || bIsText {
		return " (number() reads a string as a number, and string() writes one)"
	}
	return ""
}

func intArithmetic(op byte, i, j int64) (any, error) {
	x, y := big.NewInt(i), big.NewInt(j)
	switch op {
	case '+':
		return integer(x.Add(x, y))
	case '-':
		return integer(x.Sub(x, y))
	case '*':
		return integer(x.Mul(x, y))
	}
	return integer(x.Quo(x, y))
}

func floatArithmetic(op byte, x, y float64) (any, error) {
	switch op {
	case '+':
		return finite(x + y)
	case '-':
		return finite(x - y)
	case '*':
		return finite(x * y)
	}
	return finite(x / y)
}

func remainder(a, b any) (any, error) {
	i, aIsWhole := whole(a)
	j, bIsWhole := whole(b)
	if !aIsWhole || !bIsWhole {
		return nil, errors.New("% needs two whole numbers")
	}
	return i % j, nil
}
