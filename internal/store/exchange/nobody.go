package exchange

import (
	"context"
	"errors"
)

// Nobody is a [Peer] that does not exist yet, for a dry run, which must not create it.
type Nobody struct{}

// Name implements [Peer].
func (Nobody) Name() string { return "" }

// Open implements [Peer].
func (Nobody) Open(context.Context, Mark) (Mark, error) { return "", nil }

// Knows implements [Peer].
func (Nobody) Knows(context.Context, Mark) (bool, error) { return false, nil }

// Since implements [Peer].
func (Nobody) Since(context.Context, Mark) Parcels { return joined() }

// Add implements [Peer].
func (Nobody) Add(context.Context, Parcels) (Mark, *Tally, error) {
	return "", nil, errors.ErrUnsupported
}

// Close implements [Peer].
func (Nobody) Close() error { return nil }
