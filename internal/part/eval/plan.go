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
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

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
	MaxItems  = 20_000
	MaxTokens = 32_768 // in one reply
	MaxTurns  = 32
	maxID     = 100 // bytes
)

// A Plan fixes an evaluation.
type Plan struct {
	Suite    string   `cbor:"suite" json:"suite"` // a label; the items are the identity
	Model    Model    `cbor:"model" json:"model"`
	Settings Settings `cbor:"settings" json:"settings"`
	Nonce    string   `cbor:"nonce" json:"nonce"`
	Items    []Item   `cbor:"items" json:"items"`

	Token record.Token `cbor:"-" json:"token"`

	made    time.Time
	byID    map[string]*Item
	scorers map[string]scorer
}

// A Mode says where a plan's replies come from.
type Mode string

// The modes. Only Local runs can be replayed; the others rest on their signer.
const (
	Local    Mode = "local"
	Hosted   Mode = "hosted"
	Imported Mode = "imported"
)

// A Model is the model under evaluation.
type Model struct {
	Mode     Mode   `cbor:"mode" json:"mode"`
	Name     string `cbor:"name" json:"name"` // of a Local model, only a label
	Endpoint string `cbor:"endpoint,omitempty" json:"endpoint,omitempty"`

	// A Local model is its arithmetic, and the SHA-256 of each of its files.
	Engine    string `cbor:"engine,omitempty" json:"engine,omitempty"`
	Weights   string `cbor:"weights,omitempty" json:"weights,omitempty"`
	Tokenizer string `cbor:"tokenizer,omitempty" json:"tokenizer,omitempty"`
	Config    string `cbor:"config,omitempty" json:"config,omitempty"`
}

// Settings are what all of a plan's items share.
type Settings struct {
	System   string    `cbor:"system,omitempty" json:"system,omitempty"`
	Examples []Example `cbor:"examples,omitempty" json:"examples,omitempty"`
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

// An Example is an exchange that the model is shown before each item.
type Example struct {
	Prompt string `cbor:"prompt" json:"prompt"`
	Reply  string `cbor:"reply" json:"reply"`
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

func localModel(name string, hashes infer.Hashes) Model {
	return Model{Mode: Local, Name: name, Engine: infer.Spec, Weights: hex.EncodeToString(hashes.Weights[:]),
		Tokenizer: hex.EncodeToString(hashes.Tokenizer[:]), Config: hex.EncodeToString(hashes.Config[:])}
}

// hashes returns the identity of a Local model.
func (m Model) hashes() (hashes infer.Hashes) {
	decode := func(into []byte, text string) {
		raw, _ := hex.DecodeString(text) // validate refuses a model that does not survive this
		copy(into, raw)
	}
	decode(hashes.Weights[:], m.Weights)
	decode(hashes.Tokenizer[:], m.Tokenizer)
	decode(hashes.Config[:], m.Config)
	return hashes
}

func (m Model) validate() error {
	switch {
	case m.Name == "":
		return errors.New("the model has no name")
	case m.Mode == Local && m.Engine != infer.Spec:
		return fmt.Errorf("%w, the engine %.40q", run.ErrLaterMethod, m.Engine)
	case m == localModel(m.Name, m.hashes()),
		m == Model{Mode: Hosted, Name: m.Name, Endpoint: m.Endpoint},
		m == Model{Mode: Imported, Name: m.Name}:
		return nil
	}
	return errors.New("the model is not described as a local, hosted or imported one")
}

// key is the same for the same question, whatever it is called and however it is scored.
func (i *Item) key() string {
	return record.DigestOf(fmt.Appendf(nil, "%d %d %s%s%s", len(i.Prompt), len(i.Expected), i.Prompt, i.Expected, i.Fields["call"])).String()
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

// Draft completes the plan with defaults and a fresh nonce, and returns it as a
// record that is ready to sign. The model is nil unless it is to be Local; then
// the plan pins it, and every prompt must fit it.
func (p *Plan) Draft(model *infer.Model) (*record.Record, error) {
	p.Nonce = strings.ToLower(rand.Text())
	p.Settings.complete()
	if model != nil {
		p.Model = localModel(p.Model.Name, model.Hashes())
		if p.Settings.Plain = p.Settings.Plain || !model.IsChat(); !p.Settings.Plain {
			p.Settings.System = cmp.Or(p.Settings.System, model.DefaultSystem())
		}
	}
	if err := p.validate(); err != nil {
		return nil, err
	}
	r := &record.Record{Kind: PlanKind, Method: Method, Subject: p.subject(), Property: p.property()}
	if err := r.SetBody(p); err != nil {
		return nil, err
	}
	if len(r.Body) > record.MaxSize {
		return nil, errTooLarge
	}
	if model == nil {
		return r, nil
	}
	engine, err := newEngine(p, model)
	if err != nil {
		return nil, err
	}
	for i := range p.Items {
		if err := engine.fits(&p.Items[i]); err != nil {
			return nil, fmt.Errorf("item %q: %w", p.Items[i].ID, err)
		}
	}
	return r, nil
}

var errTooLarge = fmt.Errorf("a plan holds at most %d items and %d MiB: split the suite", MaxItems, record.MaxSize>>20)

// ParsePlan reads a plan. It says nothing about who wrote it.
func ParsePlan(id record.ID, r *record.Record) (*Plan, error) {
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
	if err := p.Model.validate(); err != nil {
		return err
	}
	if err := p.Settings.validate(); err != nil {
		return err
	}
	switch {
	case p.Nonce == "":
		return errors.New("the plan has no nonce")
	case len(p.Items) == 0:
		return errors.New("the suite has no items")
	case len(p.Items) > MaxItems:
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

func (s *Settings) validate() error {
	switch {
	case s.Tokens < 1 || s.Tokens > MaxTokens:
		return fmt.Errorf("a reply has 1 to %d tokens, not %d", MaxTokens, s.Tokens)
	case s.Turns < 1 || s.Turns > MaxTurns:
		return fmt.Errorf("an item has 1 to %d turns, not %d", MaxTurns, s.Turns)
	case slices.Contains(s.Stop, ""):
		return errors.New("a stop text is empty")
	}
	for name := range s.Commands {
		if !isToolName(name) || name == calculatorName || name == lookupName {
			return fmt.Errorf("%.40q cannot name a tool: use letters, digits and underscores, and not %s or %s", name, calculatorName, lookupName)
		}
	}
	return nil
}

// start returns how the run of an item must begin.
func (p *Plan) start(item *Item) run.Start {
	artifacts := map[string]string{}
	if m := p.Model; m.Mode == Local {
		artifacts = map[string]string{"weights": "sha256:" + m.Weights, "tokenizer": "sha256:" + m.Tokenizer, "config": "sha256:" + m.Config}
	}
	for name, hash := range p.Settings.Commands {
		artifacts["tool "+name] = "sha256:" + hash
	}
	return run.Start{Item: item.ID, Recorder: run.Eval, Prompt: run.Content{Value: record.Text(item.Prompt)},
		Nonce: p.Nonce, Artifacts: artifacts, Replay: Method, Inputs: []record.ID{p.Token.ID}}
}
