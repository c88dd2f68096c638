package api

import (
	"io"

	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// A PlanEvalRequest says what an evaluation is to fix.
type PlanEvalRequest struct {
	// Suite is a CSV or JSON Lines file, a URL, "-" for Input, or builtin:tools-60.
	Suite string    `json:"suite"`
	Input io.Reader `json:"input,omitzero"`
	// Options are those of [Reading], for the suite and the table.
	Options map[string]string `json:"options,omitempty"`

	// Model is a folder or the name of a pulled model. With Endpoint, the base URL
	// of an OpenAI-compatible server, it is that server's name for the model. With
	// Imported, it is the name in the logs that Docket.ImportEval will read.
	Model    string `json:"model"`
	Endpoint string `json:"endpoint,omitempty"`
	Imported bool   `json:"imported,omitempty"`

	// Settings override those in SettingsFile, which override the suite's own.
	Settings     EvalSettings `json:"settings,omitzero"`
	SettingsFile string       `json:"settings_file,omitempty"`
	// Table is a file with the columns key and value, for the tool LOOKUP.
	Table string `json:"table,omitempty"`
	// Programs are executable files, by the name of the tool that each one is.
	Programs map[string]string `json:"-"`
}

// An EvalPlan is a plan that has been recorded.
type EvalPlan struct {
	Token    record.Token `json:"token"`
	Suite    string       `json:"suite"`
	Items    int          `json:"items"`
	Model    EvalModel    `json:"model"`
	Settings EvalSettings `json:"settings"`
	Nonce    string       `json:"nonce"`
	Notes    []string     `json:"notes,omitempty"`
}

// An EvalMode says where a plan's replies come from.
type EvalMode string

// The modes. Only local runs can be replayed; the others rest on their signer.
const (
	ModelLocal    EvalMode = "local"
	ModelHosted   EvalMode = "hosted"
	ModelImported EvalMode = "imported"
)

// An EvalModel is the model under evaluation.
type EvalModel struct {
	Mode     EvalMode `cbor:"mode" json:"mode"`
	Name     string   `cbor:"name" json:"name"` // of a local model, only a label
	Endpoint string   `cbor:"endpoint,omitempty" json:"endpoint,omitempty"`

	// A local model is its arithmetic, and the SHA-256 of each of its files.
	Engine    string `cbor:"engine,omitempty" json:"engine,omitempty"`
	Weights   string `cbor:"weights,omitempty" json:"weights,omitempty"`
	Tokenizer string `cbor:"tokenizer,omitempty" json:"tokenizer,omitempty"`
	Config    string `cbor:"config,omitempty" json:"config,omitempty"`
}

// EvalSettings are what all of a plan's items share.
type EvalSettings struct {
	System   string        `cbor:"system,omitempty" json:"system,omitempty"`
	Examples []EvalExample `cbor:"examples,omitempty" json:"examples,omitempty"`
	// Plain joins the prompt's parts with newlines, for a model with no chat format.
	Plain  bool     `cbor:"plain,omitempty" json:"plain,omitempty"`
	Stop   []string `cbor:"stop,omitempty" json:"stop,omitempty"`
	Tokens int      `cbor:"tokens" json:"tokens"` // the most in one reply
	Turns  int      `cbor:"turns" json:"turns"`   // the most replies to one item
	Scorer string   `cbor:"scorer" json:"scorer"`

	Calculator bool              `cbor:"calculator,omitempty" json:"calculator,omitempty"`
	Table      map[string]string `cbor:"table,omitempty" json:"table,omitempty"`
	// Commands has the SHA-256 of each tool that is a program, by the tool's name.
	Commands map[string]string `cbor:"commands,omitempty" json:"commands,omitempty"`
}

// An EvalExample is an exchange that the model is shown before each item.
type EvalExample struct {
	Prompt string `cbor:"prompt" json:"prompt"`
	Reply  string `cbor:"reply" json:"reply"`
}

// An EvalScore is what the receiver found of one plan.
type EvalScore struct {
	// Verdict is the worst of the items': refused if one is refused or duplicated,
	// and undecided if one is missing or unfinished. The tally counts those as failed.
	Verdict verify.Verdict `json:"verdict"`
	Reason  string         `json:"reason,omitempty"`
	Plan    record.Token   `json:"plan"`
	Report  record.Token   `json:"token,omitzero"`
	Suite   string         `json:"suite,omitempty"`
	Model   EvalModel      `json:"model,omitzero"`

	// Tally is withheld, with Groups and Items, if the plan does not stand or a
	// check could not be made.
	*Tally `jsonschema:"optional"`
	Groups map[string]*EvalTally `json:"groups,omitempty"`
	Items  []EvalOutcome         `json:"items,omitempty"`

	RestsOnSigner bool        `json:"rests_on_signer"`
	Sample        *EvalSample `json:"sample,omitempty"`
	// OtherPlans are those for the same suite and model.
	OtherPlans []record.Token `json:"other_plans"`
	// Strays are the runs in a proof that are for none of the plan's items.
	Strays      []record.Token `json:"stray_runs,omitempty"`
	DoesNotShow []string       `json:"does_not_show"`
}

// An EvalTally is a count of right answers, with its 95% Wilson interval.
type EvalTally struct {
	Passed   int        `json:"passed"`
	Total    int        `json:"total"`
	Score    float64    `json:"score"`
	Interval [2]float64 `json:"interval"`
}

// An EvalSample says what a partial replay shows: had more than AtMostFalse of the
// runs been false, it would have met one with a chance of 95% or more.
type EvalSample struct {
	Replayed    int `json:"replayed"`
	Of          int `json:"of"`
	AtMostFalse int `json:"at_most_false"`
}

// An EvalStatus is how one item fared. Any but [ItemPassed] counts as failed.
type EvalStatus string

// The statuses. The first two are those of an item that was scored.
const (
	ItemPassed     EvalStatus = "passed"
	ItemWrong      EvalStatus = "wrong"
	ItemMissing    EvalStatus = "missing"
	ItemUnfinished EvalStatus = "unfinished"
	ItemDuplicated EvalStatus = "duplicated"
	ItemRefused    EvalStatus = "refused"
)

// An EvalOutcome is one item's line in a score.
type EvalOutcome struct {
	ID     string       `cbor:"id" json:"id"`
	Status EvalStatus   `cbor:"status" json:"status"`
	Run    record.Token `cbor:"-" json:"run,omitzero"`
	Detail string       `cbor:"-" json:"detail,omitempty"`
	// ScorerFailed says that the item is wrong only because its formula gave no verdict.
	ScorerFailed bool `cbor:"-" json:"scorer_failed,omitempty"`
}

// An EvalComparison sets two scores for one suite side by side, item by item.
type EvalComparison struct {
	Verdict verify.Verdict `json:"verdict"` // the worse of the two
	A       *EvalScore     `json:"a"`
	B       *EvalScore     `json:"b"`
	// Pairing is withheld if either tally is.
	*Pairing `jsonschema:"optional"`
}

// An EvalPairing counts the items by which side passed them.
type EvalPairing struct {
	Both    int      `json:"both"`
	Neither int      `json:"neither"`
	OnlyA   []string `json:"only_a"`
	OnlyB   []string `json:"only_b"`
	// Difference is B's score less A's, and Interval its 95% interval.
	Difference float64    `json:"difference"`
	Interval   [2]float64 `json:"interval"`
	// P is the two-sided p-value of McNemar's exact test.
	P float64 `json:"p"`
	// SameSettings says that the plans differ in nothing but their models.
	SameSettings bool `json:"same_settings"`
}

// These name the fields that an [EvalScore] and an [EvalComparison] embed.
type (
	Tally   = EvalTally
	Pairing = EvalPairing
)
