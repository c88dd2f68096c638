// Package cost reports timings as RS-1 asks: a median with its range and the run
// count, or nothing if the machine was not steady enough to time anything.
//
// A fixed piece of work, the control, is timed before each run. Its band holds if
// the middle half of those times lies within a quarter of their median.
package cost

import (
	"crypto/sha256"
	"slices"
	"time"

	"github.com/docket/docket/api"
)

// MinRuns is the fewest runs whose control says anything.
const MinRuns = 5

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
	m.runs = append(m.runs, m.Now().Sub(between))
	m.controls = append(m.controls, between.Sub(began))
}

// Cost returns the cost of the runs so far.
func (m *Meter) Cost() api.SensorCost {
	n := len(m.runs)
	slices.Sort(m.controls)
	slices.Sort(m.runs)
	if n < MinRuns || m.controls[n/4] < median(m.controls)*3/4 || m.controls[n-1-n/4] > median(m.controls)*5/4 {
		return api.SensorCost{Status: api.CostNotAdmissible, Runs: n}
	}
	ms := func(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }
	return api.SensorCost{Status: "admissible", Median: ms(median(m.runs)), Min: ms(m.runs[0]), Max: ms(m.runs[n-1]), Runs: n}
}

func median(sorted []time.Duration) time.Duration {
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
