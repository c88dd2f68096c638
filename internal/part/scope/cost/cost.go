// Package cost reports timings as RS-1 asks: a median with its range and the run
// count, or nothing if the machine was not steady enough to time anything.
//
// A fixed piece of work, the control, is timed before each run. Its band holds if
// the middle half of those times lies within a quarter of their median.
package cost

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"time"
)

// NotAdmissible stands in for a cost whose control band failed.
const NotAdmissible = "NOT ADMISSIBLE"

// MinRuns is the fewest runs whose control says anything.
const MinRuns = 5

// A Cost is a time in milliseconds. It has no figures unless it is admissible.
type Cost struct {
	Status string  `json:"status"` // "admissible" or "NOT ADMISSIBLE"
	Median float64 `json:"median_ms,omitempty"`
	Min    float64 `json:"min_ms,omitempty"`
	Max    float64 `json:"max_ms,omitempty"`
	Runs   int     `json:"runs"`
}

func (c Cost) String() string {
	if c.Status == NotAdmissible {
		return fmt.Sprintf("%s: the control band did not hold over %d runs", NotAdmissible, c.Runs)
	}
	return fmt.Sprintf("median %.1f ms [%.1f, %.1f], %d runs", c.Median, c.Min, c.Max, c.Runs)
}

// A Meter times runs.
type Meter struct {
	Now            func() time.Time
	runs, controls []time.Duration
}

// Time runs the control, and then work.
func (m *Meter) Time(work func()) {
	began := m.Now()
	var state [sha256.Size]byte
	for range 20_000 {
		state = sha256.Sum256(state[:])
	}
	between := m.Now()
	work()
	m.controls, m.runs = append(m.controls, between.Sub(began)), append(m.runs, m.Now().Sub(between))
}

// Cost returns the cost of the runs so far.
func (m *Meter) Cost() Cost {
	n := len(m.runs)
	slices.Sort(m.controls)
	slices.Sort(m.runs)
	if n < MinRuns || m.controls[n/4] < median(m.controls)*3/4 || m.controls[n-1-n/4] > median(m.controls)*5/4 {
		return Cost{Status: NotAdmissible, Runs: n}
	}
	ms := func(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }
	return Cost{"admissible", ms(median(m.runs)), ms(m.runs[0]), ms(m.runs[n-1]), n}
}

func median(sorted []time.Duration) time.Duration {
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
