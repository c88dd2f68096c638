package table

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/unicode/norm"

	"github.com/docket/docket/record"
)

// ErrNoMatch means that a table is readable but lacks the column, row or cell.
var ErrNoMatch = errors.New("nothing matches")

// Name returns the name of the column with this heading: in lower case and
// Unicode form NFC, with single spaces between words.
func Name(heading string) string {
	return norm.NFC.String(strings.ToLower(strings.Join(strings.Fields(heading), " ")))
}

// A Field is a cell that is not empty.
type Field struct {
	Column int          // an index into [Reader.Columns]
	Text   string       // trimmed; a JSON string is unquoted
	JSON   record.Value // the exact value, in JSON Lines only
}

// A Row has at least one field. Its fields are in the order of their columns.
type Row struct {
	Line   int
	Fields []Field
}

// Text returns the text in a column, or "".
func (r Row) Text(column int) string {
	i, ok := slices.BinarySearchFunc(r.Fields, column, func(f Field, column int) int { return f.Column - column })
	if !ok {
		return ""
	}
	return r.Fields[i].Text
}

// A Reader streams the rows of a table.
type Reader struct {
	layout
	scanner *scanner
	columns []string
	indexes map[string]int
	fields  []Field
	json    jsontext.Decoder
	splits  int // delimiters between filled cells, in the lines above the header
	width   int // of the header, with its empty cells
}

// NewReader starts to read a table. The wanted columns, which a CSV header must
// have, tell it from any title above it.
func NewReader(r io.Reader, options map[string]string, wanted ...string) (*Reader, error) {
	d, err := parseDialect(options)
	if err != nil {
		return nil, err
	}
	return newReader(r, d.layout, wanted)
}

func newReader(r io.Reader, l layout, wanted []string) (*Reader, error) {
	text, err := Decode(r, l.encoding)
	if err != nil {
		return nil, err
	}
	if !l.complete() {
		start, err := io.ReadAll(io.LimitReader(text, headerSearchBytes))
		if err != nil {
			return nil, err
		}
		if l, err = l.detect(start, wanted); err != nil {
			return nil, err
		}
		text = io.MultiReader(bytes.NewReader(start), text)
	}
	reader := &Reader{layout: l, scanner: newScanner(bufio.NewReader(text)), indexes: map[string]int{}}
	if l.format == JSONL {
		return reader, nil
	}
	if err := reader.readHeader(); err != nil {
		return nil, err
	}
	for _, heading := range wanted {
		if reader.Column(heading) < 0 {
			return nil, noColumn(wanted, l.headerLine, reader.columns)
		}
	}
	return reader, nil
}

// LinesAbove returns how many lines were passed over before the header.
func (r *Reader) LinesAbove() int { return max(r.headerLine-1, 0) }

// RowsAbove reports whether the lines before the header could be taken for rows,
// whichever their delimiter. A title with a comma in it could not.
func (r *Reader) RowsAbove() bool { return r.splits > 1 }

// Shifts returns why other programs would find the cells read so far in other
// columns, or nil. Pandas, for one, takes the first cell of a long row for an index.
func (r *Reader) Shifts() error { return r.scanner.shifts }

func noColumn(wanted []string, line int, found []string) error {
	return fmt.Errorf("%w: no header has the columns %.60q; line %d has %.60q (see --header-line and --delimiter)",
		ErrNoMatch, wanted, line, found[:min(len(found), 20)])
}

var quotedText = regexp.MustCompile(`"[^"]+"`)

func (r *Reader) readHeader() error {
	var err error
	for err == nil && r.scanner.number < r.headerLine-1 {
		var above string
		above, err = r.scanner.line()
		above = quotedText.ReplaceAllString(strings.TrimSpace(above), "text")
		cells := strings.FieldsFunc(above, func(c rune) bool { return strings.ContainsRune(delimiters+r.delimiter, c) })
		r.splits += max(len(cells)-1, 0)
	}
	var headings []string
	if err == nil {
		headings, err = r.scanner.record(r.layout)
	}
	if errors.Is(err, io.EOF) {
		return fmt.Errorf("%w: the file ends before its header, line %d (see --header-line)", ErrNoMatch, r.headerLine)
	}
	if err != nil {
		return err
	}
	r.width = len(headings)
	for len(headings) > 0 && headings[len(headings)-1] == "" {
		headings = headings[:len(headings)-1]
	}
	for i, heading := range headings {
		column, err := r.add(cmp.Or(heading, "column "+strconv.Itoa(i+1)))
		if err != nil {
			return err
		}
		if column != i {
			return fmt.Errorf("line %d: columns %d and %d are both called %.60q: rename one",
				r.headerLine, column+1, i+1, r.columns[column])
		}
	}
	return nil
}

// add returns the index of the column with this heading, new or known.
func (r *Reader) add(heading string) (int, error) {
	if column := r.Column(heading); column >= 0 {
		return column, nil
	}
	if len(r.columns) == MaxColumns {
		return 0, fmt.Errorf("line %d: the table is over the limit of %d columns", r.scanner.number, MaxColumns)
	}
	name := Name(heading)
	if name == "" {
		return 0, fmt.Errorf("line %d: a field has no name", r.scanner.number)
	}
	r.indexes[name] = len(r.columns)
	r.columns = append(r.columns, name)
	return len(r.columns) - 1, nil
}

// Columns returns the columns' names, as [Name] gives them. In JSON Lines the
// list grows as rows are read.
func (r *Reader) Columns() []string { return r.columns }

// Column returns the index of the column with this heading, or -1.
func (r *Reader) Column(heading string) int {
	if column, ok := r.indexes[heading]; ok {
		return column
	}
	if column, ok := r.indexes[Name(heading)]; ok {
		return column
	}
	return -1
}

// Rows yields each row, valid until the next, and stops after an error. It
// passes over empty rows and repeats of the header.
func (r *Reader) Rows() iter.Seq2[Row, error] {
	read := r.readDelimited
	if r.format == JSONL {
		read = r.readObject
	}
	return func(yield func(Row, error) bool) {
		for {
			line := r.scanner.number + 1
			r.fields = r.fields[:0]
			if err := read(line); err != nil {
				if !errors.Is(err, io.EOF) {
					yield(Row{}, err)
				}
				return
			}
			if len(r.fields) > 0 && !yield(Row{line, r.fields}, nil) {
				return
			}
		}
	}
}

func (r *Reader) readDelimited(line int) error {
	cells, err := r.scanner.record(r.layout)
	if err != nil {
		return err
	}
	for column, text := range cells {
		if text == "" {
			continue
		}
		if column >= len(r.columns) {
			return fmt.Errorf("line %d: %.40q stands in column %d, but the header on line %d has %d: "+
				"quote cells that contain %q, or pass --delimiter or --header-line",
				line, text, column+1, r.headerLine, len(r.columns), r.delimiter)
		}
		r.fields = append(r.fields, Field{Column: column, Text: text})
	}
	if len(cells) > r.width && r.scanner.shifts == nil {
		r.scanner.shifts = fmt.Errorf("line %d has more cells than the header, so that other programs would shift its columns: "+
			"remove the last %q", line, r.delimiter)
	}
	isHeading := func(f Field, name string) bool { return strings.EqualFold(f.Text, name) }
	if len(r.columns) > 1 && slices.EqualFunc(r.fields, r.columns, isHeading) {
		r.fields = r.fields[:0]
	}
	return nil
}

func (r *Reader) readObject(line int) error {
	text, err := r.scanner.line()
	text = strings.TrimSpace(text)
	if err != nil || text == "" {
		return err
	}
	if text[0] != '{' {
		return fmt.Errorf("line %d: %.40q is not a JSON object: JSON Lines has one a line, and no array around them (see --format)",
			line, text)
	}
	object, err := record.ParseValue([]byte(text))
	if err != nil {
		// Not wrapped: an EOF within the line is not the end of the table.
		return fmt.Errorf("line %d: JSON Lines has one whole object a line: %s", line, err.Error())
	}
	if err := r.readMembers(object); err != nil {
		return err
	}
	slices.SortFunc(r.fields, func(a, b Field) int { return a.Column - b.Column })
	for i := 1; i < len(r.fields); i++ {
		if column := r.fields[i].Column; column == r.fields[i-1].Column {
			return fmt.Errorf("line %d: two fields are both called %.60q: rename one", line, r.columns[column])
		}
	}
	return nil
}

func (r *Reader) readMembers(object record.Value) error {
	r.json.Reset(strings.NewReader(string(object)))
	if _, err := r.json.ReadToken(); err != nil {
		return err
	}
	for r.json.PeekKind() == '"' {
		name, err := r.json.ReadToken()
		if err != nil {
			return err
		}
		column, err := r.add(name.String())
		if err != nil {
			return err
		}
		raw, err := r.json.ReadValue()
		if err != nil {
			return err
		}
		value := record.Value(raw)
		if text := textOf(value); text != "" {
			r.fields = append(r.fields, Field{column, text, value})
		}
	}
	return nil
}

// textOf returns the text by which a JSON value names a row.
func textOf(value record.Value) string {
	switch {
	case value == "null":
		return ""
	case strings.HasPrefix(string(value), `"`):
		text, _ := jsontext.AppendUnquote(nil, []byte(value)) // a Value is valid
		return strings.TrimSpace(string(text))
	}
	return string(value)
}
