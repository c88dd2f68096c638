package upkeep

import (
	"context"
	"errors"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/internal/store/ledger"
)

// Info says where the ledger is, and what it holds. It creates nothing.
func Info(ctx context.Context, session *core.Session) (*api.Info, error) {
	key, err := session.SigningKey(false)
	if err != nil {
		return nil, err
	}
	info := &api.Info{Ledger: session.Location, Home: string(session.Home), Author: core.PublicKey(key)}
	if session.Right != "" {
		info.Ledger, info.Home = "", "" // where things are is the operator's business
	}
	l, err := session.Ledger(ctx, false)
	if errors.Is(err, ledger.ErrNoLedger) {
		return info, nil
	}
	if err != nil {
		return nil, err
	}
	info.Origin, info.Log = core.OriginOf(session.LogKey(l)), session.LogKey(l)
	err = l.Read(ctx, func(v *ledger.View) error {
		size, checkpoint, err := v.CheckpointOf(info.Origin)
		if err != nil {
			return err
		}
		stats, err := v.Stats()
		info.LogSize, info.Checkpoint = size, string(checkpoint)
		info.Records, info.Kinds = stats.Records, stats.Kinds
		info.Sources, info.SourceBytes, info.SourceBytesCompressed = stats.Sources, stats.SourceBytes, stats.StoredBytes
		return err
	})
	if err != nil {
		return nil, err
	}
	return info, nil
}
