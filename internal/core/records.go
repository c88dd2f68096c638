package core

import (
	"slices"

	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// IDsOf returns the id of each record.
func IDsOf(records []*ledger.Stored) []record.ID {
	ids := make([]record.ID, len(records))
	for i, s := range records {
		ids[i] = s.ID
	}
	return ids
}

// RecordsOf returns what each stored record says.
func RecordsOf(stored []*ledger.Stored) []*record.Record {
	records := make([]*record.Record, len(stored))
	for i, s := range stored {
		records[i] = s.Record
	}
	return records
}

// StoredOf returns the record of each result of [Examination.Sound].
func StoredOf(results []verify.Result) []*ledger.Stored {
	stored := make([]*ledger.Stored, len(results))
	for i, result := range results {
		stored[i] = &ledger.Stored{Record: result.Record, ID: result.Token.ID}
	}
	return stored
}

// Distinct removes all but the first of each record, in place.
func Distinct(records []*ledger.Stored) []*ledger.Stored {
	seen := make(map[record.ID]bool, len(records))
	return slices.DeleteFunc(records, func(s *ledger.Stored) bool {
		repeated := seen[s.ID]
		seen[s.ID] = true
		return repeated
	})
}
