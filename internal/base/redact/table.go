package redact

import (
	"encoding/csv"
	"strings"
)

const (
	columnRule = "column"
	// maxHeader is how far a table's header may reach to either side of a column's name, in bytes.
	maxHeader = 1 << 10
)

// table finds the cells under a column that is named as a password or a key, as in the
// export of a password manager. The name ends at end, in a line that may be the header.
func (s *scanner) table(end int) {
	if end < s.read[columnRule] || strings.IndexByte(",;\t\"\r\n", s.at(end)) < 0 {
		return
	}
	if s.read == nil {
		s.read = map[string]int{}
	}
	from := max(end-maxHeader, 0)
	start := from + strings.LastIndexByte(s.text[from:end], '\n') + 1
	rest, _, hasRows := strings.Cut(s.text[end:min(end+maxHeader, len(s.text))], "\n")
	s.read[columnRule] = end + len(rest)
	if !hasRows {
		return
	}
	delimiter, columns := columnsOf(s.text[start : end+len(rest)])
	if columns == nil {
		return
	}

	start = end + len(rest) + 1
	rows := csv.NewReader(strings.NewReader(s.text[start:]))
	rows.Comma = rune(delimiter)
	rows.FieldsPerRecord = len(columns)
	rows.LazyQuotes = true
	rows.ReuseRecord = true
	for {
		at := start + int(rows.InputOffset())
		cells, err := rows.Read()
		rowEnd := start + int(rows.InputOffset())
		if err != nil { // the table ends with the text, or at a line with other columns
			if rowEnd-at > maxHeader {
				s.read[columnRule] = rowEnd // so that an open quote is not followed again from each later header
			}
			return
		}
		s.read[columnRule] = rowEnd
		for i, cell := range cells {
			written := cell
			if !strings.Contains(s.text[at:rowEnd], written) {
				written = strings.ReplaceAll(cell, `"`, `""`)
			}
			offset := strings.Index(s.text[at:rowEnd], written)
			if offset < 0 {
				continue
			}
			at += offset + len(written)
			if columns[i] >= secretName && cell != "" && isSecretLiteral(columns[i], cell) {
				s.found = append(s.found, span{at - len(written), at, columnRule})
			}
		}
	}
}

// columnsOf judges each name of a header. It returns none for a line that may be code or prose.
func columnsOf(line string) (delimiter byte, columns []sensitivity) {
	first := strings.IndexAny(line, ",;\t")
	if first < 0 || strings.ContainsAny(line, "=(){}[]<>:") {
		return 0, nil
	}
	line = strings.TrimLeft(line[:first], "\ufeff+") + line[first:] // a diff adds the plus
	delimiter = line[strings.IndexAny(line, ",;\t")]
	for name := range strings.SplitSeq(line, string(delimiter)) {
		name = strings.Trim(name, "\"\r")
		if name == "" || name[0] < 0x80 && !is(name[0], letter) {
			return 0, nil
		}
		columns = append(columns, sensitivityOf(name))
	}
	return delimiter, columns
}
