package eval

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/docket/docket/internal/compute/stats"
	"github.com/docket/docket/verify"
)

// A Comparison sets two scores for one suite side by side, item by item.
type Comparison struct {
	Verdict verify.Verdict `json:"verdict"` // the worse of the two
	A       *Score         `json:"a"`
	B       *Score         `json:"b"`
	// Pairing is withheld if either tally is.
	*Pairing
}

// A Pairing counts the items by which side passed them.
type Pairing struct {
	Both    int      `json:"both"`
	Neither int      `json:"neither"`
	OnlyA   []string `json:"only_a"`
	OnlyB   []string `json:"only_b"`
	// Difference is B's score less A's, and Interval its 95% interval.
	Difference float64    `json:"difference"`
	Interval   [2]float64 `json:"interval"`
	// P is the two-sided p-value of McNemar's exact test.
	P float64 `json:"p"`
	// SameSettings says that the plans differ in nothing but their models.
	SameSettings bool `json:"same_settings"`
}

// Compare pairs the items of two scores by their ids.
func Compare(a, b *Score) (*Comparison, error) {
	c := &Comparison{A: a, B: b, Verdict: verify.NewReport([]verify.Result{{Verdict: a.Verdict}, {Verdict: b.Verdict}}).Verdict}
	if a.Tally == nil || b.Tally == nil {
		return c, nil
	}
	if a.plan.subject() != b.plan.subject() {
		return nil, errors.New("the plans are for different suites, so their items cannot be paired")
	}
	passedB := map[string]bool{}
	for _, o := range b.Items {
		passedB[o.ID] = o.Status == Passed
	}
	p := &Pairing{OnlyA: []string{}, OnlyB: []string{}, SameSettings: reflect.DeepEqual(a.plan.Settings, b.plan.Settings)}
	for i, o := range a.Items {
		item, other := &a.plan.Items[i], b.plan.byID[o.ID]
		if other == nil || other.key() != item.key() {
			return nil, fmt.Errorf("the plans give the id %q to different items, so they cannot be paired", o.ID)
		}
		p.SameSettings = p.SameSettings && reflect.DeepEqual(item, other)
		switch passedA := o.Status == Passed; {
		case passedA && passedB[o.ID]:
			p.Both++
		case passedA:
			p.OnlyA = append(p.OnlyA, o.ID)
		case passedB[o.ID]:
			p.OnlyB = append(p.OnlyB, o.ID)
		default:
			p.Neither++
		}
	}
	pairs := stats.Pairs{Both: p.Both, OnlyA: len(p.OnlyA), OnlyB: len(p.OnlyB), Neither: p.Neither}
	difference, low, high := pairs.Difference()
	p.Difference, p.Interval, p.P = round(difference), [2]float64{round(low), round(high)}, pairs.McNemar()
	c.Pairing = p
	return c, nil
}
