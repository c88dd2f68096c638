package merge

import (
	"fmt"
	"slices"
)

// The advisory policies. They never feed a view: someone reads their advice,
// and may then resolve.
const (
	PolicyPreserve = "preserve"
	PolicyLatest   = "latest-write-wins"
	PolicyCausal   = "causal"
)

// Assurances are what the caller vouches for. Signatures cannot show either.
type Assurances struct {
	Replacement bool // a newer value of the predicate replaces an older one
	Ordering    bool // the claims' times, or their vector clocks, give their true order
}

// Adviser returns a policy: a function that gives the candidate which it would
// pick, or nil, and the reason.
func Adviser(policy string, given Assurances) (func(*Conflict) (*Entry, string), error) {
	var order func([]*Entry) (*Entry, string)
	switch policy {
	case PolicyPreserve:
		return func(*Conflict) (*Entry, string) { return nil, "the policy keeps every candidate" }, nil
	case PolicyLatest:
		order = latestWrite
	case PolicyCausal:
		order = causallyLast
	default:
		return nil, fmt.Errorf("%.40q is not a policy: want %s, %s or %s", policy, PolicyPreserve, PolicyLatest, PolicyCausal)
	}
	return func(c *Conflict) (*Entry, string) {
		switch {
		case !c.Site.Direct():
			return nil, "the conflict spans keys"
		case !given.Replacement:
			return nil, "nobody vouches that a newer value replaces an older one"
		case !given.Ordering:
			return nil, "nobody vouches for the order of the claims"
		}
		return order(c.Candidates)
	}, nil
}

func latestWrite(candidates []*Entry) (*Entry, string) {
	branch := candidates[0].provenance("branch_id")
	if branch == "" || slices.ContainsFunc(candidates, func(e *Entry) bool { return e.provenance("branch_id") != branch }) {
		return nil, "the claims do not share a branch_id"
	}
	ordered := slices.SortedFunc(slices.Values(candidates), func(a, b *Entry) int { return byTime(&a.Header, &b.Header) })
	for i, e := range ordered[1:] {
		if e.Time == ordered[i].Time {
			return nil, "two claims have the same time"
		}
	}
	return ordered[len(ordered)-1], "it is the latest on its branch"
}

// A vectorClock counts the events seen from each replica.
type vectorClock map[string]uint64

func (a vectorClock) covers(b vectorClock) bool {
	for replica, count := range b {
		if a[replica] < count {
			return false
		}
	}
	return true
}

func (a vectorClock) dominates(b vectorClock) bool { return a.covers(b) && !b.covers(a) }

// causallyLast picks the only undominated clock. In a finite order, that is one
// which dominates all the others.
func causallyLast(candidates []*Entry) (*Entry, string) {
	clocks, last := make([]vectorClock, len(candidates)), 0
	for i, e := range candidates {
		if members(e.Provenance)["vector_clock"].Decode(&clocks[i]) != nil || len(clocks[i]) == 0 {
			return nil, "a claim has no vector_clock"
		}
		if clocks[i].dominates(clocks[last]) {
			last = i
		}
	}
	for i, clock := range clocks {
		if i != last && !clocks[last].dominates(clock) {
			return nil, "the claims are concurrent"
		}
	}
	return candidates[last], "its vector clock is ahead of all the others"
}
