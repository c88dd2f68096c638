package scope

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
)

// A parser reads the body of one kind of record.
type parser[T any] = func(api.ScopeEntry, *record.Record) (T, error)

// readAll parses the records of one kind about a name, in log order.
func readAll[T any](v trustedView, kind record.Kind, name string, parse parser[T]) ([]T, error) {
	stored, err := ledger.Collect(v.History(ledger.Query{Kinds: []record.Kind{kind}, Subject: name, Property: properties[kind]}))
	if err != nil {
		return nil, err
	}
	stored = slices.DeleteFunc(stored, func(s *ledger.Stored) bool { return !v.accepts(s) })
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
func readVersions(v trustedView, name string) ([]*api.Scope, error) {
	versions, err := readAll(v, ScopeKind, name, parseDeclaration)
	declarers := map[record.ID]record.Key{}
	for _, s := range versions {
		declarers[s.Token.ID] = s.Author
	}
	// An admin's amendment can reach a ledger before the version that it amends.
	slices.SortStableFunc(versions, func(a, b *api.Scope) int { return cmp.Compare(a.Version, b.Version) })
	return slices.DeleteFunc(versions, func(s *api.Scope) bool {
		return s.Author != declarers[s.Identity()] && !v.isAdmin(s.Author)
	}), err
}

// errUndeclared returns the refusal for a scope that nobody declared or, given "",
// for there being none at all.
func errUndeclared(name string) error {
	if name != "" {
		name = fmt.Sprintf(" named %.110q", name)
	}
	return fmt.Errorf("%w%s is declared; run `docket scope declare` before the work begins", ErrNoScope, name)
}

func noScope(v trustedView, name string) error {
	s, err := ledger.First(v.History(ledger.Query{Kinds: []record.Kind{ScopeKind}, Subject: name, Property: properties[ScopeKind]}))
	if s != nil && !v.accepts(s) {
		return fmt.Errorf("%w named %.110q is by an author whom you trust; %s declared one (see `docket trust add`)",
			ErrNoScope, name, s.Author)
	}
	return cmp.Or(err, errUndeclared(name))
}

// findVersions returns the versions of the scope with a name or a token.
func findVersions(v trustedView, name string) ([]*api.Scope, error) {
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
		name, identity = s.Subject, version.Identity()
	}
	versions, err := readVersions(v, name)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(versions, func(s *api.Scope) bool { return s.Identity() == cmp.Or(identity, s.Identity()) }) {
		return nil, noScope(v, name)
	}
	other := func(s *api.Scope) bool { return s.Identity() != cmp.Or(identity, versions[0].Identity()) }
	if i := slices.IndexFunc(versions, other); i >= 0 && identity == (record.ID{}) {
		return nil, fmt.Errorf("several scopes are named %s; give a token instead: %s or %s", name, versions[0].Token, versions[i].Token)
	}
	return slices.DeleteFunc(versions, other), nil
}

// allScopes returns the versions of every scope, by name.
func allScopes(v trustedView) (scopes [][]*api.Scope, err error) {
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
			if _, known := index[s.Identity()]; !known {
				index[s.Identity()] = len(scopes)
				scopes = append(scopes, nil)
			}
			scopes[index[s.Identity()]] = append(scopes[index[s.Identity()]], s)
		}
	}
	return scopes, nil
}

// findRecords returns the records of the scope with a name or a token.
func findRecords(v trustedView, name string) (*scopeRecords, error) {
	versions, err := findVersions(v, name)
	if err != nil {
		return nil, err
	}
	return readRecords(v, versions)
}

// scopesNamed returns the versions of one scope or, given "", of each. It is an error if there is none.
func scopesNamed(v trustedView, name string) ([][]*api.Scope, error) {
	if name != "" {
		versions, err := findVersions(v, name)
		return [][]*api.Scope{versions}, err
	}
	scopes, err := allScopes(v)
	if err == nil && len(scopes) == 0 {
		return nil, errUndeclared("")
	}
	return scopes, err
}
