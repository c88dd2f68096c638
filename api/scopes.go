package api

import "github.com/docket/docket/record"

// A ScopeEntry says who signed one of a scope's records, and when.
type ScopeEntry struct {
	Token    record.Token `json:"token,omitzero"`
	Time     record.Time  `json:"signed_at,omitzero"`
	Author   record.Key   `json:"author,omitzero"`
	SignedBy string       `json:"signed_by,omitempty"` // the signer's agent label

	// Position is the record's place in the log, and Inputs are the records that it rests on.
	Position int64       `json:"-"`
	Inputs   []record.ID `json:"-"`
}

// ScopeLimits say what a verdict does and does not show. Every result carries them.
type ScopeLimits struct {
	SufficientFor    string `json:"sufficient_for"`
	NotSufficientFor string `json:"not_sufficient_for"`
}

// A Scope is one version of a declared scope. Its record's value is the statement,
// and its inputs are the sealed anchors.
type Scope struct {
	ScopeEntry `cbor:"-"`
	Name       string   `cbor:"-" json:"name"`
	Statement  string   `cbor:"-" json:"statement"`
	Version    int      `cbor:"version" json:"version"` // from 1
	Paths      []string `cbor:"paths" json:"paths"`

	// These say whose work the scope answers for. No amendment changes them.
	Agent   string   `cbor:"agent,omitempty" json:"agent,omitempty"`
	Branch  string   `cbor:"branch,omitempty" json:"branch,omitempty"`
	Authors []string `cbor:"authors,omitempty" json:"authors,omitempty"`

	Sensor    string `cbor:"sensor" json:"sensor"`
	Threshold int    `cbor:"threshold" json:"threshold"`

	// Base is the commit at which version 1 was declared, and AnchoredAt the one
	// that this version's anchors were taken from.
	Base       string `cbor:"base" json:"base"`
	AnchoredAt string `cbor:"anchored_at" json:"anchored_at"`
	// Before holds the other commits that existed when this version was declared.
	Before []byte `cbor:"before,omitempty" json:"-"`

	// An amendment names version 1, and says why.
	First  record.ID `cbor:"first,omitzero" json:"-"`
	Reason string    `cbor:"reason,omitempty" json:"reason,omitempty"`
	// Seen lists the previous version, and the placements and starts of runs that the amendment's
	// author held. It is empty in an amendment by the first release.
	Seen []record.ID `cbor:"-" json:"-"`
}

// Identity returns the id that all versions of the scope share.
func (s *Scope) Identity() record.ID {
	if s.Version == 1 {
		return s.Token.ID
	}
	return s.First
}

// ScopeTerms are what a declaration says, and what an amendment can change.
type ScopeTerms struct {
	Statement string `json:"statement,omitempty"`
	// Paths are globs, relative to the top of the repository.
	Paths     []string `json:"paths,omitempty"`
	Threshold *int     `json:"threshold,omitempty"`
	Sensor    string   `json:"sensor,omitempty"`
}

// Terms is the name of the field under which a request embeds its [ScopeTerms].
type Terms = ScopeTerms

// A DeclareScopeRequest asks for a new scope.
type DeclareScopeRequest struct {
	Name string `json:"name"`
	Terms
	Agent  string `json:"agent,omitempty"`
	Branch string `json:"branch,omitempty"`
	// Authors, if any, are the only git authors whose commits the scope covers.
	Authors []string `json:"authors,omitempty"`
	// Hook, if set, is the command line that a post-commit hook is to run.
	Hook []string `json:"-"`
}

// An AmendScopeRequest asks for a new version. Terms that it leaves out are kept.
type AmendScopeRequest struct {
	Name string `json:"name"`
	Terms
	AddPaths []string `json:"add_paths,omitempty"`
	Reason   string   `json:"reason,omitempty"`
}

// A DeclareScopeResult is the answer to a declaration or an amendment.
type DeclareScopeResult struct {
	*Scope
	LaneAnchors int      `json:"lane_anchors"`
	Warnings    []string `json:"warnings"`
	Hook        string   `json:"hook,omitempty"` // the file that was installed or added to
	Measure     string   `json:"measure"`
	ScopeLimits
}

// A ScopeStanding is the latest version of a scope, and how its work stands.
type ScopeStanding struct {
	*Scope
	Placed  int `json:"placed"`
	Waiting int `json:"waiting"` // placements that drifted and await review
}

// A ScopesResult is every scope, by name.
type ScopesResult struct {
	Scopes []ScopeStanding `json:"scopes"`
	ScopeLimits
}
