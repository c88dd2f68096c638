package table

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"
)

// A scanner divides decoded text into lines and delimited records.
//
// encoding/csv would not do: strict, it refuses the cell 5" pipe; lazy, it lets
// an unclosed quote swallow the rest of the file; and it cannot bound a row.
type scanner struct {
	lines  *bufio.Scanner
	number int // of the line last read
	cells  []string
	// shifts says where another program would first put cells in other columns.
	shifts error
}

func newScanner(text io.Reader) *scanner {
	lines := bufio.NewScanner(text)
	lines.Buffer(nil, MaxRowSize)
	return &scanner{lines: lines}
}

// line returns the next line, or io.EOF.
func (s *scanner) line() (string, error) {
	if !s.lines.Scan() || s.lines.Err() != nil {
		switch err := s.lines.Err(); {
		case errors.Is(err, bufio.ErrTooLong):
			return "", fmt.Errorf("line %d is over a row's limit of %d MiB", s.number+1, MaxRowSize>>20)
		case err != nil:
			return "", err
		}
		return "", io.EOF
	}
	s.number++
	line := s.lines.Text()
	if strings.IndexByte(line, 0) >= 0 {
		return "", fmt.Errorf("line %d has a NUL byte: export the table as CSV, or pass --encoding utf-16le if it is that", s.number)
	}
	if !utf8.ValidString(line) {
		return "", fmt.Errorf("line %d is not UTF-8 text (%.40q): "+
			"export the table as CSV in UTF-8, or pass --encoding, such as windows-1252", s.number, line)
	}
	return line, nil
}

// record returns the trimmed cells of the next record, which are valid until
// the next call, or io.EOF.
func (s *scanner) record(l layout) ([]string, error) {
	rest, err := s.line()
	if err != nil {
		return nil, err
	}
	s.cells = s.cells[:0]
	room := MaxRowSize
	for more := true; more; {
		var cell string
		if inner, quoted := strings.CutPrefix(skipPadding(rest, l), `"`); quoted && !l.noQuotes {
			padded := rest[0] == ' '
			if cell, rest, err = s.quoted(inner, &room); err != nil {
				return nil, err
			}
			if padded && s.shifts == nil && strings.ContainsAny(cell, l.delimiter+"\n") {
				s.shifts = fmt.Errorf("line %d has a space before an opening quote, so that other programs would split that cell: "+
					"remove the space", s.number)
			}
			rest, more = strings.CutPrefix(skipPadding(rest, l), l.delimiter)
			if !more && strings.TrimSpace(rest) != "" {
				return nil, fmt.Errorf("line %d: %.40q follows a closing quote: double the quotes inside a cell, or pass --quotes none",
					s.number, rest)
			}
		} else {
			cell, rest, more = strings.Cut(rest, l.delimiter)
		}
		s.cells = append(s.cells, strings.TrimSpace(cell))
	}
	return s.cells, nil
}

func skipPadding(text string, l layout) string {
	if l.delimiter == " " {
		return text
	}
	return strings.TrimLeft(text, " ")
}

// quoted reads a cell from just after its opening quote, over as many lines as
// it takes and as room has bytes left for.
func (s *scanner) quoted(text string, room *int) (cell, rest string, err error) {
	opened := s.number
	var content strings.Builder
	for {
		part, after, found := strings.Cut(text, `"`)
		content.WriteString(part)
		switch {
		case found && strings.HasPrefix(after, `"`):
			content.WriteByte('"')
			text = after[1:]
		case found:
			return content.String(), after, nil
		default:
			content.WriteByte('\n')
			text, err = s.line()
			*room -= len(text) + 1
			if *room < 0 || errors.Is(err, io.EOF) {
				return "", "", fmt.Errorf("line %d: a quote is not closed within the file or a row's %d bytes: "+
					"close it, or pass --quotes none", opened, MaxRowSize)
			}
			if err != nil {
				return "", "", err
			}
		}
	}
}
