package docket

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/docket/docket/internal/part/earth/sensing"
	"github.com/docket/docket/internal/part/fact"
	"github.com/docket/docket/internal/read/selector"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
)

// A Reading says which bytes to read, and how.
type Reading struct {
	// Source is a file, an http(s) URL, git:REV:PATH, or "-" for Input. To
	// [Docket.Observe], the token of a command's run or of a step names its output.
	Source string    `json:"source"`
	Input  io.Reader `json:"input,omitzero"`
	// Options settle what the bytes leave open, such as "encoding" or "decimal".
	// They are listed in docs/sources.md.
	Options map[string]string `json:"options,omitempty"`
	// NoRetain keeps only the hash of the bytes, and no copy.
	NoRetain bool `json:"no_retain,omitempty"`
}

// An ObserveRequest reads one value from a source. The subject defaults to the
// source's name, and the property to the selector.
type ObserveRequest struct {
	Reading
	// Select is the part to read, such as "json:$.version". The default is all of it.
	Select string `json:"select,omitempty"`
	// OrAbsent records an absence if the source is readable and has no such part.
	// A source that cannot be read is an error all the same.
	OrAbsent bool `json:"or_absent,omitempty"`
	Statement
}

// Observe records a value together with the hash of the bytes that it was read
// from. If nothing differs from the author's latest record, it returns that one.
func (d *Docket) Observe(ctx context.Context, req ObserveRequest) (written *Written, err error) {
	if sensing.IsPixel(req.Select) {
		return d.observePixel(ctx, req)
	}
	part, err := selector.Parse(req.Select)
	if err != nil {
		return nil, err
	}
	data, origin, inputs, err := d.readSource(ctx, req.Reading)
	if err != nil {
		return nil, err
	}
	req.Subject, req.Property = cmp.Or(req.Subject, origin.Name), cmp.Or(req.Property, part.String(), "content")
	body := fact.Body{Source: origin.Name, Select: part.String()}
	if body.Measure, err = req.measure(); err != nil {
		return nil, err
	}
	body.Options = req.Options
	r, err := fact.Observe(selector.NewDocument(data), record.DigestOf(data), part, body, req.OrAbsent)
	if err != nil {
		return nil, fmt.Errorf("%.200s: %w", origin.Name, err)
	}
	r.Inputs = inputs
	err = d.write(ctx, func(tx *ledger.Tx, me *ledger.Author) (err error) {
		written, err = d.add(ctx, tx, me, draft{Statement: req.Statement, record: r, dir: d.dirNote(origin)})
		if err != nil || req.NoRetain {
			return err
		}
		if dropped, err := tx.Dropped(r.Sources[0]); dropped || err != nil {
			written.Notes = append(written.Notes, droppedNote)
			return err
		}
		_, err = tx.Retain(data)
		return err
	})
	if err != nil {
		return nil, err
	}
	return written, nil
}

const droppedNote = "the source is not retained, because an eviction dropped these very bytes"

// A RecordRequest asserts a value, with no source.
type RecordRequest struct {
	Statement
	Value record.Value `json:"value"`
}

// Record stores a value on the author's word alone. Asserting it again renews it,
// unless the request gives the same valid time.
func (d *Docket) Record(ctx context.Context, req RecordRequest) (*Written, error) {
	written, err := d.RecordAll(ctx, []RecordRequest{req})
	if err != nil {
		return nil, err
	}
	return written[0], nil
}

// RecordAll is [Docket.Record] for many values, of which it stores all or none.
// They share one commit and one signature for each [record.MaxBatch].
func (d *Docket) RecordAll(ctx context.Context, reqs []RecordRequest) ([]*Written, error) {
	drafts := make([]draft, len(reqs))
	for i, req := range reqs {
		if req.Value == "" {
			return nil, errors.New("there is no value to record")
		}
		measure, err := req.measure()
		if err != nil {
			return nil, err
		}
		drafts[i] = draft{Statement: req.Statement, record: &record.Record{Kind: fact.Kind, Value: req.Value}, renews: req.At.IsZero()}
		if err := drafts[i].record.SetBody(fact.Body{Measure: measure}); err != nil {
			return nil, err
		}
	}
	written := make([]*Written, len(reqs))
	err := d.write(ctx, func(tx *ledger.Tx, me *ledger.Author) (err error) {
		// A lookup cannot see what this transaction has added, which may differ.
		added := map[moment]bool{}
		for i, next := range drafts {
			key := moment{next.Subject, next.Property, next.At.First()}
			next.renews = next.renews || added[key]
			if written[i], err = d.add(ctx, tx, me, next); err != nil {
				return err
			}
			if !next.renews && !written[i].Existing {
				added[key] = true
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return written, nil
}

// A moment is a subject's property at one valid time.
type moment struct {
	subject, property string
	time              record.Time
}
