package histories

import (
	"maps"
	"slices"

	"github.com/docket/docket/record"
)

// This file is the model. It says what may and what must be accepted from who did what, and
// from what they had seen by then. It orders nothing by a clock, and calls none of Docket's code.

type kind int

const (
	fact kind = iota
	derivation
	claim
	retraction
	eviction
	rotation
	revocation
)

// A key is a signing key.
type key struct {
	public record.Key
	owner  *member
	// rotation made the key. It is nil for a key whose trust line was handed to everyone.
	rotation *event
}

// An event is one record that a member wrote.
type event struct {
	number int
	kind   kind
	token  record.Token
	key    *key
	seen   knowledge // the events that counted for its author when it was written

	topic   string
	value   int
	at      record.When // the valid time, if the author gave one
	planned bool        // that time is still to come
	today   bool        // its author's clock showed the right day

	target  *event // what it corrects, retracts, evicts, or is derived from
	revoked *key
}

type knowledge map[*event]bool

// A view is what one member has been told, which is all that the member's verdicts rest on.
type view struct {
	member *member
	known  knowledge
}

// events returns what is known, oldest first.
func (v view) events() []*event {
	return slices.SortedFunc(maps.Keys(v.known), func(a, b *event) int { return a.number - b.number })
}

func (v view) any(test func(*event) bool) bool {
	for e := range v.known {
		if test(e) {
			return true
		}
	}
	return false
}

func (v view) trusts(k *key) bool {
	return k.owner == v.member || k.rotation == nil || v.counts(k.rotation)
}

// counts reports whether a trusted key signed an event, before each revocation of that key.
func (v view) counts(e *event) bool {
	cutsOff := func(r *event) bool { return r.kind == revocation && r.revoked == e.key && !r.seen[e] }
	return v.known[e] && v.trusts(e.key) && !v.any(cutsOff)
}

func (v view) counted() knowledge {
	all := knowledge{}
	for e := range v.known {
		if v.counts(e) {
			all[e] = true
		}
	}
	return all
}

func (v view) erased(e *event) bool {
	return v.any(func(by *event) bool { return by.kind == eviction && by.target == e && v.counts(by) })
}

// inDoubt reports whether a key evicted one of a topic's records past its cutoff. The verdicts then depend
// on the order of arrival: a ledger that obeyed before it learned of the revocation cannot undo that.
func (v view) inDoubt(topic string) bool {
	return v.any(func(by *event) bool { return by.kind == eviction && by.target.topic == topic && !v.counts(by) })
}

// holds reports whether the member's ledger surely has an event, whole, and counts it.
func (v view) holds(e *event) bool { return v.counts(e) && !v.erased(e) && !v.inDoubt(e.topic) }

// withdrawn reports whether an event was corrected or retracted. Erasing the correction does not undo it.
func (v view) withdrawn(e *event) bool {
	return v.any(func(by *event) bool {
		return by.target == e && by.kind != derivation && by.kind != eviction && v.counts(by)
	})
}

// A period is the time that a question asks about. The zero period is now.
type period struct {
	at    record.When
	today bool // at is the day on which the history is played
}

func (p period) covers(e *event) bool {
	switch {
	case p.at.IsZero():
		return !e.planned
	case e.at.IsZero():
		return p.today && e.today
	}
	return p.at.Contains(e.at.First())
}

// replaces reports whether one value of a topic comes after another. Of two that were written
// without sight of each other, and for the same time, neither does.
func replaces(later, earlier *event) bool {
	if later.at != earlier.at {
		return later.at.First() > earlier.at.First()
	}
	return later.seen[earlier]
}

// latest returns the facts of a topic that nothing replaces for a period, erased ones too.
func (v view) latest(topic string, p period) []*event {
	rivals := slices.DeleteFunc(v.events(), func(e *event) bool {
		return e.kind != fact || e.topic != topic || !p.covers(e) || !v.counts(e) || v.withdrawn(e)
	})
	return slices.DeleteFunc(slices.Clone(rivals), func(e *event) bool {
		return slices.ContainsFunc(rivals, func(other *event) bool { return replaces(other, e) })
	})
}

func (v view) stands(e *event) bool { return v.counts(e) && !v.erased(e) && !v.withdrawn(e) }

// judge says whether an event may be accepted for a period, and whether it must be.
func (v view) judge(e *event, p period) (may, must bool) {
	switch {
	case !v.counts(e) || v.erased(e) || !p.covers(e):
		return false, false
	case v.inDoubt(e.topic):
		return true, false
	case v.withdrawn(e):
		return false, false
	}
	switch e.kind {
	case derivation:
		return v.judge(e.target, period{at: e.at})
	case claim:
		disputed := v.any(func(other *event) bool { return other.kind == claim && other.value != e.value && v.stands(other) })
		return !disputed, !disputed
	}
	latest := v.latest(e.topic, p)
	may = slices.Contains(latest, e)
	return may, may && len(latest) == 1
}
