package docket

import (
	"context"
	"errors"

	"github.com/docket/docket/internal/part/fact"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
)

// An AbsentRequest asserts that the author looked, and nothing is there.
type AbsentRequest struct {
	Statement
	// Reason is not_found, nodata, outside, screened or not_applicable.
	Reason string `json:"reason"`
	// Note says where the author looked.
	Note string `json:"note,omitempty"`
}

// Absent stores an absence on the author's word alone. For one that a receiver
// can read again, see [ObserveRequest.OrAbsent].
func (d *Docket) Absent(ctx context.Context, req AbsentRequest) (written *Written, err error) {
	measure, err := req.measure()
	if err != nil {
		return nil, err
	}
	if measure != (fact.Measure{}) {
		return nil, errors.New("an absence has no unit, sigma or checkpoint")
	}
	if err := fact.CheckReason(req.Reason); err != nil {
		return nil, err
	}
	r := &record.Record{Kind: fact.KindAbsence}
	if err := r.SetBody(fact.Body{Reason: req.Reason, Note: req.Note}); err != nil {
		return nil, err
	}
	err = d.write(ctx, func(tx *ledger.Tx, me *ledger.Author) (err error) {
		written, err = d.add(ctx, tx, me, draft{Statement: req.Statement, record: r, renews: req.At.IsZero()})
		return err
	})
	return written, err
}
