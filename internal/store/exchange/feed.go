package exchange

import (
	"context"
	"errors"

	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/internal/trust/keys"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// A Feed is a stretch of a ledger's log, to be sent.
type Feed struct {
	Ledger *ledger.Ledger
	// Trust says which revocations a batch needs paths for.
	Trust *verify.Trust
	// From and To are the first leaf, and the one after the last.
	From, To int64
	// NoSources leaves out retained bytes.
	NoSources bool
	// Wanted, if set, chooses among the batches.
	Wanted func(*ledger.Batch) bool
}

// Parcels yields the feed in log order. No transaction is open while the caller runs.
func (f Feed) Parcels(ctx context.Context) Parcels {
	return f.parcels(func(fill func(*ledger.View) error) error { return f.Ledger.Read(ctx, fill) })
}

// In is [Feed.Parcels] within a transaction.
func (f Feed) In(v *ledger.View) Parcels {
	return f.parcels(func(fill func(*ledger.View) error) error { return fill(v) })
}

func (f Feed) parcels(read func(func(*ledger.View) error) error) Parcels {
	return failing(func(yield func(*Parcel) bool) error {
		p := &packing{Feed: f, offered: map[citation]bool{}}
		for p.From < p.To || len(p.owed)+len(p.uncleared) > 0 {
			p.parcel = new(Parcel)
			p.size = 0
			if err := read(p.fill); err != nil {
				return err
			}
			if p.size > 0 && !yield(p.parcel) {
				break
			}
		}
		return nil
	})
}

// A citation is an author's use of a source. A receiver keeps a source only for
// an author that it trusts, so each author's batches bring their own copy.
type citation struct {
	author record.Key
	digest record.Digest
}

// A packing is the state of a feed that is being cut into parcels.
type packing struct {
	Feed
	parcel  *Parcel
	size    int
	offered map[citation]bool
	owed    []record.Digest // sources of the last batch that are still to be packed
	// uncleared are the batches of the keys that the last batch revokes.
	uncleared []revoked
}

type revoked struct {
	leaf   int64
	cutoff *verify.Checkpoint
}

func (p *packing) fill(v *ledger.View) error {
	evidence, err := v.Evidence(p.Trust)
	for err == nil && p.size < fullParcel {
		switch {
		case len(p.owed) > 0:
			err = p.addSource(v)
		case len(p.uncleared) > 0:
			err = p.addClearance(evidence)
		case p.From < p.To:
			err = p.addBatch(v, evidence)
		default:
			return nil
		}
	}
	return err
}

func (p *packing) addBatch(v *ledger.View, evidence *ledger.Evidence) error {
	leaf := p.From
	p.From++
	b, err := evidence.Batch(leaf)
	if err != nil {
		return err
	}
	wanted := p.Wanted == nil || p.Wanted(b)
	if err := p.oweClearances(v, b, wanted); err != nil || !wanted {
		return err
	}
	p.parcel.Batches = append(p.parcel.Batches, b)
	p.size += b.Size()
	for _, r := range b.Parsed() {
		if p.NoSources {
			continue
		}
		for _, digest := range r.Sources {
			if p.offered[citation{r.Author, digest}] {
				continue
			}
			p.offered[citation{r.Author, digest}] = true
			first, err := ledger.First(v.Citing(digest, ledger.BySources))
			if err != nil {
				return err
			}
			// A source that an earlier batch of this author cites travels with that batch.
			if first == nil || first.Author != r.Author || first.Pos.Leaf() == leaf {
				p.owed = append(p.owed, digest)
			}
		}
	}
	return nil
}

// oweClearances notes the batches that need a path to a cutoff that b names. A peer that
// holds b already still needs the paths in this ledger's tree, which no other ledger can give.
func (p *packing) oweClearances(v *ledger.View, b *ledger.Batch, sent bool) error {
	for _, r := range b.Parsed() {
		change, ok := keys.Parse(r)
		if !ok {
			break // a key change shares its batch with no other kind of record
		}
		for _, cutoff := range change.Cutoffs() {
			if !sent && (p.Ledger == nil || cutoff.Origin != p.Ledger.Origin()) {
				continue
			}
			leaves, err := v.LeavesBy(change.Key)
			if err != nil {
				return err
			}
			for _, leaf := range leaves {
				p.uncleared = append(p.uncleared, revoked{leaf, &cutoff})
			}
		}
	}
	return nil
}

func (p *packing) addClearance(evidence *ledger.Evidence) error {
	next := p.uncleared[0]
	p.uncleared = p.uncleared[1:]
	c, err := evidence.CutoffProof(next.leaf, *next.cutoff)
	if c != nil {
		p.parcel.Clearances = append(p.parcel.Clearances, *c)
		p.size += len(c.Head) + len(c.First) + len(c.Path)
	}
	return err
}

func (p *packing) addSource(v *ledger.View) error {
	digest := p.owed[0]
	p.owed = p.owed[1:]
	data, err := v.Source(digest)
	if errors.Is(err, verify.ErrNotFound) {
		return nil
	}
	p.parcel.Sources = append(p.parcel.Sources, verify.Retained{Digest: digest, Bytes: data})
	p.size += len(digest) + len(data)
	return err
}
