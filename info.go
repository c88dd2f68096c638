package docket

import (
	"context"
	"errors"

	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
)

// Info says where things are, and what the ledger holds.
type Info struct {
	Ledger string     `json:"ledger"`
	Home   string     `json:"home"`
	Author record.Key `json:"author,omitzero"` // zero until there is a key

	// The rest is empty until there is a ledger.
	Origin     string                `json:"origin,omitempty"`
	Log        string                `json:"log,omitempty"` // its verifier key
	LogSize    int64                 `json:"log_size"`      // in batches
	Checkpoint string                `json:"checkpoint,omitempty"`
	Records    int64                 `json:"records"`
	Kinds      map[record.Kind]int64 `json:"kinds,omitempty"`

	Sources               int64 `json:"sources"`
	SourceBytes           int64 `json:"source_bytes"`
	SourceBytesCompressed int64 `json:"source_bytes_compressed"`
}

// Info creates nothing.
func (d *Docket) Info(ctx context.Context) (*Info, error) {
	key, err := d.signingKey(false)
	if err != nil {
		return nil, err
	}
	info := &Info{Ledger: d.location, Home: string(d.home), Author: publicKey(key)}
	if d.right != "" {
		info.Ledger, info.Home = "", "" // where things are is the operator's business
	}
	l, err := d.ledger(ctx, false)
	if errors.Is(err, ErrNoLedger) {
		return info, nil
	}
	if err != nil {
		return nil, err
	}
	info.Origin, info.Log = originOf(d.logKey(l)), d.logKey(l)
	err = l.Read(ctx, func(v *ledger.View) error {
		size, checkpoint, err := v.CheckpointOf(info.Origin)
		if err != nil {
			return err
		}
		stats, err := v.Stats()
		info.LogSize, info.Checkpoint, info.Records, info.Kinds = size, string(checkpoint), stats.Records, stats.Kinds
		info.Sources, info.SourceBytes, info.SourceBytesCompressed = stats.Sources, stats.SourceBytes, stats.StoredBytes
		return err
	})
	if err != nil {
		return nil, err
	}
	return info, nil
}
