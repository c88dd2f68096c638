package api

import "github.com/docket/docket/record"

// A ContractRequest names the rules that give claims their meaning.
type ContractRequest struct {
	// Contract is the JSON text of one, the name of a profile ("default" or
	// "statefuse-0.3"), or the token or id of one that has been set.
	Contract string `json:"contract,omitempty"`
}

// A Contract is a set of rules and, if it has been set, the record that did so.
type Contract struct {
	// ID is the digest of Rules, which have their defaults written out.
	ID    string       `json:"id,omitempty"`
	Rules record.Value `json:"rules,omitempty"`

	Token  record.Token `json:"token,omitzero"`
	Author record.Key   `json:"author,omitzero"`
	// Unusable says why there are no rules: it is erased, or for a later engine.
	Unusable string `json:"unusable,omitempty"`
}

// A ContractResult is a contract, or the reason why none is in force.
type ContractResult struct {
	Contract
	// Rivals are the contracts that replicas have set, if no one of them is in force.
	Rivals []Contract `json:"rivals,omitempty"`
	Notes  []string   `json:"notes,omitempty"`
}

// A DiffContractRequest asks what a contract would change about the selected keys.
type DiffContractRequest struct {
	// To is the new contract, written as in [ContractRequest]. The viewpoint's is the old one.
	To string `json:"to"`
	ClaimKey
	Viewpoint
}

// A ContractDiff is how two contracts read the same operations.
type ContractDiff struct {
	From string `json:"from"`
	To   string `json:"to"`
	// Rules are the members of the contracts that differ.
	Rules []RuleChange `json:"rules"`
	// Lost would no longer be believed, and Gained would be.
	Lost   []Claim `json:"lost"`
	Gained []Claim `json:"gained"`
	// Closed conflicts would go, and Opened ones appear. Altered ones would have
	// another status or other candidates, and are shown as they would be.
	Closed  []Conflict `json:"closed"`
	Opened  []Conflict `json:"opened"`
	Altered []Conflict `json:"altered"`
}

// A RuleChange is a member of a contract, such as "predicates.state", before and after.
type RuleChange struct {
	Member string       `json:"member"`
	From   record.Value `json:"from,omitempty"`
	To     record.Value `json:"to,omitempty"`
}
