package docket

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/docket/docket/internal/part/earth/sensing"
	"github.com/docket/docket/internal/read/source"
	"github.com/docket/docket/internal/store/ledger"
)

// observePixel is [Docket.Observe] for a GeoTIFF, of which it reads and retains
// only the header and one block. A pixel without data gives an absence.
func (d *Docket) observePixel(ctx context.Context, req ObserveRequest) (written *Written, err error) {
	if len(req.Options) > 0 || req.Checkpoint != "" {
		return nil, errors.New("a pixel is read with no options, such as an encoding, a delimiter or a checkpoint")
	}
	library, err := d.library(ctx, "")
	if err != nil {
		return nil, err
	}
	read := &sensing.Evidence{Discard: req.NoRetain}
	defer read.Close()
	reader := d.rasterReader(library, read)
	if req.Source == source.Stream && req.Input != nil {
		reader.Open = func(context.Context, string) (source.Parts, string, error) {
			file, err := source.InMemory(source.Limit(io.NopCloser(req.Input)))
			return file, source.Stream, err
		}
	}
	o, err := reader.Pixel(ctx, req.Source, req.Select)
	if err != nil {
		return nil, err
	}
	req.Subject, req.Property = cmp.Or(req.Subject, o.Source), cmp.Or(req.Property, o.Select)
	measure, err := req.measure()
	if err != nil {
		return nil, err
	}
	o.Unit, o.Sigma = measure.Unit, measure.Sigma
	r, err := o.Record()
	if err != nil {
		return nil, err
	}
	r.Subject, r.Property = req.Subject, req.Property
	if err := library.Admit(r, o); err != nil {
		return nil, errors.New("a check would refuse this record: " + err.Error())
	}
	err = d.write(ctx, func(tx *ledger.Tx, me *ledger.Author) (err error) {
		if written, err = d.add(ctx, tx, me, draft{Statement: req.Statement, record: r, dir: read.Dir(o.Source)}); err != nil {
			return err
		}
		dropped, err := retainEvidence(tx, read, r)
		if dropped {
			written.Notes = append(written.Notes, droppedNote)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return written, nil
}
