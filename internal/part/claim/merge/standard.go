package merge

import (
	"slices"

	"github.com/docket/docket/record"
)

// standard is the default profile. Under it nothing wins in silence: not a
// claim over its rivals, and not a resolution over a concurrent one.
type standard struct{}

func (standard) defaults() (handle, resolver string) { return handleNormalized, resolverNone }

func (standard) admit(ops *Ops) (*Ops, error) { return ops, nil }

func (standard) id(h *Header) string { return string(h.Ref) }

func (standard) comparable(v record.Value) string { return string(v.Reduced()) }

func (standard) operand(r *rule, v record.Value) record.Value { return r.normal(v) }

func (standard) within(a, b, tolerance number) bool { return withinExactly(a, b, tolerance) }

// An imported retraction does not say which claims its author had seen. It can
// only have been imported ones that were made by then.
func (standard) reaches(r *Retraction, c *Claim) bool { return c.Import != nil && c.Time <= r.Time }

// A detector sees each statement once, or a cost that was stated twice would be
// added twice. It does not see the losers of a resolution on their own key.
func (s standard) shownToDetector(ev *evaluation, t *topic) []Belief {
	claims := t.claims
	if len(ev.Lanes) > 0 {
		if lane := s.follow(ev, directSite(t.key).Ref()); lane != nil && lane.Status == Resolved {
			claims = setOf(lane.Current.Rejected).without(claims)
		}
	}
	return Statements(claims)
}

func (s standard) settle(ev *evaluation) {
	conflicts := ev.conflictsByRef()
	for _, lane := range ev.Lanes {
		s.readLane(ev, lane)
		if c := conflicts[lane.Conflict]; c != nil && lane.Current != nil && lane.Status != ContractChanged {
			s.reopenIfOutdated(lane, c)
		}
	}
	for ref, c := range conflicts {
		c.Lane = s.follow(ev, ref)
		if c.Lane != nil {
			c.Status = c.Lane.Status
		}
	}
}

// follow returns the query's lane if it has something to say, or else the global one.
func (standard) follow(ev *evaluation, conflict string) *Lane {
	for _, name := range [...]string{ev.Query.LaneName, ""} {
		if lane := ev.lanes[laneKey{conflict, name}]; lane != nil && lane.Status != "" {
			return lane
		}
	}
	return nil
}

// readLane sets a lane's status from its heads: the rulings that no other has
// replaced. Clocks play no part, so a backdated ruling gains nothing.
func (s standard) readLane(ev *evaluation, lane *Lane) {
	heads := s.heads(ev, lane)
	lane.Effective = false
	if len(heads) == 0 {
		return
	}
	latest := heads[len(heads)-1]
	switch {
	case slices.ContainsFunc(heads, func(u *Ruling) bool { return !agree(u, latest) }):
		lane.Status = Contested
	case latest.Outcome == "" && latest.Status != Resolved:
		lane.Status = latest.Status
	case latest.Import != nil || latest.Outcome == "" || latest.Rules != ev.Engine.rulesAt(latest.Site):
		lane.Status = ContractChanged
		if latest.Outcome != "" {
			lane.Current = latest
		}
	default:
		lane.Status, lane.Current = Resolved, combine(heads)
		if latest.Outcome == Abstain {
			lane.Status = Deferred
		}
	}
}

func (standard) heads(ev *evaluation, lane *Lane) []*Ruling {
	var heads []*Ruling
	replaced := refSet{}
	var lastImported *Ruling
	for _, u := range lane.Rulings {
		if !ev.Query.applies(u.Valid) {
			continue
		}
		// Even a withdrawn ruling keeps those before it from coming back.
		for _, ref := range u.Replaces {
			replaced[ref] = true
		}
		if u.Import != nil {
			lastImported = u // their order in time is all that is known of them
		}
		if !ev.withdrawn(u) {
			heads = append(heads, u)
		}
	}
	return slices.DeleteFunc(heads, func(u *Ruling) bool {
		return replaced[u.Ref] || u.Import != nil && u != lastImported
	})
}

// agree reports whether two rulings can both stand: they do the same under the
// same rules, and neither rejects a claim that the other keeps.
func agree(a, b *Ruling) bool {
	overrules := func(u, other *Ruling) bool {
		kept := setOf(other.Selected, other.Retained)
		return slices.ContainsFunc(u.Rejected, func(ref Ref) bool { return kept[ref] })
	}
	return a.Outcome == b.Outcome && a.Status == b.Status && a.Rules == b.Rules && !overrules(a, b) && !overrules(b, a)
}

// combine returns the last of some agreeing resolutions, with the lists of all.
func combine(heads []*Ruling) *Ruling {
	combined := *heads[len(heads)-1]
	for _, u := range heads[:len(heads)-1] {
		combined.Selected = slices.Concat(combined.Selected, u.Selected)
		combined.Rejected = slices.Concat(combined.Rejected, u.Rejected)
		combined.Retained = slices.Concat(combined.Retained, u.Retained)
	}
	return &combined
}

// reopenIfOutdated reopens a lane whose resolution does not settle the conflict as it is now.
func (standard) reopenIfOutdated(lane *Lane, c *Conflict) {
	u := lane.Current
	kept := setOf(u.Rejected).without(c.Candidates)

	// An author who repeats a statement that was kept brings nothing new. One
	// who repeats a rejected statement disagrees anew.
	type assertion struct {
		*statement
		author record.Key
	}
	known := map[assertion]bool{}
	for _, e := range setOf(u.Selected, u.Retained).among(kept) {
		known[assertion{e.statement, e.Author}] = true
	}
	stale := slices.ContainsFunc(kept, func(e *Entry) bool { return !known[assertion{e.statement, e.Author}] })
	if u.Outcome != Preserve && u.Outcome != Abstain && c.Site.Direct() {
		stale = stale || len(kept) == 0 || len(c.rule.clashing(kept)) > 0
	}
	if stale {
		lane.Status = Reopened
	}
	lane.Effective = lane.Status == Resolved
}

func (s standard) project(ev *evaluation) {
	basis := s.applyResolutions(ev)
	// A pick on one key gives way to an open conflict across keys.
	held := map[*statement]bool{}
	for _, c := range ev.Conflicts {
		if c.Settled() {
			continue
		}
		if c.Lane == nil {
			c.Pick = s.pick(ev, c)
		}
		c.Unresolved = c.Pick == nil
		for _, e := range c.Candidates {
			// An open conflict shows all its candidates, but cannot revive one
			// that the resolution of another conflict rejects.
			if e.State != Rejected {
				e.State = Disputed
			}
			if c.Pick == nil || e.statement != c.Pick.statement {
				held[e.statement] = true
			}
		}
		if c.Pick != nil {
			basis[c.Pick.statement] = ByHeuristic
		}
	}

	ev.Selected = make([]Belief, 0, len(ev.topics))
	isRejected := func(e *Entry) bool { return e.State == Rejected }
	for _, t := range ev.topics {
		for _, st := range t.statements {
			claims := st.claims
			if slices.ContainsFunc(claims, isRejected) {
				claims = slices.DeleteFunc(slices.Clone(claims), isRejected)
			}
			if held[st] || len(claims) == 0 {
				continue
			}
			ev.Selected = append(ev.Selected, beliefOf(claims, basis[st]))
			for _, e := range claims {
				e.State, e.basis = Selected, basis[st]
			}
		}
	}
}

// applyResolutions marks the claims that are rejected, and returns the
// statements that resolutions keep. A rejection stands after its conflict has
// gone: if the selected claim is withdrawn, the rejected one does not take its place.
func (s standard) applyResolutions(ev *evaluation) map[*statement]Basis {
	rejectedBy, kept := map[Ref][]*Ruling{}, refSet{}
	for _, lane := range ev.Lanes {
		if lane.Status != Resolved || s.follow(ev, lane.Conflict) != lane {
			continue
		}
		for _, ref := range lane.Current.Rejected {
			rejectedBy[ref] = append(rejectedBy[ref], lane.Current)
		}
		for _, ref := range slices.Concat(lane.Current.Selected, lane.Current.Retained) {
			kept[ref] = true
		}
	}
	basis := map[*statement]Basis{}
	if len(rejectedBy)+len(kept) == 0 {
		return basis
	}
	for _, t := range ev.topics {
		for _, e := range t.claims {
			// A resolution reaches only the claims that its site could have had.
			for _, u := range rejectedBy[e.Ref] {
				if ev.Engine.inReach(u.Site, e.Key) {
					e.State, e.Cause = Rejected, earlier(e.Cause, &u.Header)
				}
			}
			if kept[e.Ref] && e.statement.clashes {
				basis[e.statement] = ByResolution
			}
		}
	}
	return basis
}

// inReach reports whether a claim on key could be a candidate at site.
func (e *Engine) inReach(site Site, key Key) bool {
	return site.Key == key || slices.ContainsFunc(e.detectors, func(d *detector) bool {
		return d.ID == site.Detector && d.reads(key.Predicate) && d.reads(site.Key.Predicate) && d.group(site.Key) == d.group(key)
	})
}

// pick runs the resolver. Evidence counts once however often it is cited, and
// revoked evidence counts against a claim. It abstains in a tie.
func (standard) pick(ev *evaluation, c *Conflict) *Entry {
	if !ev.mayGuess(c) {
		return nil
	}
	ranked := ev.rank(c, func(e *Entry) score {
		evidence := sortedSet(e.Evidence)
		sound := slices.DeleteFunc(slices.Clone(evidence), func(ref Ref) bool {
			found, _, _ := ev.labelsOf(ref)
			return found["trust_status"] == "revoked"
		})
		s := ev.score(e, sound)
		s[byTrust] = max(s[byTrust], trustRank(""))
		if len(sound) < len(evidence) {
			s[byTrust] = trustRank("revoked")
		}
		return s
	})
	best := ranked[0]
	for _, rival := range ranked[1:] {
		if c.rule.same(best.statement.comparand, rival.statement.comparand) {
			continue
		}
		exactly := func(a, b, margin float64) bool {
			return withinExactly(floatNumber(a), floatNumber(b), floatNumber(margin))
		}
		if rival.score == best.score || ev.tooClose(best.score, rival.score, exactly) {
			return nil
		}
		break
	}
	return best.Entry
}
