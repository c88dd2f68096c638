// Package witness is both sides of https://c2sp.org/tlog-witness. A witness
// cosigns a log's checkpoint only if it extends the last one that it cosigned, so
// a log cannot show two histories to receivers who share a witness.
package witness

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/tlog"
)

const (
	maxProof   = 63        // hashes
	maxMessage = 256 << 10 // bytes: room for a checkpoint with many post-quantum cosignatures
	sizeType   = "text/x.tlog.size"
)

// A request is the body of add-checkpoint:
//
//	old 20852014
//	PlRNCrwHpqhGrupue0L7gxbjbMiKA9temvuZZDDpkaw=
//
//	example.com/log
//	20852163
//	…
type request struct {
	old        int64
	proof      tlog.TreeProof
	checkpoint []byte
}

func (r request) encode() []byte {
	body := fmt.Appendf(nil, "old %d\n", r.old)
	for _, hash := range r.proof {
		body = append(base64.StdEncoding.AppendEncode(body, hash[:]), '\n')
	}
	return append(append(body, '\n'), r.checkpoint...)
}

func parseRequest(body []byte) (r request, err error) {
	head, checkpoint, _ := bytes.Cut(body, []byte("\n\n"))
	lines := strings.Split(string(head), "\n")
	r.checkpoint = checkpoint
	r.old, _ = strconv.ParseInt(strings.TrimPrefix(lines[0], "old "), 10, 64)
	for _, line := range lines[1:] {
		hash, _ := tlog.ParseHash(line)
		r.proof = append(r.proof, hash)
	}
	// Writing it again rules out every malformed or second spelling.
	if r.old < 0 || len(r.proof) > maxProof || !bytes.Equal(r.encode(), body) {
		return r, errors.New("the body must be `old SIZE`, up to 63 hashes, an empty line and a checkpoint")
	}
	return r, nil
}

// policyLines returns the words after a keyword, for each line of a trust file
// that starts with it. The file has been validated.
func policyLines(policy, keyword string) (lines [][]string) {
	for line := range strings.Lines(policy) {
		words := strings.FieldsFunc(strings.TrimPrefix(line, "\ufeff"), func(r rune) bool { return strings.ContainsRune(" \t\r\n", r) })
		if len(words) > 1 && words[0] == keyword {
			lines = append(lines, words[1:])
		}
	}
	return lines
}
