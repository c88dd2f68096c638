// Package canon writes JSON in the canonical form that StateFuse hashes: UTF-8,
// no white space, members sorted by code point, the fewest escapes, integers of
// any size, and other numbers as the shortest text that gives their float64.
package canon

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/docket/docket/record"
)

// Sorted is an object as its names and values in turn, already in order.
type Sorted []any

// Append appends the canonical form of v, which is built of nil, bool, string,
// [json.Number], []string, []any, map[string]any, [Sorted] and [record.Value].
func Append(out []byte, v any) []byte { return appendValue(out, v, false) }

// Hash returns the hexadecimal SHA-256 of the canonical form of v.
func Hash(v any) string {
	sum := sha256.Sum256(Append(make([]byte, 0, 512), v))
	return hex.EncodeToString(sum[:])
}

// Comparable returns text that two values share exactly if Python's == holds
// between them, under which 1, 1.0 and true are one value.
func Comparable(v any) string { return string(appendValue(nil, v, true)) }

// IsInteger reports whether a JSON number is written as an integer.
func IsInteger(number string) bool { return !strings.ContainsAny(number, ".eE") }

func appendValue(out []byte, v any, byValue bool) []byte {
	switch v := v.(type) {
	case nil:
		return append(out, "null"...)
	case bool:
		switch {
		case !byValue:
			return strconv.AppendBool(out, v)
		case v:
			return append(out, '1')
		}
		return append(out, '0')
	case string:
		return appendString(out, v)
	case json.Number:
		return appendNumber(out, string(v), byValue)
	case record.Value:
		var decoded any
		_ = v.Decode(&decoded) // only the empty Value fails, and that stands for null
		return appendValue(out, decoded, byValue)
	case []string:
		return appendArray(out, v, appendString)
	case []any:
		return appendArray(out, v, func(out []byte, item any) []byte { return appendValue(out, item, byValue) })
	case map[string]any:
		sorted := make(Sorted, 0, 2*len(v))
		for _, name := range slices.Sorted(maps.Keys(v)) {
			sorted = append(sorted, name, v[name])
		}
		return appendValue(out, sorted, byValue)
	case Sorted:
		out = append(out, '{')
		for i, item := range v {
			if i > 0 {
				out = append(out, ",:"[i%2])
			}
			out = appendValue(out, item, byValue)
		}
		return append(out, '}')
	}
	panic(fmt.Sprintf("canon: %T is not JSON", v))
}

func appendArray[T any](out []byte, items []T, appendItem func([]byte, T) []byte) []byte {
	out = append(out, '[')
	for i, item := range items {
		if i > 0 {
			out = append(out, ',')
		}
		out = appendItem(out, item)
	}
	return append(out, ']')
}

func appendString(out []byte, s string) []byte {
	const escaped, letters = "\"\\\b\f\n\r\t", `"\bfnrt`
	out = append(out, '"')
	start := 0
	for i := range len(s) {
		c := s[i]
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		out, start = append(out, s[start:i]...), i+1
		if short := strings.IndexByte(escaped, c); short >= 0 {
			out = append(out, '\\', letters[short])
		} else {
			out = fmt.Appendf(out, `\u%04x`, c)
		}
	}
	return append(append(out, s[start:]...), '"')
}

func appendNumber(out []byte, number string, byValue bool) []byte {
	if number == "-0" {
		return append(out, '0')
	}
	if IsInteger(number) {
		return append(out, number...)
	}
	x, _ := strconv.ParseFloat(number, 64) // out of range, it is an infinity
	size := math.Abs(x)
	switch {
	case math.IsInf(x, 1):
		return append(out, "Infinity"...)
	case math.IsInf(x, -1):
		return append(out, "-Infinity"...)
	case byValue && x == math.Trunc(x):
		whole, _ := big.NewFloat(x).Int(nil)
		return whole.Append(out, 10)
	case x != 0 && (size < 1e-4 || size >= 1e16):
		return strconv.AppendFloat(out, x, 'e', -1, 64)
	case x == math.Trunc(x):
		return strconv.AppendFloat(out, x, 'f', 1, 64)
	}
	return strconv.AppendFloat(out, x, 'f', -1, 64)
}
