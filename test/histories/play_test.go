package histories

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/docket/docket"
	"github.com/docket/docket/record"
)

const year = 365 * 24 * time.Hour

// The topics are properties of one subject. A price is about the moment of writing, or is
// planned. A temperature is about one of a few moments in the past.
const (
	subject     = "tea"
	price       = "price"
	temperature = "temperature"
	origin      = "origin" // of claims
)

var (
	noon     = time.Date(2030, 6, 15, 12, 0, 0, 0, time.UTC)
	skews    = []time.Duration{0, 0, 0, 3 * time.Minute, -3 * time.Minute, year, -year}
	moments  = []record.When{when("2020-03-01T06:00:00Z"), when("2020-03-01T18:00:00Z"), when("2020-03-02T06:00:00Z")}
	planDate = when("2040-01-01T00:00:00Z")
	// These spell one subject of a claim.
	spellings = []string{"caf\u00e9", "caf\u00e9", "Caf\u00e9", "cafe\u0301"}
)

func when(text string) record.When {
	at, err := record.ParseWhen(text)
	if err != nil {
		panic(err)
	}
	return at
}

// A member has a home folder, a ledger and a clock.
type member struct {
	*docket.Docket
	name, ledger string
	admin        bool
	skew         time.Duration
	keys         []*key // the last one signs
	known        knowledge
}

func (m *member) view() view { return view{m, m.known} }

func (m *member) key() *key { return m.keys[len(m.keys)-1] }

// A world plays one history, both in real ledgers and in the model.
type world struct {
	*testing.T
	seed    uint64
	random  *rand.Rand
	now     time.Time
	members []*member
	events  []*event
	story   []string
}

func newWorld(t *testing.T, seed uint64) *world {
	w := &world{T: t, seed: seed, random: rand.New(rand.NewPCG(seed, 0)), now: noon}
	var trust string
	for i, name := range []string{"ada", "bob", "cyd"} {
		m := &member{name: name, ledger: t.TempDir(), admin: i == 0, known: knowledge{}}
		clock := func() time.Time { return w.now.Add(m.skew) }
		var err error
		m.Docket, err = docket.Open(docket.Options{Home: t.TempDir(), Ledger: m.ledger, Dir: t.TempDir(), Now: clock})
		w.check(err)
		t.Cleanup(func() { w.check(m.Close()) })
		identity, err := m.Whoami(t.Context(), docket.WhoamiRequest{})
		w.check(err)
		m.keys = []*key{{public: identity.Author, owner: m}}
		trust += identity.Trust
		w.members = append(w.members, m)
	}
	w.trustEverywhere(trust + "admin " + w.members[0].key().public.String() + "\n")
	return w
}

func (w *world) trustEverywhere(lines string) {
	for _, m := range w.members {
		_, err := m.AddTrust(w.Context(), docket.AddTrustRequest{Text: lines})
		w.check(err)
	}
}

func (w *world) fail(format string, args ...any) {
	w.Helper()
	w.Fatalf("%s\n%s\nplay it again with: go test ./test/histories -seed %d",
		fmt.Sprintf(format, args...), strings.Join(w.story, "\n"), w.seed)
}

func (w *world) check(err error) {
	w.Helper()
	if err != nil {
		w.fail("%v", err)
	}
}

func (w *world) tell(m *member, format string, args ...any) {
	w.story = append(w.story, fmt.Sprintf("  %s (key %d, clock %s): %s", m.name, len(m.keys), m.skew, fmt.Sprintf(format, args...)))
}

func (e *event) String() string {
	if e == nil {
		return "nothing"
	}
	return fmt.Sprintf("#%d", e.number)
}

// begin returns the event that a member is about to write. Its value is like no other's.
func (w *world) begin(m *member, k kind, topic string) *event {
	number := len(w.events) + 1
	e := &event{number: number, kind: k, key: m.key(), seen: m.view().counted(), topic: topic, value: number, today: m.skew.Abs() < time.Hour}
	w.events = append(w.events, e)
	m.known[e] = true
	return e
}

func pick[T any](w *world, from []T) (one T) {
	if len(from) == 0 {
		return one
	}
	return from[w.random.IntN(len(from))]
}

// pickHeld returns one of the events that a member surely holds and that pass a test, or nil.
func (w *world) pickHeld(m *member, test func(*event) bool) *event {
	v := m.view()
	held := slices.DeleteFunc(v.events(), func(e *event) bool { return !v.holds(e) || !test(e) })
	return pick(w, held[max(0, len(held)-4):]) // the latest are the ones that verdicts turn on
}

// mayChange reports whether a member's present key may correct or evict an event.
func (m *member) mayChange(e *event) bool { return m.admin || e.key == m.key() }

// step has a random member do something under a random clock, and returns that member.
func (w *world) step() *member {
	w.now = w.now.Add(7 * time.Second) // no skew is a multiple of this, so no two records have one time
	m := pick(w, w.members)
	m.skew = pick(w, skews)
	pick(w, []func(*member){
		w.pull, w.pull, w.pull, w.pull, w.pull, w.pull, w.pull,
		w.recordPrice, w.recordPrice, w.recordPrice, w.recordPrice, w.planPrice, w.recordTemperature, w.recordTemperature,
		w.correct, w.correct, w.derive, w.derive, w.addClaim, w.addClaim, w.retract, w.evict, w.rotate, w.revoke,
	})(m)
	return m
}

func (w *world) pull(m *member) {
	others := slices.DeleteFunc(slices.Clone(w.members), func(other *member) bool { return other == m })
	w.pullFrom(m, pick(w, others))
}

func (w *world) pullFrom(m, peer *member) {
	w.tell(m, "pulls from %s", peer.name)
	_, err := m.Sync(w.Context(), docket.SyncRequest{Peer: peer.ledger, Pull: true})
	w.check(err)
	maps.Copy(m.known, peer.known)
}

func (w *world) recordPrice(m *member) { w.record(m, price, record.When{}, nil) }

func (w *world) planPrice(m *member) { w.record(m, price, planDate, nil) }

func (w *world) recordTemperature(m *member) { w.record(m, temperature, pick(w, moments), nil) }

func (w *world) correct(m *member) {
	if old := w.pickHeld(m, func(e *event) bool { return e.kind == fact && m.mayChange(e) }); old != nil {
		w.record(m, old.topic, old.at, old)
	}
}

func tokensOf(e *event) []record.Token {
	if e == nil {
		return nil
	}
	return []record.Token{e.token}
}

func (w *world) record(m *member, topic string, at record.When, corrected *event) {
	e := w.begin(m, fact, topic)
	e.at, e.planned, e.target = at, at == planDate, corrected
	w.tell(m, "%s records a %s at %q, correcting %s", e, topic, at, corrected)
	written, err := m.Record(w.Context(), docket.RecordRequest{
		Statement: docket.Statement{Subject: subject, Property: topic, At: at, Supersedes: tokensOf(corrected)},
		Value:     record.Value(fmt.Sprint(e.value)),
	})
	w.check(err)
	e.token = written.Token
}

// derive computes a value for the time of its input, under a property of its own.
func (w *world) derive(m *member) {
	input := w.pickHeld(m, func(e *event) bool { return e.kind == fact && !e.planned })
	if input == nil {
		return
	}
	e := w.begin(m, derivation, fmt.Sprint("derived-", len(w.events)))
	e.at, e.target = input.at, input
	w.tell(m, "%s derives from %s", e, input)
	written, err := m.Derive(w.Context(), docket.DeriveRequest{
		Statement: docket.Statement{Subject: subject, Property: e.topic, At: e.at},
		Expr:      "x + 1000", Inputs: map[string]record.Token{"x": input.token},
	})
	w.check(err)
	e.token = written.Token
}

func (w *world) pickClaim(m *member) *event {
	return w.pickHeld(m, func(e *event) bool { return e.kind == claim && m.view().stands(e) })
}

func (w *world) addClaim(m *member) {
	var replaced *event
	if w.random.IntN(3) == 0 {
		replaced = w.pickClaim(m)
	}
	e, spelling := w.begin(m, claim, origin), pick(w, spellings)
	e.value, e.target = w.random.IntN(2), replaced
	w.tell(m, "%s claims %d of %+q, superseding %s", e, e.value, spelling, replaced)
	added, err := m.AddClaim(w.Context(), docket.AddClaimRequest{
		ClaimKey: docket.ClaimKey{Namespace: "shop", Subject: spelling, Predicate: origin},
		Value:    record.Value(fmt.Sprint(e.value)), Supersedes: tokensOf(replaced),
	})
	w.check(err)
	e.token = added.Token
}

func (w *world) retract(m *member) {
	target := w.pickClaim(m)
	if target == nil {
		return
	}
	e := w.begin(m, retraction, origin)
	e.target = target
	w.tell(m, "%s retracts %s", e, target)
	correction, err := m.Retract(w.Context(), docket.RetractRequest{Tokens: tokensOf(target)})
	w.check(err)
	e.token = correction.Token
}

func (w *world) evict(m *member) {
	target := w.pickHeld(m, func(e *event) bool { return e.kind <= retraction && m.mayChange(e) })
	if target == nil {
		return
	}
	e := w.begin(m, eviction, "")
	e.target = target
	w.tell(m, "%s evicts %s", e, target)
	_, err := m.Evict(w.Context(), docket.EvictRequest{Tokens: tokensOf(target)})
	w.check(err)
}

func (w *world) rotate(m *member) {
	e := w.begin(m, rotation, "")
	w.tell(m, "%s rotates the key", e)
	change, err := m.RotateKey(w.Context())
	w.check(err)
	m.keys = append(m.keys, &key{public: change.Next, owner: m, rotation: e})
}

// revoke cuts a key off at what the member holds. Whoever else has the key signs on with it, as a thief would.
func (w *world) revoke(m *member) {
	owner := m
	if m.admin {
		owner = pick(w, w.members)
	}
	v := m.view()
	target := pick(w, slices.DeleteFunc(slices.Clone(owner.keys), func(k *key) bool {
		return !v.trusts(k) || v.any(func(r *event) bool { return r.revoked == k && r.key.owner == m })
	}))
	if target == nil {
		return
	}
	e := w.begin(m, revocation, "")
	e.revoked = target
	w.tell(m, "%s revokes key %d of %s", e, slices.Index(owner.keys, target)+1, owner.name)
	change, err := m.RevokeKey(w.Context(), docket.RevokeKeyRequest{Key: target.public})
	w.check(err)
	if target != m.key() {
		return
	}
	m.keys = append(m.keys, &key{public: change.Next, owner: m})
	lines := "author " + change.Next.String() + "\n"
	if m.admin {
		lines += "admin " + change.Next.String() + "\n"
	}
	w.trustEverywhere(lines)
}
