package verify

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
)

// A Checkpoint is the state of a log, as https://c2sp.org/tlog-checkpoint
// defines it.
type Checkpoint struct {
	Origin string
	Size   int64
	Root   [32]byte
}

// String returns the text that a log signs.
func (c Checkpoint) String() string {
	return c.Origin + "\n" + strconv.FormatInt(c.Size, 10) + "\n" + base64.StdEncoding.EncodeToString(c.Root[:]) + "\n"
}

// parseCheckpoint reads the first three lines of text.
func parseCheckpoint(text string) (Checkpoint, error) {
	if lines := strings.SplitN(text, "\n", 4); len(lines) == 4 {
		c := Checkpoint{Origin: lines[0]}
		c.Size, _ = strconv.ParseInt(lines[1], 10, 64)
		root, _ := base64.StdEncoding.DecodeString(lines[2])
		copy(c.Root[:], root)
		// Writing it again rules out every malformed or second spelling.
		if c.Size >= 0 && strings.HasPrefix(text, c.String()) {
			return c, nil
		}
	}
	return Checkpoint{}, errors.New("a checkpoint is an origin, a size and a base64 root")
}

var errUntrustedLog = errors.New("is not trusted")

// open returns the checkpoint in a note that a trusted log has signed, and that
// log's key.
func (t *Trust) open(signed []byte) (Checkpoint, string, error) {
	origin, _, _ := bytes.Cut(signed, []byte("\n"))
	logs := t.logs[string(origin)]
	if len(logs) == 0 {
		return Checkpoint{}, "", fmt.Errorf("log %.100q %w", origin, errUntrustedLog)
	}
	for _, log := range logs {
		if opened, err := note.Open(signed, note.VerifierList(log.verifier)); err == nil {
			checkpoint, err := parseCheckpoint(opened.Text)
			return checkpoint, log.key, err
		}
	}
	return Checkpoint{}, "", fmt.Errorf("the checkpoint of %q does not bear the trusted key's signature", origin)
}

// OpenCheckpoint returns a signed checkpoint's content if a trusted log signed it.
func (t *Trust) OpenCheckpoint(signed []byte) (Checkpoint, error) {
	checkpoint, _, err := t.open(signed)
	return checkpoint, err
}

// LogSigned reports whether a trusted log has signed a note.
func (t *Trust) LogSigned(signed []byte) bool {
	for _, logs := range t.logs {
		for _, log := range logs {
			if _, err := note.Open(signed, note.VerifierList(log.verifier)); err == nil {
				return true
			}
		}
	}
	return false
}
