package formula

import (
	"errors"
	"fmt"
	"math"
	"math/big"
)

// fractionCost is charged for an operation on exact fractions.
const fractionCost = 32

func abs(_ *machine, args []any) (any, error) {
	if compareNumbers(args[0], int64(0)) < 0 {
		return arithmetic('-', int64(0), args[0])
	}
	return args[0], nil
}

// rounding returns the function that rounds a number to a whole one with to.
func rounding(to func(float64) float64) func(*machine, []any) (any, error) {
	return func(_ *machine, args []any) (any, error) {
		f, ok := args[0].(float64)
		if !ok {
			return args[0], nil
		}
		if n, fits := whole(to(f)); fits {
			return n, nil
		}
		return f, nil // too large to have a fraction
	}
}

const maxPlaces = 30

// round rounds the number as it is printed, so that round(2.675, 2) is 2.68
// although the nearest float64 lies just below 2.675. Halves go away from zero.
func round(m *machine, args []any) (any, error) {
	var places int64
	if len(args) > 1 {
		places = args[1].(int64)
	}
	if places < 0 || places > maxPlaces {
		return nil, fmt.Errorf("the number of places must be from 0 to %d", maxPlaces)
	}
	if err := m.spend(fractionCost); err != nil {
		return nil, err
	}
	printed, _ := new(big.Rat).SetString(formatNumber(args[0]))
	rounded, _ := printed.SetString(printed.FloatString(int(places)))
	if rounded.IsInt() && rounded.Num().IsInt64() {
		return rounded.Num().Int64(), nil
	}
	return nearest(rounded)
}

func sqrt(_ *machine, args []any) (any, error) {
	x, err := toFloat(args[0])
	if err == nil && x < 0 {
		err = errors.New("the number is negative")
	}
	return math.Sqrt(x), err
}

const maxExponent = 1024

// pow computes the exact power and rounds it once.
func pow(m *machine, args []any) (any, error) {
	base := exact(args[0])
	exponent := args[1].(int64)
	if exponent < -maxExponent || exponent > maxExponent {
		return nil, fmt.Errorf("the exponent must be from -%d to %[1]d", maxExponent)
	}
	if exponent < 0 {
		if base.Sign() == 0 {
			return nil, errDivideByZero
		}
		base.Inv(base)
	}
	times := big.NewInt(max(exponent, -exponent))
	if err := m.spend(fractionCost + int(times.Int64())*(base.Num().BitLen()+base.Denom().BitLen())); err != nil {
		return nil, err
	}
	numerator := new(big.Int).Exp(base.Num(), times, nil)
	if _, isInt := args[0].(int64); isInt && exponent >= 0 {
		return integer(numerator)
	}
	return nearest(new(big.Rat).SetFrac(numerator, new(big.Int).Exp(base.Denom(), times, nil)))
}

// sumBits holds any sum of MaxWeight float64s exactly.
const sumBits = 2200

// total returns the exact sum of a list of numbers, which no order can change,
// and whether they were all integers.
func (m *machine) total(numbers any) (_ *big.Rat, integers bool, _ error) {
	if err := m.spend(fractionCost); err != nil {
		return nil, false, err
	}
	sum, term := new(big.Float).SetPrec(sumBits), new(big.Float).SetPrec(64)
	integers = true
	for _, item := range numbers.(*list).items {
		switch item := item.(type) {
		case int64:
			sum.Add(sum, term.SetInt64(item))
		case float64:
			sum.Add(sum, term.SetFloat64(item))
			integers = false
		default:
			return nil, false, fmt.Errorf("the list must hold only numbers, and has %s", describe(item))
		}
	}
	fraction, _ := sum.Rat(nil)
	return fraction, integers, nil
}

var errEmptyList = errors.New("the list is empty")

func sum(m *machine, args []any) (any, error) {
	total, integers, err := m.total(args[0])
	switch {
	case err != nil:
		return nil, err
	case integers:
		return integer(total.Num())
	}
	return nearest(total)
}

func mean(m *machine, args []any) (any, error) {
	count := len(args[0].(*list).items)
	if count == 0 {
		return nil, errEmptyList
	}
	total, integers, err := m.total(args[0])
	if err != nil {
		return nil, err
	}
	mean := total.Quo(total, big.NewRat(int64(count), 1))
	if integers && mean.IsInt() {
		return integer(mean.Num())
	}
	return nearest(mean)
}

func median(m *machine, args []any) (any, error) {
	sorted, err := sortList(m, args)
	if err != nil {
		return nil, err
	}
	items := sorted.(*list).items
	if len(items) == 0 {
		return nil, errEmptyList
	}
	return mean(m, []any{&list{items: items[(len(items)-1)/2 : len(items)/2+1]}})
}

// variance is that of a sample, exact until one last rounding.
func variance(m *machine, args []any) (any, error) {
	items := args[0].(*list).items
	if len(items) < 2 {
		return nil, errors.New("the list needs at least two numbers")
	}
	total, _, err := m.total(args[0])
	if err != nil {
		return nil, err
	}
	if err := m.spend(len(items) * fractionCost); err != nil {
		return nil, err
	}
	squares := new(big.Float).SetPrec(2 * sumBits)
	for _, item := range items {
		term := new(big.Float).SetPrec(128).SetRat(exact(item))
		squares.Add(squares, term.Mul(term, term))
	}
	count := int64(len(items))
	spread, _ := squares.Rat(nil)
	spread.Sub(spread, total.Quo(total.Mul(total, total), big.NewRat(count, 1)))
	return nearest(spread.Quo(spread, big.NewRat(count-1, 1)))
}

func stddev(m *machine, args []any) (any, error) {
	square, err := variance(m, args)
	if err != nil {
		return nil, err
	}
	return sqrt(m, []any{square})
}

// extreme returns min (direction -1) or max (1), of one list or of several values.
func extreme(direction int) func(*machine, []any) (any, error) {
	return func(_ *machine, items []any) (any, error) {
		if only, ok := items[0].(*list); ok && len(items) == 1 {
			items = only.items
		}
		if len(items) == 0 {
			return nil, errEmptyList
		}
		best := items[0]
		for _, item := range items {
			order, err := compare(item, best)
			if err != nil {
				return nil, err
			}
			if order == direction {
				best = item
			}
		}
		return best, nil
	}
}
