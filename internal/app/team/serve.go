package team

import (
	"context"
	"fmt"
	"io"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/internal/store/exchange"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/internal/store/remote"
	"github.com/docket/docket/internal/store/tiles"
)

// LogFile returns a file of the ledger's log, as https://c2sp.org/tlog-tiles names
// them: "checkpoint", or a tile such as "tile/0/001" or "tile/entries/002.p/17".
func LogFile(ctx context.Context, session *core.Session, path string) ([]byte, error) {
	return core.Read(ctx, session, func(v *ledger.View) ([]byte, error) { return tiles.Read(v, path) })
}

// LogState returns the state of the ledger's log.
func LogState(ctx context.Context, session *core.Session) (*api.LogState, error) {
	l, err := session.Ledger(ctx, false)
	if err != nil {
		return nil, err
	}
	state := &api.LogState{Log: l.VerifierKey(), Earlier: []string{}}
	err = l.Read(ctx, func(v *ledger.View) error {
		_, signed, err := v.Cosigned()
		if err != nil {
			return err
		}
		state.Checkpoint = string(signed)
		completions, err := v.Completions()
		if err != nil {
			return err
		}
		state.Completions = api.Completions(completions)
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

// A BatchRange names the leaves from From up to To, and where to write their batches.
type BatchRange struct {
	Into     io.Writer
	From, To int64
}

// SendBatches writes the log's batches from one leaf up to another, with their
// sources, as the stream that a client's sync or mirror reads.
func SendBatches(ctx context.Context, session *core.Session, req BatchRange) (none struct{}, _ error) {
	l, err := session.Ledger(ctx, false)
	if err != nil {
		return none, err
	}
	var trust core.Policy
	err = l.Read(ctx, func(v *ledger.View) error {
		if _, err := core.LogSizeWithin(api.Bounds{LogSize: &req.To}, v); err != nil {
			return err
		}
		if req.From < 0 || req.From > req.To {
			return fmt.Errorf("there are no batches from %d to %d", req.From, req.To)
		}
		trust, err = session.TrustIn(ctx, v, nil)
		return err
	})
	if err != nil {
		return none, err
	}
	feed := &exchange.Feed{Ledger: l, Trust: trust.Trust, From: req.From, To: req.To}
	return none, remote.WriteParcels(req.Into, feed.Parcels(ctx))
}

// ReceiveBatches admits, as a sync does, the batches in a parcel that a client has
// signed for itself.
func ReceiveBatches(ctx context.Context, session *core.Session, parcel []byte) (*api.Transfer, error) {
	parsed, err := exchange.ParseParcel(parcel)
	if err != nil {
		return nil, err
	}
	l, err := session.Ledger(ctx, true)
	if err != nil {
		return nil, err
	}
	trust, err := session.TrustNow(ctx, nil)
	if err != nil {
		return nil, err
	}
	tally, err := exchange.Receive(ctx, l, trust.Trust, parsed)
	if err != nil {
		return nil, err
	}
	if tally.Erased { // other writes do not wait for an erasure that is held up
		if err := l.Scrub(context.WithoutCancel(ctx)); err != nil {
			return nil, core.Unfinished(err)
		}
	}
	return new(transferOf(*tally)), nil
}
