package ledger

import (
	"bytes"
	"slices"

	"github.com/docket/docket/internal/base/wire"
	"github.com/docket/docket/verify"
)

// Arrivals returns the batches from one leaf up to another that came from other ledgers, with
// their paths in other logs and no records. Where such a path is into a log that this ledger
// has or once had, the batch that is really at that place follows, for comparison.
func (e *Evidence) Arrivals(from, to int64) (batches []*verify.Batch, _ error) {
	const query = "SELECT head, elsewhere FROM batches WHERE leaf >= ? AND leaf < ? AND length(elsewhere) > 0 ORDER BY leaf"
	var places []int64
	err := e.view.Each(query, []any{from, to}, func(row Scanner) error {
		b := new(verify.Batch)
		var elsewhere []byte
		if err := row.Scan(&b.Head, &elsewhere); err != nil {
			return err
		}
		if wire.Decode(elsewhere, &b.Logs) == nil { // an audit reports one that is damaged
			batches = append(batches, b)
		}
		for _, in := range b.Logs {
			if e.size > 0 && e.isOwn(in.Checkpoint) {
				places = append(places, max(0, min(in.Index, e.size-1)))
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	slices.Sort(places)
	for _, leaf := range slices.Compact(places) {
		b, err := e.view.batch(leaf)
		if err != nil {
			return nil, err
		}
		logs, err := e.inclusions(leaf, b)
		if err != nil {
			return nil, err
		}
		batches = append(batches, &verify.Batch{Head: b.head, Logs: logs})
	}
	return batches, nil
}

// isOwn reports whether a checkpoint names an origin that the ledger's tree has had.
func (e *Evidence) isOwn(checkpoint []byte) bool {
	origin, _, _ := bytes.Cut(checkpoint, []byte("\n"))
	return string(origin) == e.view.ledger.Origin() || slices.ContainsFunc(e.kept, func(k Kept) bool { return k.Origin == string(origin) })
}
