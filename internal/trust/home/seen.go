package home

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/docket/docket/verify"
)

// keptSightings is how many of a log's largest checkpoints are remembered,
// besides those that prove a fork.
const keptSightings = 64

const forkSuffix = ".fork.json"

// Seen returns what earlier checks saw of the log with the given verifier key.
// Each sighting is verified when it is used, so one that cannot be read is only
// passed over.
func (d Dir) Seen(log string) (seen []verify.Sighting) {
	for _, path := range d.files("seen", fileName(log)) {
		if s, ok := readSighting(path); ok {
			seen = append(seen, s)
		}
	}
	return seen
}

// Forked returns the batches of the sightings that prove a fork, of whichever log.
func (d Dir) Forked() (batches []*verify.Batch) {
	for _, log := range d.files("seen") {
		for _, path := range d.files("seen", filepath.Base(log)) {
			if !strings.HasSuffix(path, forkSuffix) {
				continue
			}
			if s, ok := readSighting(path); ok {
				batches = append(batches, &verify.Batch{Head: s.Head, Logs: []verify.Inclusion{s.Inclusion}})
			}
		}
	}
	return batches
}

func readSighting(path string) (s verify.Sighting, ok bool) {
	data, err := os.ReadFile(path)
	return s, err == nil && json.Unmarshal(data, &s) == nil
}

// Remember stores sightings. Each has a file of its own, so that checks running
// at once lose none.
func (d Dir) Remember(sightings []verify.Sighting) error {
	stored := map[string]int{} // by log
	largestFirst := func(a, b verify.Sighting) int { return cmp.Compare(b.Size, a.Size) }
	for _, s := range slices.SortedFunc(slices.Values(sightings), largestFirst) {
		stored[s.Log]++
		if stored[s.Log] > keptSightings && !s.Fork {
			continue
		}
		data, err := json.Marshal(s)
		if err != nil {
			return err
		}
		suffix := ".json"
		if s.Fork {
			suffix = forkSuffix
		}
		name := fmt.Sprintf("%020d-%s%s", s.Size, fileName(string(data)), suffix) // so that names sort by size
		if err := d.create(string(data), "seen", fileName(s.Log), name); err != nil {
			return err
		}
		plain := slices.DeleteFunc(d.files("seen", fileName(s.Log)), func(path string) bool { return strings.HasSuffix(path, forkSuffix) })
		for _, path := range plain[:max(0, len(plain)-keptSightings)] {
			_ = os.Remove(path) // another check may be removing it too
		}
	}
	return nil
}
