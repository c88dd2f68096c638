// Package memory holds the arithmetic of memory over time: differences and their
// attribution, disagreement, deviation, tempo and vectors. It does no I/O.
package memory

import (
	"math/big"
	"strconv"
	"strings"

	"github.com/docket/docket/record"
)

// maxMagnitude bounds the digits and the exponent of a number that is computed
// with, since 1e999999 is short to write and costly to expand.
const maxMagnitude = 1000

// Decimal returns a number's exact value, or nil if v is not a number of
// reasonable size.
func Decimal(v record.Value) *big.Rat {
	if !v.IsNumber() {
		return nil
	}
	reduced := string(v.Reduced())
	digits, exponent, _ := strings.Cut(reduced, "e")
	if power, _ := strconv.Atoi(exponent); max(power, -power, len(digits)) > maxMagnitude {
		return nil
	}
	number, _ := new(big.Rat).SetString(reduced)
	return number
}

// Difference returns to - from in exact decimals, so that 0.3 - 0.1 is 0.2.
// It is empty unless both are numbers.
func Difference(from, to record.Value) record.Value {
	a, b := Decimal(from), Decimal(to)
	if a == nil || b == nil {
		return ""
	}
	places, _ := b.Sub(b, a).FloatPrec()
	return record.Value(b.FloatString(places))
}
