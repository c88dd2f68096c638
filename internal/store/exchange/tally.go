package exchange

import (
	"slices"

	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
)

// A Tally counts what moved in one direction, and what did not.
type Tally struct {
	Batches  int       `json:"batches"`
	Records  int       `json:"records"`
	Outlines int       `json:"outlines"` // among the records
	Sources  int       `json:"sources"`
	Refused  []Refusal `json:"refused"`
	// Erased says that [Receive] admitted an eviction.
	Erased bool `json:"-"`
}

// A Refusal counts the batches of one author that were turned away.
type Refusal struct {
	// Author is the key that the batches name, whether or not it signed them.
	Author  record.Key `json:"author"`
	Batches int        `json:"batches"`
	Records int        `json:"records"`
	// Reason is that of the first.
	Reason string `json:"reason"`
}

// maxRefusals bounds the list. The last entry, with no author, counts the rest.
const maxRefusals = 100

// count counts the bytes of a record or of an outline.
func (t *Tally) count(data []byte) {
	if len(data) > 0 {
		t.Records++
	}
	if record.IsOutline(data) {
		t.Outlines++
	}
}

func (t *Tally) countParcel(p *Parcel) {
	t.Batches += len(p.Batches)
	t.Sources += len(p.Sources)
	for _, b := range p.Batches {
		for _, data := range b.Records {
			t.count(data)
		}
	}
}

func (t *Tally) refuse(b *ledger.Batch, reason string) {
	t.note(Refusal{Author: b.Author(), Batches: 1, Records: len(b.IDs), Reason: reason})
}

func (t *Tally) note(refusals ...Refusal) {
	for _, r := range refusals {
		same := func(other Refusal) bool { return other.Author == r.Author }
		if len(t.Refused) >= maxRefusals && !slices.ContainsFunc(t.Refused, same) {
			r.Author, r.Reason = record.Key{}, "they are by further authors"
		}
		if i := slices.IndexFunc(t.Refused, same); i >= 0 {
			t.Refused[i].Batches += r.Batches
			t.Refused[i].Records += r.Records
		} else {
			t.Refused = append(t.Refused, r)
		}
	}
}

// Add counts another tally too.
func (t *Tally) Add(other *Tally) {
	t.Batches += other.Batches
	t.Records += other.Records
	t.Outlines += other.Outlines
	t.Sources += other.Sources
	t.note(other.Refused...)
}
