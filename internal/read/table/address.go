package table

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// An Address names a cell:
//
//	csv:COLUMN[KEY=VALUE][KEY=VALUE][#2]
//
// A name or value may be quoted as a Go string, and must be if it holds a
// bracket or, in a name, an equals sign.
type Address struct {
	Format     string // CSV or JSONL
	Column     string
	Where      []Condition
	Occurrence int // among the matching rows, from 1; with 0 only one may match
}

// A Condition holds for a row that has exactly Text in the named column.
type Condition struct{ Column, Text string }

// ParseAddress reads what follows "csv:" or "jsonl:" in a selector.
func ParseAddress(format, text string) (Address, error) {
	malformed := fmt.Errorf(`write %s:COLUMN[KEY=VALUE], with "quotes" around a name or value that has a bracket`, format)
	heading, rest, ok := cutWord(text, "[")
	a := Address{Format: format, Column: Name(heading)}
	if !ok || a.Column == "" {
		return a, malformed
	}
	for rest != "" {
		if rest, ok = strings.CutPrefix(rest, "["); !ok {
			return a, malformed
		}
		if number, isLast := strings.CutSuffix(rest, "]"); isLast && strings.HasPrefix(number, "#") && !strings.Contains(number, "=") {
			var err error
			if a.Occurrence, err = strconv.Atoi(number[1:]); err != nil || a.Occurrence < 1 {
				return a, errors.New("rows are counted from [#1]")
			}
			break
		}
		var c Condition
		if c.Column, rest, ok = cutWord(rest, "=]"); !ok || !strings.HasPrefix(rest, "=") {
			return a, malformed
		}
		if c.Text, rest, ok = cutWord(rest[1:], "]"); !ok || !strings.HasPrefix(rest, "]") {
			return a, malformed
		}
		c.Column = Name(c.Column)
		rest = rest[1:]
		if c.Column == "" {
			return a, malformed
		}
		a.Where = append(a.Where, c)
	}
	return a, nil
}

// cutWord reads a quoted word, or a bare one up to any of the stops.
func cutWord(text, stops string) (word, rest string, ok bool) {
	if strings.HasPrefix(text, `"`) {
		quoted, err := strconv.QuotedPrefix(text)
		if err == nil {
			word, err = strconv.Unquote(quoted)
		}
		return word, text[len(quoted):], err == nil
	}
	end := strings.IndexAny(text, stops)
	if end < 0 {
		end = len(text)
	}
	return strings.TrimSpace(text[:end]), text[end:], true
}

// String returns a as a selector, in the one spelling that import writes.
func (a Address) String() string { return a.Format + ":" + quoteWord(a.Column) + a.row() }

// row returns the part of a that finds the row.
func (a Address) row() string {
	var text strings.Builder
	for _, c := range a.Where {
		text.WriteString("[" + quoteWord(c.Column) + "=" + quoteWord(c.Text) + "]")
	}
	if a.Occurrence > 0 {
		text.WriteString("[#" + strconv.Itoa(a.Occurrence) + "]")
	}
	return text.String()
}

func quoteWord(word string) string {
	odd := func(r rune) bool {
		return r == '[' || r == ']' || r == '=' || r == '"' || r == '\uFFFD' || !strconv.IsPrint(r)
	}
	if strings.ContainsFunc(word, odd) || word != strings.TrimSpace(word) {
		return strconv.Quote(word)
	}
	return word
}

// Method returns the versioned name of the reader for a.
func (a Address) Method() string { return a.Format + "@1" }

func (a Address) columns() []string {
	names := []string{a.Column}
	for _, c := range a.Where {
		names = append(names, c.Column)
	}
	return names
}
