package fact

import (
	"cmp"
	"context"
	"fmt"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/internal/read/selector"
	"github.com/docket/docket/internal/read/source"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
)

// Observe records a value together with the hash of the bytes that it was read
// from.
func Observe(ctx context.Context, session *core.Session, req api.ObserveRequest) (*api.Written, error) {
	for observer := range core.Parts[Observer](session) {
		if observer.Selects(req.Select) {
			return observer.Observe(ctx, session, req)
		}
	}
	part, err := selector.Parse(req.Select)
	if err != nil {
		return nil, err
	}
	data, origin, inputs, err := readSource(ctx, session, req.Reading)
	if err != nil {
		return nil, err
	}
	req.Subject = cmp.Or(req.Subject, origin.Name)
	req.Property = cmp.Or(req.Property, part.String(), "content")
	body := Body{Source: origin.Name, Select: part.String(), Options: req.Options}
	if body.Measure, err = MeasureOf(&req.Statement); err != nil {
		return nil, err
	}
	r, err := fromDocument(selector.NewDocument(data), record.DigestOf(data), part, body, req.OrAbsent)
	if err == nil && r.Kind == KindAbsence && source.Recorded(req.Source) {
		err = session.Examine(ctx, api.CheckOptions{}, func(x *core.Examination) error { return core.Find[Recorder](x).Whole(origin.Name) })
	}
	if err != nil {
		return nil, fmt.Errorf("%.200s: %w", origin.Name, err)
	}
	r.Inputs = inputs
	return core.Write(ctx, session, func(tx *ledger.Tx, me *ledger.Author) (*api.Written, error) {
		written, err := Add(ctx, session, tx, me, Draft{Statement: req.Statement, Record: r, Dir: session.DirNote(origin)})
		// A note says that the record is a corrected one, which may name other bytes.
		if err != nil || req.NoRetain || len(written.Notes) > 0 {
			return written, err
		}
		var retainer core.Retainer
		err = retainer.Retain(ctx, tx, origin, data)
		written.Notes = retainer.Notes
		return written, err
	})
}

// readSource returns the bytes that a fact is read from. If they are what a
// command printed or a step put out, the fact rests on that record.
func readSource(ctx context.Context, session *core.Session, from api.Reading) ([]byte, source.Origin, []record.ID, error) {
	if !source.Recorded(from.Source) {
		data, origin, err := session.ReadAll(ctx, from.Source, from.Input)
		return data, origin, nil, err
	}
	var origin source.Origin
	var holder record.ID
	data, err := core.Examine(ctx, session, api.CheckOptions{}, func(recorder Recorder) (data []byte, err error) {
		data, origin.Name, holder, err = recorder.ReadOutput(from.Source)
		return data, err
	})
	return data, origin, []record.ID{holder}, err
}
