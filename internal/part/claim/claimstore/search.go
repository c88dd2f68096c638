package claimstore

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/docket/docket/internal/part/claim/merge"
	"github.com/docket/docket/internal/store/ledger"
)

const (
	maxQueryWords = 64
	// minPrefix is the length from which a word also finds longer ones.
	minPrefix = 4
)

// A Hit is an active claim that a search found.
type Hit struct {
	*merge.Entry
	View *merge.View // of its key
}

type match struct {
	pos   ledger.Pos
	words int
	score float64
}

// Search yields the active claims that have all the words of text or, if there
// are none, those that have some. Rare and whole words count for more, and newer
// claims break ties. The index only nominates: each hit is read from the view
// of its key, so nothing withdrawn is found. An empty namespace means all.
func (r *Reader) Search(text, namespace string) iter.Seq2[Hit, error] {
	return func(yield func(Hit, error) bool) {
		words := merge.Words(text)
		matches, err := r.match(words, namespace)
		complete := false
		for i := 0; i < len(matches) && err == nil; i++ {
			hasAll := matches[i].words == len(words)
			if complete && !hasAll {
				return
			}
			var hit Hit
			if hit, err = r.hitAt(matches[i].pos, namespace); err == nil && hit.Entry != nil {
				if complete = hasAll; !yield(hit, nil) {
					return
				}
			}
		}
		if err != nil {
			yield(Hit{}, err)
		}
	}
}

// match returns the claims that have any of the words, the best first.
func (r *Reader) match(words []string, namespace string) ([]match, error) {
	switch {
	case len(words) == 0:
		return nil, errors.New("there is no word to search for")
	case len(words) > maxQueryWords:
		return nil, fmt.Errorf("the search has %d words, over the limit of %d", len(words), maxQueryWords)
	case r.Ledger == nil:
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
		err := r.Ledger.EachTerm(prefix, func(term []byte, pos ledger.Pos) {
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
	matches := make([]match, 0, len(found))
	for _, m := range found {
		matches = append(matches, m)
	}
	slices.SortFunc(matches, func(a, b match) int {
		return cmp.Or(cmp.Compare(b.words/len(words), a.words/len(words)), cmp.Compare(b.score, a.score), cmp.Compare(b.pos, a.pos))
	})
	return matches, nil
}

// hitAt returns the zero Hit unless there is an active claim at pos that no
// resolution has rejected.
func (r *Reader) hitAt(pos ledger.Pos, namespace string) (Hit, error) {
	s, err := r.Ledger.At(pos)
	if s == nil {
		return Hit{}, err
	}
	ops := new(merge.Ops)
	_ = r.adding(ops)([]*ledger.Stored{s}, nil)
	if len(ops.Claims) == 0 || namespace != "" && ops.Claims[0].Key.Namespace != namespace {
		return Hit{}, nil
	}
	e, view, err := r.Entry(ops.Claims[0])
	if err != nil || !e.Stands() {
		return Hit{}, err
	}
	return Hit{e, view}, nil
}
