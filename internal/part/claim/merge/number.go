package merge

import (
	"math"
	"math/big"
	"strconv"

	"github.com/docket/docket/record"
)

// A number is a JSON number, with the float64 that is nearest to it.
type number struct {
	text  string
	float float64
}

// numberOf returns nil unless v is a number within the range of float64. The
// range keeps exact arithmetic cheap: 1e999999 would take a megabyte.
func numberOf(v record.Value) *number {
	if !v.IsNumber() {
		return nil
	}
	x, err := strconv.ParseFloat(string(v), 64)
	if err != nil || x == 0 && v.Reduced() != "0" {
		return nil
	}
	return &number{string(v), x}
}

// floatNumber returns x as the shortest decimal that stands for it.
func floatNumber(x float64) number { return number{strconv.FormatFloat(x, 'g', -1, 64), x} }

func (n number) exact() *big.Rat {
	if n.float == 0 {
		return new(big.Rat)
	}
	exact, _ := new(big.Rat).SetString(n.text)
	return exact
}

// withinExactly reports whether |a − b| ≤ tolerance, as decimals.
func withinExactly(a, b, tolerance number) bool {
	// Floats settle every case that is not within their rounding of the edge.
	excess := math.Abs(a.float-b.float) - tolerance.float
	if rounding := 1e-12 * (math.Abs(a.float) + math.Abs(b.float) + tolerance.float); math.Abs(excess) > max(rounding, 1e-300) {
		return excess < 0
	}
	gap := new(big.Rat).Sub(a.exact(), b.exact())
	return gap.Abs(gap).Cmp(tolerance.exact()) <= 0
}
