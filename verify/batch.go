package verify

import (
	"errors"

	"github.com/docket/docket/internal/base/merkle"
	"github.com/docket/docket/record"
)

// A checkedBatch holds the findings that all the records of a batch share.
type checkedBatch struct {
	head                    record.Head
	signature, log, witness Finding
	// unrevoked is the signature finding, but for revocations.
	unrevoked Finding
}

// An openedCheckpoint holds what all the batches under a checkpoint share.
type openedCheckpoint struct {
	Checkpoint
	log       string
	err       error
	witnessed bool
}

// CheckBatch runs the rungs that concern a batch as a whole, and returns its
// head and the findings for [Signature], [Log] and [Witness]. If b has one entry,
// the first finding is that entry's.
func CheckBatch(b *Batch, trust *Trust) (record.Head, []Finding) {
	checked := newVerification(nil, Options{Trust: trust}).batch(b)
	findings := []Finding{checked.signature, checked.log, checked.witness}
	if len(b.Entries) == 1 {
		entry := b.Entries[0]
		findings[0] = Failed("the record is malformed or altered")
		if r, err := record.Parse(entry.Bytes); err == nil && record.IDOf(entry.Bytes) == entry.ID {
			findings[0] = checked.holds(entry, r)
		}
	}
	findings[0].Rung, findings[1].Rung, findings[2].Rung = Signature, Log, Witness
	return checked.head, findings
}

func (v *verification) batch(b *Batch) *checkedBatch {
	checked := v.batches[b]
	if checked == nil {
		checked = new(checkedBatch)
		checked.head, checked.unrevoked = v.signature(b)
		checked.signature = checked.unrevoked
		if checked.signature.Status == Pass {
			checked.signature = v.revocations(b, checked.head, checked.unrevoked)
		}
		checked.log, checked.witness = v.log(b)
		v.batches[b] = checked
	}
	return checked
}

func (v *verification) signature(b *Batch) (record.Head, Finding) {
	head, err := record.OpenHead(b.Head)
	if err != nil {
		return head, Failed("%v", err)
	}
	name, trusted := v.Trust.Author(head.Author)
	if !trusted {
		return head, Failed("signed by %s, who is not a trusted author", head.Author)
	}
	if name == "" {
		return head, Passed("signed by %s", head.Author)
	}
	return head, Passed("signed by %s (%.8s…)", name, head.Author)
}

// revocations holds a batch against its key's cutoffs.
func (v *verification) revocations(b *Batch, head record.Head, signed Finding) Finding {
	for _, revocation := range v.Trust.revocations[head.Author] {
		if cutoff := revocation.Cutoffs[0]; !revocation.Spares(b) {
			return Failed("key %s is revoked, and the batch is not proven under the cutoff, size %d of %s",
				head.Author, cutoff.Size, cutoff.Origin)
		}
	}
	return signed
}

// holds returns the signature finding for one record of the batch.
func (b *checkedBatch) holds(entry *Entry, r *record.Record) Finding {
	signature := b.signature
	if b.head.Count == 1 && r.Kind == "key" && r.Property == "revocation" && r.Subject == r.Author.String() {
		signature = b.unrevoked // a key's own revocation cannot be under its cutoff
	}
	switch {
	case signature.Status != Pass:
		return signature
	case merkle.Verify(entry.Path, merkle.LeafHash(entry.ID), entry.Index, int64(b.head.Count), b.head.Root, nil) != nil:
		return Failed("the record is not among those that the author signed")
	case r.Author != b.head.Author:
		return Failed("the record names author %s, but %s signed it", r.Author, b.head.Author)
	}
	return signature
}

// log passes if the batch is in a trusted log, and in none that has forked. Other
// paths are ignored: they count for nothing, since any relay could add or remove
// them, and so must not be able to spoil a batch that a ledger has admitted.
func (v *verification) log(b *Batch) (log, witness Finding) {
	unsound := NotRun("there is no sound checkpoint to cosign")
	log, witness = Failed("the batch is in no log"), unsound
	trusted := false // log speaks of a trusted log, which tells the receiver more
	for _, in := range b.Logs {
		if len(in.Checkpoint) == 0 {
			continue
		}
		opened := v.checkpoint(in.Checkpoint)
		found := v.include(b.Head, in, opened)
		if found.Status != Pass && opened.err == nil && v.history(opened.log).fork != "" {
			return found, unsound
		}
		if !trusted || found.Status == Pass && log.Status != Pass {
			log, trusted = found, !errors.Is(opened.err, errUntrustedLog)
		}
		if found.Status == Pass && witness.Status != Pass {
			witness = v.witness(opened)
		}
	}
	return log, witness
}

func (v *verification) witness(opened *openedCheckpoint) Finding {
	switch quorum := v.Trust.quorum; {
	case quorum == nil:
		return NotRun(noQuorum)
	case opened.witnessed:
		return Passed("quorum %q cosigned size %d", quorum.name, opened.Size)
	default:
		return Failed("quorum %q has not cosigned the checkpoint", quorum.name)
	}
}

func (v *verification) include(head []byte, in Inclusion, opened *openedCheckpoint) Finding {
	if opened.err != nil {
		return Failed("%v", opened.err)
	}
	h := v.history(opened.log)
	seen, err := h.add(Sighting{Log: opened.log, Head: head, Inclusion: in}, opened.Checkpoint)
	switch {
	case err != nil:
		return Failed("the batch is not under the checkpoint of %s: %v", opened.Origin, err)
	case h.fork != "":
		v.forked = true
		return Failed("%s", h.fork)
	}
	return Passed("entry %d of %d in %s; %s", in.Index+1, opened.Size, opened.Origin, h.consistency(seen))
}

func (v *verification) checkpoint(signed []byte) *openedCheckpoint {
	opened := v.checkpoints[string(signed)]
	if opened == nil {
		opened = new(openedCheckpoint)
		opened.Checkpoint, opened.log, opened.err = v.Trust.open(signed)
		opened.witnessed = opened.err == nil && v.Trust.quorum != nil && v.Trust.quorum.cosigned(signed)
		v.checkpoints[string(signed)] = opened
	}
	return opened
}

func (v *verification) history(log string) *history {
	if v.histories[log] == nil {
		var earlier []Sighting
		if v.Seen != nil {
			earlier = v.Seen(log)
		}
		v.histories[log] = newHistory(earlier)
	}
	return v.histories[log]
}
