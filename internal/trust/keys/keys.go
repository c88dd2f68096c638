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

// Key changes cannot be evicted. Without these limits, one stolen key could add any
// number of lines to every receiver's trust, permanently.
const (
	// maxSuccessors is how many keys may descend from one that the receiver named.
	// More is an error, because ignoring a successor would also ignore its revocations.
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
	c.consent = ed25519.Sign(next, c.consentMessage())
	return c
}

// consentMessage is what the next key signs.
func (c Change) consentMessage() []byte { return append([]byte("docket rotation v1\n"), c.Key[:]...) }

// Record returns the change, ready to be signed.
func (c Change) Record() (*record.Record, error) {
	r := &record.Record{Kind: Kind, Subject: c.Key.String(), Property: Rotation}
	b := body{Next: c.Next, Consent: c.consent, Reason: c.Reason}
	if c.Cutoff != nil {
		r.Property = Revocation
		b.Origin, b.Size, b.Root = c.Cutoff.Origin, c.Cutoff.Size, c.Cutoff.Root
	}
	return r, r.SetBody(b)
}

// Parse returns false for any record but a well-formed key change.
func Parse(r *record.Record) (c Change, ok bool) {
	var b body
	if r.Kind != Kind || r.Version != record.Version || r.DecodeBody(&b) != nil || c.Key.UnmarshalText([]byte(r.Subject)) != nil {
		return c, false
	}
	c.Reason = b.Reason
	switch r.Property {
	case Rotation:
		c.Next, c.consent = b.Next, b.Consent
		return c, c.Key == r.Author && ed25519.Verify(c.Next[:], c.consentMessage(), c.consent)
	case Revocation:
		c.Cutoff = &verify.Checkpoint{Origin: b.Origin, Size: b.Size, Root: b.Root}
		// The origin is written into a trust line, where white space would let it add words or lines.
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
		return fmt.Errorf("%s has revoked itself %d times, and once more would void all that it signed: "+
			"if you mean that, give --log-size 0", key, len(own))
	}
	return err
}

// Apply returns the text of a trust, followed by the lines that a ledger's key
// changes add to it.
//
// A revocation counts if the key itself or an admin signed it. It still counts if the
// ledger revokes that admin too, or else one stolen key could restore another.
//
// A rotation counts unless the old key signed it after its revocation's cutoff. It
// gives the next key the trust lines of the old one.
func Apply(v *ledger.View, text string) (string, error) {
	all, err := All(v)
	if len(all) == 0 {
		return text, err
	}
	rotated, err := rotate(v, all, text)
	if err != nil {
		return "", err
	}
	check, err := newChecker(v, rotated)
	if err != nil {
		return "", err
	}
	own := map[record.Key]int{}
	for _, c := range all {
		entitled := c.Author == c.Key && own[c.Key] <= maxCutoffs || c.Author != c.Key && check.trust.Has("admin", c.Author)
		if c.Cutoff == nil || !entitled || !check.signed(c.Stored) {
			continue
		}
		if c.Author == c.Key {
			own[c.Key]++
			if own[c.Key] > maxCutoffs {
				c.Cutoff = &verify.Checkpoint{Origin: c.Cutoff.Origin, Root: sha256.Sum256(nil)}
			}
		}
		text = addLines(text, c.Line())
	}
	if check.err != nil {
		return "", check.err
	}
	return rotate(v, all, text)
}

// rotate follows rotations until no key is left to gain a line. They may have
// reached the ledger in any order.
func rotate(v *ledger.View, all []Logged, text string) (string, error) {
	waiting := slices.DeleteFunc(slices.Clone(all), func(c Logged) bool { return c.Cutoff != nil })
	roots := map[record.Key]record.Key{} // for each successor, the trusted key that its chain starts from
	successors := map[record.Key]int{}   // by root
	for before := -1; len(waiting) > 0 && len(waiting) != before; {
		check, err := newChecker(v, text)
		if err != nil {
			return "", err
		}
		before = len(waiting)
		waiting = slices.DeleteFunc(waiting, func(c Logged) bool {
			if check.err != nil || !check.signed(c.Stored) {
				return false
			}
			root := cmp.Or(roots[c.Key], c.Key)
			successors[root]++
			if successors[root] > maxSuccessors {
				check.err = fmt.Errorf("more than %d rotations follow from key %s: "+
					"add its owner's `docket whoami` to your trust or, if it was stolen, "+
					"the line that `docket key revoke %[2]s --log-size N` prints for its owner or an admin",
					maxSuccessors, root)
			}
			if !check.knows(c.Next) {
				roots[c.Next] = root
			}
			text = addLines(text, inherited(text, c.Change)...)
			return true
		})
		if check.err != nil {
			return "", check.err
		}
	}
	return text, nil
}

// inherited returns the lines that give a key a role, for its successor. Roles
// that restrict a key are among them, so that rotating does not lift a restriction.
func inherited(text string, c Change) (lines []string) {
	for line := range strings.Lines(text) {
		words := strings.Fields(strings.TrimPrefix(line, "\ufeff"))
		givesRole := len(words) > 1 && slices.Contains([]string{"author", "admin", "device"}, words[0])
		if givesRole && strings.EqualFold(words[1], c.Key.String()) {
			words[1] = c.Next.String()
			lines = append(lines, strings.Join(words, " "))
		}
	}
	return lines
}

// addLines adds the lines that text lacks. If it repeated lines, each rotation in
// a cycle of keys would double the text.
func addLines(text string, lines ...string) string {
	for _, line := range lines {
		line = "\n" + line + "\n"
		if !strings.Contains(text, line) {
			text += line
		}
	}
	return text
}

// A checker says whether key changes are validly signed, under one trust.
type checker struct {
	trust    *verify.Trust
	evidence *ledger.Evidence
	err      error // set if a change could not be read, which must not be taken for an invalid one
}

func newChecker(v *ledger.View, text string) (*checker, error) {
	trust, err := verify.ParseTrust(text)
	if err != nil {
		return nil, err
	}
	evidence, err := v.Evidence(trust)
	return &checker{trust: trust, evidence: evidence}, err
}

func (check *checker) knows(key record.Key) bool {
	_, known := check.trust.Author(key)
	return known
}

func (check *checker) signed(s *ledger.Stored) bool {
	if !check.knows(s.Author) { // saves verifying the rest of a chain of rotations at every step
		return false
	}
	entry, batch, err := check.evidence.Entry(s.ID)
	if err != nil {
		check.err = err
		return false
	}
	_, findings := verify.CheckBatch(&verify.Batch{Head: batch.Head, Logs: batch.Logs, Entries: []*verify.Entry{entry}}, check.trust)
	return findings[0].Status == verify.Pass
}
