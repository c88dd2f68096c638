package memory

import (
	"errors"
	"math/big"
	"slices"

	"github.com/docket/docket/record"
)

// A Disagreement scores rival values from 0, for none, to 1.
type Disagreement struct {
	Score  float64
	Rule   string
	Spread record.Value // of numbers: the greatest less the least
}

// Disagree scores two or more values. Numbers go by their spread over span, or
// over 1 if that is nil; vectors by 1 less their mean cosine; and anything else,
// numbers too if they are classes, by 1 less the share of the commonest. An
// absence is the empty value, and a class of its own.
func Disagree(values []record.Value, span *big.Rat, classes bool) (Disagreement, error) {
	var numbers []record.Value
	var vectors [][]float64
	for _, v := range values {
		if Decimal(v) != nil {
			numbers = append(numbers, v)
		} else if vector := Vector(v); vector != nil {
			vectors = append(vectors, vector)
		}
	}
	switch {
	case classes:
	case len(numbers) == len(values):
		return bySpread(numbers, span), nil
	case len(vectors) == len(values):
		return byCosine(vectors)
	}
	counts := map[record.Value]int{}
	most := 0
	for _, v := range values {
		counts[v.Reduced()]++
		most = max(most, counts[v.Reduced()])
	}
	return Disagreement{Score: float64(len(values)-most) / float64(len(values)), Rule: "1 - the share of the commonest"}, nil
}

func bySpread(numbers []record.Value, span *big.Rat) Disagreement {
	order := func(a, b record.Value) int { return Decimal(a).Cmp(Decimal(b)) }
	least, greatest := slices.MinFunc(numbers, order), slices.MaxFunc(numbers, order)
	d := Disagreement{Spread: Difference(least, greatest), Rule: "spread, up to 1, as no range is known"}
	share := new(big.Rat).Sub(Decimal(greatest), Decimal(least))
	if span != nil {
		d.Rule = "spread over the range"
		share.Quo(share, span)
	}
	d.Score, _ = share.Float64()
	d.Score = min(d.Score, 1)
	return d
}

func byCosine(vectors [][]float64) (Disagreement, error) {
	var sum, pairs float64
	for i, a := range vectors {
		for _, b := range vectors[:i] {
			distance, err := Between(a, b)
			if err != nil {
				return Disagreement{}, err
			}
			if distance.Cosine == nil {
				return Disagreement{}, errors.New("a vector of zeros has no direction")
			}
			sum += *distance.Cosine
			pairs++
		}
	}
	return Disagreement{Score: min(1-sum/pairs, 1), Rule: "1 - the mean cosine"}, nil
}
