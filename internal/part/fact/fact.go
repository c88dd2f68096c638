// Package fact is the part about what agents saw: values that were read from a
// source, asserted, or derived from other records, and the rungs that check them.
package fact

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/docket/docket/internal/base/wire"
	"github.com/docket/docket/record"
)

// The kinds of this part.
const (
	Kind           record.Kind = "fact"
	KindDerivation record.Kind = "derivation"
	// KindImported restates one of emem's records, whose part checks it.
	KindImported record.Kind = "emem"
)

// Kinds are those that answer a question about a subject's property.
var Kinds = []record.Kind{Kind, KindDerivation, KindAbsence, KindImported}

// A Measure qualifies a value.
type Measure struct {
	Unit  string       `cbor:"unit,omitempty"`
	Sigma record.Value `cbor:"sigma,omitempty"` // one standard deviation, in Unit
	// ModelDigest names the model that gave a vector.
	ModelDigest string `cbor:"checkpoint,omitempty"`
}

// A Body is the body of a fact. One that was read from a source has the digest of
// those bytes in Sources, and the reader's name and version as its Method.
type Body struct {
	Measure
	Source  string            `cbor:"source,omitempty"`
	Select  string            `cbor:"select,omitempty"`
	Options map[string]string `cbor:"options,omitempty"` // the reader's

	// Only an absence has these.
	Reason string `cbor:"reason,omitempty"`
	Note   string `cbor:"note,omitempty"`
}

// A Derivation is the body of a derived value.
type Derivation struct {
	Measure
	Expr  string   `cbor:"expr"`
	Names []string `cbor:"names"` // what Expr calls each of Inputs
}

// A Summary is what the bodies of all of [Kinds] say in the same words.
type Summary struct {
	Measure
	Source string `cbor:"source"`
	Select string `cbor:"select"`
	Expr   string `cbor:"expr"`
	Reason string `cbor:"reason"`
}

// Absent returns the reason why r, which s summarizes, has no value, or "" if it
// is not an absence.
func (s Summary) Absent(r *record.Record) string {
	if r.Kind != KindAbsence && (r.Kind != KindImported || r.Value != "") {
		return ""
	}
	return cmp.Or(s.Reason, "unstated")
}

// mayHaveSource reports whether a record is of a kind that may have been read from a source.
func mayHaveSource(r *record.Record) bool { return r.Kind == Kind || r.Kind == KindAbsence }

// Summarize returns as much of a summary as the record's body gives. It is for
// listing and comparing; a rung decodes the body strictly.
func Summarize(r *record.Record) (s Summary) {
	if len(r.Body) > 0 && wire.Pick(r.Body, &s) != nil {
		return Summary{}
	}
	if s.Sigma != "" {
		s.Sigma, _ = record.ParseValue([]byte(s.Sigma)) // the signer's text, which JSON output embeds
	}
	return s
}

// Dated reports whether the author gave the record a valid time of its own.
func Dated(r *record.Record) bool { return r.Time != r.Signed }

// Identical reports whether two records say the same in the same way, whenever
// and by whomever they were signed. a is stored, so its Refs may go on with those that it follows.
func Identical(a, b *record.Record) bool {
	refs := a.Refs[:min(len(a.Refs), len(b.Refs))]
	return a.Kind == b.Kind && a.Subject == b.Subject && a.Property == b.Property && a.Value == b.Value &&
		a.Method == b.Method && bytes.Equal(a.Body, b.Body) && slices.Equal(a.Sources, b.Sources) &&
		slices.Equal(a.Inputs, b.Inputs) && slices.Equal(refs, b.Refs) && slices.Equal(a.Supersedes, b.Supersedes)
}

// agree reports whether two records give the same answer.
func agree(a, b *record.Record) bool {
	if !sameValue(a.Method, a.Value, b.Value) || !sameValue(b.Method, a.Value, b.Value) {
		return false
	}
	x, y := Summarize(a), Summarize(b)
	return x.Unit == y.Unit && x.ModelDigest == y.ModelDigest && x.Absent(a) == y.Absent(b)
}
