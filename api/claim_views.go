package api

import "github.com/docket/docket/record"

// An ExplainRequest asks why a key stands as it does.
type ExplainRequest struct {
	// ID is the token of a claim on the key, or the id of a conflict on it.
	ID string `json:"id,omitempty"`
	// ClaimKey names the key instead.
	ClaimKey
	Viewpoint
}

// An Explanation is all that bears on one key.
type Explanation struct {
	Contract string `json:"contract"`
	// Rule is what the contract says of the predicate, if anything.
	Rule record.Value `json:"rule,omitempty"`
	// Claims include the withdrawn. One that was asked about comes first, and the
	// rest follow from the oldest.
	Claims    []Claim    `json:"claims"`
	Conflicts []Conflict `json:"conflicts"`
	// Clashes are the first hundred pairs of the key's claims that disagree.
	Clashes []Clash `json:"clashes,omitempty"`
	// History holds the retractions, bans and resolutions, oldest first.
	History []ClaimEvent `json:"history"`
	Notes   []string     `json:"notes,omitempty"`
}

// A Clash says when and in which context two claims that disagree would both hold.
type Clash struct {
	Claims [2]record.Token `json:"claims"`
	Validity
	Context map[string]record.Value `json:"context,omitempty"`
}

// A SearchClaimsRequest looks for words in claims' subjects, predicates, values and contexts.
type SearchClaimsRequest struct {
	Text string `json:"text"`
	// Namespace is the one to search. The default is all.
	Namespace string `json:"namespace,omitempty"`
	Viewpoint
	// Limit is the most claims to return, after skipping Offset. The default is 20.
	Limit  int `json:"limit,omitempty"`
	Offset int `json:"offset,omitempty"`
}

// FoundClaims are claims as they stand now, with the conflicts that they are in.
type FoundClaims struct {
	Contract  string     `json:"contract"`
	Claims    []Claim    `json:"claims"`
	Conflicts []Conflict `json:"conflicts"`
	// More says that the limit left some out.
	More bool `json:"more,omitempty"`
	// Missing are the ids that name nothing, or no longer do.
	Missing []string `json:"missing,omitempty"`
	Notes   []string `json:"notes,omitempty"`
}

// A HydrateClaimsRequest holds the ids that an outside index returned.
type HydrateClaimsRequest struct {
	// IDs are claims' tokens, the ids that imported claims had, or conflicts' ids.
	// The prefixes "statefuse:claim:" and "statefuse:conflict:" are understood.
	IDs []string `json:"ids"`
	Viewpoint
}

// A ViewClaimsRequest asks what is believed about the selected keys.
type ViewClaimsRequest struct {
	ClaimKey
	Viewpoint
}

// A ClaimView is what a set of operations comes to under a contract. Replicas
// that hold the same operations get the same one.
type ClaimView struct {
	// Token is set by Docket.CiteView.
	Token record.Token `json:"token,omitzero"`
	// Contract is the id of the contract.
	Contract string `json:"contract"`
	// Digest covers the contract, the question, the operations, their authors,
	// At, and the beliefs and conflicts that follow.
	Digest record.Digest `json:"digest"`
	// Operations is how many it rests on, and OperationSet the digest of their ids.
	Operations   int           `json:"operations"`
	OperationSet record.Digest `json:"operation_set"`
	Authors      []record.Key  `json:"authors"`
	// At is the time asked about. For now, it is the latest moment at which a
	// validity began or ended, so that the digest does not change with the clock.
	At record.When `json:"at,omitzero"`

	// Selected are the beliefs, in the order of their keys. A disputed key has
	// none, unless a resolver was asked to guess.
	Selected []Claim `json:"selected"`
	// Compatible are neither selected nor disputed. Only the StateFuse profile has any.
	Compatible []Claim `json:"compatible,omitempty"`
	// Conflicts include those that are settled.
	Conflicts []Conflict `json:"conflicts"`
	// Inapplicable counts the claims that hold at another time or in another context.
	Inapplicable int          `json:"inapplicable,omitempty"`
	Bans         []ClaimEvent `json:"bans,omitempty"`
	// Decisions are all that stand, in a view of every namespace. In any other,
	// they are those that a detector reads.
	Decisions []ClaimEvent `json:"decisions,omitempty"`
	Ignored   []ClaimEvent `json:"ignored,omitempty"`
	Notes     []string     `json:"notes,omitempty"`
}

// A ConflictsRequest asks for the conflicts that touch the selected keys.
type ConflictsRequest struct {
	ClaimKey
	Viewpoint
	// All includes those that are settled.
	All bool `json:"all,omitempty"`
	// Policy asks for advice on each: "preserve", "latest-write-wins" or "causal".
	Policy string `json:"policy,omitempty"`
	// The last two policies abstain unless the caller vouches that a newer value
	// replaces an older one, and that the claims' times or vector clocks are true.
	AssumeReplacement bool `json:"assume_replacement,omitempty"`
	AssumeOrdering    bool `json:"assume_ordering,omitempty"`
}

// A ConflictsResult lists conflicts in the order of their keys.
type ConflictsResult struct {
	Contract  string     `json:"contract"`
	Conflicts []Conflict `json:"conflicts"`
	Notes     []string   `json:"notes,omitempty"`
}

// A NamespacesRequest asks for the namespaces whose names start with Prefix.
type NamespacesRequest struct {
	Prefix string `json:"prefix,omitempty"`
	Viewpoint
}

// A Namespace counts what stands under one name.
type Namespace struct {
	Name    string `json:"name"`
	Beliefs int    `json:"beliefs"`
	// Conflicts counts those that are not settled.
	Conflicts int `json:"conflicts"`
}

// A NamespacesResult lists namespaces in the order of their names' bytes.
type NamespacesResult struct {
	Namespaces []Namespace `json:"namespaces"`
}
