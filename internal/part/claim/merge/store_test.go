package merge_test

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/docket/docket/internal/part/claim/merge"
	"github.com/docket/docket/record"
)

var alice, bob, carol = record.Key{1}, record.Key{2}, record.Key{3}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

type stored struct {
	id    record.ID
	r     *record.Record
	terms []string
}

// A store is a [merge.Store] in memory.
type store struct {
	records []stored
	written uint64 // the salt of the next record
}

// write stores an operation as a ledger would: as bytes, read back.
func (s *store) write(author record.Key, op merge.Op) merge.Ref {
	r := must(merge.Encode(op))
	s.written++
	r.Version, r.Author, r.Signed = record.Version, author, record.Time(s.written)
	binary.BigEndian.PutUint64(r.Salt[:], s.written)
	data := must(r.Encode())
	id, parsed := record.IDOf(data), must(record.Parse(data))
	s.records = append(s.records, stored{id, parsed, merge.Terms(id, parsed)})
	return merge.RefOf(id)
}

func (s *store) add(ops *merge.Ops, wanted func(stored) bool) error {
	for _, one := range s.records {
		if wanted(one) {
			ops.Add(one.id, one.r)
		}
	}
	return nil
}

func hasPrefix(prefix string) func(stored) bool {
	return func(one stored) bool {
		return slices.ContainsFunc(one.terms, func(term string) bool { return strings.HasPrefix(term, prefix) })
	}
}

func intersect[T comparable](a, b []T) bool {
	return slices.ContainsFunc(a, func(item T) bool { return slices.Contains(b, item) })
}

func (s *store) All(ops *merge.Ops) error { return s.add(ops, func(stored) bool { return true }) }

func (s *store) Under(ops *merge.Ops, prefix string) error { return s.add(ops, hasPrefix(prefix)) }

func (s *store) With(ops *merge.Ops, terms []string) error {
	return s.add(ops, func(one stored) bool { return intersect(one.terms, terms) })
}

func (s *store) Superseding(ops *merge.Ops, ids []record.ID) error {
	return s.add(ops, func(one stored) bool { return intersect(one.r.Supersedes, ids) })
}

func (s *store) Any(prefix string) (bool, error) {
	return slices.ContainsFunc(s.records, hasPrefix(prefix)), nil
}
