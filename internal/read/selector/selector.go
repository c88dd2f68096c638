// Package selector picks a value out of a source's bytes. It does no I/O.
//
//	json:$.a.b  yaml:$.a.b  toml:$.a.b   JSONPath (RFC 9535)
//	csv:COLUMN[KEY=VALUE]                a cell; jsonl: likewise
//	lines:10-20                          text
//	regexp:PATTERN                       the first group
//	css:SELECTOR                         an element's text
//
// The empty selector is the whole source, as text. Records name the reader
// that gave their value ([Selector.Method]), so what a version of a reader
// gives for some bytes and options must never change.
package selector

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/docket/docket/internal/read/table"
	"github.com/docket/docket/record"
)

// MaxLength is the length in bytes of the longest selector, other than a cell's.
const MaxLength = 4096

// ErrNoMatch means that the source is readable and the selected thing is not there.
var ErrNoMatch = table.ErrNoMatch

// Options are reading options, named as in [table.Options]. A record stores
// them so that reading again leaves nothing to detect. Only cells have any but
// the encoding.
type Options = map[string]string

// A Selector names a part of a source. The zero Selector is the whole of it.
type Selector struct {
	text  string
	kind  string
	query query         // for all but cells
	cell  table.Address // for csv: and jsonl:
}

// A query finds a value in a source's text.
type query interface {
	find(*content) (record.Value, error)
}

// Parse reads a selector.
func Parse(text string) (Selector, error) {
	if text == "" {
		return Selector{}, nil
	}
	kind, rest, _ := strings.Cut(text, ":")
	s := Selector{text: text, kind: kind}
	var err error
	switch {
	case !utf8.ValidString(text):
		err = errors.New("it is not UTF-8")
	case s.isCell():
		s.cell, err = table.ParseAddress(kind, rest)
	case len(text) > MaxLength:
		err = fmt.Errorf("it is over the limit of %d bytes", MaxLength)
	case kind == "json" || kind == "yaml" || kind == "toml":
		s.query, err = parsePath(kind, rest)
	case kind == "lines":
		s.query, err = parseLines(rest)
	case kind == "regexp":
		s.query, err = parsePattern(rest)
	case kind == "css":
		s.query, err = parseCSS(rest)
	default:
		err = errors.New("it must start with json:, yaml:, toml:, csv:, jsonl:, lines:, regexp: or css:, as in json:$.version")
	}
	if err != nil {
		return Selector{}, fmt.Errorf("selector %.100q: %w", text, err)
	}
	return s, nil
}

func (s Selector) isCell() bool { return s.kind == table.CSV || s.kind == table.JSONL }

// String returns s as it was written, except that a cell's selector has the one
// spelling that import gives it.
func (s Selector) String() string {
	if s.isCell() {
		return s.cell.String()
	}
	return s.text
}
