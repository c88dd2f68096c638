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
func Observe(ctx context.Context, session *core.Session, req api.ObserveRequest) (written *api.Written, err error) {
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
	req.Subject, req.Property = cmp.Or(req.Subject, origin.Name), cmp.Or(req.Property, part.String(), "content")
	body := Body{Source: origin.Name, Select: part.String()}
	if body.Measure, err = MeasureOf(&req.Statement); err != nil {
		return nil, err
	}
	body.Options = req.Options
	r, err := FromDocument(selector.NewDocument(data), record.DigestOf(data), part, body, req.OrAbsent)
	if err != nil {
		return nil, fmt.Errorf("%.200s: %w", origin.Name, err)
	}
	r.Inputs = inputs
	err = session.Write(ctx, func(tx *ledger.Tx, me *ledger.Author) (err error) {
		written, err = Add(ctx, session, tx, me, Draft{Statement: req.Statement, Record: r, Dir: session.DirNote(origin)})
		if err != nil || req.NoRetain {
			return err
		}
		if dropped, err := tx.Dropped(r.Sources[0]); dropped || err != nil {
			written.Notes = append(written.Notes, core.DroppedNote)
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

// readSource returns the bytes that a fact is read from. If they are what a
// command printed or a step put out, the fact rests on that record.
func readSource(ctx context.Context, session *core.Session, from api.Reading) (data []byte, origin source.Origin, inputs []record.ID, err error) {
	if !source.Recorded(from.Source) {
		data, origin, err = session.ReadAll(ctx, from.Source, from.Input)
		return data, origin, nil, err
	}
	inputs = make([]record.ID, 1)
	err = session.Examine(ctx, api.CheckOptions{}, func(x *core.Examination) (err error) {
		data, origin.Name, inputs[0], err = core.Find[Recorder](x).ReadOutput(from.Source)
		return err
	})
	return data, origin, inputs, err
}
