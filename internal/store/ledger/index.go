package ledger

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/docket/docket/record"
)

// indexRows are entries that wait to be inserted. They go in sorted, so that a
// bulk write visits each page of an index once, and not once for each record.
type indexRows struct {
	ids        []idRow
	keys       []keyRow
	kinds      []kindRow
	links      []linkRow
	tombstones []tombstoneRow
	terms      []termRow
	signed     map[record.Key]record.Time
}

type (
	idRow  struct{ id, pos int64 }
	keyRow struct {
		kind, subject, property        string
		valid, signed, id, pos, author int64
	}
	kindRow struct {
		kind string
		leaf int64
	}
	linkRow      struct{ target, rel, pos int64 }
	tombstoneRow struct {
		hashKey, subject, property [32]byte
		pos                        int64
	}
)

func (r *idRow) values(to []any) []any   { return append(to, r.id, r.pos) }
func (r *kindRow) values(to []any) []any { return append(to, r.kind, r.leaf) }
func (r *linkRow) values(to []any) []any { return append(to, r.target, r.rel, r.pos) }

func (r *keyRow) values(to []any) []any {
	return append(to, r.kind, blob(r.subject), blob(r.property), r.valid, r.signed, r.id, r.pos, r.author)
}

func (r *tombstoneRow) values(to []any) []any {
	return append(to, r.hashKey[:], r.subject[:], r.property[:], r.pos)
}

// addID indexes the place of a record, which an erased one keeps.
func (x *indexRows) addID(id record.ID, pos Pos) { x.ids = append(x.ids, idRow{short(id), int64(pos)}) }

// addContent indexes what a record says.
func (x *indexRows) addContent(s *Stored, terms Terms) {
	pos := int64(s.Pos)
	x.keys = append(x.keys, keyRow{
		string(s.Kind), s.Subject, s.Property, int64(s.Time), int64(s.Signed), short(s.ID), pos, short(s.Author),
	})
	if kind := (kindRow{string(s.Kind), s.Pos.Leaf()}); len(x.kinds) == 0 || x.kinds[len(x.kinds)-1] != kind {
		x.kinds = append(x.kinds, kind)
	}
	eachLink(s, func(rel Rel, target [32]byte) { x.links = append(x.links, linkRow{short(target), int64(rel), pos}) })
	signed := s.Signed
	if e := evictionIn(s); e != nil {
		x.tombstones = append(x.tombstones, tombstoneRow{e.HashKey, e.Subject, e.Property, pos})
		signed = max(signed, e.Signed) // a tombstone may have to be followed too
	}
	x.addTerms(s, terms)
	if x.signed == nil {
		x.signed = map[record.Key]record.Time{}
	}
	x.signed[s.Author] = max(x.signed[s.Author], signed)
}

// sort puts the entries in index order, and drops repeats.
func (x *indexRows) sort() {
	slices.SortFunc(x.ids, func(a, b idRow) int { return cmp.Compare(a.id, b.id) })
	slices.SortFunc(x.keys, func(a, b keyRow) int {
		if c := strings.Compare(a.subject, b.subject); c != 0 {
			return c
		}
		return cmp.Or(strings.Compare(a.property, b.property), cmp.Compare(a.valid, b.valid))
	})
	slices.SortFunc(x.kinds, func(a, b kindRow) int { return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.leaf, b.leaf)) })
	slices.SortFunc(x.links, func(a, b linkRow) int {
		return cmp.Or(cmp.Compare(a.target, b.target), cmp.Compare(a.rel, b.rel), cmp.Compare(a.pos, b.pos))
	})
	slices.SortFunc(x.terms, func(a, b termRow) int { return cmp.Or(strings.Compare(a.term, b.term), cmp.Compare(a.pos, b.pos)) })
	x.kinds = slices.Compact(x.kinds)
	x.links = slices.Compact(x.links)
	x.terms = slices.Compact(x.terms)
}

// flush inserts the entries, and forgets them.
func (x *indexRows) flush(v *View) error {
	x.sort()
	defer func() { *x = indexRows{ids: x.ids[:0], keys: x.keys[:0], links: x.links[:0]} }()
	for author, signed := range x.signed {
		err := v.queue(`INSERT INTO authors VALUES (?, ?)
			ON CONFLICT (author) DO UPDATE SET signed = excluded.signed WHERE excluded.signed > authors.signed`,
			author[:], int64(signed))
		if err != nil {
			return err
		}
	}
	if err := insert(v, "by_id", x.ids, (*idRow).values); err != nil {
		return err
	}
	if err := insert(v, "by_key", x.keys, (*keyRow).values); err != nil {
		return err
	}
	if err := insert(v, "by_kind", x.kinds, (*kindRow).values); err != nil {
		return err
	}
	if err := insert(v, "links", x.links, (*linkRow).values); err != nil {
		return err
	}
	if err := insert(v, "terms", x.terms, (*termRow).values); err != nil {
		return err
	}
	return insert(v, "tombstones", x.tombstones, (*tombstoneRow).values)
}

// unindex removes the entries that tell what a record said.
func (tx *Tx) unindex(s *Stored) error {
	var x indexRows
	x.addContent(s, tx.ledger.terms)
	err := tx.Exec(`DELETE FROM by_key WHERE kind = ? AND subject = ? AND property = ?
		AND valid = ? AND signed = ? AND id = ? AND pos = ? AND author = ?`, x.keys[0].values(nil)...)
	for i := 0; i < len(x.links) && err == nil; i++ {
		err = tx.Exec("DELETE FROM links WHERE target = ? AND rel = ? AND pos = ?", x.links[i].values(nil)...)
	}
	for i := 0; i < len(x.terms) && err == nil; i++ {
		err = tx.Exec("DELETE FROM terms WHERE term = ? AND pos = ?", x.terms[i].values(nil)...)
	}
	return err
}

// reindexLeaves is how many batches' entries Reindex holds in memory at once.
const reindexLeaves = 64

// Reindex rebuilds every index from the records, and returns how many there are.
// It passes over damaged records, which [View.Audit] reports.
func (l *Ledger) Reindex(ctx context.Context, progress func(done, total int64)) (records int64, err error) {
	err = l.Write(ctx, func(tx *Tx) error {
		for _, table := range derivedTables {
			if err := tx.Exec("DELETE FROM " + table); err != nil {
				return err
			}
		}
		size, err := tx.Size()
		missing := map[record.ID]record.Key{}
		for leaf := int64(0); leaf < size && err == nil; leaf++ {
			var rows []row
			if rows, err = tx.rowsAndMissing(leaf, missing); err != nil {
				break
			}
			records += tx.index.addRows(rows, tx.ledger.terms)
			if len(tx.index.ids) >= reindexLeaves*record.MaxBatch || leaf == size-1 {
				err = tx.index.flush(tx.View)
				progress(leaf+1, size)
			}
		}
		// If a lost record were left out of the indexes, the one that it superseded would be current again.
		for id, author := range missing {
			if err == nil && tx.CheckErased(id, author) != nil {
				err = fmt.Errorf("the ledger is damaged: record %s is lost, which no index can mend; run `docket audit`", id)
			}
		}
		return err
	})
	return records, err
}

// rowsAndMissing returns a batch's rows, and adds the records that it lacks to missing.
func (v *View) rowsAndMissing(leaf int64, missing map[record.ID]record.Key) ([]row, error) {
	b, err := v.batch(leaf)
	if err != nil {
		return nil, err
	}
	rows, err := v.batchRows(leaf)
	sound := map[record.ID]bool{}
	for _, r := range rows {
		sound[r.id] = record.IsOutline(r.data) || record.IDOf(r.data) == r.id
	}
	for _, id := range b.ids {
		if sound[id] {
			continue
		}
		lacking, err := v.lacks(id)
		if err != nil {
			return nil, err
		}
		if !lacking {
			missing[id] = headAuthor(b.head)
		}
	}
	return rows, err
}

// addRows indexes a batch's rows, and returns how many hold a sound record.
func (x *indexRows) addRows(rows []row, terms Terms) (sound int64) {
	for _, r := range rows {
		x.addID(r.id, r.pos)
		if s, err := r.parse(); err == nil {
			x.addContent(s, terms)
			sound++
		}
	}
	return sound
}
