package selector

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/net/html"

	"github.com/docket/docket/internal/read/table"
	"github.com/docket/docket/record"
)

// A Document is a source's bytes with the parsed forms that selections have
// needed so far. It is safe for concurrent use.
type Document struct {
	data []byte

	mu      sync.Mutex
	cells   *table.Finder
	content *content // in the encoding last asked for
}

// Bytes returns the document as it was given.
func (d *Document) Bytes() []byte { return d.data }

// content is a source as text, with its parsed forms.
type content struct {
	encoding string
	text     string
	trees    map[string]func() (any, error) // by format
	starts   func() []uint32                // see lineStarts
	page     func() (*html.Node, error)
}

// NewDocument returns a Document for data, which must not change afterwards.
func NewDocument(data []byte) *Document { return &Document{data: data, cells: table.NewFinder(data)} }

// Select returns the value that s names, and the options to store with it. Those
// are the given ones that apply, and any that had to be detected from the source.
func (d *Document) Select(s Selector, given Options) (record.Value, Options, error) {
	if s.isCell() {
		d.mu.Lock()
		defer d.mu.Unlock()
		return d.cells.Find(s.cell, given)
	}
	var stored Options
	for name, value := range given {
		switch {
		case value == "":
		case name == table.Encoding:
			stored = Options{name: value}
		default:
			return "", nil, fmt.Errorf("the option %.40q does not apply to the reader %s", "--"+name, s.Method())
		}
	}
	c, err := d.decode(stored)
	if err != nil {
		return "", nil, err
	}
	var value record.Value
	if s.query == nil {
		value, err = textValue(c.text)
	} else {
		value, err = s.query.find(c)
	}
	if err != nil {
		return "", nil, err
	}
	return value, stored, nil
}

// Reselect returns what s names in a source that has changed since it gave the
// value then. It finds a cell whose table changed its dialect, and lines that only
// moved; note says where they went. old is the source as it was, or nil. Without
// it, moved lines are found only if their text is distinctive.
func (d *Document) Reselect(s Selector, stored Options, then record.Value, old *Document) (now record.Value, note string, err error) {
	if s.isCell() {
		d.mu.Lock()
		defer d.mu.Unlock()
		now, err = d.cells.Refind(s.cell, stored)
		return now, "", err
	}
	cited, isLines := s.query.(lineRange)
	if !isLines {
		now, _, err = d.Select(s, stored)
		return now, "", err
	}
	c, err := d.decode(stored)
	if err != nil {
		return "", "", err
	}
	var before *content
	if old != nil {
		before, _ = old.decode(stored) // unreadable old bytes are as good as none
	}
	return cited.reselect(then, before, c)
}

func (d *Document) decode(options Options) (*content, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	encoding := options[table.Encoding]
	if d.content != nil && d.content.encoding == encoding {
		return d.content, nil
	}
	decoded, err := table.Decode(bytes.NewReader(d.data), encoding)
	if err != nil {
		return nil, err
	}
	var buffer strings.Builder
	buffer.Grow(len(d.data))
	if _, err := io.Copy(&buffer, decoded); err != nil {
		return nil, err
	}
	text := buffer.String()
	d.content = &content{
		encoding: encoding,
		text:     text,
		trees: map[string]func() (any, error){
			"json": sync.OnceValues(func() (any, error) { return readTree(text, "JSON", readJSON) }),
			"yaml": sync.OnceValues(func() (any, error) { return readTree(text, "YAML", readYAML) }),
			"toml": sync.OnceValues(func() (any, error) { return readTree(text, "TOML", readTOML) }),
		},
		starts: sync.OnceValue(func() []uint32 { return lineStarts(text) }),
		page:   sync.OnceValues(func() (*html.Node, error) { return readPage(text) }),
	}
	return d.content, nil
}

// checkText refuses what [record.Text] would silently alter, since two sources
// that differ there would give one value.
func checkText(text string) error {
	if !utf8.ValidString(text) {
		return fmt.Errorf("the source is not UTF-8 text: pass --%s, such as windows-1252", table.Encoding)
	}
	return nil
}

var errTooLarge = fmt.Errorf("the selected value is over a record's limit of %d bytes: select a smaller part with --select", record.MaxSize)

func textValue(text string) (record.Value, error) {
	if len(text) > record.MaxSize {
		return "", errTooLarge
	}
	if err := checkText(text); err != nil {
		return "", err
	}
	return record.Text(text), nil
}

// scalarValue is textValue, but gives a number for text that is one.
func scalarValue(text string) (record.Value, error) {
	if _, err := textValue(text); err != nil {
		return "", err
	}
	return table.Scalar(text), nil
}
