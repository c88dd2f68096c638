package docket

import (
	"github.com/docket/docket/internal/part/claim/merge"
	"github.com/docket/docket/internal/part/scope"
	"github.com/docket/docket/record"
)

func indexTerms(id record.ID, r *record.Record) []string {
	return append(merge.Terms(id, r), scope.IndexTerms(r)...)
}
