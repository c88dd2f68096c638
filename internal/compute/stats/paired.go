package stats

import "math"

// Pairs counts trials that A and B both took, by who succeeded. It has at least one.
type Pairs struct{ Both, OnlyA, OnlyB, Neither int }

// Difference returns B's rate less A's, and its 95% interval by method 10 of
// Newcombe (1998), which joins the two Wilson intervals.
func (p Pairs) Difference() (difference, low, high float64) {
	total := p.Both + p.OnlyA + p.OnlyB + p.Neither
	n, a, b := float64(total), float64(p.Both+p.OnlyA), float64(p.Both+p.OnlyB)
	lowA, highA := Wilson(p.Both+p.OnlyA, total)
	lowB, highB := Wilson(p.Both+p.OnlyB, total)

	correlation := 0.0
	if margins := a * (n - a) * b * (n - b); margins > 0 {
		cross := float64(p.Both*p.Neither - p.OnlyA*p.OnlyB)
		if cross > 0 {
			cross = max(cross-n/2, 0)
		}
		correlation = cross / math.Sqrt(margins)
	}
	join := func(x, y float64) float64 { return math.Sqrt(max(x*x-2*correlation*x*y+y*y, 0)) }
	difference = (b - a) / n
	return difference, difference - join(b/n-lowB, highA-a/n), difference + join(highB-b/n, a/n-lowA)
}

// McNemar returns the two-sided p-value of the exact test that A and B are equally good.
func (p Pairs) McNemar() float64 {
	logFactorial := func(k int) float64 {
		value, _ := math.Lgamma(float64(k + 1))
		return value
	}
	n := p.OnlyA + p.OnlyB
	tail := 0.0
	for k := range min(p.OnlyA, p.OnlyB) + 1 {
		tail += math.Exp(logFactorial(n) - logFactorial(k) - logFactorial(n-k) - float64(n)*math.Ln2)
	}
	return min(2*tail, 1)
}
