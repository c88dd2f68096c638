package docket

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/docket/docket/internal/part/fact"
	"github.com/docket/docket/internal/store/ledger"
)

// A SubjectsRequest asks what there is to recall.
type SubjectsRequest struct {
	// Prefix is how the subjects begin. It costs the same in a ledger of any size.
	Prefix string `json:"prefix,omitempty"`
	// Words must each occur in a subject, in any letter case.
	Words string `json:"words,omitempty"`
	// From is the Next of an earlier result.
	From string `json:"from,omitempty"`
	// Limit is how many to return. The default is 50.
	Limit int `json:"limit,omitempty"`
}

// A SubjectsResult lists subjects in byte order.
type SubjectsResult struct {
	Subjects []string `json:"subjects"`
	// Next, unless it is empty, continues the search. One call looks at a bounded
	// number of subjects, so there can be a Next although none was found.
	Next string `json:"next,omitempty"`
}

// maxSearched is how many subjects one search looks at.
const maxSearched = 20_000

// Subjects finds the subjects of facts, derivations and absences.
func (d *Docket) Subjects(ctx context.Context, req SubjectsRequest) (*SubjectsResult, error) {
	if req.Limit < 0 {
		return nil, errors.New("a limit cannot be negative")
	}
	limit, words := cmp.Or(req.Limit, 50), strings.Fields(strings.ToLower(req.Words))
	result := &SubjectsResult{Subjects: []string{}}
	err := d.read(ctx, func(v *ledger.View) error {
		searched := 0
		for subject, err := range v.AllSubjects(fact.Kinds, max(req.Prefix, req.From)) {
			if err != nil || !strings.HasPrefix(subject, req.Prefix) {
				return err
			}
			if searched++; searched > maxSearched || len(result.Subjects) == limit {
				result.Next = subject
				return nil
			}
			if hasWords(strings.ToLower(subject), words) {
				result.Subjects = append(result.Subjects, subject)
			}
		}
		return nil
	})
	if err != nil && !errors.Is(err, ErrNoLedger) {
		return nil, err
	}
	return result, nil
}

func hasWords(text string, words []string) bool {
	for _, word := range words {
		if !strings.Contains(text, word) {
			return false
		}
	}
	return true
}
