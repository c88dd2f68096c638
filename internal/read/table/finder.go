package table

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"

	"github.com/docket/docket/record"
)

// maxCached bounds the layouts of one file, and the indexes of one layout, that
// a Finder keeps. Records choose both.
const maxCached = 4

// A Finder reads cells of one file by address. After one pass over the file,
// each costs a hash lookup. It is not safe for concurrent use.
type Finder struct {
	data   []byte
	grids  map[layout]*grid
	failed map[headerSearch]error
}

// A headerSearch is remembered if it fails, as it will for each cell of a column.
type headerSearch struct {
	layout
	columns string
}

// NewFinder returns a Finder for a file's bytes, which must be under 1 GiB.
func NewFinder(data []byte) *Finder {
	return &Finder{data, map[layout]*grid{}, map[headerSearch]error{}}
}

// Find returns the value at a, and the options that read it again with nothing to
// detect. If given is complete, it is returned itself. An empty cell is [ErrNoMatch].
func (f *Finder) Find(a Address, given map[string]string) (record.Value, map[string]string, error) {
	d, g, err := f.open(a, given)
	if err != nil {
		return "", nil, err
	}
	text, column, err := g.find(a)
	switch {
	case err != nil:
		return "", nil, err
	case a.Format == JSONL:
		return record.Value(strings.Clone(text)), g.stored(notation{}), nil
	case d.complete() && d.decimal != "":
		return d.value(strings.Clone(text)), given, nil
	case d.decimal == "":
		if d.decimal, err = g.marks[column].decimal(g.allMarks, g.delimiter); err != nil {
			return "", nil, err
		}
	}
	return d.value(strings.Clone(text)), g.stored(d.notation), nil
}

// Refind returns the value at a in a file that has changed since it was read
// with the stored options. It follows a header that moved, another delimiter
// and another decimal mark.
func (f *Finder) Refind(a Address, stored map[string]string) (record.Value, error) {
	d, err := parseDialect(stored)
	if err != nil {
		return "", err
	}
	d.format = a.Format
	g, err := f.load(d.layout, a)
	if err != nil {
		g, err = f.load(layout{format: a.Format, encoding: d.encoding, noQuotes: d.noQuotes}, a)
	}
	if err != nil {
		return "", err
	}
	if a.Format == CSV && d.decimal != plain {
		// The stored decimal mark is kept unless the new file shows another.
		own := g.marks[g.columns[a.Column]]
		mark, err := own.decimal(g.allMarks, g.delimiter)
		proven := own.shown() != "" || own.either.line != 0 && g.allMarks.shown() != ""
		switch {
		case err != nil && g.delimiter != d.delimiter:
			return "", err
		case err == nil && (proven || g.delimiter != d.delimiter):
			d.decimal = mark
		}
	}
	value, _, err := f.Find(a, g.stored(d.notation))
	return value, err
}

// Leading helps to show a cell that [Finder.Find] found. It returns the line on which
// the cell's row starts, and texts that follow each other there, ending with the cell's.
func (f *Finder) Leading(a Address, stored map[string]string) (line int, texts []string, err error) {
	_, g, err := f.open(a, stored)
	if err != nil {
		return 0, nil, err
	}
	text, column, err := g.find(a)
	if err != nil {
		return 0, nil, err
	}
	row := g.matches(a.Where)[max(a.Occurrence, 1)-1]
	if a.Format == JSONL {
		return int(g.rowLine[row]), []string{string(record.Text(a.Column)), text}, nil
	}
	for earlier := range column {
		texts = append(texts, g.cell(row, earlier))
	}
	return int(g.rowLine[row]), append(texts, text), nil
}

// open parses reading options, and loads the table that they describe.
func (f *Finder) open(a Address, options map[string]string) (dialect, *grid, error) {
	d, err := parseDialect(options)
	if err != nil {
		return d, nil, err
	}
	d.format = a.Format
	g, err := f.load(d.layout, a)
	return d, g, err
}

// load returns the table under a layout. It detects what l lacks, by looking for a's columns.
func (f *Finder) load(l layout, a Address) (*grid, error) {
	if g := f.grids[l]; g != nil && (l.format == JSONL || g.has(a)) {
		return g, g.err
	}
	search := headerSearch{l, strings.Join(a.columns(), "\n")}
	if err := f.failed[search]; err != nil {
		return nil, err
	}
	reader, err := newReader(bytes.NewReader(f.data), l, a.columns())
	if err != nil {
		f.failed[search] = err
		return nil, err
	}
	g := f.grids[reader.layout]
	if g == nil {
		g = readGrid(reader)
	}
	if len(f.grids) >= maxCached {
		clear(f.grids)
	}
	f.grids[l] = g
	f.grids[g.layout] = g
	return g, g.err
}

// A grid is a table in memory, at 6 bytes a cell beyond its text.
type grid struct {
	layout
	err      error // why the table is unreadable
	columns  map[string]int
	marks    []markEvidence // by column
	allMarks markEvidence

	text       string   // of all cells; in JSON Lines, their JSON
	cellStart  []uint32 // by cell, and one more: an offset in text
	cellColumn []uint16 // by cell
	rowStart   []uint32 // by row, and one more: a cell
	rowLine    []uint32 // by row

	indexes map[string]*index // by key columns
}

func readGrid(r *Reader) *grid {
	g := &grid{layout: r.layout, columns: r.indexes, marks: make([]markEvidence, len(r.columns)),
		cellStart: []uint32{0}, rowStart: []uint32{0}, indexes: map[string]*index{}}
	var text strings.Builder
	for row, err := range r.Rows() {
		if err != nil {
			return &grid{layout: r.layout, columns: r.indexes, err: err}
		}
		for _, field := range row.Fields {
			if r.format == CSV {
				g.marks[field.Column].see(row.Line, field.Text)
			}
			text.WriteString(cmp.Or(string(field.JSON), field.Text))
			g.cellStart = append(g.cellStart, uint32(text.Len()))
			g.cellColumn = append(g.cellColumn, uint16(field.Column))
		}
		g.rowStart = append(g.rowStart, uint32(len(g.cellColumn)))
		g.rowLine = append(g.rowLine, uint32(row.Line))
	}
	g.text = text.String()
	g.allMarks = merged(g.marks)
	return g
}

func (g *grid) has(a Address) bool {
	_, ok := g.columns[a.Column]
	return ok && !slices.ContainsFunc(a.Where, func(c Condition) bool {
		_, found := g.columns[c.Column]
		return !found
	})
}

func (g *grid) cell(row uint32, column int) string {
	first := int(g.rowStart[row])
	i, ok := slices.BinarySearch(g.cellColumn[first:g.rowStart[row+1]], uint16(column))
	if !ok {
		return ""
	}
	return g.text[g.cellStart[first+i]:g.cellStart[first+i+1]]
}

// key returns a cell as a [Condition] sees it.
func (g *grid) key(row uint32, column int) string {
	if g.format == JSONL {
		return textOf(record.Value(g.cell(row, column)))
	}
	return g.cell(row, column)
}

func (g *grid) find(a Address) (text string, column int, err error) {
	if !g.has(a) {
		return "", 0, fmt.Errorf("%w: the table lacks one of the columns %.60q", ErrNoMatch, a.columns())
	}
	rows := g.matches(a.Where)
	switch {
	case len(rows) == 0:
		return "", 0, fmt.Errorf("%w: no row has %.200q", ErrNoMatch, a.row())
	case a.Occurrence > len(rows):
		return "", 0, fmt.Errorf("%w: %.200q asks for row %d of %d", ErrNoMatch, a.row(), a.Occurrence, len(rows))
	case a.Occurrence == 0 && len(rows) > 1:
		return "", 0, fmt.Errorf("%d rows match %.200q: add a [KEY=VALUE], or one of [#1] to [#%[1]d]", len(rows), a.String())
	}
	column = g.columns[a.Column]
	text = g.cell(rows[max(a.Occurrence, 1)-1], column)
	if text == "" {
		err = fmt.Errorf("%w: the cell %.200q is empty", ErrNoMatch, a.String())
	}
	return text, column, err
}

// An index groups rows by their text in some columns.
type index struct {
	seed   maphash.Seed
	groups map[uint64]uint32 // by the hash of the texts; on a collision, by the next free number
	start  []uint32          // by group, and one more: an offset in rows
	rows   []uint32
}

// matches returns the rows that meet the conditions, in order.
func (g *grid) matches(where []Condition) []uint32 {
	columns, texts := make([]int, 0, 4), make([]string, 0, 4)
	name := make([]byte, 0, 8) // of the index
	for _, c := range where {
		column := g.columns[c.Column]
		columns = append(columns, column)
		texts = append(texts, c.Text)
		name = binary.BigEndian.AppendUint16(name, uint16(column))
	}
	x := g.indexes[string(name)]
	if x == nil {
		if len(g.indexes) >= maxCached {
			clear(g.indexes)
		}
		x = g.newIndex(columns)
		g.indexes[string(name)] = x
	}
	for hash := x.hash(texts); ; hash++ {
		group, ok := x.groups[hash]
		if !ok {
			return nil
		}
		if rows := x.rows[x.start[group]:x.start[group+1]]; g.rowHas(rows[0], columns, texts) {
			return rows
		}
	}
}

func (g *grid) rowHas(row uint32, columns []int, texts []string) bool {
	for i, column := range columns {
		if g.key(row, column) != texts[i] {
			return false
		}
	}
	return true
}

func (x *index) hash(texts []string) (hash uint64) {
	for _, text := range texts {
		hash = hash*31 + maphash.String(x.seed, text)
	}
	return hash
}

func (g *grid) newIndex(columns []int) *index {
	count := uint32(len(g.rowStart) - 1)
	x := &index{seed: maphash.MakeSeed(), groups: map[uint64]uint32{}, rows: make([]uint32, count)}
	groupOf := make([]uint32, count)
	texts := make([]string, len(columns))
	var firstRow []uint32
	for row := range count {
		for i, column := range columns {
			texts[i] = g.key(row, column)
		}
		hash := x.hash(texts)
		group, known := x.groups[hash]
		for known && !g.rowHas(firstRow[group], columns, texts) {
			hash++
			group, known = x.groups[hash]
		}
		if !known {
			group = uint32(len(firstRow))
			x.groups[hash] = group
			firstRow = append(firstRow, row)
			x.start = append(x.start, 0)
		}
		groupOf[row] = group
		x.start[group]++
	}
	// A counting sort: sizes become ends, which placing the rows turns into starts.
	for group := 1; group < len(x.start); group++ {
		x.start[group] += x.start[group-1]
	}
	for row, group := range slices.Backward(groupOf) {
		x.start[group]--
		x.rows[x.start[group]] = uint32(row)
	}
	x.start = append(x.start, count)
	return x
}
