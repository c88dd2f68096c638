// Package shell converts between a command line and its words.
package shell

import (
	"slices"
	"strings"
)

// Split splits a line as a POSIX shell does, without expanding anything.
// It fails on an open quote, and on operators, which make it more than one command.
func Split(line string) (words []string, ok bool) {
	var word strings.Builder
	var quote byte
	started := false
	line = strings.TrimLeft(strings.TrimRight(line, "\r\n"), "\r\n")
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case quote != 0 && c == quote:
			quote = 0
		case c == '\\' && i+1 < len(line) && (quote == 0 || quote == '"' && strings.IndexByte("\"\\$`", line[i+1]) >= 0):
			i++
			word.WriteByte(line[i])
			started = true
		case quote != 0:
			word.WriteByte(c)
		case c == '\'' || c == '"':
			quote = c
			started = true
		case strings.IndexByte(";&|<>()`\n", c) >= 0:
			return nil, false
		case c != ' ' && c != '\t':
			word.WriteByte(c)
			started = true
		case started:
			words = append(words, word.String())
			started = false
			word.Reset()
		}
	}
	if started {
		words = append(words, word.String())
	}
	return words, quote == 0
}

// Join returns the line that [Split] reads back as words.
func Join(words []string) string {
	quoted := slices.Clone(words)
	for i, word := range words {
		if word == "" || strings.ContainsAny(word, " \t\r\n\"'\\$`;&|<>()*?[]{}#~!") {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
