package scope

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/docket/docket/internal/part/scope/gitrepo"
	"github.com/docket/docket/record"
)

// A Claim is why a commit is known to be one scope's. A scope answers for every
// commit on its line that is not known to be another's, so work that nobody
// claims is placed in each scope, and never in none.
type Claim string

// The claims.
const (
	ByName   Claim = "name"   // its author or a trailer names the scope's agent
	ByHook   Claim = "hook"   // it was committed under that agent's label
	ByBranch Claim = "branch" // it was made on the scope's branch, and on no rival's
	ByCaller Claim = "caller" // someone asked for this one commit to be placed here
)

// claimTerm finds the placements that claim a commit, in whichever scope.
func claimTerm(commit string) string { return "scope-claim\x00" + commit }

// Terms indexes a placement under the commit that it claims.
func (Part) Terms(_ record.ID, r *record.Record) []string {
	if r.Kind != PlacementKind {
		return nil
	}
	p, err := parsePlacement(Entry{inputs: r.Inputs}, r)
	if err != nil || p.Claim == "" || p.Commit == "" {
		return nil
	}
	return []string{claimTerm(p.Commit)}
}

// A rival is a scope for another agent, or on another branch.
type rival struct {
	*Declaration      // its first version
	otherAgent   bool // both scopes have an agent, and they differ
	tip          string

	line, earlier map[string]bool
}

func rivalOf(own, other *Declaration) *rival {
	differ := func(a, b string) bool { return a != "" && b != "" && a != b }
	if !differ(own.Agent, other.Agent) && !differ(own.Branch, other.Branch) {
		return nil
	}
	return &rival{Declaration: other, otherAgent: differ(own.Agent, other.Agent)}
}

// An Other is a commit that a scope does not answer for.
type Other struct {
	Commit string `json:"commit"`
	Scope  string `json:"scope,omitempty"`  // the one that does
	Author string `json:"author,omitempty"` // or its author, whom the scope leaves out
}

func (o Other) String() string {
	if o.Scope != "" {
		return short(o.Commit) + " answers to scope " + o.Scope
	}
	return short(o.Commit) + " is by " + o.Author + ", whom the scope does not cover"
}

// divide splits commits into the scope's own, with their claims, and others'.
// The caller's claim is on the last of them.
func (s *survey) divide(ctx context.Context, ids []string, callers Claim) (own []string, claims map[string]Claim, others []Other, err error) {
	claimed, err := s.claimedByRivals(ctx, ids, callers)
	if err != nil {
		return nil, nil, nil, err
	}
	scope, line := s.latest(), s.graph.FirstParents(s.tip.Commit)
	for _, r := range s.rivals {
		r.line, r.earlier = s.graph.FirstParents(r.tip), s.graph.Ancestors(r.Base)
	}
	claims = map[string]Claim{}
	for i, id := range ids {
		commit := s.commits[id]
		// A rival that would refuse the commit cannot take it off this scope.
		rivals := slices.DeleteFunc(slices.Clone(s.rivals), func(r *rival) bool { return r.lists(id) || r.earlier[id] })
		named := slices.IndexFunc(rivals, func(r *rival) bool { return r.otherAgent && names(commit, r.Agent) })
		onLine := slices.IndexFunc(rivals, func(r *rival) bool { return r.line[id] && r.Branch != scope.Branch })
		other := Other{Commit: id}
		switch {
		case len(scope.Authors) > 0 && !slices.ContainsFunc(scope.Authors, func(author string) bool { return wrote(commit, author) }):
			other.Author = plainPath(commit.Name + " <" + commit.Email + ">")
		case callers == ByHook && i == len(ids)-1:
			claims[id] = ByHook
		case claimed[id] != "" && (!names(commit, scope.Agent) || !s.tellsApart(claimed[id])):
			other.Scope = claimed[id]
		case names(commit, scope.Agent) && (onLine < 0 || rivals[onLine].otherAgent):
			claims[id] = ByName
		case named >= 0 && !names(commit, scope.Agent):
			other.Scope = rivals[named].Name
		case onLine >= 0 && (!line[id] || s.buildsOn(rivals[onLine])):
			other.Scope = rivals[onLine].Name
		case callers == ByCaller && i == len(ids)-1:
			claims[id] = ByCaller
		case onLine < 0 && line[id] && scope.Branch != "" && !slices.ContainsFunc(rivals, func(r *rival) bool { return r.Branch == "" || r.Branch == scope.Branch }):
			claims[id] = ByBranch
		}
		if cmp.Or(other.Scope, other.Author) != "" {
			others = append(others, other)
		} else {
			own = append(own, id)
		}
	}
	return own, claims, others, nil
}

// tellsApart reports whether the named rival is for another agent.
func (s *survey) tellsApart(name string) bool {
	return slices.ContainsFunc(s.rivals, func(r *rival) bool { return r.Name == name && r.otherAgent })
}

// buildsOn reports whether the line being surveyed is the rival's, or goes on
// from its tip, so that what they share was made there.
func (s *survey) buildsOn(r *rival) bool {
	return s.tip.Branch == r.Branch || s.latest().Branch != "" && r.tip != s.tip.Commit && s.line[r.tip]
}

// claimedByRivals returns, by commit, the name of a rival that has claimed it.
func (s *survey) claimedByRivals(ctx context.Context, ids []string, callers Claim) (map[string]string, error) {
	claimed := map[string]string{}
	if len(s.rivals) == 0 || len(ids) == 0 {
		return claimed, nil
	}
	terms := make([]string, len(ids))
	for i, id := range ids {
		terms[i] = claimTerm(id)
	}
	return claimed, s.read(ctx, func(v shelf) error {
		stored, err := v.With(terms...)
		for _, found := range stored {
			if !v.Accepts(found) {
				continue
			}
			p, err := parsePlacement(entryOf(found), found.Record)
			if err != nil {
				return err
			}
			// One caller's word does not outweigh another's.
			overruled := p.Claim == ByCaller && callers == ByCaller && p.Commit == ids[len(ids)-1]
			if !overruled && slices.ContainsFunc(s.rivals, func(r *rival) bool { return r.identity() == p.Scope }) {
				claimed[p.Commit] = found.Subject
			}
		}
		return err
	})
}

// wrote reports whether who is a commit's author: by name, by address, or by the
// part of the address before the @.
func wrote(c gitrepo.Commit, who string) bool {
	local, _, _ := strings.Cut(c.Email, "@")
	return who != "" && (strings.EqualFold(who, c.Name) || strings.EqualFold(who, c.Email) || strings.EqualFold(who, local))
}

// names reports whether a commit names an agent, as its author or in a trailer.
func names(c gitrepo.Commit, agent string) bool {
	for line := range strings.Lines(c.Message) {
		key, value, _ := strings.Cut(line, ":")
		value, _, _ = strings.Cut(value, "<")
		isTrailer := strings.EqualFold(key, "Docket-Agent") || strings.EqualFold(key, "Co-authored-by")
		if isTrailer && agent != "" && strings.EqualFold(strings.TrimSpace(value), agent) {
			return true
		}
	}
	return wrote(c, agent)
}
