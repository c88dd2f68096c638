package claimstore

import (
	"errors"
	"slices"

	"github.com/docket/docket/internal/part/claim/merge"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
)

// A Reader answers questions about a store under one contract, at one time and
// in one context and scope. It remembers the keys that it has read.
type Reader struct {
	*Store
	Engine *merge.Engine
	Query  merge.Query // its Select is not used
	// Now, if set, stands in for Query.At: see [merge.Ops.Present].
	Now *record.Time

	keys    map[merge.Key]*merge.View
	origins map[merge.Ref]*Origin
}

// Reader returns a reader under the contract in force. If q has no time, it
// reads as of now.
func (s *Store) Reader(q merge.Query, now record.Time) (*Reader, error) {
	standing, err := s.Standing()
	if err != nil {
		return nil, err
	}
	engine, err := merge.InForce(standing)
	if err != nil {
		return nil, err
	}
	return s.ReaderUnder(engine, q, now), nil
}

// ReaderUnder is [Store.Reader] under any contract.
func (s *Store) ReaderUnder(engine *merge.Engine, q merge.Query, now record.Time) *Reader {
	r := &Reader{Store: s, Engine: engine, Query: q}
	if q.At.IsZero() {
		r.Now = &now
	}
	return r
}

// View returns the view of the selected keys.
func (r *Reader) View(selection merge.Key) (*merge.View, error) {
	ops, err := r.Gather(selection)
	if err != nil {
		return nil, err
	}
	return r.Evaluate(ops, selection)
}

// Gather returns the operations that bear on the selected keys.
func (r *Reader) Gather(selection merge.Key) (*merge.Ops, error) {
	if r.Ledger == nil {
		return new(merge.Ops), nil
	}
	return r.Engine.Gather(r.Store, selection)
}

// Evaluate returns the view of operations that are in hand.
func (r *Reader) Evaluate(ops *merge.Ops, selection merge.Key) (*merge.View, error) {
	q := r.Query
	if q.Select = selection; r.Now != nil {
		q.At = ops.Present(*r.Now)
	}
	return r.Engine.View(ops, q)
}

// Key returns the view of one key.
func (r *Reader) Key(key merge.Key) (view *merge.View, err error) {
	if view = r.keys[key]; view == nil {
		if r.keys == nil {
			r.keys = map[merge.Key]*merge.View{}
		}
		view, err = r.View(key)
		r.keys[key] = view
	}
	return view, err
}

// Forget drops what was read, as the store has changed.
func (r *Reader) Forget() { r.keys, r.origins = nil, nil }

// AtAnyTime returns a reader for which every claim applies, whatever its validity.
func (r *Reader) AtAnyTime() *Reader {
	other := &Reader{Store: r.Store, Engine: r.Engine, Query: r.Query}
	other.Query.At = record.When{}
	return other
}

// Entry returns what has become of a stored claim, and the view of its key.
func (r *Reader) Entry(c *merge.Claim) (*merge.Entry, *merge.View, error) {
	view, err := r.Key(c.Key)
	if err != nil {
		return nil, nil, err
	}
	e := view.Entry(c.Record)
	if e == nil {
		return nil, nil, errors.New("the index has lost a claim; run `docket reindex`")
	}
	return e, view, nil
}

// About returns the standing claims about a subject.
func (r *Reader) About(namespace, subject string) ([]*merge.Entry, error) {
	view, err := r.View(merge.Key{Namespace: namespace, Subject: subject})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(view.Entries, func(e *merge.Entry) bool { return !e.Stands() }), nil
}

// Naming returns the standing claims whose value is the name of a subject.
func (r *Reader) Naming(namespace, subject string) (found []*merge.Entry, _ error) {
	ops := new(merge.Ops)
	if err := r.With(ops, []string{merge.EdgeTerm(namespace, subject)}); err != nil {
		return nil, err
	}
	for _, c := range ops.Claims {
		e, _, err := r.Entry(c)
		if err != nil {
			return nil, err
		}
		if e.Stands() {
			found = append(found, e)
		}
	}
	return found, nil
}

// An Origin is a claim that others were derived from, and that no longer stands.
type Origin struct {
	Token record.Token
	State string // "retracted", "banned" or "erased"
}

// Fallen returns a claim that c was derived from, however indirectly, and that
// is retracted, banned or erased. It returns nil if there is none.
func (r *Reader) Fallen(c *merge.Claim) (*Origin, error) {
	inputs := c.From
	if c.Derivation != "" {
		named, err := r.Named(merge.KindDerivation, c.Derivation)
		if err != nil {
			return nil, err
		}
		for _, d := range named.Derivations {
			inputs = slices.Concat(inputs, d.Inputs)
		}
	}
	for _, input := range inputs {
		origin, known := r.origins[input]
		if !known {
			if r.origins == nil {
				r.origins = map[merge.Ref]*Origin{}
			}
			r.origins[input] = nil // imported names can form a cycle
			var err error
			if origin, err = r.fallenInput(input); err != nil {
				return nil, err
			}
			r.origins[input] = origin
		}
		if origin != nil {
			return origin, nil
		}
	}
	return nil, nil
}

func (r *Reader) fallenInput(input merge.Ref) (*Origin, error) {
	claims, err := r.Claims(input)
	if err != nil {
		return nil, err
	}
	if id, ok := input.ID(); ok && len(claims) == 0 {
		tombstone, err := r.Ledger.Tombstone(id)
		if tombstone == nil {
			return nil, err
		}
		return &Origin{tombstone.Token(), "erased"}, err
	}
	for _, c := range claims {
		e, _, err := r.Entry(c)
		if err != nil {
			return nil, err
		}
		if e.State == merge.Retracted || e.State == merge.Banned {
			return &Origin{c.Token(), string(e.State)}, nil
		}
		if origin, err := r.Fallen(c); origin != nil || err != nil {
			return origin, err
		}
	}
	return nil, nil
}

// Claims returns the claims that ref names: none, if it dangles.
func (s *Store) Claims(ref merge.Ref) ([]*merge.Claim, error) {
	id, ok := ref.ID()
	if !ok || s.Ledger == nil {
		named, err := s.Named(merge.KindClaim, ref)
		return named.Claims, err
	}
	r, err := s.Ledger.Get(id)
	if ledger.Absent(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	ops := new(merge.Ops)
	err = s.adding(ops)([]*ledger.Stored{r}, nil)
	return ops.Claims, err
}
