package merge

import (
	"slices"

	"github.com/docket/docket/record"
)

// A Store adds the operations that it finds to a set, with [Ops.Add] and
// [Ops.AddErased].
type Store interface {
	// All adds every operation.
	All(*Ops) error
	// Under adds those that have a term with this prefix.
	Under(ops *Ops, prefix string) error
	// With adds those that have one of these terms.
	With(ops *Ops, terms []string) error
	// Superseding adds those that list one of these records in Supersedes.
	Superseding(ops *Ops, ids []record.ID) error
	// Any reports whether some term has this prefix.
	Any(prefix string) (bool, error)
}

// Gather returns the operations that bear on the selected keys. Its cost
// follows their number, and not the size of the store. Over what it returns, a
// view shows the selected keys as it would over the whole store.
func (e *Engine) Gather(store Store, selection Key) (*Ops, error) {
	ops := new(Ops)
	if selection.Namespace == "" {
		return ops, store.All(ops)
	}
	if err := e.gatherKeys(store, ops, selection); err != nil {
		return nil, err
	}
	// The terms are computed only if the store has some of their sort, which
	// spares a ledger without imports most of the work.
	with := func(letter string, terms func() []string) error {
		if found, err := store.Any(letter); err != nil || !found {
			return err
		}
		return store.With(ops, sortedSet(terms()))
	}
	claims := ops.Claims
	if err := with(laneTerms, func() []string { return e.laneTermsOf(claims) }); err != nil {
		return nil, err
	}
	retractable := slices.Concat(headers(claims), headers(ops.Bans), headers(ops.Rulings), headers(ops.Decisions))
	if err := with(targetTerms, func() []string { return e.targetTermsOf(retractable, claims) }); err != nil {
		return nil, err
	}
	if err := with(nameTerms, func() []string { return citedTermsOf(claims) }); err != nil {
		return nil, err
	}
	var sources []string
	for _, evidence := range ops.Evidence {
		if evidence.Source != "" {
			sources = append(sources, NameTerm(KindSource, evidence.Source))
		}
	}
	if err := store.With(ops, sortedSet(sources)); err != nil {
		return nil, err
	}
	ids := make([]record.ID, len(retractable))
	for i, h := range retractable {
		ids[i] = h.Record
	}
	return ops, store.Superseding(ops, ids)
}

// gatherKeys adds what is on the selected keys, and all that a detector reads
// together with them.
func (e *Engine) gatherKeys(store Store, ops *Ops, selection Key) error {
	prefixes, decisions := []string{selection.Prefix()}, []string(nil)
	for _, d := range e.detectors {
		if selection.Predicate != "" && !d.reads(selection.Predicate) {
			continue
		}
		for _, predicate := range d.Predicates {
			beside := d.group(selection)
			beside.Predicate = predicate
			if !selection.Selects(beside) {
				prefixes = append(prefixes, beside.Prefix())
			}
		}
		for _, subject := range d.Decisions {
			decisions = append(decisions, decisionTerm(subject))
		}
	}
	for _, prefix := range sortedSet(prefixes) {
		if err := store.Under(ops, prefix); err != nil {
			return err
		}
	}
	return store.With(ops, sortedSet(decisions))
}

func headers[T operation](ops []T) []*Header {
	all := make([]*Header, len(ops))
	for i, op := range ops {
		all[i] = op.header()
	}
	return all
}

// laneTermsOf returns the terms of every site that the claims' keys could anchor.
func (e *Engine) laneTermsOf(claims []*Claim) (terms []string) {
	seen := map[Key]bool{}
	for _, c := range claims {
		if seen[c.Key] {
			continue
		}
		seen[c.Key] = true
		terms = append(terms, hashedTerm(laneTerms, directSite(c.Key).Ref()))
		for _, d := range e.detectors {
			if d.reads(c.Key.Predicate) {
				terms = append(terms, hashedTerm(laneTerms, Site{c.Key, d.Type, d.ID}.Ref()))
			}
		}
	}
	return terms
}

func (e *Engine) targetTermsOf(retractable []*Header, claims []*Claim) (terms []string) {
	for _, h := range retractable {
		for _, ref := range h.Refs() {
			terms = append(terms, hashedTerm(targetTerms, string(ref)))
		}
	}
	for _, c := range claims {
		terms = append(terms, hashedTerm(targetTerms, e.stateFuseHandle(c)))
	}
	return terms
}

func citedTermsOf(claims []*Claim) (terms []string) {
	for _, c := range claims {
		for _, ref := range c.Evidence {
			terms = append(terms, NameTerm(KindEvidence, ref))
		}
		if c.Derivation != "" {
			terms = append(terms, NameTerm(KindDerivation, c.Derivation))
		}
	}
	return terms
}
