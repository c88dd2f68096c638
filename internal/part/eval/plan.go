// Package eval scores a model on a suite so that a stranger can recompute the score.
//
//	eval-plan <- one run for each item <- eval-report
//
// A [Plan] fixes everything that a score depends on before anything runs. Each
// run rests on the plan, and its recompute rung is a replay. A report rests on
// the plan and the runs that it scores, so checking it replays them all.
//
// The formats are in docs/guides/evaluation.md.
package eval

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/compute/infer"
	"github.com/docket/docket/internal/part/run"
	"github.com/docket/docket/record"
)

// The kinds of an evaluation's records.
const (
	PlanKind   record.Kind = "eval-plan"
	ReportKind record.Kind = "eval-report"
)

// Method names the rules of this package: how prompts are framed, calls found,
// built-in tools computed and answers scored. Changing any takes a new Method.
const Method = "eval@1"

// Limits on a plan, which must also fit in a record.
const (
	maxItems  = 20_000
	maxTokens = 32_768 // in one reply
	maxTurns  = 32
	maxID     = 100 // bytes
)

// A Plan fixes an evaluation.
type Plan struct {
	Suite    string           `cbor:"suite" json:"suite"` // a label; the items are the identity
	Model    api.EvalModel    `cbor:"model" json:"model"`
	Settings api.EvalSettings `cbor:"settings" json:"settings"`
	Nonce    string           `cbor:"nonce" json:"nonce"`
	Items    []Item           `cbor:"items" json:"items"`

	Token record.Token `cbor:"-" json:"token"`

	made    time.Time
	byID    map[string]*Item
	scorers map[string]scorer
}

// An Item is one question of a suite.
type Item struct {
	ID       string `cbor:"id" json:"id"`
	Prompt   string `cbor:"prompt" json:"prompt"`
	Expected string `cbor:"expected,omitempty" json:"expected,omitempty"`
	// Fields are the suite's other columns. "scorer", "call", "tolerance" and
	// "group" have a meaning here; a CEL scorer can read any.
	Fields map[string]string `cbor:"fields,omitempty" json:"fields,omitempty"`
}

func localModel(name string, hashes infer.Hashes) api.EvalModel {
	return api.EvalModel{Mode: api.ModelLocal, Name: name, Engine: infer.Spec, Weights: hex.EncodeToString(hashes.Weights[:]),
		Tokenizer: hex.EncodeToString(hashes.Tokenizer[:]), Config: hex.EncodeToString(hashes.Config[:])}
}

// hashesOf returns the identity of a local model.
func hashesOf(m api.EvalModel) (hashes infer.Hashes) {
	decode := func(into []byte, text string) {
		raw, _ := hex.DecodeString(text) // validateModel refuses a hash that is not hex
		copy(into, raw)
	}
	decode(hashes.Weights[:], m.Weights)
	decode(hashes.Tokenizer[:], m.Tokenizer)
	decode(hashes.Config[:], m.Config)
	return hashes
}

func validateModel(m api.EvalModel) error {
	switch {
	case m.Name == "":
		return errors.New("the model has no name")
	case m.Mode == api.ModelLocal && m.Engine != infer.Spec:
		return fmt.Errorf("%w, the engine %.40q", run.ErrLaterMethod, m.Engine)
	case m == localModel(m.Name, hashesOf(m)),
		m == api.EvalModel{Mode: api.ModelHosted, Name: m.Name, Endpoint: m.Endpoint},
		m == api.EvalModel{Mode: api.ModelImported, Name: m.Name}:
		return nil
	}
	return errors.New("the model is not described as a local, hosted or imported one")
}

// key is the same for the same question, whatever it is called and however it is scored.
func (i *Item) key() string {
	question := fmt.Appendf(nil, "%d %d %s%s%s", len(i.Prompt), len(i.Expected), i.Prompt, i.Expected, i.Fields["call"])
	return record.DigestOf(question).String()
}

// subject and property file a plan with the others for its suite and model.
// Renaming or reordering changes neither.
func (p *Plan) subject() string {
	keys := make([]string, len(p.Items))
	for i := range keys {
		keys[i] = p.Items[i].key()
	}
	slices.Sort(keys)
	return "suite:" + record.DigestOf([]byte(strings.Join(keys, ""))).String()
}

func (p *Plan) property() string { return "model:" + cmp.Or(p.Model.Weights, p.Model.Name) }

var errTooLarge = fmt.Errorf("a plan holds at most %d items and %d MiB: split the suite", maxItems, record.MaxSize>>20)

// parsePlan reads a plan. It says nothing about who wrote it.
func parsePlan(id record.ID, r *record.Record) (*Plan, error) {
	p := &Plan{Token: record.Token{Kind: PlanKind, ID: id}, made: r.Signed.UTC()}
	if err := decode(r, PlanKind, p); err != nil {
		return nil, err
	}
	if err := p.validate(); err != nil {
		return nil, err
	}
	if r.Subject != p.subject() || r.Property != p.property() {
		return nil, errors.New("the plan is filed under another suite or model than its own")
	}
	return p, nil
}

func decode(r *record.Record, kind record.Kind, body any) error {
	switch {
	case r.Kind != kind:
		return fmt.Errorf("the record is of the kind %s, not %s", r.Kind, kind)
	case r.Method != Method:
		return fmt.Errorf("%w, %.40q", run.ErrLaterMethod, r.Method)
	}
	return r.DecodeBody(body)
}

// validate also indexes the items and compiles their scorers.
func (p *Plan) validate() error {
	if err := validateModel(p.Model); err != nil {
		return err
	}
	if err := validateSettings(&p.Settings); err != nil {
		return err
	}
	switch {
	case p.Nonce == "":
		return errors.New("the plan has no nonce")
	case len(p.Items) == 0:
		return errors.New("the suite has no items")
	case len(p.Items) > maxItems:
		return errTooLarge
	}
	p.byID, p.scorers = map[string]*Item{}, map[string]scorer{}
	for i := range p.Items {
		item := &p.Items[i]
		var err error
		switch {
		case item.ID == "" || len(item.ID) > maxID:
			err = fmt.Errorf("an id has 1 to %d bytes", maxID)
		case p.byID[item.ID] != nil:
			err = errors.New("an earlier item has the same id")
		case item.Prompt == "":
			err = errors.New("it has no prompt")
		default:
			err = p.prepareScorer(item)
		}
		if err != nil {
			return fmt.Errorf("item %.100q: %w", item.ID, err)
		}
		p.byID[item.ID] = item
	}
	return nil
}

func validateSettings(s *api.EvalSettings) error {
	switch {
	case s.Tokens < 1 || s.Tokens > maxTokens:
		return fmt.Errorf("a reply has 1 to %d tokens, not %d", maxTokens, s.Tokens)
	case s.Turns < 1 || s.Turns > maxTurns:
		return fmt.Errorf("an item has 1 to %d turns, not %d", maxTurns, s.Turns)
	case slices.Contains(s.Stop, ""):
		return errors.New("a stop text is empty")
	}
	for name := range s.Commands {
		if !isToolName(name) || name == calculatorName || name == lookupName {
			return fmt.Errorf("%.40q cannot name a tool: use letters, digits and underscores, and not %s or %s",
				name, calculatorName, lookupName)
		}
	}
	return nil
}

// start returns how the run of an item must begin.
func (p *Plan) start(item *Item) api.RunStart {
	artifacts := map[string]string{}
	if m := p.Model; m.Mode == api.ModelLocal {
		artifacts["weights"] = "sha256:" + m.Weights
		artifacts["tokenizer"] = "sha256:" + m.Tokenizer
		artifacts["config"] = "sha256:" + m.Config
	}
	for name, hash := range p.Settings.Commands {
		artifacts["tool "+name] = "sha256:" + hash
	}
	return api.RunStart{Item: item.ID, Recorder: api.EvalRecorder, Prompt: api.RunContent{Value: record.Text(item.Prompt)},
		Nonce: p.Nonce, Artifacts: artifacts, Replay: Method, Inputs: []record.ID{p.Token.ID}}
}
