// Package keys defines the records that rotate and revoke an author's key, and
// what they do to a receiver's trust.
package keys

import (
	"cmp"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// Kind is that of a key change. Its subject is the key, and its property says
// which change it is.
const Kind record.Kind = "key"

// The properties of a key change.
const (
	Rotation   = "rotation"
	Revocation = "revocation"
)

// Key changes cannot be evicted, so without these limits one stolen key could swell
// every receiver's trust for good.
const (
	// maxSuccessors is how many keys may descend from one that the receiver named.
	// More is an error: to pass over a successor would be to lose what it revoked.
	maxSuccessors = 256
	// maxCutoffs is how often a key may revoke itself before all that it signed is void.
	maxCutoffs = 8
	maxOrigin  = 128
)

type body struct {
	Next    record.Key    `cbor:"next,omitzero"`
	Consent []byte        `cbor:"consent,omitempty"`
	Origin  string        `cbor:"origin,omitempty"`
	Size    int64         `cbor:"size,omitempty"`
	Root    record.Digest `cbor:"root,omitzero"`
	Reason  string        `cbor:"reason,omitempty"`
}

// A Change is a well-formed rotation or revocation.
type Change struct {
	Key    record.Key
	Next   record.Key         // of a rotation
	Cutoff *verify.Checkpoint // of a revocation
	Reason string

	consent []byte // Next's signature
}

// Rotate returns the change by which next succeeds a key. Next signs it too, or
// anyone could give another's key their own name and restrictions.
func Rotate(key record.Key, next ed25519.PrivateKey) Change {
	c := Change{Key: key, Next: record.Key(next[ed25519.SeedSize:])}
	c.consent = ed25519.Sign(next, c.succession())
	return c
}

func (c Change) succession() []byte { return append([]byte("docket rotation v1\n"), c.Key[:]...) }

// Record returns the change, ready to be signed.
func (c Change) Record() (*record.Record, error) {
	r, b := &record.Record{Kind: Kind, Subject: c.Key.String(), Property: Rotation}, body{Next: c.Next, Consent: c.consent, Reason: c.Reason}
	if c.Cutoff != nil {
		r.Property, b.Origin, b.Size, b.Root = Revocation, c.Cutoff.Origin, c.Cutoff.Size, c.Cutoff.Root
	}
	return r, r.SetBody(b)
}

// Parse returns false for any record but a well-formed key change.
func Parse(r *record.Record) (c Change, ok bool) {
	var b body
	if r.Kind != Kind || r.Version != record.Version || r.DecodeBody(&b) != nil || c.Key.UnmarshalText([]byte(r.Subject)) != nil {
		return c, false
	}
	switch c.Reason = b.Reason; r.Property {
	case Rotation:
		c.Next, c.consent = b.Next, b.Consent
		return c, c.Key == r.Author && ed25519.Verify(c.Next[:], c.succession(), c.consent)
	case Revocation:
		c.Cutoff = &verify.Checkpoint{Origin: b.Origin, Size: b.Size, Root: b.Root}
		// The origin becomes a word of a trust line, and must not become more.
		_, err := verify.ParseTrust(c.Line())
		return c, err == nil && len(b.Origin) <= maxOrigin && !strings.ContainsAny(b.Origin, " \t\r\n")
	}
	return c, false
}

// Line returns a revocation as a line of a trust file.
func (c Change) Line() string {
	return fmt.Sprintf("revoked %s %s %d %s", c.Key, c.Cutoff.Origin, c.Cutoff.Size, base64.StdEncoding.EncodeToString(c.Cutoff.Root[:]))
}

// A Logged is a change in a ledger.
type Logged struct {
	Change
	*ledger.Stored
}

// All returns a ledger's key changes in log order, whoever signed them.
func All(v *ledger.View) (all []Logged, _ error) {
	for s, err := range v.Scan(Kind, 0) {
		if err != nil {
			return nil, err
		}
		if c, ok := Parse(s.Record); ok {
			all = append(all, Logged{c, s})
		}
	}
	return all, nil
}

// MayRevokeItself returns an error if one more revocation by the key itself would
// void all that it signed, whatever its cutoff.
func MayRevokeItself(v *ledger.View, key record.Key) error {
	all, err := All(v)
	own := slices.DeleteFunc(all, func(c Logged) bool { return c.Cutoff == nil || c.Author != key || c.Key != key })
	if len(own) >= maxCutoffs {
		return fmt.Errorf("%s has revoked itself %d times, and once more would void all that it signed: if you mean that, give --log-size 0", key, len(own))
	}
	return err
}

// Apply returns the text of a trust, followed by the lines that a ledger's key
// changes add to it.
//
// A revocation counts if the key itself or an admin signed it. It only takes trust
// away, so it goes on counting if the ledger revokes that admin too: otherwise one
// stolen key could bring back another. A rotation counts if it is under its key's
// cutoffs, and gives the next key the lines of the old.
func Apply(v *ledger.View, text string) (string, error) {
	all, err := All(v)
	if len(all) == 0 {
		return text, err
	}
	rotated, err := rotate(v, all, text)
	if err != nil {
		return "", err
	}
	j, err := newJudge(v, rotated)
	if err != nil {
		return "", err
	}
	own := map[record.Key]int{}
	for _, c := range all {
		entitled := c.Author == c.Key && own[c.Key] <= maxCutoffs || c.Author != c.Key && j.trust.Has("admin", c.Author)
		if c.Cutoff == nil || !entitled || !j.signed(c.Stored) {
			continue
		}
		if c.Author == c.Key {
			if own[c.Key]++; own[c.Key] > maxCutoffs {
				c.Cutoff = &verify.Checkpoint{Origin: c.Cutoff.Origin, Root: sha256.Sum256(nil)}
			}
		}
		text = with(text, c.Line())
	}
	if j.err != nil {
		return "", j.err
	}
	return rotate(v, all, text)
}

// rotate follows rotations until no key is left to gain a line. They may have
// reached the ledger in any order.
func rotate(v *ledger.View, all []Logged, text string) (string, error) {
	waiting := slices.DeleteFunc(slices.Clone(all), func(c Logged) bool { return c.Cutoff != nil })
	founders, successors := map[record.Key]record.Key{}, map[record.Key]int{}
	for before := -1; len(waiting) > 0 && len(waiting) != before; {
		j, err := newJudge(v, text)
		if err != nil {
			return "", err
		}
		before = len(waiting)
		waiting = slices.DeleteFunc(waiting, func(c Logged) bool {
			if j.err != nil || !j.signed(c.Stored) {
				return false
			}
			founder := cmp.Or(founders[c.Key], c.Key)
			if successors[founder]++; successors[founder] > maxSuccessors {
				j.err = fmt.Errorf("more than %d rotations follow from key %s: add its owner's `docket whoami` to your trust or, if it was stolen, the line that `docket key revoke %[2]s --log-size N` prints for its owner or an admin", maxSuccessors, founder)
			}
			if !j.knows(c.Next) {
				founders[c.Next] = founder
			}
			text = with(text, inherited(text, c.Change)...)
			return true
		})
		if j.err != nil {
			return "", j.err
		}
	}
	return text, nil
}

// inherited returns the lines that give a key a role, for its successor. Roles
// that restrict a key are among them, so that a rotation is no way out.
func inherited(text string, c Change) (lines []string) {
	for line := range strings.Lines(text) {
		words := strings.Fields(strings.TrimPrefix(line, "\ufeff"))
		if len(words) > 1 && strings.EqualFold(words[1], c.Key.String()) && slices.Contains([]string{"author", "admin", "device"}, words[0]) {
			words[1] = c.Next.String()
			lines = append(lines, strings.Join(words, " "))
		}
	}
	return lines
}

// with adds the lines that text lacks. Were they repeated, each rotation of a
// cycle would double them.
func with(text string, lines ...string) string {
	for _, line := range lines {
		if line = "\n" + line + "\n"; !strings.Contains(text, line) {
			text += line
		}
	}
	return text
}

// A judge runs the signature rung under one trust.
type judge struct {
	trust    *verify.Trust
	evidence *ledger.Evidence
	err      error // a change that cannot be read must not pass for one that does not count
}

func newJudge(v *ledger.View, text string) (*judge, error) {
	trust, err := verify.ParseTrust(text)
	if err != nil {
		return nil, err
	}
	evidence, err := v.Evidence(trust)
	return &judge{trust: trust, evidence: evidence}, err
}

func (j *judge) knows(key record.Key) bool {
	_, known := j.trust.Author(key)
	return known
}

func (j *judge) signed(s *ledger.Stored) bool {
	if !j.knows(s.Author) { // or each step down a chain would verify all that follow it
		return false
	}
	entry, batch, err := j.evidence.Entry(s.ID)
	if err != nil {
		j.err = err
		return false
	}
	_, findings := verify.CheckBatch(&verify.Batch{Head: batch.Head, Logs: batch.Logs, Entries: []*verify.Entry{entry}}, j.trust)
	return findings[0].Status == verify.Pass
}
