package earth

import (
	"errors"
	"slices"

	"github.com/docket/docket/internal/part/earth/sensing"
	"github.com/docket/docket/internal/part/fact"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
)

// MisreadPixel mends an Earth record for its own time: from a product's files, or
// from the very bytes of another file that it read.
func (x *Examiner) MisreadPixel(s *ledger.Stored, detail string) fact.Rereading {
	found, n := fact.Rereading{Outcome: fact.Misread, Detail: detail}, &fact.Renewal{Of: s, At: record.Instant(s.Time)}
	found.Unmendable = x.ObserveAgain(n)
	if found.Unmendable == nil && s.Method == sensing.PixelMethod && !slices.Equal(n.Read.Sources, s.Sources) {
		found.Unmendable = errors.New("its pixel is no longer in the bytes that it read")
	}
	if found.Unmendable == nil {
		found.Now, found.Mend = n.Read.Value, n
	}
	return found
}
