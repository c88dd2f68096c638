package memory

import "math/big"

// A Standing is how a value stands to its anchor.
type Standing string

// The standings, which change at 3σ and at 9σ.
const (
	Consistent   Standing = "consistent"
	Tension      Standing = "tension"
	Contradicted Standing = "contradicted"
)

// The scores from which a value is in tension with its anchor, and contradicted.
const (
	TensionFrom      = 0.5
	ContradictedFrom = 0.75
)

// Deviation scores the distance d between two numbers as r/(1+r), where r = d/3σ.
// Without a valid sigma there is no scale: the score is 0 if they are equal, and
// otherwise 1.
//
// The arithmetic is on exact decimals, so a value that is written exactly 3σ
// away is in tension, whatever binary rounding would make of it.
func Deviation(value, anchor, sigma *big.Rat) (float64, Standing) {
	distance := new(big.Rat).Sub(value, anchor)
	if distance.Abs(distance).Sign() == 0 {
		return 0, Consistent
	}
	if sigma == nil || sigma.Sign() <= 0 {
		return 1, Contradicted
	}
	total := new(big.Rat).Mul(sigma, big.NewRat(3, 1))
	exact := distance.Quo(distance, total.Add(total, distance))
	score, _ := exact.Float64()
	switch {
	case exact.Cmp(new(big.Rat).SetFloat64(ContradictedFrom)) >= 0:
		return score, Contradicted
	case exact.Cmp(new(big.Rat).SetFloat64(TensionFrom)) >= 0:
		return score, Tension
	}
	return score, Consistent
}
