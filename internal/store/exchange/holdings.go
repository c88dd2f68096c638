package exchange

import (
	"crypto/sha256"
	"slices"

	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
)

// holdings are what a peer was seen to hold during one sync. A nil one holds nothing.
type holdings struct {
	// batches has the indexes of the records that are only outlines, by the hash of the head.
	batches map[[sha256.Size]byte][]int
	citers  map[record.Digest][]record.Key
	sources map[citation]bool
}

func newHoldings() *holdings {
	return &holdings{map[[sha256.Size]byte][]int{}, map[record.Digest][]record.Key{}, map[citation]bool{}}
}

// add notes the next of the peer's parcels.
func (h *holdings) add(p *Parcel) {
	for _, b := range p.Batches {
		// A peer that holds a spoilt copy of a batch does not hold the batch.
		if b.Intact() {
			h.addBatch(b)
		}
	}
	for _, source := range p.Sources {
		if record.DigestOf(source.Bytes) != source.Digest {
			continue
		}
		for _, author := range h.citers[source.Digest] {
			h.sources[citation{author, source.Digest}] = true
		}
	}
}

func (h *holdings) addBatch(b *ledger.Batch) {
	head := sha256.Sum256(b.Head)
	before, held := h.batches[head]
	var outlines []int
	for i, r := range b.Parsed() {
		if record.IsOutline(b.Records[i]) && (!held || slices.Contains(before, i)) {
			outlines = append(outlines, i)
		}
		for _, digest := range r.Sources {
			if !slices.Contains(h.citers[digest], r.Author) {
				h.citers[digest] = append(h.citers[digest], r.Author)
			}
		}
	}
	h.batches[head] = outlines
}

func (h *holdings) has(b *ledger.Batch) bool {
	if h == nil {
		return false
	}
	_, held := h.batches[sha256.Sum256(b.Head)]
	return held
}

// gainsBy reports whether the peer lacks a batch, or has only the outline of a record
// that this copy has whole.
func (h *holdings) gainsBy(b *ledger.Batch) bool {
	if !h.has(b) {
		return true
	}
	whole := func(i int) bool { return len(b.Records[i]) > 0 && !record.IsOutline(b.Records[i]) }
	return slices.ContainsFunc(h.batches[sha256.Sum256(b.Head)], whole)
}

func (h *holdings) hasSource(c citation) bool { return h != nil && h.sources[c] }
