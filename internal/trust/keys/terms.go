package keys

import (
	"errors"
	"strings"

	json "github.com/go-json-experiment/json/v1"
	"golang.org/x/mod/sumdb/note"

	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// Terms are what a revocation says besides its first cutoff. They are its record's value
// and not part of its body, so that a reader who does not know them still revokes the key.
// The value is a signed note:
//
//	docket revocation v1
//	revoked <key> <origin> <size> <root> [<origin> <size> <root>]...
//	heir <key>
//	[revoked ...]...
//
//	— <origin> <signature>
//
// The revoker's logs sign it. Whoever has stolen only the key cannot make those signatures.
type Terms struct {
	// Also are the cutoffs in the revoker's other ledgers.
	Also []verify.Checkpoint
	// Heir is the key that may extend the revocation.
	Heir record.Key
	// Upheld are the revocations that the key has made as an admin. They are repeated here
	// because a ledger no longer admits them once they are past the cutoff.
	Upheld []verify.Revocation

	sealed []byte // the signed note
}

const termsHeader = "docket revocation v1"

// Seal writes out a revocation's terms, and has a log sign them with each function.
func (c *Change) Seal(logs ...func(text string) ([]byte, error)) error {
	lines := []string{termsHeader, c.Line(), "heir " + c.Heir.String()}
	for _, upheld := range c.Upheld {
		lines = append(lines, upheld.String())
	}
	text := strings.Join(lines, "\n") + "\n"
	c.sealed = []byte(text + "\n")
	for _, sign := range logs {
		signed, err := sign(text)
		if err != nil {
			return err
		}
		c.sealed = append(c.sealed, signed[len(text)+1:]...)
	}
	return nil
}

// parseTerms returns no terms unless they are well formed, and are those of this revocation.
func (c Change) parseTerms(value record.Value) Terms {
	var sealed string
	if json.Unmarshal([]byte(value), &sealed) != nil {
		return Terms{}
	}
	_, err := note.Open([]byte(sealed), nil)
	unverified, ok := errors.AsType[*note.UnverifiedNoteError](err)
	if !ok {
		return Terms{}
	}
	lines := strings.Split(strings.TrimSuffix(unverified.Note.Text, "\n"), "\n")
	if len(lines) < 3 || lines[0] != termsHeader {
		return Terms{}
	}
	own, err := verify.ParseRevocation(lines[1])
	if err != nil || own.Key != c.Key || own.Cutoffs[0] != *c.Cutoff {
		return Terms{}
	}
	terms := Terms{Also: own.Cutoffs[1:], sealed: []byte(sealed)}
	heir, ok := strings.CutPrefix(lines[2], "heir ")
	if !ok || terms.Heir.UnmarshalText([]byte(heir)) != nil {
		return Terms{}
	}
	for _, line := range lines[3:] {
		upheld, err := verify.ParseRevocation(line)
		if err != nil {
			return Terms{}
		}
		terms.Upheld = append(terms.Upheld, upheld)
	}
	return terms
}
