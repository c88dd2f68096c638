package merge

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/docket/docket/record"
)

// A topic is a key and its active claims.
type topic struct {
	key        Key
	rule       *rule
	claims     []*Entry // by id
	statements []*statement
	conflict   *Conflict // its direct conflict, if it has one

	order string // the key, joined
	next  int    // the next free slot
}

// A statement is what repeated claims have in common. Conflicts are sought
// among statements, so repetition costs nothing and counts for nothing.
type statement struct {
	comparand
	kind    string
	context sortedContext
	valid   Interval

	claims  []*Entry // by id
	clashes bool     // with some other statement of its topic
}

// sortedContext is a context in a form that is quick to compare, sorted by name.
type sortedContext []binding

type binding struct{ name, value string }

func (e *Engine) sortContext(context Context) sortedContext {
	if len(context) == 0 {
		return nil
	}
	bindings := make(sortedContext, 0, len(context))
	for _, name := range slices.Sorted(maps.Keys(context)) {
		bindings = append(bindings, binding{name, e.profile.comparable(context[name])})
	}
	return bindings
}

// agrees reports whether every name that c and other share has one value.
func (c sortedContext) agrees(other sortedContext) bool {
	for len(c) > 0 && len(other) > 0 {
		switch order := strings.Compare(c[0].name, other[0].name); {
		case order < 0:
			c = c[1:]
		case order > 0:
			other = other[1:]
		case c[0].value != other[0].value:
			return false
		default:
			c, other = c[1:], other[1:]
		}
	}
	return true
}

func (s *statement) compare(t *statement) int {
	return cmp.Or(
		s.valid.compare(t.valid), strings.Compare(s.class, t.class), strings.Compare(s.kind, t.kind),
		slices.CompareFunc(s.context, t.context, func(a, b binding) int {
			return cmp.Or(strings.Compare(a.name, b.name), strings.Compare(a.value, b.value))
		}))
}

func (s *statement) overlaps(t *statement) bool {
	return s.valid.Meets(t.valid) && s.context.agrees(t.context)
}

// applies reports whether something valid for an interval bears on the query.
func (q Query) applies(valid Interval) bool { return q.At.IsZero() || valid.Meets(q.span()) }

func (q Query) span() Interval {
	if q.At.IsZero() {
		return Always()
	}
	return During(q.At)
}

// A slot is an entry and its statement, side by side in memory.
type slot struct {
	entry     Entry
	statement statement
}

// findActive makes an entry for each claim, and a topic for each key that has
// active ones. A large view's time goes in waiting for memory, so the claims are
// read in the order that they lie in, and only their keys are sorted.
func (ev *evaluation) findActive() {
	topics, topicOf := ev.topicsOf(ev.ops.Claims)
	corrections := ev.indexCorrections()
	asked := ev.Engine.sortContext(ev.Query.Context)
	slots := make([]slot, len(ev.ops.Claims))
	for i, c := range ev.ops.Claims {
		t := topicOf[i]
		s := &slots[t.next]
		t.next++
		e := &s.entry
		e.Claim, e.id = c, ev.profile.id(&c.Header)
		copy(e.lead[:], e.id)
		ev.correct(e, corrections)
		if e.State != "" {
			continue
		}
		context := ev.Engine.sortContext(e.Context)
		if !ev.Query.applies(e.Valid) || !context.agrees(asked) {
			e.State = Inapplicable
			continue
		}
		s.statement = statement{comparand: t.rule.comparand(e.Value), kind: e.Kind, context: context, valid: e.Valid}
		e.statement = &s.statement
	}

	ev.Entries = make([]*Entry, len(slots))
	inactive := func(e *Entry) bool { return !e.Active() }
	start := 0
	for _, t := range topics {
		for i := start; i < t.next; i++ {
			ev.Entries[i] = &slots[i].entry
		}
		t.claims = ev.Entries[start:t.next:t.next]
		start = t.next
		slices.SortFunc(t.claims, byID)
		if slices.ContainsFunc(t.claims, inactive) {
			t.claims = slices.DeleteFunc(slices.Clone(t.claims), inactive)
		}
		if len(t.claims) > 0 {
			t.foldRepeats()
			ev.topics = append(ev.topics, t)
		}
	}

	for _, d := range inOrder(ev.ops.Decisions) {
		if ev.retractionOf(&d.Header, func(by record.Key) bool { return ev.rights().MayRetract(by, d.Author) }) == nil {
			ev.Decisions = append(ev.Decisions, d)
		}
	}
}

// inOrder returns decisions by time, oldest first, except that each comes after those that it follows.
func inOrder(decisions []*Decision) []*Decision {
	rest := slices.SortedFunc(slices.Values(decisions), func(a, b *Decision) int { return byTime(&a.Header, &b.Header) })
	followers := map[record.ID]int{}
	for _, d := range rest {
		for _, id := range d.follows {
			followers[id]++
		}
	}
	ordered := make([]*Decision, len(rest))
	for len(rest) > 0 {
		last := len(rest) - 1
		for last > 0 && followers[rest[last].Record] > 0 {
			last--
		}
		for _, id := range rest[last].follows {
			followers[id]--
		}
		ordered[len(rest)-1] = rest[last]
		rest = slices.Delete(rest, last, last+1)
	}
	return ordered
}

// topicsOf returns a topic for each key, in order, and the topic of each claim.
func (ev *evaluation) topicsOf(claims []*Claim) (topics, topicOf []*topic) {
	topicOf, byKey := make([]*topic, len(claims)), make(map[Key]*topic, len(claims)/4)
	for i, c := range claims {
		t := byKey[c.Key]
		if t == nil {
			t = &topic{key: c.Key, order: c.Key.joined(), rule: ev.Engine.rule(c.Key.Predicate)}
			byKey[c.Key] = t
			topics = append(topics, t)
		}
		topicOf[i] = t
		t.next++
	}
	slices.SortFunc(topics, func(a, b *topic) int { return strings.Compare(a.order, b.order) })
	start := 0
	for _, t := range topics {
		t.next, start = start, start+t.next
	}
	return topics, topicOf
}

// joined returns text that sorts as keys do.
func (k Key) joined() string { return k.Namespace + separator + k.Subject + separator + k.Predicate }

// foldRepeats makes claims that say the same thing share one statement, and
// lists the statements by the start of their validity.
func (t *topic) foldRepeats() {
	sorted := t.claims
	if order := func(a, b *Entry) int { return a.statement.compare(b.statement) }; !slices.IsSortedFunc(sorted, order) {
		sorted = slices.Clone(sorted)
		slices.SortStableFunc(sorted, order)
	}
	for len(sorted) > 0 {
		s, n := sorted[0].statement, 1
		for ; n < len(sorted) && sorted[n].statement.compare(s) == 0; n++ {
			sorted[n].statement = s
		}
		s.claims = sorted[:n:n]
		sorted = sorted[n:]
		t.statements = append(t.statements, s)
	}
}

// inputsOf returns the claims that c was derived from.
func (ev *evaluation) inputsOf(c *Claim) []Ref {
	if found := ev.derivations[c.Derivation]; len(found) > 0 {
		return found[0].Inputs
	}
	return c.From
}
