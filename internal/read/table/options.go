// Package table reads CSV, TSV and JSON Lines as people save them.
//
// A [Reader] streams rows. [Survey] and [Plan.Cells] turn a table into facts,
// each with the [Address] of its cell, and a [Finder] reads a cell by its
// address. All three share one parser and one rule for values, so a cell is
// re-read as it was imported.
//
// An option that is not given is detected from the file's content. Where that would
// be a guess, the file is refused with a message that names the line and the option.
package table

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// The names of reading options.
const (
	Format     = "format"
	Delimiter  = "delimiter"
	Decimal    = "decimal"
	HeaderLine = "header-line"
	DateOrder  = "date-order"
	Encoding   = "encoding"
	Quotes     = "quotes"
	Negatives  = "negatives"
)

// Limits on a table.
const (
	MaxRowSize = 1 << 20 // bytes
	MaxColumns = 1 << 14
)

// The values of [Format], which are also the prefixes of cell selectors.
const (
	CSV   = "csv"
	JSONL = "jsonl"
)

// An Option is a reading option, from which a command makes a flag. Its help
// names its value in back quotes.
type Option struct{ Name, Help string }

// Options lists the reading options. An empty value means that none is given.
func Options() []Option {
	return []Option{
		{Format, "the table's `FORMAT`: csv, tsv or jsonl (default from the content)"},
		{Delimiter, "the `CHARACTER` between cells, or tab (default from the header)"},
		{Decimal, "the decimal `MARK`: point, comma, or plain to keep 1,234 as text (default from each column)"},
		{HeaderLine, "the `NUMBER` of the line that names the columns (default the first that has them)"},
		{DateOrder, "the `ORDER` of numeric dates: dmy, mdy, ymd, unix, unix-ms or excel (default from the column)"},
		{Encoding, "the character `ENCODING`, such as windows-1252 (default UTF-8, or as a byte order mark says)"},
		{Negatives, "the `STYLE` of (2.50) and 2.50-: accounting for negative numbers, or text to keep them as written"},
		{Quotes, "give `none` if \" is an ordinary character in cells (default it quotes them)"},
	}
}

// A layout says how bytes divide into rows and cells. Zero fields are still to be detected.
type layout struct {
	format     string
	delimiter  string
	headerLine int
	encoding   string
	noQuotes   bool
}

// A dialect is the parsed form of the reading options.
type dialect struct {
	layout
	notation
	dateOrder string
}

func parseDialect(options map[string]string) (dialect, error) {
	var d dialect
	for name, value := range options {
		if value == "" {
			continue
		}
		if err := d.set(name, value); err != nil {
			return d, err
		}
	}
	if d.format == "tsv" {
		d.format = CSV
		d.delimiter = cmp.Or(d.delimiter, "\t")
	}
	return d, nil
}

func (d *dialect) set(name, value string) error {
	oneOf := func(choices ...string) error {
		if slices.Contains(choices, value) {
			return nil
		}
		return fmt.Errorf("--%s is %.40q, but must be one of: %s", name, value, strings.Join(choices, ", "))
	}
	switch name {
	case Format:
		d.format = value
		return oneOf(CSV, "tsv", JSONL)
	case Delimiter:
		if value == "tab" || value == `\t` {
			value = "\t"
		}
		if utf8.RuneCountInString(value) != 1 || strings.ContainsAny(value, "\"\r\n\uFFFD") {
			return fmt.Errorf("--delimiter is %.40q, but must be tab or one character other than a quote", value)
		}
		d.delimiter = value
	case Decimal:
		switch value {
		case ".":
			value = point
		case ",":
			value = comma
		}
		d.decimal = value
		return oneOf(point, comma, plain)
	case HeaderLine:
		line, err := strconv.Atoi(value)
		if err != nil || line < 1 {
			return fmt.Errorf("--header-line is %.40q, but must be a line number from 1", value)
		}
		d.headerLine = line
	case DateOrder:
		d.dateOrder = value
		return oneOf(dayFirst, monthFirst, yearFirst, unixSeconds, unixMillis, excelDays)
	case Negatives:
		d.negatives = value
		return oneOf(accounting, "text")
	case Encoding:
		d.encoding = value
	case Quotes:
		d.noQuotes = true
		return oneOf("none")
	default:
		return fmt.Errorf("unknown reading option %.40q", name)
	}
	return nil
}

// complete reports whether l leaves nothing to detect.
func (l layout) complete() bool {
	return l.format == JSONL || l.format == CSV && l.delimiter != "" && l.headerLine != 0
}

// stored returns the options that re-read a cell with nothing left to detect.
// The format is not among them, since the selector states it.
func (l layout) stored(n notation) map[string]string {
	if l.format != CSV && l.encoding == "" {
		return nil
	}
	options := map[string]string{}
	if l.encoding != "" {
		options[Encoding] = l.encoding
	}
	if l.format == CSV {
		options[Delimiter] = l.delimiter
		options[HeaderLine] = strconv.Itoa(l.headerLine)
		options[Decimal] = n.decimal
		if n.negatives == accounting {
			options[Negatives] = accounting
		}
		if l.noQuotes {
			options[Quotes] = "none"
		}
	}
	return options
}
