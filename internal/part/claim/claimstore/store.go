// Package claimstore keeps claim operations in a ledger, and finds the ones that a
// view, a search or a trace needs without reading the rest.
package claimstore

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/docket/docket/internal/part/claim/merge"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// A Store is a [merge.Store] on a view of a ledger.
type Store struct {
	Ledger *ledger.View // nil if there is no ledger yet, which reads as an empty one
	// Counts says whether a record has a say, as those of untrusted authors do
	// not. It is also given tombstones.
	Counts func(*ledger.Stored) bool
	// Unheard are the authors of the operations that were left out so far.
	Unheard []record.Key
}

// Put adds an operation to a transaction, and returns it as readers will find it.
func Put[Op merge.Op](tx *ledger.Tx, author *ledger.Author, op Op) (stored Op, err error) {
	r, err := merge.Encode(op)
	if err != nil {
		return stored, err
	}
	s, err := tx.Add(author, r, merge.ValidTime(op))
	if err != nil {
		return stored, err
	}
	decoded, err := merge.Decode(s.ID, s.Record)
	stored, _ = decoded.(Op)
	return stored, err
}

// adding returns a function that puts the result of a query in a set.
func (s *Store) adding(ops *merge.Ops) func([]*ledger.Stored, error) error {
	return func(records []*ledger.Stored, err error) error {
		for _, r := range records {
			switch {
			case !merge.IsOp(r.Kind):
			case !s.Counts(r):
				if !slices.Contains(s.Unheard, r.Author) {
					s.Unheard = append(s.Unheard, r.Author)
				}
			case r.Erased():
				ops.AddErased(merge.Tombstone{Eviction: r.Eviction.ID, ID: r.ID, Kind: r.Kind, Author: r.Author, Supersedes: r.Supersedes})
			default:
				ops.Add(r.ID, r.Record)
			}
		}
		return err
	}
}

// All implements [merge.Store].
func (s *Store) All(ops *merge.Ops) error {
	add := s.adding(ops)
	for records, err := range s.Ledger.Holding(merge.OpKinds()) {
		if err := add(records, err); err != nil {
			return err
		}
	}
	return add(s.Ledger.AllTombstones())
}

// Under implements [merge.Store].
func (s *Store) Under(ops *merge.Ops, prefix string) error {
	return s.adding(ops)(s.Ledger.Under(prefix))
}

// With implements [merge.Store].
func (s *Store) With(ops *merge.Ops, terms []string) error {
	return s.adding(ops)(s.Ledger.With(terms...))
}

// Superseding implements [merge.Store].
func (s *Store) Superseding(ops *merge.Ops, ids []record.ID) error {
	return s.adding(ops)(s.Ledger.SupersedingAny(ids))
}

// Any implements [merge.Store].
func (s *Store) Any(prefix string) (bool, error) { return s.Ledger.HasTerms(prefix) }

// Op returns the operation that a token names.
func (s *Store) Op(token record.Token) (merge.Op, error) {
	if s.Ledger == nil {
		return nil, fmt.Errorf("%s: %w", token, verify.ErrNotFound)
	}
	r, err := s.Ledger.Resolve(token)
	if err != nil {
		return nil, err
	}
	if !s.Counts(r) {
		return nil, fmt.Errorf("%s: its author is not trusted", r.Token())
	}
	op, err := merge.Decode(r.ID, r.Record)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", r.Token(), err)
	}
	return op, nil
}

// Named returns the operations of a kind that were imported under a name.
func (s *Store) Named(kind record.Kind, name merge.Ref) (*merge.Ops, error) {
	ops := new(merge.Ops)
	if s.Ledger == nil {
		return ops, nil
	}
	return ops, s.With(ops, []string{merge.NameTerm(kind, name)})
}

// Namespaces returns, in order, those with a prefix that any operation is in.
func (s *Store) Namespaces(prefix string) ([]string, error) {
	if s.Ledger == nil {
		return nil, nil
	}
	found := map[string]bool{}
	err := s.Ledger.EachTerm(merge.NamespacePrefix(prefix), func(term []byte, _ ledger.Pos) { found[merge.NamespaceOf(string(term))] = true })
	return slices.Sorted(maps.Keys(found)), err
}

// Standing returns the contract records that nothing has replaced.
func (s *Store) Standing() ([]*merge.Adoption, error) {
	all, err := s.Adoptions()
	return merge.Standing(all), err
}

// Contract returns the contract that has been set with this token, or has its id.
func (s *Store) Contract(token record.Token) (*merge.Engine, error) {
	all, err := s.Adoptions()
	if err != nil {
		return nil, err
	}
	id := token.ID.String()
	for _, a := range all {
		if a.Record == token.ID && a.Err != nil {
			return nil, fmt.Errorf("%s cannot be used: %w", a.Token(), a.Err)
		}
		if a.Err == nil && (a.Record == token.ID || a.Engine.ID == id) {
			return a.Engine, nil
		}
	}
	for _, profile := range [...]string{merge.ProfileDefault, merge.ProfileStateFuse} {
		if builtin, _ := merge.Builtin(profile); builtin.ID == id {
			return builtin, nil
		}
	}
	return nil, fmt.Errorf("the contract %s was %w among those that trusted authors have set", token, verify.ErrNotFound)
}

// Adoptions returns every contract record, erased ones too.
func (s *Store) Adoptions() (all []*merge.Adoption, err error) {
	if s.Ledger == nil {
		return nil, nil
	}
	compiled := map[record.Value]*merge.Engine{}
	query := ledger.Query{Kinds: []record.Kind{merge.KindContract}, Subject: merge.ContractSubject, Erased: true}
	for r, err := range s.Ledger.History(query) {
		if err != nil {
			return nil, err
		}
		if !s.Counts(r) {
			continue
		}
		a := merge.ReadAdoption(r.ID, r.Record, compiled)
		if r.Erased() {
			a.Err = errors.New("it is erased")
		}
		all = append(all, a)
	}
	return all, nil
}
