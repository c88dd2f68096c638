package home

import (
	"encoding/json"
	"fmt"
	"os"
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
		var s verify.Sighting
		if data, err := os.ReadFile(path); err == nil && json.Unmarshal(data, &s) == nil {
			seen = append(seen, s)
		}
	}
	return seen
}

// Remember stores sightings. Each has a file of its own, so that checks running
// at once lose none.
func (d Dir) Remember(sightings []verify.Sighting) error {
	for _, s := range sightings {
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
