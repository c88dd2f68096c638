package remote

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/docket/docket/internal/base/httpclient"
	"github.com/docket/docket/internal/store/exchange"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/verify"
)

// ParcelType is the media type of one parcel, and of a stream of them.
const ParcelType = "application/vnd.docket.parcels"

// WriteParcels streams parcels, each behind its length. A length of zero ends the
// stream, so that one which was cut short shows.
func WriteParcels(w io.Writer, parcels exchange.Parcels) error {
	for data, err := range exchange.Encoded(parcels) {
		if err != nil {
			return err
		}
		if _, err := w.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(data))), data...)); err != nil {
			return err
		}
	}
	_, err := w.Write(make([]byte, 4))
	return err
}

// parcels yields a stretch of the server's log.
func (c *Client) parcels(ctx context.Context, from, to int64) exchange.Parcels {
	return func(yield func(*exchange.Parcel, error) bool) {
		patient := *c
		patient.http = httpclient.Patient(0) // a whole log may take long, so the timeout is for each parcel
		ctx, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		stalled := time.AfterFunc(c.http.Timeout, func() { cancel(errors.New("it has stopped sending")) })
		defer stalled.Stop()
		body, err := patient.open(ctx, fmt.Sprintf("/v1/batches?from=%d&to=%d", from, to), "", nil)
		if err != nil {
			yield(nil, err)
			return
		}
		defer body.Close()
		r := bufio.NewReader(body)
		for {
			stalled.Reset(c.http.Timeout)
			parcel, err := readParcel(r)
			stalled.Stop()
			if err != nil {
				yield(nil, fmt.Errorf("reading batches from %s: %w", c.URL, cmp.Or(context.Cause(ctx), err)))
				return
			}
			if parcel == nil || !yield(parcel, nil) {
				return
			}
		}
	}
}

// readParcel returns nil at the end of the stream.
func readParcel(r io.Reader) (*exchange.Parcel, error) {
	var size uint32
	if err := binary.Read(r, binary.BigEndian, &size); err != nil || size == 0 {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(r, min(int64(size), exchange.MaxParcel)))
	if err != nil {
		return nil, err
	}
	return exchange.ParseParcel(data)
}

// submit hands parcels to the server, and returns what it made of them.
func (c *Client) submit(ctx context.Context, parcels exchange.Parcels) (*exchange.Tally, error) {
	taken := new(exchange.Tally)
	for data, err := range exchange.Encoded(parcels) {
		if err != nil {
			return nil, err
		}
		var tally exchange.Tally
		if err := c.post(ctx, "/v1/batches", ParcelType, data, &tally); err != nil {
			return nil, err
		}
		taken.Add(&tally)
	}
	return taken, nil
}

// A Peer is a server as an [exchange.Peer]. Its marks are its checkpoints.
type Peer struct {
	*Client
	end         verify.Checkpoint
	completions ledger.Completions
}

// Completions returns those that Open saw.
func (p *Peer) Completions() ledger.Completions { return p.completions }

// Name implements [exchange.Peer].
func (p *Peer) Name() string { return p.URL }

// Close implements [exchange.Peer].
func (p *Peer) Close() error { return nil }

// Open implements [exchange.Peer].
func (p *Peer) Open(ctx context.Context, _ exchange.Mark) (exchange.Mark, error) {
	state, err := p.state(ctx)
	p.end, p.completions = state.latest, state.Completions
	return exchange.MarkOf(p.end), err
}

// Knows implements [exchange.Peer]. The log's tiles must prove it.
func (p *Peer) Knows(ctx context.Context, mark exchange.Mark) (bool, error) {
	switch size := mark.Size(); {
	case size == p.end.Size:
		return mark == exchange.MarkOf(p.end), nil
	case size > p.end.Size || size == 0:
		return false, nil
	default:
		earlier, err := p.earlier(ctx, p.end, size)
		return exchange.MarkOf(earlier) == mark, err
	}
}

// Since implements [exchange.Peer].
func (p *Peer) Since(ctx context.Context, mark exchange.Mark) exchange.Parcels {
	return p.parcels(ctx, mark.Size(), p.end.Size)
}

// Add implements [exchange.Peer].
func (p *Peer) Add(ctx context.Context, parcels exchange.Parcels) (exchange.Mark, *exchange.Tally, error) {
	seen := p.end
	taken, err := p.submit(ctx, parcels)
	if err != nil || taken.Batches == 0 {
		return exchange.MarkOf(seen), taken, err
	}
	end, err := p.Open(ctx, "")
	if p.end.Size != seen.Size+int64(taken.Batches) {
		end = exchange.MarkOf(seen) // someone else wrote too, and that is still to be read
	}
	return end, taken, err
}
