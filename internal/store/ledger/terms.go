package ledger

import (
	"database/sql"
	"errors"
	"iter"
	"slices"
	"strings"

	"github.com/docket/docket/record"
)

// Terms returns the terms under which to index a record, so that a part can find
// its own. A term is any bytes, up to 2,600 of them, that depend on nothing but the
// record. Terms commit with their record however it arrives. Reindex rebuilds them,
// Audit checks them and eviction removes them.
type Terms func(record.ID, *record.Record) []string

type termRow struct {
	term string
	pos  int64
}

func (r *termRow) values(to []any) []any { return append(to, blob(r.term), r.pos) }

func (x *indexRows) addTerms(s *Stored, terms Terms) {
	if terms == nil {
		return
	}
	for _, term := range terms(s.ID, s.Record) {
		x.terms = append(x.terms, termRow{term, int64(s.Pos)})
	}
}

// termRange returns the bounds of the terms with a prefix, which must have a
// byte other than 0xff.
func termRange(prefix string) (from, before []byte) {
	before = blob(prefix)
	for before[len(before)-1] == 0xff {
		before = before[:len(before)-1]
	}
	before[len(before)-1]++
	return blob(prefix), before
}

// HasTerms reports whether some term has the prefix.
func (v *View) HasTerms(prefix string) (bool, error) {
	from, before := termRange(prefix)
	err := v.Row("SELECT pos FROM terms WHERE term >= ? AND term < ? ORDER BY term LIMIT 1", from, before).Scan(new(int64))
	if errors.Is(err, sql.ErrNoRows) {
		return false, nil
	}
	return err == nil, err
}

// EachTerm visits the entries whose term has the prefix, without reading their
// records. The term is valid only until visit returns.
func (v *View) EachTerm(prefix string, visit func(term []byte, pos Pos)) error {
	from, before := termRange(prefix)
	var term sql.RawBytes
	var pos int64
	return v.Each("SELECT term, pos FROM terms WHERE term >= ? AND term < ?", []any{from, before}, func(row Scanner) error {
		err := row.Scan(&term, &pos)
		if err == nil {
			visit(term, Pos(pos))
		}
		return err
	})
}

// At returns the record at a place, or nil if it is erased or there is none.
func (v *View) At(pos Pos) (*Stored, error) {
	found, err := v.parsed("SELECT pos, id, data FROM records WHERE pos = ?", int64(pos))
	if len(found) == 0 {
		return nil, err
	}
	return found[0], err
}

// Under returns the records that have a term with the prefix, once for each.
func (v *View) Under(prefix string) ([]*Stored, error) {
	from, before := termRange(prefix)
	return v.parsed(`SELECT r.pos, r.id, r.data FROM terms t CROSS JOIN records r
		WHERE r.pos = t.pos AND t.term >= ? AND t.term < ?`, from, before)
}

// With returns the records that have any of the terms.
func (v *View) With(terms ...string) ([]*Stored, error) {
	args := make([]any, len(terms))
	for i, term := range terms {
		args[i] = blob(term)
	}
	return v.parsedIn("SELECT pos FROM terms WHERE term IN ", args)
}

// SupersedingAny is [View.Superseding] for many records at once.
func (v *View) SupersedingAny(ids []record.ID) ([]*Stored, error) {
	args, wanted := make([]any, len(ids)), make(map[record.ID]bool, len(ids))
	for i, id := range ids {
		args[i], wanted[id] = short(id), true
	}
	// The numbers are BySupersedes and byErasedSupersedes.
	found, err := v.parsedIn("SELECT pos FROM links WHERE rel IN (3, 6) AND target IN ", args)
	if err != nil {
		return nil, err
	}
	erased, err := v.tombstonesOf(slices.DeleteFunc(slices.Clone(found), func(s *Stored) bool { return evictionIn(s) == nil }))
	return slices.DeleteFunc(append(found, erased...), func(s *Stored) bool {
		return !slices.ContainsFunc(s.Supersedes, func(id record.ID) bool { return wanted[id] })
	}), err
}

// Holding yields the records of each batch that has one of the kinds. Unlike a
// [View.Scan] for each kind, it reads a batch that mixes them once.
func (v *View) Holding(kinds []record.Kind) iter.Seq2[[]*Stored, error] {
	return func(yield func([]*Stored, error) bool) {
		var leaves []int64
		for _, kind := range kinds {
			found, err := column[int64](v, "SELECT leaf FROM by_kind WHERE kind = ?", string(kind))
			if err != nil {
				yield(nil, err)
				return
			}
			leaves = append(leaves, found...)
		}
		slices.Sort(leaves)
		for leaves = slices.Compact(leaves); len(leaves) > 0; {
			// Consecutive batches are read together, since most hold one record.
			n := 1
			for n < min(len(leaves), 32) && leaves[n] == leaves[n-1]+1 {
				n++
			}
			records, err := v.parsed("SELECT pos, id, data FROM records WHERE pos >= ? AND pos < ?",
				int64(FirstPos(leaves[0])), int64(FirstPos(leaves[n-1]+1)))
			if leaves = leaves[n:]; !yield(records, err) || err != nil {
				return
			}
		}
	}
}

// AllTombstones returns what is left of every erased record.
func (v *View) AllTombstones() ([]*Stored, error) {
	evictions, err := Collect(v.Scan(KindEviction, 0))
	if err != nil {
		return nil, err
	}
	return v.tombstonesOf(slices.DeleteFunc(evictions, func(s *Stored) bool { return evictionIn(s) == nil }))
}

// parsed runs a query for the columns pos, id and data, and returns the records
// that are not erased.
func (v *View) parsed(query string, args ...any) ([]*Stored, error) {
	rows, err := v.rows(query, args...)
	if err != nil {
		return nil, err
	}
	return parseRows(rows, func(*Stored) bool { return true })
}

// parsedIn returns, once each, the records at the places that a query selects.
// The query ends in IN, and list is what follows.
func (v *View) parsedIn(query string, list []any) ([]*Stored, error) {
	var places []any
	seen := map[int64]bool{}
	for marks, piece := range pieces(list) {
		found, err := column[int64](v, query+marks, piece...)
		if err != nil {
			return nil, err
		}
		for _, pos := range found {
			if !seen[pos] {
				seen[pos], places = true, append(places, pos)
			}
		}
	}
	var records []*Stored
	for marks, piece := range pieces(places) {
		found, err := v.parsed("SELECT pos, id, data FROM records WHERE pos IN "+marks, piece...)
		if err != nil {
			return nil, err
		}
		records = append(records, found...)
	}
	return records, nil
}

// pieces cuts the list of an IN into pieces, and yields each with its
// placeholders. They are padded to three sizes, since every statement stays prepared.
func pieces(list []any) iter.Seq2[string, []any] {
	const small, middle, large = 4, 16, 64
	return func(yield func(string, []any) bool) {
		for piece := range slices.Chunk(list, large) {
			for len(piece) != small && len(piece) != middle && len(piece) != large {
				piece = append(piece, piece[0])
			}
			if !yield("(?"+strings.Repeat(",?", len(piece)-1)+")", piece) {
				return
			}
		}
	}
}
