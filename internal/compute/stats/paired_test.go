package stats

import (
	"math"
	"testing"
)

func TestMcNemar(t *testing.T) {
	for pairs, want := range map[Pairs]float64{
		{Both: 5}:             1,
		{OnlyA: 3, OnlyB: 3}:  1,
		{OnlyB: 6}:            2.0 / 64,
		{OnlyA: 2, OnlyB: 12}: 2 * (1 + 14 + 91) / 16384.0,
	} {
		if got := pairs.McNemar(); math.Abs(got-want) > 1e-12 {
			t.Errorf("%+v gives %v, want %v", pairs, got, want)
		}
	}
}

// Every outcome of 20 paired trials is weighed by its probability.
func TestTheIntervalOfADifferenceCovers(t *testing.T) {
	const n = 20
	for _, p := range [][4]float64{{0.4, 0.1, 0.3, 0.2}, {0.7, 0.05, 0.1, 0.15}, {0.25, 0.25, 0.25, 0.25}} {
		covered := 0.0
		for both := range n + 1 {
			for a := range n + 1 - both {
				for b := range n + 1 - both - a {
					counts, chance := [4]int{both, a, b, n - both - a - b}, math.Gamma(n+1)
					for i, count := range counts {
						chance *= math.Pow(p[i], float64(count)) / math.Gamma(float64(count+1))
					}
					if _, low, high := (Pairs{both, a, b, counts[3]}).Difference(); low <= p[2]-p[1] && p[2]-p[1] <= high {
						covered += chance
					}
				}
			}
		}
		if covered < 0.93 || covered > 0.985 {
			t.Errorf("%v: the interval covers %.3f of the time", p, covered)
		}
	}
}

func TestUnseen(t *testing.T) {
	// One draw from 30 misses 28 bad members 6.7% of the time, and 29 of them 3.3%.
	for _, c := range [][3]int{{30, 1, 28}, {20, 5, 8}, {60, 59, 0}, {60, 60, 0}} {
		if got := Unseen(c[0], c[1]); got != c[2] {
			t.Errorf("Unseen(%d, %d) = %d, want %d", c[0], c[1], got, c[2])
		}
	}
}
