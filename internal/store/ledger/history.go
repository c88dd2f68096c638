package ledger

import (
	"bytes"
	"cmp"
	"errors"
	"iter"
	"math"
	"slices"

	"github.com/docket/docket/record"
)

// A Query asks for the records about one subject and property.
type Query struct {
	Kinds    []record.Kind
	Subject  string
	Property string
	Bounds
	Author *record.Key
	// Erased asks for tombstones too, in the places that their records had.
	// Whoever wants "the latest" needs them, or an older value would return.
	Erased bool
}

// Bounds narrow a question by the two clocks and by position. Zero ones do not.
type Bounds struct {
	At      record.When // must cover the valid time
	AsOf    record.When // the latest valid time
	KnownAt record.When // the latest signing time
	LogSize *int64      // only batches among the log's first LogSize
}

// limits returns inclusive bounds on valid time, signing time and position.
func (b Bounds) limits() (validFrom, validTo, signedTo record.Time, posTo Pos) {
	validFrom, validTo, signedTo, posTo = math.MinInt64, math.MaxInt64, math.MaxInt64, math.MaxInt64
	if !b.At.IsZero() {
		validFrom, validTo = b.At.First(), b.At.Last()
	}
	if !b.AsOf.IsZero() {
		validTo = min(validTo, b.AsOf.Last())
	}
	if !b.KnownAt.IsZero() {
		signedTo = b.KnownAt.Last()
	}
	if b.LogSize != nil {
		posTo = FirstPos(*b.LogSize) - 1
	}
	return validFrom, validTo, signedTo, posTo
}

// Admits reports whether a record lies within the bounds.
func (b Bounds) Admits(s *Stored) bool {
	validFrom, validTo, signedTo, posTo := b.limits()
	return validFrom <= s.Time && s.Time <= validTo && s.Signed <= signedTo && s.Pos <= posTo
}

func (q *Query) wants(s *Stored) bool {
	return slices.Contains(q.Kinds, s.Kind) && q.Admits(s) && (q.Author == nil || s.Author == *q.Author)
}

// Compare orders records by valid time, then signing time, then id.
func Compare(a, b *Stored) int {
	return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.Signed, b.Signed), bytes.Compare(a.ID[:], b.ID[:]))
}

// History yields the records that q asks for, the greatest by [Compare] first.
// The first costs one index seek for each kind, however long the history is.
func (v *View) History(q Query) iter.Seq2[*Stored, error] { return paged(v.historyPages(q)) }

func (v *View) historyPages(q Query) func(limit int) (page []*Stored, more bool, err error) {
	validFrom, validTo, signedTo, posTo := q.limits()
	authorFrom, authorTo := int64(math.MinInt64), int64(math.MaxInt64)
	if q.Author != nil {
		authorFrom, authorTo = short(*q.Author), short(*q.Author)
	}
	subject, property := blob(q.Subject), blob(q.Property)

	var last *Stored
	var tombstones []*Stored
	// The next page starts below this key of the index.
	valid, signed, id, pos := int64(validTo), int64(math.MaxInt64), int64(math.MaxInt64), int64(math.MaxInt64)
	return func(limit int) (page []*Stored, more bool, err error) {
		if q.Erased && last == nil {
			if tombstones, err = v.tombstones(q.Subject, &q.Property); err != nil {
				return nil, false, err
			}
		}
		for _, kind := range q.Kinds {
			rows, err := v.rows(`SELECT k.pos, r.id, r.data FROM by_key k LEFT JOIN records r ON r.pos = k.pos
				WHERE k.kind = ? AND k.subject = ? AND k.property = ?
				AND (k.valid, k.signed, k.id, k.pos) < (?, ?, ?, ?)
				AND k.valid >= ? AND k.signed <= ? AND k.pos <= ? AND k.author BETWEEN ? AND ?
				ORDER BY k.valid DESC, k.signed DESC, k.id DESC, k.pos DESC LIMIT ?`,
				string(kind), subject, property, valid, signed, id, pos,
				int64(validFrom), int64(signedTo), int64(posTo), authorFrom, authorTo, limit)
			if err != nil {
				return nil, false, err
			}
			// An eviction removes the index entry too, so this is damage. Skipping the row
			// would make an older value look like the latest.
			if slices.ContainsFunc(rows, func(r row) bool { return r.data == nil }) {
				return nil, false, errors.New("the ledger is damaged: a record is missing, with no eviction; run `docket audit`")
			}
			found, err := parseRows(rows, anyRecord)
			if err != nil {
				return nil, false, err
			}
			page = append(page, found...)
		}
		for _, t := range tombstones {
			if q.wants(t) && (last == nil || Compare(t, last) < 0) {
				page = append(page, t)
			}
		}
		if len(page) == 0 {
			return nil, false, nil
		}

		slices.SortFunc(page, func(a, b *Stored) int { return cmp.Or(Compare(b, a), cmp.Compare(a.Pos, b.Pos)) })
		more = len(page) >= limit
		page = page[:min(limit, len(page))]
		last = page[len(page)-1]
		valid, signed, id, pos = int64(last.Time), int64(last.Signed), short(last.ID), 0
		page = slices.CompactFunc(page, func(a, b *Stored) bool { return a.ID == b.ID })
		return slices.DeleteFunc(page, func(s *Stored) bool {
			return !q.wants(s) || !s.Erased() && (s.Subject != q.Subject || s.Property != q.Property)
		}), more, nil
	}
}

// blob returns text as a value that the driver does not take for NULL. Subjects
// and properties are indexed as bytes, so that any text sorts alike everywhere.
func blob(text string) []byte { return append([]byte{}, text...) }

// Properties yields, in byte order, the properties that records of a kind give a
// subject. Each costs one index seek.
func (v *View) Properties(kind record.Kind, subject string) iter.Seq2[string, error] {
	return v.distinct("", "SELECT property FROM by_key WHERE kind = ? AND subject = ? AND property >= ? ORDER BY property LIMIT 1",
		string(kind), blob(subject))
}

// Subjects yields, in byte order, the subjects of a kind's records that do not
// sort before from. Each costs one index seek.
func (v *View) Subjects(kind record.Kind, from string) iter.Seq2[string, error] {
	return v.distinct(from, "SELECT subject FROM by_key WHERE kind = ? AND subject >= ? ORDER BY subject LIMIT 1", string(kind))
}

// AllSubjects is [View.Subjects] for several kinds, read a page at a time.
func (v *View) AllSubjects(kinds []record.Kind, from string) iter.Seq2[string, error] {
	from = max(from, "\x00") // a record need not have a subject
	return paged(func(limit int) (page []string, more bool, _ error) {
		for _, kind := range kinds {
			some, err := column[string](v, "SELECT DISTINCT subject FROM by_key WHERE kind = ? AND subject >= ? ORDER BY subject LIMIT ?",
				string(kind), blob(from), limit)
			if err != nil {
				return nil, false, err
			}
			page = append(page, some...)
		}
		slices.Sort(page)
		page = slices.Compact(page)
		if len(page) < limit {
			return page, false, nil
		}
		from = page[limit-1] + "\x00"
		return page[:limit], true, nil
	})
}

// distinct yields the distinct values of a column. The query selects the least one
// that is not below its last argument.
func (v *View) distinct(from, query string, args ...any) iter.Seq2[string, error] {
	return paged(func(int) ([]string, bool, error) {
		next, err := column[string](v, query, append(slices.Clip(args), blob(from))...)
		if len(next) > 0 {
			from = next[0] + "\x00"
		}
		return next, len(next) > 0, err
	})
}
