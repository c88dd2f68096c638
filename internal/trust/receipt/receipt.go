// Package receipt defines a log's signed statement of how it answered a question.
// It is a C2SP signed note, whose first line no checkpoint can have:
//
//	docket read receipt v1
//	<origin>
//	<size>
//	<base64 of the root>
//	<the time of the answer, in RFC 3339>
//	<the question, as JSON>
//	<a token that was returned, on each further line>
package receipt

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"

	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

const header = "docket read receipt v1"

// MaxSize is the limit on a receipt, in bytes.
const MaxSize = 64 << 20

// A Receipt binds a question to its answer at one state of a log.
type Receipt struct {
	Log      verify.Checkpoint
	Time     string
	Question string
	Tokens   []record.Token
}

// Text returns what the log signs.
func (r *Receipt) Text() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s\n%s%s\n%s\n", header, r.Log, r.Time, r.Question)
	for _, token := range r.Tokens {
		text.WriteString(token.String() + "\n")
	}
	return text.String()
}

// ErrForged means that a receipt does not bear the signature of the log.
var ErrForged = errors.New("the log has not signed this receipt")

// Open returns a receipt if one of the logs' keys has signed it.
func Open(signed string, logs ...string) (*Receipt, error) {
	signed = strings.TrimSpace(strings.ReplaceAll(signed, "\r\n", "\n")) + "\n"
	if !strings.HasPrefix(signed, header+"\n") {
		return nil, errors.New("this is not a read receipt; `docket recall --receipt FILE` writes one")
	}
	for _, log := range logs {
		verifier, err := note.NewVerifier(log)
		if err != nil {
			return nil, err
		}
		if n, err := note.Open([]byte(signed), note.VerifierList(verifier)); err == nil {
			return parse(n.Text, verifier.Name())
		}
	}
	return nil, ErrForged
}

func parse(text, origin string) (*Receipt, error) {
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	if len(lines) < 6 {
		return nil, errMalformed
	}
	r := &Receipt{Log: verify.Checkpoint{Origin: origin}, Time: lines[4], Question: lines[5]}
	r.Log.Size, _ = strconv.ParseInt(lines[2], 10, 64)
	root, _ := base64.StdEncoding.DecodeString(lines[3])
	copy(r.Log.Root[:], root)
	for _, line := range lines[6:] {
		token, _ := record.ParseToken(line)
		r.Tokens = append(r.Tokens, token)
	}
	// A field that did not parse above is written differently here.
	if r.Text() != text || r.Log.Size < 0 {
		return nil, errMalformed
	}
	return r, nil
}

var errMalformed = errors.New("the receipt is signed, but malformed")
