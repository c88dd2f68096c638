package exchange

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/verify"
)

// A Replica is another ledger, as a [Peer]. Its marks are its checkpoints.
type Replica struct {
	Ledger *ledger.Ledger
	// Trust is as [Sync.Trust]. A ledger has no trust of its own.
	Trust func(context.Context) (*verify.Trust, string, error)

	size        int64
	end         Mark
	completions ledger.Completions
}

// Completions implements [completing].
func (r *Replica) Completions() ledger.Completions { return r.completions }

// Name implements [Peer].
func (r *Replica) Name() string { return r.Ledger.Origin() }

// Close implements [Peer].
func (r *Replica) Close() error { return r.Ledger.Close() }

// MarkOf returns the mark of a log at a checkpoint.
func MarkOf(c verify.Checkpoint) Mark { return Mark(fmt.Sprint(c.Size, " ", c.Root)) }

func markAt(v *ledger.View, size int64) (Mark, error) {
	checkpoint, err := v.CheckpointAt(size)
	return MarkOf(checkpoint), err
}

// Size returns the size of the log in a mark from [MarkOf].
func (mark Mark) Size() int64 {
	text, _, _ := strings.Cut(string(mark), " ")
	size, _ := strconv.ParseUint(text, 10, 63)
	return int64(size)
}

// Open implements [Peer].
func (r *Replica) Open(ctx context.Context, _ Mark) (Mark, error) {
	err := r.Ledger.Read(ctx, func(v *ledger.View) (err error) {
		if r.completions, err = v.Completions(); err != nil {
			return err
		}
		if r.size, err = v.Size(); err == nil {
			r.end, err = markAt(v, r.size)
		}
		return err
	})
	return r.end, err
}

// Knows implements [Peer].
func (r *Replica) Knows(ctx context.Context, mark Mark) (known bool, err error) {
	if mark.Size() > r.size {
		return false, nil
	}
	err = r.Ledger.Read(ctx, func(v *ledger.View) error {
		own, err := markAt(v, mark.Size())
		known = own == mark
		return err
	})
	return known, err
}

// Since implements [Peer]. It keeps nothing back, since whoever can open a ledger can read all of it.
func (r *Replica) Since(ctx context.Context, mark Mark) Parcels {
	trust, _, err := r.Trust(ctx)
	if err != nil {
		return failing(func(func(*Parcel) bool) error { return err })
	}
	feed := &Feed{Ledger: r.Ledger, Trust: trust, From: mark.Size(), To: r.size}
	return feed.Parcels(ctx)
}

// Add implements [Peer].
func (r *Replica) Add(ctx context.Context, parcels Parcels) (Mark, *Tally, error) {
	trust, _, err := r.Trust(ctx)
	if err != nil {
		return "", nil, err
	}
	taken := new(Tally)
	for parcel, err := range parcels {
		var tally *Tally
		if err == nil {
			tally, err = Receive(ctx, r.Ledger, trust, parcel)
		}
		if err != nil {
			return "", nil, err
		}
		taken.Add(tally)
	}
	if err := r.Ledger.Scrub(ctx); err != nil {
		return "", nil, fmt.Errorf("its files may still hold erased bytes; sync again: %w", err)
	}
	seen, expected := r.end, r.size+int64(taken.Batches)
	end, err := r.Open(ctx, "")
	if r.size != expected {
		end = seen // someone else wrote too, and that is still to be read
	}
	return end, taken, err
}
