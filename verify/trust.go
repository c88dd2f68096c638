package verify

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	cosignature "github.com/transparency-dev/formats/note"
	"golang.org/x/mod/sumdb/note"

	"github.com/docket/docket/record"
	"github.com/docket/docket/verify/device"
)

// MaxTrustSize is the limit on a trust file, in bytes.
const MaxTrustSize = 1 << 20

// Trust is whom a receiver believes. Its text is a C2SP tlog-policy with
// more kinds of line, and with "quorum none" understood:
//
//	author <key> [name]
//	admin <key> [name]
//	device <key> [artifact=sha256:hex]... [name]
//	revoked <key> <origin> <size> <root> [<origin> <size> <root>]...
//	emem <key>
//	log <vkey> [url]
//	witness <name> <vkey|emem key> [url]
//	group <name> <k|any|all> <member>...
//	quorum <name|none>
//
// The zero Trust believes nobody.
type Trust struct {
	authors     map[record.Key]string
	roles       map[role]bool
	revocations map[record.Key][]Revocation
	devices     map[record.Key][]device.Pins
	logs        map[string][]trustedLog // by origin
	parties     map[string]*party
	quorum      *party
}

type role struct {
	name string
	key  record.Key
}

type trustedLog struct {
	key      string
	verifier note.Verifier
}

// A party is a witness, or a group that agrees when enough of its members do.
type party struct {
	name    string
	witness note.Verifier // nil for a group, and for one of emem's witnesses
	key     []byte        // nil for a group
	needs   int
	members []*party
	grouped bool
}

// ParseTrust reads the text of a trust file. A line that is repeated exactly
// counts once, so that files can be joined.
func ParseTrust(text string) (*Trust, error) {
	if len(text) > MaxTrustSize {
		return nil, fmt.Errorf("a trust file of %d bytes is over the limit of %d", len(text), MaxTrustSize)
	}
	p := newTrustParser(new(Trust))
	return p.parse(text, p.line)
}

// With returns a trust that also has the given lines. Each must name a key: author, admin,
// device, revoked or emem. Their size has no limit.
func (t *Trust) With(lines string) (*Trust, error) {
	if lines == "" {
		return t, nil
	}
	p := newTrustParser(t)
	return p.parse(lines, func(keyword string, args []string) error {
		if slices.Contains([]string{"log", "witness", "group", "quorum"}, keyword) {
			return fmt.Errorf("a %s line cannot be added to a trust", keyword)
		}
		return p.line(keyword, args)
	})
}

// newTrustParser returns a parser that adds to a copy of a trust.
func newTrustParser(t *Trust) *trustParser {
	return &trustParser{witnessKeys: map[string]bool{}, Trust: &Trust{
		authors: copyOf(t.authors), roles: copyOf(t.roles), revocations: copyOf(t.revocations),
		devices: copyOf(t.devices), logs: copyOf(t.logs), parties: copyOf(t.parties), quorum: t.quorum,
	}}
}

// copyOf is [maps.Clone], but never returns nil.
func copyOf[K comparable, V any](m map[K]V) map[K]V {
	copied := make(map[K]V, len(m))
	maps.Copy(copied, m)
	return copied
}

// parse calls add for each distinct line of text.
func (p *trustParser) parse(text string, add func(keyword string, args []string) error) (*Trust, error) {
	seen, number := map[string]bool{}, 0
	for line := range strings.Lines(text) {
		number++
		// Files that are joined may each bring a byte order mark.
		line = strings.TrimRight(strings.TrimPrefix(line, "\ufeff"), "\r\n")
		if !utf8.ValidString(line) || strings.ContainsFunc(line, unsafeInTrust) {
			return nil, fmt.Errorf("line %d: it holds a control character or is not UTF-8; save the file as UTF-8, with LF or CRLF", number)
		}
		words := strings.FieldsFunc(line, func(r rune) bool { return r == ' ' || r == '\t' })
		line = strings.Join(words, " ")
		if line == "" || line[0] == '#' || seen[line] {
			continue
		}
		seen[line] = true
		if err := add(words[0], words[1:]); err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
	}
	return p.Trust, nil
}

// unsafeInTrust reports whether an editor may show r as the end of a line, or a
// terminal obey it. A revocation that followed it would pass for part of a name
// or a comment.
func unsafeInTrust(r rune) bool {
	return unicode.IsControl(r) && r != '\t' || r == '\u2028' || r == '\u2029'
}

type trustParser struct {
	*Trust
	witnessKeys map[string]bool
	hasQuorum   bool
}

func (p *trustParser) line(keyword string, args []string) error {
	switch n := len(args); {
	case (keyword == "author" || keyword == "admin" || keyword == "device") && n >= 1,
		keyword == "emem" && n == 1, keyword == "revoked" && n >= 4 && n%3 == 1:
		return p.key(keyword, args[0], args[1:])
	case keyword == "log" && (n == 1 || n == 2):
		return p.log(args[0])
	case keyword == "witness" && (n == 2 || n == 3):
		return p.witness(args[0], args[1])
	case keyword == "group" && n >= 3:
		return p.group(args[0], args[1], args[2:])
	case keyword == "quorum" && n == 1:
		return p.setQuorum(args[0])
	}
	return fmt.Errorf("%.40q with %d words after it is not a trust line; `docket whoami` prints a sender's lines", keyword, len(args))
}

func (p *trustParser) key(keyword, text string, rest []string) error {
	var key record.Key
	if err := key.UnmarshalText([]byte(text)); err != nil {
		return fmt.Errorf("bad %s key: %w", keyword, err)
	}
	p.roles[role{keyword, key}] = true
	switch keyword {
	case "device":
		var err error
		if rest, err = p.enrol(key, rest); err != nil {
			return err
		}
		fallthrough
	case "author", "admin":
		if p.authors[key] == "" {
			p.authors[key] = strings.Join(rest, " ")
		}
	case "revoked":
		return p.revoke(key, rest)
	}
	return nil
}

func (p *trustParser) log(key string) error {
	verifier, err := note.NewVerifier(key)
	if err != nil {
		return fmt.Errorf("bad log key: %w", err)
	}
	origin := verifier.Name()
	if !slices.ContainsFunc(p.logs[origin], func(l trustedLog) bool { return l.key == key }) {
		p.logs[origin] = append(p.logs[origin], trustedLog{key, verifier})
	}
	return nil
}

func (p *trustParser) witness(name, key string) error {
	if bare := new(record.Key); bare.UnmarshalText([]byte(key)) == nil {
		return p.defineWitness(&party{name: name, key: bare[:]})
	}
	verifier, err := cosignature.NewVerifierForCosignatureV1(key)
	if err != nil {
		return fmt.Errorf("bad witness key: %w", err)
	}
	// The library does not hold the key against its id, so a slip would go unseen.
	parts := strings.SplitN(key, "+", 3)
	raw, _ := base64.StdEncoding.DecodeString(parts[2])
	if id := sha256.Sum256(append([]byte(parts[0]+"\n"), raw...)); !strings.EqualFold(parts[1], hex.EncodeToString(id[:4])) {
		return errors.New("bad witness key: it does not match its id")
	}
	return p.defineWitness(&party{name: name, witness: verifier, key: raw[1:]})
}

func (p *trustParser) defineWitness(added *party) error {
	// One key under two names would count twice towards a quorum.
	if p.witnessKeys[string(added.key)] {
		return fmt.Errorf("witness %q has another witness's key", added.name)
	}
	p.witnessKeys[string(added.key)] = true
	return p.define(added)
}

func (p *trustParser) group(name, threshold string, members []string) error {
	group := &party{name: name}
	for _, member := range members {
		m := p.parties[member]
		if m == nil || m.grouped {
			return fmt.Errorf("member %q must be defined above, and be in one group only", member)
		}
		m.grouped = true
		group.members = append(group.members, m)
	}
	switch threshold {
	case "any":
		group.needs = 1
	case "all":
		group.needs = len(members)
	default:
		group.needs, _ = strconv.Atoi(threshold)
	}
	if group.needs < 1 || group.needs > len(members) {
		return fmt.Errorf("threshold %q must be any, all, or 1 to %d", threshold, len(members))
	}
	return p.define(group)
}

func (p *trustParser) define(added *party) error {
	if added.name == "none" || p.parties[added.name] != nil {
		return fmt.Errorf("the name %q is taken", added.name)
	}
	p.parties[added.name] = added
	return nil
}

func (p *trustParser) setQuorum(name string) error {
	if p.hasQuorum {
		return errors.New("there is a quorum line already")
	}
	p.hasQuorum, p.quorum = true, p.parties[name]
	if p.quorum == nil && name != "none" {
		return fmt.Errorf("quorum %q is not defined above", name)
	}
	return nil
}

// Author reports whether key is a trusted author, as every admin and device is, and
// returns the name that the receiver gave it, if any. It ignores revocations,
// which depend on where a batch stands in a log.
func (t *Trust) Author(key record.Key) (name string, ok bool) {
	name, ok = t.authors[key]
	return name, ok
}

// Has reports whether a line that starts with keyword, such as "admin" or
// "emem", names key.
func (t *Trust) Has(keyword string, key record.Key) bool { return t.roles[role{keyword, key}] }

// Witnessed returns the [Witness] finding for a log that is not Docket's, given
// the keys whose cosignatures the caller has verified.
func (t *Trust) Witnessed(keys []record.Key) Finding {
	among := func(p *party) bool {
		return slices.ContainsFunc(keys, func(key record.Key) bool { return string(key[:]) == string(p.key) })
	}
	switch {
	case t.quorum == nil:
		return NotRun(noQuorum)
	case t.quorum.agrees(among):
		return Passed("quorum %q cosigned", t.quorum.name)
	}
	return Failed("quorum %q has not cosigned", t.quorum.name)
}

// cosigned reports whether the party has cosigned a checkpoint.
func (p *party) cosigned(checkpoint []byte) bool {
	return p.agrees(func(w *party) bool {
		if w.witness == nil {
			return false
		}
		_, err := note.Open(checkpoint, note.VerifierList(w.witness))
		return err == nil
	})
}

// agrees reports whether enough of the party's witnesses have signed.
func (p *party) agrees(signed func(witness *party) bool) bool {
	if p.key != nil {
		return signed(p)
	}
	agreeing := 0
	for _, member := range p.members {
		if member.agrees(signed) {
			agreeing++
		}
	}
	return agreeing >= p.needs
}
