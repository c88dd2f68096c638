package merge

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/docket/docket/internal/part/claim/canon"
	"github.com/docket/docket/record"
)

const (
	directDetector = "direct"
	directType     = "same_key_distinct_value"

	epistemic = "epistemic"
	normative = "normative"
)

// A Site is where a conflict arises. It stays the same as candidates come and go.
type Site struct {
	Key      Key // for a conflict across keys, the anchor
	Type     string
	Detector string
}

// Direct reports whether the site is one key whose claims disagree.
func (s Site) Direct() bool { return s.Detector == directDetector }

func directSite(key Key) Site { return Site{key, directType, directDetector} }

func (k Key) object() canon.Sorted {
	return canon.Sorted{"namespace", k.Namespace, "predicate", k.Predicate, "subject", k.Subject}
}

// Ref returns the name of the site, which its lanes are filed under. Refs and
// ids are StateFuse's in every profile, so imported resolutions find their lanes.
func (s Site) Ref() string {
	named := map[string]any{"conflict_type": s.Type, "key": s.Key.object()}
	if !s.Direct() {
		named["detector_id"] = s.Detector
	}
	return "conflict-ref:" + canon.Hash(named)
}

// conflictID returns the id of a conflict at s among claims with these sorted ids.
func (s Site) conflictID(ids []string) string {
	if s.Direct() {
		return "conflict:" + canon.Hash(canon.Sorted{"claim_ids", ids, "key", s.Key.object()})
	}
	return "conflict:" + canon.Hash(canon.Sorted{"claim_ids", ids, "conflict_ref", s.Ref()})
}

// A Conflict is a set of active claims that cannot all hold.
type Conflict struct {
	ID         string // changes with the candidates
	Site       Site
	Keys       []Key
	Candidates []*Entry // by id

	Class, Subclass string
	Annotations     Annotations
	Reason          string       // from a detector
	Details         record.Value // from a detector; a direct conflict has [Conflict.Pairs]

	Status     Status // in the query's lane
	Lane       *Lane  // nil if nobody has ruled
	Unresolved bool   // nothing selects among the candidates
	Pick       *Entry // the resolver's guess

	rule *rule // of a direct conflict
}

// Settled reports whether a resolution is in force for the conflict as it is now.
func (c *Conflict) Settled() bool { return c.Lane != nil && c.Lane.Effective }

// Candidate returns the candidate that a record holds, or nil.
func (c *Conflict) Candidate(id record.ID) *Entry {
	wanted := refSet{RefOf(id): true}
	for _, e := range c.Candidates {
		if wanted.has(&e.Header) {
			return e
		}
	}
	return nil
}

// Annotations describe a direct conflict.
type Annotations struct {
	Representation string   `json:"representation,omitempty"`   // numeric, categorical or structured
	Depth          string   `json:"dependency_depth,omitempty"` // direct or multi_hop
	Provenance     []string `json:"provenance,omitempty"`       // the types of source behind the evidence
	Applicability  string   `json:"applicability,omitempty"`    // aggregate, if some two candidates do not overlap
}

func newConflict(site Site, candidates []*Entry) *Conflict {
	ids := make([]string, len(candidates))
	for i, e := range candidates {
		ids[i] = e.id
	}
	return &Conflict{ID: site.conflictID(ids), Site: site, Keys: []Key{site.Key}, Candidates: candidates, Status: Open}
}

func (r *rule) clash(s, t *statement) bool { return s.overlaps(t) && !r.same(s.comparand, t.comparand) }

// directConflict returns the conflict among a topic's claims, or nil.
func (ev *evaluation) directConflict(t *topic) *Conflict {
	if t.rule.MultiValued || len(t.statements) < 2 {
		return nil
	}
	t.rule.sweep(t.statements, func(s *statement) { s.clashes = true })
	var candidates []*Entry
	for _, e := range t.claims {
		if e.statement.clashes {
			candidates = append(candidates, e)
		}
	}
	if candidates == nil {
		return nil
	}
	c := newConflict(directSite(t.key), candidates)
	c.rule = t.rule
	c.Class, c.Subclass = classify(candidates)
	c.Annotations = ev.annotate(candidates)
	return c
}

// sweep calls mark for each statement that clashes with another. The statements
// are ordered by the start of their validity.
//
// It never lists the pairs, of which n claims may have n²/2: a statement needs
// only one rival, and only statements that are still valid can be one.
func (r *rule) sweep(statements []*statement, mark func(*statement)) {
	if !slices.ContainsFunc(statements, func(s *statement) bool { return s.class != statements[0].class }) {
		return
	}
	if parts := splitByContext(statements); len(parts) > 1 {
		for _, part := range parts {
			r.sweep(part, mark)
		}
		return
	}
	var unmarked, marked []*statement
	for _, s := range statements {
		if s.valid.Empty() {
			continue
		}
		expired := func(t *statement) bool { return t.valid.Until <= s.valid.From }
		clashes := false
		unmarked = slices.DeleteFunc(unmarked, func(t *statement) bool {
			if !r.clash(s, t) {
				return expired(t)
			}
			mark(t)
			clashes = true
			marked = append(marked, t)
			return true
		})
		for i := len(marked) - 1; i >= 0 && !clashes; i-- {
			clashes = r.clash(s, marked[i])
			if expired(marked[i]) {
				last := len(marked) - 1
				marked[i], marked = marked[last], marked[:last]
			}
		}
		if clashes {
			mark(s)
			marked = append(marked, s)
		} else {
			unmarked = append(unmarked, s)
		}
	}
}

// splitByContext divides statements by a context name that all of them have,
// since those in different parts cannot overlap.
func splitByContext(statements []*statement) [][]*statement {
names:
	for _, shared := range statements[0].context {
		parts := map[string][]*statement{}
		for _, s := range statements {
			i := slices.IndexFunc(s.context, func(b binding) bool { return b.name == shared.name })
			if i < 0 {
				continue names
			}
			parts[s.context[i].value] = append(parts[s.context[i].value], s)
		}
		if len(parts) > 1 {
			return slices.Collect(maps.Values(parts))
		}
	}
	return nil
}

// clashing returns the statements among claims that clash with one another.
func (r *rule) clashing(claims []*Entry) map[*statement]bool {
	statements := make([]*statement, len(claims))
	for i, e := range claims {
		statements[i] = e.statement
	}
	slices.SortFunc(statements, (*statement).compare)
	found := map[*statement]bool{}
	r.sweep(slices.Compact(statements), func(s *statement) { found[s] = true })
	return found
}

// classify places a direct conflict in the taxonomy, by its candidates' kinds.
func classify(candidates []*Entry) (class, subclass string) {
	var subclasses []string
	for _, e := range candidates {
		var named string
		switch e.Kind {
		case "belief":
			named = "source.belief"
		case "policy":
			named = "policy.rule"
		case "instruction", "preference", "goal":
			named = e.Kind
		}
		if named != "" && !slices.Contains(subclasses, named) {
			subclasses = append(subclasses, named)
		}
	}
	switch belief := slices.Contains(subclasses, "source.belief"); {
	case len(subclasses) == 1 && belief:
		return epistemic, subclasses[0]
	case len(subclasses) == 0 || belief:
		return epistemic, "factual.value"
	case len(subclasses) == 1:
		return normative, subclasses[0]
	}
	return normative, "mixed"
}

func (ev *evaluation) annotate(candidates []*Entry) Annotations {
	a := Annotations{Representation: representation(candidates[0].Value), Depth: "direct"}
	shared, context := Always(), map[string]string{}
	for _, e := range candidates {
		if representation(e.Value) != a.Representation {
			a.Representation = "structured"
		}
		if len(ev.inputsOf(e.Claim)) > 1 {
			a.Depth = "multi_hop"
		}
		for _, ref := range e.Evidence {
			if sourceType := ev.sourceTypes[ref]; sourceType != "" {
				a.Provenance = append(a.Provenance, sourceType)
			}
		}
		// Intervals meet in pairs exactly if they all share an instant.
		shared = shared.Intersect(e.Valid)
		if shared.Empty() {
			a.Applicability = "aggregate"
		}
		for _, b := range e.statement.context {
			if cmp.Or(context[b.name], b.value) != b.value {
				a.Applicability = "aggregate"
			}
			context[b.name] = b.value
		}
	}
	a.Provenance = sortedSet(a.Provenance)
	return a
}

func representation(v record.Value) string {
	switch {
	case v.IsNumber():
		return "numeric"
	case v[0] == '"' || v == "true" || v == "false":
		return "categorical"
	}
	return "structured"
}

// Pairs yields the pairs among claims that overlap and disagree, in their order.
// The claims are candidates of c. A conflict across keys has no pairs.
func (c *Conflict) Pairs(claims []*Entry) iter.Seq2[*Entry, *Entry] {
	return func(yield func(a, b *Entry) bool) {
		for i, a := range claims {
			for _, b := range claims[i+1:] {
				if c.rule != nil && c.rule.clash(a.statement, b.statement) && !yield(a, b) {
					return
				}
			}
		}
	}
}

// DistinctValues returns the candidates' values, less each that is the same as
// an earlier one.
func (v *View) DistinctValues(c *Conflict) []record.Value {
	r := cmp.Or(c.rule, v.Engine.plain)
	var values []record.Value
	var kept []comparand
	seen := map[string]bool{}
	for _, e := range c.Candidates {
		s := r.comparand(e.Value)
		if seen[s.class] || r.loose() && slices.ContainsFunc(kept, func(k comparand) bool { return r.same(k, s) }) {
			continue
		}
		seen[s.class] = true
		kept = append(kept, s)
		values = append(values, e.Value)
	}
	return values
}

// Overlap returns when and in which context two overlapping claims both hold.
func Overlap(a, b *Claim) (Interval, Context) {
	context := Context{}
	maps.Copy(context, a.Context)
	maps.Copy(context, b.Context)
	return a.Valid.Intersect(b.Valid), context
}
