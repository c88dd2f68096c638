package stats

import (
	"math"
	"testing"
)

// The first four rows are the worked examples of Newcombe (1998), "Two-sided
// confidence intervals for the single proportion".
func TestWilsonMatchesPublishedIntervals(t *testing.T) {
	tests := []struct {
		count, total int
		low, high    float64
	}{
		{81, 263, 0.2553, 0.3662},
		{15, 148, 0.0624, 0.1605},
		{0, 20, 0, 0.1611},
		{1, 29, 0.0061, 0.1718},
		{20, 20, 0.8389, 1},
		{0, 0, 0, 1},
	}
	for _, test := range tests {
		low, high := Wilson(test.count, test.total)
		if math.Abs(low-test.low) > 5e-5 || math.Abs(high-test.high) > 5e-5 {
			t.Errorf("Wilson(%d, %d) = [%.4f, %.4f], want [%.4f, %.4f]",
				test.count, test.total, low, high, test.low, test.high)
		}
	}
}
