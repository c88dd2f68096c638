package fact

import (
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/internal/read/source"
	"github.com/docket/docket/record"
)

// Privacy implements [core.Discreet]. A fact travels. Whether the rest of its source
// does depends on where that was read.
func (Part) Privacy(r *record.Record) (core.Privacy, bool) {
	if !mayHaveSource(r) || len(r.Sources) == 0 {
		return core.Privacy{}, false
	}
	name := Summarize(r).Source
	return core.Privacy{Source: name, Printed: source.Recorded(name)}, true
}
