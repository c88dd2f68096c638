package emem

import (
	"fmt"
	"strings"

	"github.com/docket/docket/internal/compute/memory"
	"github.com/docket/docket/record"
)

// Circumstances returns how an imported record's value came to be, by emem's
// own bytes.
func Circumstances(imported *record.Record) (memory.Circumstances, error) {
	r, err := Original(imported)
	if err != nil {
		return memory.Circumstances{}, err
	}
	c := memory.Circumstances{When: r.validTime().String(), Provider: r.Band, Encoder: r.Derivation.Function, Place: r.Cell}
	if r.static() {
		c.When = "static"
	}
	for _, source := range r.Sources {
		c.Provider += " from " + source.Scheme
	}
	if x, _ := r.index(); x != nil {
		platform, _, _ := strings.Cut(x.scene, "_")
		c.Provider += " by " + platform + " at " + host(r.files())
		c.Scene, c.Samples, c.Pixel = x.scene, fmt.Sprint(x.samples), "the one that holds the centre of "+r.Cell
		c.Encoder += fmt.Sprintf(" with offset %v", x.offset)
		if captured, ok := r.captured(); ok {
			c.When = record.TimeOf(captured).String()
		}
		if r.signed < readerFixed {
			c.Pixel = "the centre of " + r.Cell + " rounded, often to a neighbour"
		}
	}
	return c, nil
}

func host(files []string) string {
	if len(files) == 0 {
		return "no host"
	}
	_, rest, _ := strings.Cut(files[0], "://")
	name, _, _ := strings.Cut(rest, "/")
	return name
}
