//go:build corpus

package missrate

import (
	"io"
	"path/filepath"
	"testing"

	"github.com/docket/docket/internal/part/scope/sensor"
	"github.com/docket/docket/internal/testkit/needs"
)

// The corpus is other projects' source, which CI cannot fetch, so this test is
// behind a build tag.
func TestFirstSensorGivesThePublishedDistances(t *testing.T) {
	corpus := needs.Env(t, "DOCKET_SCOPE_CORPUS", "the scope corpus")
	published := needs.Shared(t, "data/scope")
	first, _ := sensor.Find(sensor.First)
	for _, repository := range []string{"net", "tokio", "vite", "libuv"} {
		want, err := readRows[struct {
			ID          string `json:"id"`
			LaneAnchors int    `json:"lane_anchors"`
			Lines       int    `json:"lines"`
			Distance    int    `json:"distance"`
			Outside     bool   `json:"outside_paths"`
		}](filepath.Join(published, "expected-"+repository+".jsonl.gz"), io.Discard)
		if err != nil {
			t.Fatal(err)
		}
		m := Measurement{Sensor: first, Threshold: sensor.DefaultThreshold}
		if err := m.Corpus(t.Context(), filepath.Join(corpus, repository)); err != nil {
			t.Fatal(err)
		}
		if len(m.outcomes) != len(want) || len(want) == 0 {
			t.Fatalf("%s: %d units, want %d", repository, len(m.outcomes), len(want))
		}
		for i, got := range m.outcomes {
			if w := want[i]; got.id != w.ID || got.laneAnchors != w.LaneAnchors || got.lines != w.Lines ||
				got.distance != w.Distance || got.outside != w.Outside {
				t.Errorf("got %+v, want %+v", got, w)
			}
		}
		t.Logf("%s: %d units", repository, len(want))
	}
}
