package ledger

import (
	"iter"

	"github.com/docket/docket/internal/base/merkle"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// A Batch is a whole batch, as it travels between ledgers.
type Batch struct {
	Head    []byte             `cbor:"head"`
	IDs     []record.ID        `cbor:"ids"`
	Records [][]byte           `cbor:"records"` // empty where one is erased, and an outline where one is withheld
	Logs    []verify.Inclusion `cbor:"logs"`    // first, the log that it was written to
}

// Author returns the key that the batch names, without verifying anything.
func (b *Batch) Author() record.Key { return headAuthor(b.Head) }

// Signature runs the signature rung on the batch as a whole.
func (b *Batch) Signature(trust *verify.Trust) (record.Head, verify.Finding) {
	signed := &verify.Batch{Head: b.Head, Logs: b.Logs}
	if len(b.IDs) == 1 && len(trust.Cutoffs(b.Author())) > 0 && len(b.Records) == 1 && len(b.Records[0]) > 0 {
		signed.Entries = []*verify.Entry{{ID: b.IDs[0], Bytes: b.Records[0]}} // it may be its key's revocation
	}
	head, findings := verify.CheckBatch(signed, trust)
	return head, findings[0]
}

// Size returns about how many bytes the batch takes.
func (b *Batch) Size() int {
	size := len(b.Head) + len(b.IDs)*len(record.ID{})
	for _, data := range b.Records {
		size += len(data)
	}
	for _, in := range b.Logs {
		size += len(in.Checkpoint) + len(in.Path)
	}
	return size
}

// Parsed yields the records that have their bytes or an outline, by their index in the batch.
func (b *Batch) Parsed() iter.Seq2[int, *record.Record] {
	return func(yield func(int, *record.Record) bool) {
		for i, data := range b.Records[:min(len(b.Records), len(b.IDs))] {
			parse := record.Parse
			if record.IsOutline(data) {
				parse = record.ParseOutline
			}
			if r, err := parse(data); err == nil && !yield(i, r) {
				return
			}
		}
	}
}

// Intact reports whether the batch is as its author signed it, but for erasures and outlines.
func (b *Batch) Intact() bool {
	head, err := record.OpenHead(b.Head)
	if err != nil || head.Count != len(b.IDs) || len(b.Records) != len(b.IDs) || merkle.New(b.IDs).Root() != head.Root {
		return false
	}
	for i, data := range b.Records {
		if record.IsOutline(data) {
			if shown, err := verify.OpenOutline(b.IDs[i], data); err != nil || shown.Author != head.Author {
				return false
			}
		} else if len(data) > 0 && record.IDOf(data) != b.IDs[i] {
			return false
		}
	}
	return true
}
