package api

import (
	"time"

	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// A BundleRequest puts records under one token.
type BundleRequest struct {
	Tokens []record.Token `json:"tokens"`
	// Purpose is what the set was gathered for.
	Purpose string `json:"purpose,omitempty"`
	// Extent is what it is meant to cover, in the author's words.
	Extent string `json:"extent,omitempty"`
	// Open are the questions that it leaves open.
	Open []string `json:"open,omitempty"`
}

// A Bundle is a citable set of records. It has no value of its own.
type Bundle struct {
	Token   record.Token   `json:"token"`
	Purpose string         `json:"purpose,omitempty"`
	Extent  string         `json:"extent,omitempty"`
	Open    []string       `json:"open,omitempty"`
	Members []record.Token `json:"members"`

	// What the members do cover: how many subjects, and which valid times.
	Subjects int         `json:"subjects"`
	From     record.Time `json:"from"`
	To       record.Time `json:"to"`

	Notes []string `json:"notes,omitempty"`
}

// A CompetingRequest asks where providers disagree about a subject.
type CompetingRequest struct {
	Subject string `json:"subject"`
	// Properties are set against each other, such as several maps of forest. The
	// default is each property on its own, if it has more than one provider.
	Properties []string `json:"properties,omitempty"`
	Bounds
	// Range holds the least and the greatest value that numbers can take. The
	// default is that of their product.
	Range []record.Value `json:"range,omitempty"`
	// Classes says that numbers are labels, with no distance between them.
	Classes bool `json:"classes,omitempty"`
}

// A CompetingResult lists contests, the greatest disagreement first.
type CompetingResult struct {
	Contests []Contest `json:"contests"`
}

// A Contest is each provider's latest answer to one question, newest first.
type Contest struct {
	Properties []string `json:"properties"`
	Rivals     []Rival  `json:"rivals"`
	// Score runs from 0, for agreement, to 1. If there is none, Rule says why.
	Score *float64 `json:"score,omitempty"`
	Rule  string   `json:"rule"`
	// Spread is the greatest number less the least.
	Spread record.Value `json:"spread,omitempty"`
	Notes  []string     `json:"notes,omitempty"`
}

// A Rival is one provider's answer. An Earth product also says what it measures.
type Rival struct {
	Fact
	Provider   string `json:"provider"`
	Definition string `json:"definition,omitempty"`
	Period     string `json:"period,omitempty"`
	Resolution string `json:"resolution,omitempty"`

	// Range holds the least and the greatest value of the product.
	Range []record.Value `json:"-"`
}

// A DiffRequest names two visits: by their tokens, or else as a subject's
// property at two times.
type DiffRequest struct {
	Tokens []record.Token `json:"tokens,omitempty"`

	Subject  string `json:"subject,omitempty"`
	Property string `json:"property,omitempty"`
	// To is the time as of which the later visit is the latest that has a value.
	// The default is now. From is the same for the earlier, and defaults to just before.
	From record.When `json:"from,omitzero"`
	To   record.When `json:"to,omitzero"`
	CheckOptions
}

// A Visit is a value that is compared, and its verdict.
type Visit struct {
	Fact
	Verdict verify.Verdict `json:"verdict"`
	Reason  string         `json:"reason,omitempty"`
}

// A DiffResult is the difference between two visits, and what can account for it.
type DiffResult struct {
	From    Visit `json:"from"`
	To      Visit `json:"to"`
	Changed bool  `json:"changed"`
	// Delta is To less From in exact decimals, if both are numbers.
	Delta record.Value `json:"delta,omitempty"`
	// Cosine and L2 compare vectors. One of zeros has no cosine.
	Cosine *float64 `json:"cosine,omitempty"`
	L2     *float64 `json:"l2,omitempty"`

	Attribution []Attribution `json:"attribution"`
	Summary     string        `json:"summary"`
	Notes       []string      `json:"notes,omitempty"`
}

// An Attribution says how much of a difference one term accounts for.
type Attribution struct {
	// Term is "environment", "sensor", "location", "encoder" or "residual".
	Term string `json:"term"`
	// Share is "all", "none" or "unknown". Unless it is unknown, numbers have an Amount.
	Share    string       `json:"share"`
	Amount   record.Value `json:"amount,omitempty"`
	Evidence []string     `json:"evidence"`
}

// A DriftRequest scores a number against an anchor.
type DriftRequest struct {
	// Value is the number, unless Token names a record of it.
	Value  record.Value `json:"value,omitempty"`
	Token  record.Token `json:"token,omitzero"`
	Anchor record.Token `json:"anchor"`
	// Sigma stands in for the anchor's own.
	Sigma record.Value `json:"sigma,omitempty"`
	CheckOptions
}

// A DriftResult says how far a number is from its anchor.
type DriftResult struct {
	Value  record.Value `json:"value"`
	Anchor record.Value `json:"anchor"`
	Sigma  record.Value `json:"sigma,omitempty"`
	Unit   string       `json:"unit,omitempty"`
	// Score is r/(1+r), where r is the distance over 3σ.
	Score float64 `json:"score"`
	// Standing is "consistent" below 3σ, "tension" below 9σ, and otherwise "contradicted".
	Standing string   `json:"standing"`
	Notes    []string `json:"notes,omitempty"`
}

// An EnsureRequest asks for a fresh record: in place of a token, or else of a
// subject's property.
type EnsureRequest struct {
	Token    record.Token `json:"token,omitzero"`
	Subject  string       `json:"subject,omitempty"`
	Property string       `json:"property,omitempty"`
	// Source and Select say where to observe the property, unless the latest
	// record was read from there. An Earth product at a place needs neither.
	Source string `json:"source,omitempty"`
	Select string `json:"select,omitempty"`
	// MaxAge is how old the record, and each that it rests on, may be.
	MaxAge time.Duration `json:"max_age,omitempty"`
	Reach
}

// An EnsureResult is the fresh record, and the work that it took.
type EnsureResult struct {
	Fact
	// Made lists the records that were written, inputs first. If there are none,
	// the record was reused.
	Made []MadeFact `json:"made"`
}

// A MadeFact is a record that Docket.Ensure wrote.
type MadeFact struct {
	Fact
	// Action is "observed", "recomputed" or "bundled".
	Action string `json:"action"`
	// Replaces is the stale record, and Why says what was wrong with it.
	Replaces *record.Token `json:"replaces,omitempty"`
	Why      string        `json:"why,omitempty"`
}

// A SaveStateRequest adds a state to one of the author's chains.
type SaveStateRequest struct {
	// Name is the chain's, such as that of a task.
	Name string `json:"name"`
	// Tokens are what the agent has come to rely on since the last state.
	Tokens []record.Token `json:"tokens,omitempty"`
	Note   string         `json:"note,omitempty"`
	// Open are the questions that the state does not cover.
	Open []string `json:"open,omitempty"`
	// Restart says that the agent relies on Tokens alone, and no longer on what
	// earlier states did. The chain stays linked.
	Restart bool `json:"restart,omitempty"`
}

// A State is a signed list of what an agent relied on.
type State struct {
	Token    record.Token `json:"token"`
	Name     string       `json:"name"`
	SignedAt record.Time  `json:"signed_at"`
	Author   record.Key   `json:"author"`
	Agent    string       `json:"agent,omitempty"`
	Previous *record.ID   `json:"previous,omitempty"`
	Restart  bool         `json:"restart,omitempty"`
	// Relied is what it adds to the states before it.
	Relied []record.ID `json:"relied"`
	Note   string      `json:"note,omitempty"`
	Open   []string    `json:"open,omitempty"`

	// Current is set by Docket.States, and Notes by Docket.SaveState.
	Current verify.Currency `json:"current,omitzero"`
	Notes   []string        `json:"notes,omitempty"`
}

// A StatesRequest names a chain of states.
type StatesRequest struct {
	Name string `json:"name"`
	Reach
}

// A StatesResult lists the states of that name by trusted authors, oldest first.
type StatesResult struct {
	States []*State `json:"states"`
}
