package ledger

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/docket/docket/internal/base/merkle"
	"github.com/docket/docket/internal/base/wire"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// ErrInadmissible means that a batch was refused, and nothing was changed.
var ErrInadmissible = errors.New("not admitted")

// ErrNotAdmin is the [ErrInadmissible] of a batch that evicts another's record.
var ErrNotAdmin = fmt.Errorf("%w: only a record's author or an admin may evict it", ErrInadmissible)

// Batch returns the batch at a leaf.
func (e *Evidence) Batch(leaf int64) (*Batch, error) {
	stored, err := e.view.batch(leaf)
	if err != nil {
		return nil, err
	}
	rows, err := e.view.batchRows(leaf)
	if err != nil {
		return nil, err
	}
	if len(rows) != len(stored.ids) {
		return nil, fmt.Errorf("the ledger is damaged: batch %d lacks records; run `docket audit`", leaf)
	}
	b := &Batch{Head: stored.head, IDs: stored.ids, Logs: stored.elsewhere}
	for _, r := range rows {
		b.Records = append(b.Records, r.data)
	}
	if !slices.ContainsFunc(b.Logs, func(in verify.Inclusion) bool { return len(in.Checkpoint) > 0 }) {
		b.Logs, err = e.inclusions(leaf, stored)
		return b, err
	}
	paths, err := e.toCutoffs(leaf, b.Head, e.cutoffs(b.Author())...)
	b.Logs = append(b.Logs, paths...)
	return b, err
}

// Holds reports whether the ledger has a batch, given its head and first id.
func (v *View) Holds(head []byte, first record.ID) (bool, error) {
	_, held, err := v.leafOf(head, first)
	return held, err
}

func (v *View) leafOf(head []byte, first record.ID) (leaf int64, held bool, _ error) {
	copies, err := v.copies(first)
	if err != nil {
		return 0, false, err
	}
	for _, r := range copies {
		var stored []byte
		if err := v.Row("SELECT head FROM batches WHERE leaf = ?", r.pos.Leaf()).Scan(&stored); err != nil {
			return 0, false, err
		}
		if bytes.Equal(stored, head) {
			return r.pos.Leaf(), true, nil
		}
	}
	return 0, false, nil
}

// Admit appends a batch that was signed elsewhere, if trust accepts its author,
// and returns its records. If the ledger holds it already, Admit is [Tx.Complete].
// A record that an eviction here names is not stored again. One that comes without its
// bytes and has no such eviction, or that is an eviction which its author may not make,
// is left out and counted in [Tx.Lacking].
func (tx *Tx) Admit(b *Batch, trust *verify.Trust) ([]*Stored, error) {
	// A batch admitted earlier in this transaction must be visible below.
	if err := tx.closeBatch(); err != nil {
		return nil, err
	}
	if err := tx.store(); err != nil {
		return nil, err
	}
	if len(b.IDs) == 0 || len(b.IDs) > record.MaxBatch || len(b.Records) != len(b.IDs) {
		return nil, fmt.Errorf("%w: it has %d ids and %d records", ErrInadmissible, len(b.IDs), len(b.Records))
	}
	switch held, err := tx.Holds(b.Head, b.IDs[0]); {
	case err != nil:
		return nil, err
	case held:
		return tx.Complete(b, trust.Has("admin", b.Author()))
	}

	head, signature := b.Signature(trust)
	if signature.Status != verify.Pass {
		return nil, fmt.Errorf("%w: %s", ErrInadmissible, signature.Detail)
	}
	if head.Count != len(b.IDs) || merkle.New(b.IDs).Root() != head.Root {
		return nil, fmt.Errorf("%w: its ids are not the ones that were signed", ErrInadmissible)
	}
	a := admission{head: head, ids: b.IDs, records: make([]*Stored, len(b.IDs)), admin: trust.Has("admin", head.Author), trust: trust}
	lacking, err := tx.admitRecords(a, b)
	if err != nil {
		return nil, err
	}
	if err := tx.appendForeign(a, b.Logs); err != nil {
		return nil, err
	}
	for _, id := range lacking {
		if err := tx.SetNote(lackingNote(id), "since its batch was admitted"); err != nil {
			return nil, err
		}
	}
	tx.lacking += len(lacking)
	return slices.DeleteFunc(a.records, func(s *Stored) bool { return s == nil }), nil
}

// appendForeign appends a batch that was signed elsewhere, with its paths in other logs.
func (tx *Tx) appendForeign(a admission, logs []verify.Inclusion) (err error) {
	// Even an empty list is stored, since it shows that the batch was not written here.
	if a.elsewhere, err = wire.Encode(logs); err != nil {
		return err
	}
	if err := tx.append(a); err != nil {
		return err
	}
	tx.author = nil // the batch may have moved its author's latest signing time
	return nil
}

// checkDevice refuses a batch by a device's key, unless each fact in it is the output
// of a run that the ledger or the batch holds.
func (tx *Tx) checkDevice(a admission) error {
	if a.trust == nil || !a.trust.Has("device", a.head.Author) {
		return nil
	}
	held := map[record.ID]*record.Record{}
	records := slices.DeleteFunc(slices.Clone(a.records), func(s *Stored) bool { return s == nil })
	for _, s := range records {
		held[s.ID] = s.Record
	}
	var readErr error
	find := func(id record.ID) (*record.Record, error) {
		if held[id] == nil {
			s, err := tx.Get(id)
			if err != nil {
				if !Absent(err) {
					readErr = err
				}
				return nil, err
			}
			held[id] = s.Record
		}
		return held[id], nil
	}
	for _, s := range records {
		if err := a.trust.Admits(s.Record, find); err != nil {
			return cmp.Or(readErr, fmt.Errorf("%w: %w", ErrInadmissible, err))
		}
	}
	return nil
}

// admitRecords fills in the records to store. Those that are erased or lacking stay nil.
func (tx *Tx) admitRecords(a admission, b *Batch) (lacking []record.ID, _ error) {
	var why error
	for i, id := range b.IDs {
		s, err := tx.admitRecord(row{id: id, data: b.Records[i]}, a.head.Author)
		if err == nil && forbidden(s, a.admin) {
			err = ErrNotAdmin
		}
		switch {
		case errors.Is(err, ErrNotAdmin), errors.Is(err, errUnexplained):
			lacking, why = append(lacking, id), err
		case err != nil:
			return nil, err
		default:
			a.records[i] = s
		}
	}
	if len(lacking) == 0 {
		return nil, nil
	}
	if may, err := tx.mayLack(a); !may || err != nil {
		return nil, cmp.Or(err, why)
	}
	return lacking, nil
}

var errUnexplained = errors.New("no admitted eviction accounts for it")

// admitRecord returns the record to store, or nil if it is to stay erased.
func (tx *Tx) admitRecord(r row, author record.Key) (*Stored, error) {
	s := &Stored{Record: &record.Record{Author: author}}
	if len(r.data) > 0 {
		var err error
		if s, err = r.open(); err != nil || s.Author != author {
			return nil, fmt.Errorf("%w: record %s is malformed, altered or another author's", ErrInadmissible, r.id)
		}
	}
	if erased, err := tx.erasedByEviction(r.id, s); erased || err != nil {
		return nil, err
	}
	if len(r.data) == 0 {
		return nil, fmt.Errorf("%w: record %s is missing, and %w", ErrInadmissible, r.id, errUnexplained)
	}
	return s, nil
}
