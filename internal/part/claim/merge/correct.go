package merge

import (
	"slices"

	"github.com/docket/docket/record"
)

func (ev *evaluation) rights() *Rights { return &ev.Engine.Contract.May }

func (ev *evaluation) ignore(h *Header, verb string) {
	ev.Ignored = append(ev.Ignored, Ignored{h, "the contract does not let its author " + verb})
}

// corrections holds the retractions and bans that find claims by what they say.
type corrections struct {
	handles map[string][]*Retraction
	windows map[Key][]*Retraction
	bans    map[Key][]*Ban
}

func (ev *evaluation) indexCorrections() corrections {
	found := corrections{map[string][]*Retraction{}, map[Key][]*Retraction{}, map[Key][]*Ban{}}
	ev.retractions = make(map[Ref][]*Retraction, len(ev.ops.Retractions))
	ev.successions = map[Ref][]*Retraction{}
	for _, r := range ev.ops.Retractions {
		for _, target := range r.Targets {
			ev.retractions[target] = append(ev.retractions[target], r)
		}
		if r.Handle != "" {
			found.handles[r.Handle] = append(found.handles[r.Handle], r)
		}
		if r.Match != nil {
			found.windows[r.Match.Key] = append(found.windows[r.Match.Key], r)
		}
		// Naming a successor raises its rank, which is for those who may retract anything.
		if r.Successor != "" && holds(ev.rights().Retract, r.Author) {
			ev.successions[r.Successor] = append(ev.successions[r.Successor], r)
		}
	}
	for _, b := range ev.ops.Bans {
		switch {
		case !ev.rights().MayBan(b.Author):
			ev.ignore(&b.Header, "ban")
		case ev.retractionOf(&b.Header, ev.rights().MayBan) == nil:
			found.bans[b.Key] = append(found.bans[b.Key], b)
			if ev.Query.Select.Selects(b.Key) {
				ev.Bans = append(ev.Bans, b)
			}
		}
	}
	slices.SortFunc(ev.Bans, func(a, b *Ban) int { return byTime(&a.Header, &b.Header) })
	return found
}

// retractionOf returns the first retraction that lists h and is by someone who may.
func (ev *evaluation) retractionOf(h *Header, may func(record.Key) bool) *Header {
	return ev.firstEntitled(naming(ev.retractions, h), may)
}

func (ev *evaluation) firstEntitled(retractions []*Retraction, may func(record.Key) bool) (first *Header) {
	for _, r := range retractions {
		if may(r.Author) {
			first = earlier(first, &r.Header)
		} else {
			ev.ignore(&r.Header, "retract that")
		}
	}
	return first
}

func earlier(a, b *Header) *Header {
	if a == nil || byTime(b, a) < 0 {
		return b
	}
	return a
}

// correct sets the state of a claim that is retracted or banned.
func (ev *evaluation) correct(e *Entry, found corrections) {
	hits := slices.Clip(naming(ev.retractions, &e.Header))
	for _, r := range found.windows[e.Key] {
		if r.Hits(e.Claim, ev.Query) && ev.Engine.Matches(*r.Match, e.Claim) {
			hits = append(hits, r)
		}
	}
	if len(found.handles) > 0 {
		for _, r := range found.handles[ev.Engine.stateFuseHandle(e.Claim)] {
			if ev.profile.reaches(r, e.Claim) {
				hits = append(hits, r)
			}
		}
	}
	e.Cause = ev.firstEntitled(hits, func(by record.Key) bool { return ev.rights().MayRetract(by, e.Author) })
	if e.Cause != nil {
		e.State = Retracted
		return
	}
	for _, b := range found.bans[e.Key] {
		if ev.Engine.Matches(b.Match, e.Claim) {
			e.State, e.Cause = Banned, earlier(e.Cause, &b.Header)
		}
	}
}

// Hits reports whether r's window takes a matching claim out of a view. It does
// if all that the view could show of the claim lies in the window, so a claim
// that is valid for longer keeps the rest of its time. The occasion of a claim
// that states no validity is the moment when it was made.
func (r *Retraction) Hits(c *Claim, q Query) bool {
	if c.Valid == Always() && r.Window.Meets(Interval{c.Time, c.Time + 1}) {
		return true
	}
	shown := c.Valid.Intersect(q.span())
	return r.Window.Covers(c.Valid) || !shown.Empty() && r.Window.Covers(shown)
}

// Matches reports whether c has m's key, the handle of m's value, and at least
// m's context.
func (e *Engine) Matches(m Match, c *Claim) bool {
	equal := func(a, b record.Value) bool { return e.profile.comparable(a) == e.profile.comparable(b) }
	for name, value := range m.Context {
		if stated, ok := c.Context[name]; !ok || !equal(stated, value) {
			return false
		}
	}
	r := e.rule(c.Key.Predicate)
	return m.Key == c.Key && (m.Value == "" || equal(r.handleValue(m.Value), r.handleValue(c.Value)))
}
