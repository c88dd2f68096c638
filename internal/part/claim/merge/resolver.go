package merge

import (
	"cmp"
	"math"
	"slices"
)

// A score ranks a candidate. Its items are compared in order, and higher wins.
type score [10]float64

// The items of a score.
const (
	byCorrection = iota // whether a retraction names it as the successor
	byCorrectionTime
	byQuality // this and the next three are the best among its evidence's labels
	bySourceType
	byFreshness
	byTrust
	byConfidence
	byClaimTime
	byEvidenceCount
	byPreference
)

func qualityRank(label string) float64 {
	switch label {
	case "verified":
		return 6
	case "primary", "trusted", "authoritative":
		return 5
	case "secondary", "plausible":
		return 2
	case "unverified":
		return 1
	}
	return 0
}

func sourceTypeRank(label string) float64 {
	switch label {
	case "verified_correction":
		return 6
	case "official_record":
		return 5
	case "verification_tool", "trusted_api":
		return 4
	case "peer_report":
		return 2
	case "browser_summary":
		return 1
	}
	return 0
}

func freshnessRank(label string) float64 {
	switch label {
	case "current":
		return 3
	case "recent":
		return 2
	}
	return 0
}

func trustRank(label string) float64 {
	switch label {
	case "trusted":
		return 2
	case "revoked":
		return 0
	}
	return 1
}

// mayGuess reports whether the resolver has a say in a conflict. It has none in
// what ought to be, across keys, or where the candidates are not all rivals.
func (ev *evaluation) mayGuess(c *Conflict) bool {
	return ev.resolver.Kind != resolverNone && c.Site.Direct() && c.Class == epistemic && c.Annotations.Applicability == ""
}

// score returns a claim's score on the strength of this evidence.
func (ev *evaluation) score(e *Entry, evidence []Ref) score {
	s := score{
		byCorrectionTime: math.Inf(-1),
		byConfidence:     e.Confidence,
		byClaimTime:      float64(e.Time),
		byEvidenceCount:  float64(len(evidence)),
	}
	for _, r := range naming(ev.successions, &e.Header) {
		s[byCorrection], s[byCorrectionTime] = 1, max(s[byCorrectionTime], float64(r.Time))
	}
	for _, ref := range evidence {
		if found, _, ok := ev.labelsOf(ref); ok {
			s[byQuality] = max(s[byQuality], qualityRank(found["source_quality"]))
			s[bySourceType] = max(s[bySourceType], sourceTypeRank(found["source_type"]))
			s[byFreshness] = max(s[byFreshness], freshnessRank(found["freshness"]))
			s[byTrust] = max(s[byTrust], trustRank(found["trust_status"]))
		}
	}
	if len(ev.resolver.PreferReplicas)+len(ev.resolver.PreferBranches) > 0 {
		replica := cmp.Or(e.provenance("replica_id"), e.Author.String())
		branch := e.provenance("branch_id")
		s[byPreference] = preference(ev.resolver.PreferReplicas, replica) + preference(ev.resolver.PreferBranches, branch)
	}
	return s
}

func (c *Claim) provenance(name string) string {
	text, _ := TextOf(members(c.Provenance)[name])
	return text
}

func preference(preferred []string, name string) float64 {
	if i := slices.Index(preferred, name); i >= 0 {
		return float64(len(preferred) - i)
	}
	return 0
}

type scored struct {
	*Entry
	score score
}

// rank returns a conflict's candidates by score and then by id, highest first.
func (ev *evaluation) rank(c *Conflict, scoreOf func(*Entry) score) []scored {
	ranked := make([]scored, len(c.Candidates))
	for i, e := range c.Candidates {
		ranked[i] = scored{e, scoreOf(e)}
	}
	slices.SortFunc(ranked, func(a, b scored) int {
		return cmp.Or(slices.Compare(b.score[:], a.score[:]), byID(b.Entry, a.Entry))
	})
	return ranked
}

// tooClose reports whether a conservative resolver abstains between two scores.
func (ev *evaluation) tooClose(best, rival score, within func(a, b, margin float64) bool) bool {
	const second = 1e6 // microseconds
	r := ev.resolver
	return r.Kind == resolverConservative &&
		slices.Equal(best[:byConfidence], rival[:byConfidence]) && best[byPreference] == rival[byPreference] &&
		within(best[byConfidence], rival[byConfidence], *r.ConfidenceMargin) &&
		math.Abs(best[byClaimTime]-rival[byClaimTime])/second <= *r.SecondsMargin &&
		within(best[byEvidenceCount], rival[byEvidenceCount], *r.EvidenceMargin)
}
