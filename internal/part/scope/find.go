package scope

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
)

// readAll parses the records of one kind about a name, in log order.
func readAll[T any](v shelf, kind record.Kind, name string, parse func(Entry, *record.Record) (T, error)) ([]T, error) {
	stored, err := ledger.Collect(v.History(ledger.Query{Kinds: []record.Kind{kind}, Subject: name, Property: properties[kind]}))
	if err != nil {
		return nil, err
	}
	stored = slices.DeleteFunc(stored, func(s *ledger.Stored) bool { return !v.Accepts(s) })
	slices.SortFunc(stored, func(a, b *ledger.Stored) int { return cmp.Compare(a.Pos, b.Pos) })
	all := make([]T, len(stored))
	for i, s := range stored {
		if all[i], err = parse(entryOf(s), s.Record); err != nil {
			return nil, fmt.Errorf("%s: %w", s.Token(), err)
		}
	}
	return all, nil
}

// readVersions returns the declarations of a name, and the amendments that were
// made by the declarer or an admin: an agent with its own key cannot widen its scope.
func readVersions(v shelf, name string) ([]*Declaration, error) {
	versions, err := readAll(v, ScopeKind, name, parseDeclaration)
	declarers := map[record.ID]record.Key{}
	for _, s := range versions {
		declarers[s.Token.ID] = s.Author
	}
	// An admin's amendment can reach a ledger before the version that it amends.
	slices.SortStableFunc(versions, func(a, b *Declaration) int { return cmp.Compare(a.Version, b.Version) })
	return slices.DeleteFunc(versions, func(s *Declaration) bool {
		return s.Author != declarers[s.identity()] && !v.Admin(s.Author)
	}), err
}

// Undeclared returns the refusal for a scope that nobody declared or, given "",
// for there being none at all.
func Undeclared(name string) error {
	if name != "" {
		name = fmt.Sprintf(" named %.110q", name)
	}
	return fmt.Errorf("%w%s is declared; run `docket scope declare` before the work begins", ErrNoScope, name)
}

func noScope(v shelf, name string) error {
	s, err := ledger.First(v.History(ledger.Query{Kinds: []record.Kind{ScopeKind}, Subject: name, Property: properties[ScopeKind]}))
	if s != nil && !v.Accepts(s) {
		return fmt.Errorf("%w named %.110q is by an author whom you trust; %s declared one (see `docket trust add`)", ErrNoScope, name, s.Author)
	}
	return cmp.Or(err, Undeclared(name))
}

// findVersions returns the versions of the scope with a name or a token.
func findVersions(v shelf, name string) ([]*Declaration, error) {
	var identity record.ID
	if token, err := record.ParseToken(name); err == nil && token.Kind == ScopeKind {
		s, err := v.Resolve(token)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", ErrNoScope, err)
		}
		version, err := parseDeclaration(entryOf(s), s.Record)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", token, err)
		}
		name, identity = s.Subject, version.identity()
	}
	versions, err := readVersions(v, name)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(versions, func(s *Declaration) bool { return s.identity() == cmp.Or(identity, s.identity()) }) {
		return nil, noScope(v, name)
	}
	other := func(s *Declaration) bool { return s.identity() != cmp.Or(identity, versions[0].identity()) }
	if i := slices.IndexFunc(versions, other); i >= 0 && identity == (record.ID{}) {
		return nil, fmt.Errorf("several scopes are named %s; give a token instead: %s or %s", name, versions[0].Token, versions[i].Token)
	}
	return slices.DeleteFunc(versions, other), nil
}

// allScopes returns the versions of every scope, by name.
func allScopes(v shelf) (scopes [][]*Declaration, err error) {
	index := map[record.ID]int{}
	for name, err := range v.Subjects(ScopeKind, "") {
		if err != nil {
			return nil, err
		}
		versions, err := readVersions(v, name)
		if err != nil {
			return nil, err
		}
		for _, s := range versions {
			if _, known := index[s.identity()]; !known {
				index[s.identity()], scopes = len(scopes), append(scopes, nil)
			}
			scopes[index[s.identity()]] = append(scopes[index[s.identity()]], s)
		}
	}
	return scopes, nil
}
