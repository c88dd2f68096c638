package fact

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/internal/store/ledger"
)

// maxSearched is how many subjects one search looks at.
const maxSearched = 20_000

// Subjects finds the subjects of facts, derivations and absences.
func Subjects(ctx context.Context, session *core.Session, req api.SubjectsRequest) (*api.SubjectsResult, error) {
	if req.Limit < 0 {
		return nil, errors.New("a limit cannot be negative")
	}
	limit, words := cmp.Or(req.Limit, 50), strings.Fields(strings.ToLower(req.Words))
	result := &api.SubjectsResult{Subjects: []string{}}
	err := session.Read(ctx, func(v *ledger.View) error {
		searched := 0
		for subject, err := range v.AllSubjects(Kinds, max(req.Prefix, req.From)) {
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
	if err != nil && !errors.Is(err, ledger.ErrNoLedger) {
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
