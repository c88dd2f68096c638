package docket

import (
	"context"
	"fmt"
	"io"

	"github.com/docket/docket/internal/store/exchange"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/internal/store/remote"
	"github.com/docket/docket/internal/store/tiles"
)

// LogFile returns a file of the ledger's log, as https://c2sp.org/tlog-tiles names
// them: "checkpoint", or a tile such as "tile/0/001" or "tile/entries/002.p/17".
// They hold the heads of batches, and nothing of what a record says. The error is
// [io/fs.ErrNotExist] if the log has no such file, or none yet.
func (d *Docket) LogFile(ctx context.Context, path string) (data []byte, err error) {
	err = d.read(ctx, func(v *ledger.View) error {
		data, err = tiles.Read(v, path)
		return err
	})
	return data, err
}

// A LogState is a log's key and its checkpoints.
type LogState struct {
	// Log is the verifier key.
	Log        string `json:"log"`
	Checkpoint string `json:"checkpoint"`
	// Earlier are the checkpoints that proofs also carry, such as cosigned ones.
	Earlier []string `json:"earlier"`
}

// LogState returns the state of the ledger's log.
func (d *Docket) LogState(ctx context.Context) (*LogState, error) {
	l, err := d.ledger(ctx, false)
	if err != nil {
		return nil, err
	}
	state := &LogState{Log: l.VerifierKey(), Earlier: []string{}}
	err = l.Read(ctx, func(v *ledger.View) error {
		_, signed, err := v.Cosigned()
		if err != nil {
			return err
		}
		state.Checkpoint = string(signed)
		kept, err := v.Kept()
		for _, k := range kept {
			if string(k.Signed) != state.Checkpoint {
				state.Earlier = append(state.Earlier, string(k.Signed))
			}
		}
		return err
	})
	return state, err
}

// SendBatches writes the log's batches from one leaf up to another, with their
// sources, as the stream that a client's sync or mirror reads.
func (d *Docket) SendBatches(ctx context.Context, w io.Writer, from, to int64) error {
	l, err := d.ledger(ctx, false)
	if err != nil {
		return err
	}
	var trust policy
	err = l.Read(ctx, func(v *ledger.View) error {
		if _, err := (Bounds{LogSize: &to}).in(v); err != nil {
			return err
		}
		if from < 0 || from > to {
			return fmt.Errorf("there are no batches from %d to %d", from, to)
		}
		trust, err = d.trustIn(ctx, v, "")
		return err
	})
	if err != nil {
		return err
	}
	return remote.WriteParcels(w, exchange.Feed{Ledger: l, Trust: trust.Trust, From: from, To: to}.Parcels(ctx))
}

// ReceiveBatches admits, as a sync does, the batches in a parcel that a client has
// signed for itself.
func (d *Docket) ReceiveBatches(ctx context.Context, parcel []byte) (*Transfer, error) {
	if d.right == RightRead {
		return nil, ErrForbidden
	}
	parsed, err := exchange.ParseParcel(parcel)
	if err != nil {
		return nil, err
	}
	l, err := d.ledger(ctx, true)
	if err != nil {
		return nil, err
	}
	trust, err := d.trustNow(ctx, "")
	if err != nil {
		return nil, err
	}
	tally, err := exchange.Receive(ctx, l, trust.Trust, parsed)
	if err != nil {
		return nil, err
	}
	return new(transferOf(*tally)), l.ScrubIfDue(context.WithoutCancel(ctx))
}
