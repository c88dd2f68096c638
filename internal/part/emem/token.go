package emem

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/docket/docket/internal/compute/cell64"
	"github.com/docket/docket/record"
)

// The kinds of token that can be checked.
const (
	factToken   = "fact"
	bundleToken = "bundle"
	stateToken  = "state"
	traceToken  = "trace"
)

// A Token is one of emem's tokens. Besides its id, that of a fact says what the
// record is about, and a check holds it to that.
type Token struct {
	Kind string
	ID   string

	cell   string // empty in a bare cid
	spoken string // in the readable form, LAT,LNG@DAY@BAND
}

// String returns the token as emem writes it.
func (t Token) String() string {
	switch {
	case t.spoken != "":
		return "emem:fact:" + t.spoken + ":" + t.ID
	case t.cell != "":
		return "emem:fact:" + t.cell + ":" + t.ID
	case t.Kind == factToken:
		return t.ID
	}
	return "emem:" + t.Kind + ":" + t.ID
}

// Cell returns the cell that a fact's token names, or "".
func (t Token) Cell() string {
	if t.spoken == "" {
		return t.cell
	}
	cell, _, _, _ := t.claims() // ParseToken has checked it
	return cell
}

// unprefixed returns what follows "emem:", with the old prefixes spelled out.
func unprefixed(text string) (string, bool) {
	text = strings.TrimFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	prefix, rest, found := strings.Cut(text, ":")
	kind, known := map[string]string{"emem": "", "memt": "fact:", "memb": "bundle:", "meme": "entity:"}[strings.ToLower(prefix)]
	return kind + rest, found && known
}

// IsToken reports whether text has the prefix of an emem token.
func IsToken(text string) bool {
	_, ok := unprefixed(text)
	return ok
}

// ParseToken reads a token, or the bare cid of a record, amid punctuation. Letter
// case matters only in a cell's name.
func ParseToken(text string) (Token, error) {
	rest, prefixed := unprefixed(text)
	if bare, err := record.ParseToken(text); !prefixed && err == nil && bare.Kind == "" {
		return Token{Kind: factToken, ID: bare.ID.String()}, nil
	}
	parts := strings.Split(rest, ":")
	t := Token{Kind: strings.ToLower(parts[0]), ID: strings.ToLower(parts[len(parts)-1])}
	var err error
	switch {
	case prefixed && len(parts) == 3 && t.Kind == factToken:
		_, err = parseCID(t.ID)
		err = cmp.Or(err, t.setPlace(parts[1]))
	case prefixed && len(parts) == 2 && (t.Kind == factToken || t.Kind == stateToken || t.Kind == traceToken):
		_, err = parseCID(t.ID)
	case prefixed && len(parts) == 2 && t.Kind == bundleToken:
		if raw, _ := unbase32(t.ID); len(raw) != 16 {
			err = errors.New("a bundle's id is 26 characters of base32")
		}
	default:
		return Token{}, fmt.Errorf("%.100q is not the token of an emem fact, bundle, state or trace", text)
	}
	if err != nil {
		return Token{}, fmt.Errorf("%.150q is not an emem token: %w", text, err)
	}
	return t, nil
}

func (t *Token) setPlace(place string) error {
	if !strings.Contains(place, "@") {
		t.cell = place
		_, err := cell64.Parse(place)
		return err
	}
	t.spoken = place
	_, _, _, err := t.claims()
	return err
}

// claims returns what the readable form says.
func (t Token) claims() (cell string, day record.When, band string, err error) {
	point, rest, _ := strings.Cut(t.spoken, "@")
	date, band, _ := strings.Cut(rest, "@")
	lat, lng, err := cell64.ParsePoint(point)
	if err != nil {
		return "", day, "", err
	}
	day, err = record.ParseWhen(date)
	return cell64.At(lat, lng).String(), day, strings.ReplaceAll(band, "~", "."), err
}
