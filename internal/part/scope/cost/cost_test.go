package cost

import (
	"testing"
	"time"

	"github.com/docket/docket/api"
)

func TestACostNeedsASteadyControl(t *testing.T) {
	for want, controls := range map[string][]time.Duration{
		"median 3.0 ms [1.0, 5.0], 5 runs":                          {10, 11, 9, 10, 50},
		"NOT ADMISSIBLE: the control band did not hold over 5 runs": {10, 20, 30, 40, 50},
		"NOT ADMISSIBLE: the control band did not hold over 4 runs": {10, 10, 10, 10},
	} {
		var m Meter
		for i, control := range controls {
			ticks := []time.Duration{0, control, control + time.Duration(i+1)}
			m.Now = func() (now time.Time) {
				now, ticks = now.Add(ticks[0]*time.Millisecond), ticks[1:]
				return now
			}
			m.Time(func() {})
		}
		if got := m.Cost(); got.String() != want || got.Status == api.CostNotAdmissible && got.Median != 0 {
			t.Errorf("got %+v, want %s", got, want)
		}
	}
}
