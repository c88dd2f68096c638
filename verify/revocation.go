package verify

import (
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/docket/docket/internal/base/merkle"
	"github.com/docket/docket/record"
)

// A Revocation is a "revoked" line of a trust file. It leaves valid only those batches of
// a key that are under one of its cutoffs. There is a cutoff for each log that the key's
// owner vouches for.
type Revocation struct {
	Key     record.Key
	Cutoffs []Checkpoint
}

// String returns the line, without a line feed.
func (r Revocation) String() string {
	words := []string{"revoked", r.Key.String()}
	for _, c := range r.Cutoffs {
		words = append(words, c.Origin, fmt.Sprint(c.Size), base64.StdEncoding.EncodeToString(c.Root[:]))
	}
	return strings.Join(words, " ")
}

// ParseRevocation reads what [Revocation.String] returns, and no other spelling.
func ParseRevocation(line string) (Revocation, error) {
	trust, err := ParseTrust(line)
	if err != nil {
		return Revocation{}, err
	}
	for _, revocations := range trust.revocations {
		if revocations[0].String() == line {
			return revocations[0], nil
		}
	}
	return Revocation{}, errors.New("not a revoked line")
}

func (p *trustParser) revoke(key record.Key, words []string) error {
	revocation := Revocation{Key: key}
	for lines := range slices.Chunk(words, 3) {
		cutoff, err := parseCheckpoint(strings.Join(lines, "\n") + "\n")
		if err != nil {
			return fmt.Errorf("bad cutoff: %w", err)
		}
		revocation.Cutoffs = append(revocation.Cutoffs, cutoff)
	}
	p.revocations[key] = append(slices.Clip(p.revocations[key]), revocation)
	return nil
}

// Revocations returns the revocations of a key. A batch must satisfy each of them.
func (t *Trust) Revocations(key record.Key) []Revocation { return slices.Clone(t.revocations[key]) }

// Cutoffs returns the cutoffs of all the revocations of a key.
func (t *Trust) Cutoffs(key record.Key) (all []Checkpoint) {
	for _, revocation := range t.revocations[key] {
		all = append(all, revocation.Cutoffs...)
	}
	return all
}

// Spares reports whether the batch is proven under one of the cutoffs. Only a log can say
// what came before one: whoever holds the key can write any time into a record.
func (r Revocation) Spares(b *Batch) bool {
	leaf := tlog.RecordHash(b.Head)
	for _, cutoff := range r.Cutoffs {
		for _, in := range b.Logs {
			if merkle.Verify(in.Path, leaf, in.Index, cutoff.Size, cutoff.Root, nil) == nil {
				return true
			}
		}
	}
	return false
}
