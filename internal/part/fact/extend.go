package fact

import (
	"context"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// This file has what other parts may offer to facts. Package fact imports none of
// them: it finds them with [core.All] and [core.Parts].

// An Observer is a part that reads selectors of its own, such as a pixel's.
type Observer interface {
	// Selects reports whether a selector is one of its own.
	Selects(selector string) bool
	Observe(ctx context.Context, session *core.Session, req api.ObserveRequest) (*api.Written, error)
}

// A Reader is the examiner of an [Observer]'s facts.
type Reader interface {
	// Made reports whether a record is one of the reader's.
	Made(r *record.Record) bool
	// Live says how such a record stands to its source.
	Live(id record.ID, r *record.Record) verify.Currency
	// Replaces reports whether a later record of the same subject and property
	// takes the place of such a record, rather than standing beside it.
	Replaces(later, r *record.Record) bool
	// ObserveAgain reads the source of such a record, and sets the renewal's Read. It
	// also sets At if the source itself gives the time.
	ObserveAgain(n *Renewal) error
	// Refine returns the rungs for any fact, derivation or bundle, given the usual ones.
	Refine(usual verify.Checker, r *record.Record) verify.Checker
	// StoredNames is as [Examiner.Known].
	StoredNames(subject, property string) (string, string, error)
}

// A Recorder is an examiner whose records hold output that facts are read from. The
// name of such a source is the record's token.
type Recorder interface {
	// ReadOutput returns the output, its name as a fact states it, and the record that holds it.
	ReadOutput(name string) (data []byte, stated string, holder record.ID, err error)
	// Whole returns an error if part of the output with that stated name was left out.
	Whole(stated string) error
	// Printed says whether the bytes with a digest are the output that a fact names.
	Printed(fact *verify.Case, name string, digest record.Digest) verify.Finding
}

// A Restater is an examiner whose records restate what someone else has signed.
type Restater interface {
	// RestatesUntrusted reports whether r is such a record, and that signer is not trusted.
	RestatesUntrusted(r *record.Record) bool
}
