// Package stats holds the small-sample statistics that Docket's reports quote.
package stats

import "math"

// z95 is the standard normal quantile for a two-sided 95% interval.
const z95 = 1.959963984540054

// Wilson returns the 95% Wilson score interval for count successes in total
// trials. With no trials nothing is known, and the interval is [0, 1].
func Wilson(count, total int) (low, high float64) {
	if total <= 0 {
		return 0, 1
	}
	n := float64(total)
	rate := float64(count) / n
	scale := 1 + z95*z95/n
	centre := (rate + z95*z95/(2*n)) / scale
	margin := z95 * math.Sqrt(rate*(1-rate)/n+z95*z95/(4*n*n)) / scale

	// At the extremes the bound is exact, and rounding would blur it.
	low, high = 0, 1
	if count > 0 {
		low = centre - margin
	}
	if count < total {
		high = centre + margin
	}
	return low, high
}
