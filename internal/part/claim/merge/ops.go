// Package merge is mergeable memory that keeps its disagreements.
//
// What agents believe is a set of operations that only grows: claims,
// retractions, bans and resolutions, each a signed record. Replicas merge by
// taking the union. A [View] is a pure function of that set, a [Contract] and a
// [Query], so replicas that hold the same operations see the same beliefs and
// the same conflicts, whatever order they came in.
//
//	ops.go, set.go         the operations, and a set of them
//	records.go, bodies.go  how they are stored
//	contract.go, rules.go  the contract as data, and compiled
//	amend.go               which contract is in force
//	index.go, gather.go    which operations a query needs, and how to find them
//	view.go, state.go      a view, and which claims are active in it
//	correct.go             what retractions and bans reach
//	conflict.go, detect.go conflicts on one key, and across keys
//	standard.go            lanes and selection under the default profile
//	statefuse.go           the same as StateFuse 0.3 does it, with all its quirks
//	resolver.go, advise.go heuristics, and advisory policies
//	draft.go               the resolution that records a choice
//	compare.go             how two views differ
//	pin.go                 a view's digest, and the record that cites it
//
// The package does no I/O and reads no clock: package claim connects it to a ledger.
package merge

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/docket/docket/record"
)

// A Key is what a claim is about. As a selection, an empty part matches all.
type Key struct {
	Namespace, Subject, Predicate string
}

// Compare orders keys by namespace, subject and predicate.
func (k Key) Compare(other Key) int {
	if k.Namespace != other.Namespace {
		return strings.Compare(k.Namespace, other.Namespace)
	}
	if k.Subject != other.Subject {
		return strings.Compare(k.Subject, other.Subject)
	}
	return strings.Compare(k.Predicate, other.Predicate)
}

// Selects reports whether other agrees with every part that k has.
func (k Key) Selects(other Key) bool {
	return (k.Namespace == "" || k.Namespace == other.Namespace) &&
		(k.Subject == "" || k.Subject == other.Subject) &&
		(k.Predicate == "" || k.Predicate == other.Predicate)
}

// The bounds of an open-ended [Interval].
const (
	Beginning record.Time = math.MinInt64
	Forever   record.Time = math.MaxInt64
)

// An Interval is the time from From up to, but not including, Until.
type Interval struct {
	From, Until record.Time
}

// Always returns the interval that has no bounds.
func Always() Interval { return Interval{Beginning, Forever} }

// During returns the interval of an instant, or of a whole day.
func During(when record.When) Interval { return Interval{when.First(), when.Last() + 1} }

// Between returns the interval with these bounds, where nil leaves one open.
func Between(from, until *record.Time) Interval {
	interval := Always()
	if from != nil {
		interval.From = *from
	}
	if until != nil {
		interval.Until = *until
	}
	return interval
}

// Bounds is the inverse of [Between].
func (i Interval) Bounds() (from, until *record.Time) {
	if i.From != Beginning {
		from = new(i.From)
	}
	if i.Until != Forever {
		until = new(i.Until)
	}
	return from, until
}

// Empty reports whether i holds no instant.
func (i Interval) Empty() bool { return i.From >= i.Until }

// Intersect returns the time that i and j share.
func (i Interval) Intersect(j Interval) Interval {
	return Interval{max(i.From, j.From), min(i.Until, j.Until)}
}

// Meets reports whether i and j share an instant.
func (i Interval) Meets(j Interval) bool { return !i.Intersect(j).Empty() }

// Covers reports whether all of j lies in i.
func (i Interval) Covers(j Interval) bool { return i.From <= j.From && j.Until <= i.Until }

func (i Interval) compare(j Interval) int {
	return cmp.Or(cmp.Compare(i.From, j.From), cmp.Compare(i.Until, j.Until))
}

// A Ref is how one operation names another: by its record's id in base32 or,
// if it was imported, by the name that it had where it came from. A Ref may
// dangle, since what it names may not have arrived yet.
type Ref string

const namePrefix = "name:"

// RefOf returns the Ref of a record.
func RefOf(id record.ID) Ref { return Ref(id.String()) }

// Named returns the Ref of whatever was imported under name, or "" for "".
func Named(name string) Ref {
	if name == "" {
		return ""
	}
	return Ref(namePrefix + name)
}

// ID returns the id of the record that r names, unless r is a name.
func (r Ref) ID() (id record.ID, ok bool) {
	return id, !strings.HasPrefix(string(r), namePrefix) && id.UnmarshalText([]byte(r)) == nil
}

// A Header is what every operation has.
type Header struct {
	Record record.ID   `cbor:"-"`
	Ref    Ref         `cbor:"-"` // of Record
	Author record.Key  `cbor:"-"`
	Agent  string      `cbor:"-"`
	Time   record.Time `cbor:"-"`                // when it was signed or, if imported, first made
	Import *Import     `cbor:"import,omitempty"` // nil unless the operation came from a StateFuse log

	recordKind record.Kind
	aliases    []Ref // the other Refs that it answers to
}

// An Import is where an imported operation came from.
type Import struct {
	Op   string `cbor:"op"`             // its op_id
	Name string `cbor:"name,omitempty"` // the id that other operations know it by
	Line string `cbor:"line"`           // all of it, in canonical form

	Time record.Time `cbor:"time"`
}

// Equal reports whether two imports are of one operation.
func (i *Import) Equal(other *Import) bool {
	return record.Value(i.Line).Equal(record.Value(other.Line))
}

// Token returns the token of the operation's record.
func (h *Header) Token() record.Token { return record.Token{Kind: h.recordKind, ID: h.Record} }

func (h *Header) header() *Header { return h }

// An operation is any of the types that embed a Header.
type operation interface{ header() *Header }

// Refs returns every Ref that names the operation.
func (h *Header) Refs() []Ref { return append([]Ref{h.Ref}, h.aliases...) }

// naming returns what index holds under any Ref of h.
func naming[T any](index map[Ref][]T, h *Header) []T {
	found := index[h.Ref]
	for _, alias := range h.aliases {
		found = slices.Concat(found, index[alias])
	}
	return found
}

// byTime orders operations by their time, and then by record.
func byTime(a, b *Header) int {
	if a.Time != b.Time {
		return cmp.Compare(a.Time, b.Time)
	}
	return cmp.Compare(a.Ref, b.Ref)
}

// A Context says in which circumstances a claim holds, such as env=prod.
type Context = map[string]record.Value

// Fact is the kind of a claim that states none.
const Fact = "fact"

// A Claim says that a key has a value.
type Claim struct {
	Header
	Key        Key          `cbor:"-"`
	Value      record.Value `cbor:"-"`
	Kind       string       `cbor:"-"` // fact, belief, instruction, preference, goal, policy or the author's own word
	Context    Context      `cbor:"context,omitempty"`
	Valid      Interval     `cbor:"-"`
	Confidence float64      `cbor:"-"` // from 0 to 1
	Evidence   []Ref        `cbor:"evidence,omitempty"`
	Provenance record.Value `cbor:"provenance,omitempty"` // an object; resolvers read replica_id, branch_id and vector_clock
	Supersedes []Ref        `cbor:"-"`                    // claims that it retracts

	From       []Ref  `cbor:"from,omitempty"`       // the claims that it was derived from
	Rule       string `cbor:"rule,omitempty"`       // and how
	Derivation Ref    `cbor:"derivation,omitempty"` // an imported claim has those in a [Derivation]
}

// Cites returns the record that the claim's value names, if it is a token.
func (c *Claim) Cites() (record.Token, bool) {
	if !strings.HasPrefix(string(c.Value), `"docket:`) {
		return record.Token{}, false
	}
	text, _ := TextOf(c.Value)
	token, err := record.ParseToken(text)
	return token, err == nil
}

// A Retraction withdraws the operations that it lists: claims, but also bans,
// resolutions and decisions. Nothing undoes it.
type Retraction struct {
	Header
	Targets   []Ref    `cbor:"-"`
	Match     *Match   `cbor:"-"` // also withdraws matching claims within Window, seen or not
	Window    Interval `cbor:"-"`
	Handle    string   `cbor:"handle,omitempty"`    // StateFuse's claim_ref, in an imported retraction
	Successor Ref      `cbor:"successor,omitempty"` // the claim that takes the targets' place
	Reason    string   `cbor:"reason,omitempty"`
	Evidence  []Ref    `cbor:"evidence,omitempty"`
}

// A Match describes claims by what they say.
type Match struct {
	Key     Key
	Value   record.Value // empty for any value
	Context Context      // which the claims must include
}

// A Ban suppresses matching claims, past and future, until it is retracted.
type Ban struct {
	Header
	Match
	Reason string
}

// An Outcome is what a resolution does about its conflict.
type Outcome string

// The outcomes. The first three choose a claim: one of the candidates, a new
// one, or a new one derived from the candidates.
const (
	Select   Outcome = "select"
	Replace  Outcome = "replace"
	Merge    Outcome = "merge"
	Preserve Outcome = "preserve" // the candidates all stand
	Abstain  Outcome = "abstain"  // the decision is put off
)

// A Status is where a conflict stands in a lane.
type Status string

// The statuses. The last two are never written, only found.
const (
	Open            Status = "open"
	Deferred        Status = "deferred"
	Resolved        Status = "resolved"
	Reopened        Status = "reopened"
	Invalidated     Status = "invalidated"
	Contested       Status = "contested"        // resolved in different ways by authors who had not seen each other's
	ContractChanged Status = "contract changed" // resolved under other rules
)

// A Ruling is an entry in a conflict's lane. It is a resolution, which has an
// Outcome, or a lifecycle event, which has a Status.
type Ruling struct {
	Header
	Site     Site   `cbor:"-"`               // zero if imported
	Conflict string `cbor:"-"`               // the conflict's ref: Site.Ref() unless imported
	Observed string `cbor:"observed"`        // the id that the conflict had for the author
	LaneName string `cbor:"scope,omitempty"` // the lane; empty for the global one
	Rules    string `cbor:"rules,omitempty"` // digest of the rules that it was made under; empty if imported
	Replaces []Ref  `cbor:"-"`               // the rulings in the lane that its author had seen
	Reason   string `cbor:"reason,omitempty"`
	Evidence []Ref  `cbor:"evidence,omitempty"`

	Outcome  Outcome  `cbor:"outcome,omitempty"`
	Selected []Ref    `cbor:"selected,omitempty"`
	Rejected []Ref    `cbor:"rejected,omitempty"`
	Retained []Ref    `cbor:"retained,omitempty"`
	Valid    Interval `cbor:"-"`

	Status     Status `cbor:"status,omitempty"`
	Resolution Ref    `cbor:"resolution,omitempty"` // the one that an imported "resolved" event brings back
}

// A Decision records what was decided about a subject. It selects no claim;
// detectors may read it.
type Decision struct {
	follows []record.ID // earlier decisions that its author's clock would put after it

	Header
	Subject string       `cbor:"-"`
	Payload record.Value `cbor:"-"`
}

// Evidence describes something outside the ledger that claims cite, with the
// labels that resolvers rank it by.
type Evidence struct {
	Header
	Pointer string       `cbor:"pointer,omitempty"`
	Labels  record.Value `cbor:"-"` // an object
	Source  Ref          `cbor:"source,omitempty"`
}

// A Source is where imported evidence came from.
type Source struct {
	Header
	Type   string       `cbor:"type"`
	Labels record.Value `cbor:"-"` // an object
}

// A Derivation holds the inputs of imported claims.
type Derivation struct {
	Header
	Rule   string `cbor:"rule,omitempty"`
	Inputs []Ref  `cbor:"inputs,omitempty"`
}
