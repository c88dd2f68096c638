package ledger

import (
	"context"
	"fmt"
	"slices"

	"github.com/docket/docket/internal/base/wire"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// OpenMirror opens or creates the ledger that mirrors a server's log. That is in
// SQLite, whatever the server's is in.
func OpenMirror(ctx context.Context, dir string, terms Terms) (*Ledger, error) {
	l, err := openSQLite(ctx, dir, initialize)
	if err != nil {
		return nil, fmt.Errorf("opening the mirror at %s: %w", dir, err)
	}
	l.terms = terms
	return l, nil
}

// A WriteFunc is what [Ledger.Write] does.
type WriteFunc = func(ctx context.Context, write func(*Tx) error) error

// Divert sends every later [Ledger.Write] to another function, and returns the
// one that still writes here. A mirror of a server's log uses it.
func (l *Ledger) Divert(to WriteFunc) (here WriteFunc) {
	l.diverted = to
	return l.writeHere
}

// Copy appends the next batch of another log, whoever signed it, so that both
// logs have one tree. The batch must be [Batch.Intact]. It returns the ids that
// came without bytes: the caller must see to it that each is [View.Accounted] for.
func (tx *Tx) Copy(b *Batch, admin bool) (holes []record.ID, err error) {
	head, err := record.OpenHead(b.Head)
	if err != nil {
		return nil, err
	}
	a := admission{head: head, ids: b.IDs, records: make([]*Stored, len(b.IDs)), admin: admin, dir: tx.dir}
	for i, id := range b.IDs {
		if len(b.Records[i]) == 0 {
			holes = append(holes, id)
		} else if a.records[i], err = (row{id: id, data: b.Records[i]}).parse(); err != nil || a.records[i].Author != head.Author {
			return nil, fmt.Errorf("%w: record %s is malformed or another author's", ErrInadmissible, id)
		}
	}
	if len(b.Logs) > 0 {
		if a.elsewhere, err = wire.Encode(b.Logs); err != nil {
			return nil, err
		}
	}
	if err := tx.append(a); err != nil {
		return nil, err
	}
	tx.author = nil // the batch may have moved its author's latest signing time
	return holes, tx.noteEvictions(a)
}

// noteEvictions has the files scrubbed, if an admitted batch erases anything.
func (tx *Tx) noteEvictions(a admission) error {
	if i := slices.IndexFunc(a.records, func(s *Stored) bool { return evictionIn(s) != nil }); i >= 0 {
		return tx.SetNote(scrubDue, a.ids[i].String())
	}
	return nil
}

// Accounted returns an error unless an eviction that names the record's true
// author accounts for a record without bytes.
func (v *View) Accounted(id record.ID, author record.Key) error {
	for eviction, err := range v.Citing(id, byEviction) {
		if err != nil || evictionIn(eviction).erases(&Stored{Record: &record.Record{Author: author}}) {
			return err
		}
	}
	return fmt.Errorf("record %s is %w, with no eviction", id, verify.ErrNotFound)
}

// KeepOnly replaces the earlier checkpoints that proofs carry.
func (tx *Tx) KeepOnly(kept []Kept) error {
	err := tx.Exec("DELETE FROM checkpoints")
	for i := 0; i < len(kept) && err == nil; i++ {
		err = tx.Exec("INSERT INTO checkpoints VALUES (?, ?, ?) ON CONFLICT DO NOTHING", kept[i].Origin, kept[i].Size, kept[i].Signed)
	}
	return err
}
