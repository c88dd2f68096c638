package memory

import (
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/docket/docket/record"
)

// ModelDigest returns a model's digest in its one spelling: lower case, and with
// "sha256:" before 64 bare hex digits. A model's name is refused, since it may
// stand for other weights tomorrow.
func ModelDigest(text string) (string, error) {
	algorithm, digits, named := strings.Cut(strings.ToLower(text), ":")
	if !named {
		algorithm, digits = "sha256", algorithm
	}
	raw, err := hex.DecodeString(digits)
	switch {
	case text == "":
		return "", nil
	case err != nil || len(raw) < 16 || len(raw) > 64 || algorithm == "sha256" && len(raw) != 32 ||
		algorithm == "" || len(algorithm) > 16 || strings.Trim(algorithm, "abcdefghijklmnopqrstuvwxyz0123456789-") != "":
		return "", fmt.Errorf("%.100q is not a checkpoint's digest: write its SHA-256 in hex, or ALGORITHM:HEX", text)
	}
	return algorithm + ":" + digits, nil
}

// Each product below is wrapped in float64(), which forbids fusing it with the
// sum that follows: every processor gives the same bits.

// Vector returns the numbers of a value that is a list of one or more of them,
// and otherwise nil.
func Vector(v record.Value) []float64 {
	var items []record.Value
	if v == "" || v[0] != '[' || v.Decode(&items) != nil || len(items) == 0 {
		return nil
	}
	vector := make([]float64, len(items))
	for i, item := range items {
		var err error
		if vector[i], err = strconv.ParseFloat(string(item), 64); err != nil {
			return nil
		}
	}
	return vector
}

// A Distance compares two vectors of one model.
type Distance struct {
	Dimensions int `json:"dimensions"`
	// Cosine is absent if either vector is all zeros, and so has no direction.
	Cosine *float64 `json:"cosine,omitempty"`
	L2     float64  `json:"l2"`
}

// Between returns the distance from a to b.
func Between(a, b []float64) (*Distance, error) {
	if len(a) != len(b) {
		return nil, fmt.Errorf("the vectors have %d and %d dimensions", len(a), len(b))
	}
	gap := make([]float64, len(a))
	for i := range a {
		gap[i] = b[i] - a[i]
	}
	distance := &Distance{Dimensions: len(a)}
	_, distance.L2 = direction(gap)
	if math.IsInf(distance.L2, 0) || math.IsNaN(distance.L2) {
		return nil, errors.New("the distance between the vectors is too large for a float64")
	}
	unitA, _ := direction(a)
	unitB, _ := direction(b)
	if unitA != nil && unitB != nil {
		// Dividing again removes the rounding in the unit vectors' lengths, so
		// that a vector's cosine with itself is exactly 1.
		cosine := dot(unitA, unitB) / math.Sqrt(dot(unitA, unitA)*dot(unitB, unitB))
		cosine = max(-1, min(1, cosine))
		distance.Cosine = &cosine
	}
	return distance, nil
}

// direction returns v scaled to length 1, or nil if v is zero, and its length.
func direction(v []float64) (unit []float64, length float64) {
	largest := max(slices.Max(v), -slices.Min(v))
	if largest == 0 {
		return nil, 0
	}
	// Scaling by a power of two is exact, and keeps the squares within range.
	_, exponent := math.Frexp(largest)
	unit = make([]float64, len(v))
	for i, x := range v {
		unit[i] = math.Ldexp(x, -exponent)
	}
	scaled := math.Sqrt(dot(unit, unit))
	for i := range unit {
		unit[i] /= scaled
	}
	return unit, math.Ldexp(scaled, exponent)
}

func dot(a, b []float64) (sum float64) {
	for i := range a {
		sum += float64(a[i] * b[i])
	}
	return sum
}
