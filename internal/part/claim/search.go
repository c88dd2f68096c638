package claim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/internal/part/claim/merge"
	"github.com/docket/docket/internal/store/ledger"
)

const (
	defaultSearchLimit = 20
	maxQueryWords      = 64
	// minPrefix is the length from which a word also finds longer ones.
	minPrefix = 4
)

// SearchClaims returns the standing claims that have all the words or, if there
// are none, some of them: the best first.
func SearchClaims(ctx context.Context, session *core.Session, req api.SearchClaimsRequest) (*api.FoundClaims, error) {
	if req.Limit < 0 || req.Offset < 0 {
		return nil, errors.New("a limit or an offset cannot be negative")
	}
	return read(ctx, session, req.Viewpoint, func(r *reader) (*api.FoundClaims, error) {
		words := merge.Words(req.Text)
		matches, err := r.rank(words, req.Namespace)
		if err != nil {
			return nil, err
		}
		found := newCollector(r)
		hits, anyHasAll := 0, false
		for _, m := range matches {
			hasAll := m.words == len(words)
			if anyHasAll && !hasAll {
				break
			}
			e, view, err := r.standingEntryAt(m.pos, req.Namespace)
			if err != nil {
				return nil, err
			}
			if e == nil || found.seen[e] {
				continue
			}
			anyHasAll = hasAll
			statement := e.WithRepeats()
			for _, repeat := range statement.Claims {
				found.seen[repeat] = true
			}
			hits++
			if hits <= req.Offset {
				continue
			}
			if len(found.statements) == cmp.Or(req.Limit, defaultSearchLimit) {
				found.more = true
				break
			}
			found.statements = append(found.statements, statement)
			found.addConflicts(conflictsWith(view, e)...)
		}
		return found.result()
	})
}

// standingEntryAt returns the claim at pos and the view of its key, or nil unless the claim stands.
// The index still lists a claim that is withdrawn, so only the view can tell.
func (r *reader) standingEntryAt(pos ledger.Pos, namespace string) (*merge.Entry, *merge.View, error) {
	s, err := r.ledger.At(pos)
	if s == nil {
		return nil, nil, err
	}
	ops := new(merge.Ops)
	r.add(ops, s)
	if len(ops.Claims) == 0 || namespace != "" && ops.Claims[0].Key.Namespace != namespace {
		return nil, nil, nil
	}
	e, view, err := r.entry(ops.Claims[0])
	if err != nil || !e.Stands() {
		return nil, nil, err
	}
	return e, view, nil
}

// A match is a claim that the index lists under some of the words of a search.
type match struct {
	pos   ledger.Pos
	words int
	score float64
}

// rank returns the claims that have any of the words, the best first. Rare and whole words
// count for more, and newer claims break ties. An empty namespace means all.
func (r *reader) rank(words []string, namespace string) ([]match, error) {
	switch {
	case len(words) == 0:
		return nil, errors.New("there is no word to search for")
	case len(words) > maxQueryWords:
		return nil, fmt.Errorf("the search has %d words, over the limit of %d", len(words), maxQueryWords)
	case r.ledger == nil:
		return nil, nil
	}
	suffix := merge.NamespaceSuffix(namespace)
	found := map[ledger.Pos]match{}
	for _, word := range words {
		whole := merge.WordPrefix(word)
		prefix := whole
		if len([]rune(word)) < minPrefix {
			prefix += suffix[:1]
		}
		closeness := map[ledger.Pos]float64{}
		err := r.ledger.EachTerm(prefix, func(term []byte, pos ledger.Pos) {
			if length := len(term) - len(suffix); namespace == "" || string(term[length:]) == suffix {
				closeness[pos] = max(closeness[pos], float64(len(whole))/float64(length))
			}
		})
		if err != nil {
			return nil, err
		}
		rarity := 1 / math.Log2(float64(1+len(closeness)))
		for pos, c := range closeness {
			found[pos] = match{pos, found[pos].words + 1, found[pos].score + c*rarity}
		}
	}
	matches := slices.AppendSeq(make([]match, 0, len(found)), maps.Values(found))
	slices.SortFunc(matches, func(a, b match) int {
		return cmp.Or(cmp.Compare(b.words/len(words), a.words/len(words)), cmp.Compare(b.score, a.score), cmp.Compare(b.pos, a.pos))
	})
	return matches, nil
}
