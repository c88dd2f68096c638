package bpe

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/rangetable"
)

// assigned pins the version of Unicode. Package unicode follows the compiler, and
// a letter added later would give a recorded prompt other ids in a later build.
var assigned = rangetable.Assigned("15.0.0")

// pieces cuts text into the parts that are merged separately: each numeric
// character alone, and what lies between them by GPT-2's pattern.
func pieces(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for text != "" {
			length := prefixLength(text, func(r rune) bool { return !isNumber(r) })
			if length == 0 {
				_, length = utf8.DecodeRuneInString(text)
			}
			for segment := text[:length]; segment != ""; {
				end := firstPiece(segment)
				if !yield(segment[:end]) {
					return
				}
				segment = segment[end:]
			}
			text = text[length:]
		}
	}
}

// firstPiece returns the length of the match of
//
//	's|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+
//
// which package regexp cannot express. A number is always a segment by itself.
func firstPiece(segment string) int {
	for _, contraction := range [...]string{"'s", "'t", "'re", "'ve", "'m", "'ll", "'d"} {
		if strings.HasPrefix(segment, contraction) {
			return len(contraction)
		}
	}
	word := strings.TrimPrefix(segment, " ")
	if length := max(prefixLength(word, isLetter), prefixLength(word, isSymbol)); length > 0 {
		return len(segment) - len(word) + length
	}

	// White space leaves its last character to whatever follows.
	length := prefixLength(segment, unicode.IsSpace)
	if _, last := utf8.DecodeLastRuneInString(segment[:length]); length < len(segment) && length > last {
		return length - last
	}
	return length
}

func isLetter(r rune) bool { return unicode.IsLetter(r) && unicode.Is(assigned, r) }
func isNumber(r rune) bool { return unicode.IsNumber(r) && unicode.Is(assigned, r) }
func isSymbol(r rune) bool { return !isLetter(r) && !unicode.IsSpace(r) }

func prefixLength(text string, in func(rune) bool) int {
	return len(text) - len(strings.TrimLeftFunc(text, in))
}
