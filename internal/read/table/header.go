package table

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// delimiters are those that a table may have without saying so.
const delimiters = ",;\t|"

// The header is looked for within this much of a file.
const (
	headerSearchLines = 100
	headerSearchBytes = MaxRowSize
)

// detect fills in the parts of l that the options did not give, from the start of the
// text. The header is the first line that has the wanted columns, split at the
// delimiter that gives it the most cells.
func (l layout) detect(start []byte, wanted []string) (layout, error) {
	if l.format == "" && l.delimiter == "" && looksLikeJSON(start) {
		l.format = JSONL
		return l, nil
	}
	l.format = CSV
	candidates := strings.Split(delimiters, "")
	if l.delimiter != "" {
		candidates = []string{l.delimiter}
	}
	var best headerGuess   // has the wanted columns
	var likely headerGuess // is quoted in the error if no line has them
	var malformed error
	for line := 1; len(start) > 0 && line <= cmp.Or(l.headerLine, headerSearchLines); line++ {
		if line >= l.headerLine {
			guesses, err := l.guessHeader(start, line, candidates)
			malformed = cmp.Or(malformed, err)
			for _, guess := range guesses {
				if len(guess.cells) > len(best.cells) && hasColumns(guess.cells, wanted) {
					best = guess
				}
				if len(guess.cells) > len(likely.cells) && (len(likely.cells) < 2 || likely.headerLine == line) {
					likely = guess
				}
			}
		}
		// A lone cell may be a title that repeats a column's name.
		if len(best.cells) > 1 {
			break
		}
		_, start, _ = bytes.Cut(start, []byte("\n"))
	}
	switch {
	case len(best.cells) > 0:
		return best.layout, nil
	case malformed != nil:
		return l, malformed
	case len(likely.cells) == 0:
		return l, fmt.Errorf("%w: the table is empty, or has no header where --header-line says", ErrNoMatch)
	}
	return l, noColumn(wanted, likely.headerLine, likely.cells)
}

// looksLikeJSON reports whether one of the first lines opens an object. Those
// before it are then errors, which the reader of JSON Lines explains best.
func looksLikeJSON(start []byte) bool {
	lines := bytes.SplitN(bytes.TrimSpace(start), []byte("\n"), 3)
	return slices.ContainsFunc(lines[:min(2, len(lines))], func(line []byte) bool {
		rest, opens := bytes.CutPrefix(bytes.TrimLeft(line, "[ \t"), []byte("{"))
		rest = bytes.TrimSpace(rest)
		return opens && (len(rest) == 0 || rest[0] == '"' || rest[0] == '}')
	})
}

// A headerGuess is a layout with the headings, other than empty ones, it gives.
type headerGuess struct {
	layout
	cells []string
}

// guessHeader splits the record that starts text at each delimiter. It fails
// if none can split it.
func (l layout) guessHeader(text []byte, line int, delimiters []string) (guesses []headerGuess, err error) {
	for _, delimiter := range delimiters {
		l.delimiter = delimiter
		l.headerLine = line
		s := newScanner(bytes.NewReader(text))
		s.number = line - 1
		var cells []string
		cells, err = s.record(l)
		if err == nil {
			cells = slices.DeleteFunc(cells, func(cell string) bool { return cell == "" })
			guesses = append(guesses, headerGuess{l, cells})
		}
	}
	if len(guesses) > 0 {
		return guesses, nil
	}
	return nil, err
}

func hasColumns(cells, wanted []string) bool {
	for _, heading := range wanted {
		name := Name(heading)
		if !slices.ContainsFunc(cells, func(cell string) bool { return Name(cell) == name }) {
			return false
		}
	}
	return true
}
