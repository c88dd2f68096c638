package record

import (
	"fmt"
	"strings"
	"unicode"
)

// A Kind says what a record is, and so what its body holds. It is 1 to 32
// characters: a lower-case ASCII letter, then letters, digits and hyphens.
type Kind string

func (k Kind) valid() bool {
	for i, c := range []byte(k) {
		letter := 'a' <= c && c <= 'z'
		if !letter && (i == 0 || c != '-' && (c < '0' || '9' < c)) {
			return false
		}
	}
	return 0 < len(k) && len(k) <= 32
}

// A Token is what one agent hands to another: "docket:<kind>:<id>".
type Token struct {
	Kind Kind // empty if the token was a bare id
	ID   ID
}

// String returns the token's canonical text, or the bare id if it has no kind.
func (t Token) String() string {
	if t.Kind == "" {
		return t.ID.String()
	}
	return "docket:" + string(t.Kind) + ":" + t.ID.String()
}

// ParseToken reads a token as a model may have copied it: in any letter case,
// without "docket:" or the kind, and amid spaces and punctuation.
func ParseToken(text string) (Token, error) {
	bare := strings.TrimFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	id := strings.TrimPrefix(strings.ToLower(bare), "docket:")

	var t Token
	if kind, rest, ok := strings.Cut(id, ":"); ok {
		t.Kind = Kind(kind)
		id = rest
		if !t.Kind.valid() {
			return Token{}, fmt.Errorf("%.100q is not a token: want docket:<kind>:<id>", text)
		}
	}
	if err := t.ID.UnmarshalText([]byte(id)); err != nil {
		return Token{}, fmt.Errorf("%.100q is not a token, because of its id: %w", text, err)
	}
	return t, nil
}

// MarshalText implements [encoding.TextMarshaler].
func (t Token) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText reads a token as [ParseToken] does.
func (t *Token) UnmarshalText(text []byte) (err error) {
	*t, err = ParseToken(string(text))
	return err
}
