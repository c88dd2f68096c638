// Package run records what an agent or a command did, as a chain of records:
//
//	run-start <- step <- step <- … <- run
//
// The start binds the item, the prompt, a nonce and pinned artifacts. Each step
// binds the run, its number and its predecessor. The end, whose kind is "run",
// binds the count and the last step, and lists the whole chain as its inputs, so
// its proof carries the chain and its check checks every link. A step cites its
// predecessor without resting on it, so it can be handed on alone.
//
// The format is in docs/guides/runs.md.
package run

import (
	"errors"
	"fmt"
	"slices"

	"github.com/docket/docket/record"
)

// The kinds of a run's records. A gap is a step that stands for lost events.
const (
	StartKind record.Kind = "run-start"
	StepKind  record.Kind = "step"
	GapKind   record.Kind = "run-gap"
	EndKind   record.Kind = "run"
)

// MaxSteps is the most steps that a run can have, since its end lists them all.
const MaxSteps = 100_000

const (
	method = "run@1"
	// All steps of a run have this property and its start's id as their subject,
	// so the last is one index seek away.
	stepProperty = "step"
)

// A Recorder says who wrote down a run.
type Recorder string

// The recorders.
const (
	Manual Recorder = "manual" // the caller's own account, step by step
	Exec   Recorder = "exec"
	Hook   Recorder = "hook"
	Proxy  Recorder = "proxy"
	Eval   Recorder = "eval"
)

var recorders = []Recorder{Manual, Exec, Hook, Proxy, Eval}

// The types of step that have a meaning here. Callers may use others.
const (
	CommandStep = "command" // the one step of an Exec run
	PromptStep  = "prompt"
	CallStep    = "call"   // a tool is about to be called
	ResultStep  = "result" // it was called, and this is how that ended
	GapStep     = "gap"
)

// A Start opens a run.
type Start struct {
	Item     string   `cbor:"-" json:"item"`
	Recorder Recorder `cbor:"-" json:"recorder"`
	Prompt   Content  `cbor:"prompt,omitempty" json:"prompt,omitzero"`
	Nonce    string   `cbor:"nonce" json:"nonce"`
	// Artifacts are hashes by name, each as "algorithm:digest".
	Artifacts map[string]string `cbor:"artifacts,omitempty" json:"artifacts,omitempty"`
	// Replay names the [Replayer] that can redo the run. Such a run is accepted
	// only by a checker that has it.
	Replay string `cbor:"replay,omitempty" json:"replay,omitempty"`
	// Hashed says that the run keeps salted hashes in place of content.
	Hashed bool `cbor:"hashed,omitempty" json:"hashed,omitempty"`
	// Redacted names the rules that took secrets out of this record.
	Redacted []string  `cbor:"redacted,omitempty" json:"redacted,omitempty"`
	Checkout *Checkout `cbor:"checkout,omitempty" json:"checkout,omitempty"`

	// Inputs are records that the run rests on, such as an evaluation's plan.
	Inputs []record.ID `cbor:"-" json:"inputs,omitempty"`
	// Refs are records that it cites, such as the run that it continues.
	Refs []record.ID `cbor:"-" json:"refs,omitempty"`
}

// A Checkout says where in a git repository a run began, and on which files.
type Checkout struct {
	Dir    string   `cbor:"dir" json:"dir"` // relative to the top folder
	Paths  []string `cbor:"paths,omitempty" json:"paths,omitempty"`
	Except []string `cbor:"except,omitempty" json:"except,omitempty"`
	Before Tree     `cbor:"before" json:"before"`
}

// A Tree is the state of a checkout's files; package worktree defines its fields.
type Tree struct {
	Digest record.Digest `cbor:"digest" json:"digest"`
	Git    string        `cbor:"git" json:"git"`
	Head   string        `cbor:"head,omitempty" json:"head,omitempty"`
}

// A Step is one thing that happened.
type Step struct {
	N    int    `cbor:"n" json:"n"` // from 1
	Type string `cbor:"type" json:"type"`
	Name string `cbor:"name,omitempty" json:"name,omitempty"` // of the tool
	// Call is shared by a call and its result.
	Call   string `cbor:"call,omitempty" json:"call,omitempty"`
	Actor  string `cbor:"actor,omitempty" json:"actor,omitempty"` // a subagent
	Status string `cbor:"status,omitempty" json:"status,omitempty"`

	Input Content `cbor:"input,omitempty" json:"input,omitzero"`
	// An Output that is held in the record is the record's value.
	Output Content `cbor:"output,omitempty" json:"output,omitzero"`
	// Streams are a command's "stdout" and "stderr".
	Streams  map[string]Content `cbor:"streams,omitempty" json:"streams,omitempty"`
	Redacted []string           `cbor:"redacted,omitempty" json:"redacted,omitempty"`

	Token record.Token `cbor:"-" json:"token"`
	Time  record.Time  `cbor:"-" json:"time"`
}

// An End closes a run.
type End struct {
	Count  int          `cbor:"count" json:"count"`
	Last   record.ID    `cbor:"last" json:"last"` // the start, if there are no steps
	Result record.Value `cbor:"-" json:"result,omitempty"`
	After  *Tree        `cbor:"after,omitempty" json:"after,omitempty"`
	// Edited says that files which a command began with were changed or removed
	// by the time that it ended.
	Edited   bool     `cbor:"edited,omitempty" json:"edited,omitempty"`
	Redacted []string `cbor:"redacted,omitempty" json:"redacted,omitempty"`

	Token record.Token `cbor:"-" json:"token"`
	Time  record.Time  `cbor:"-" json:"time"`
}

// A Run is a start and what has followed it.
type Run struct {
	ID     record.Token `json:"start"`
	Author record.Key   `json:"author"`
	Agent  string       `json:"agent,omitempty"`
	Time   record.Time  `json:"time"`
	Start
	Steps []Step `json:"steps"`
	End   *End   `json:"end,omitempty"` // nil while the run is open
}

// Token returns the end's token, or the start's while there is no end.
func (r *Run) Token() record.Token {
	if r.End != nil {
		return r.End.Token
	}
	return r.ID
}

// Gaps counts the steps that stand for lost events.
func (r *Run) Gaps() (n int) {
	for _, step := range r.Steps {
		if step.Type == GapStep {
			n++
		}
	}
	return n
}

// Unanswered returns the numbers of the calls that have no result: those that
// were denied or cancelled, or are still running.
func (r *Run) Unanswered() []int {
	answered := map[string]bool{}
	for _, step := range r.Steps {
		if step.Type == ResultStep {
			answered[step.Call] = true
		}
	}
	var numbers []int
	for _, step := range r.Steps {
		if step.Type == CallStep && step.Call != "" && !answered[step.Call] {
			numbers = append(numbers, step.N)
		}
	}
	return numbers
}

// Record returns the start as a record that is ready to sign.
func (s Start) Record() (*record.Record, error) {
	r := &record.Record{Kind: StartKind, Method: method, Subject: s.Item, Property: string(s.Recorder),
		Inputs: s.Inputs, Refs: s.Refs, Sources: retained(s.Prompt)}
	return r, r.SetBody(s)
}

// Record returns the step as a record that is ready to sign.
func (s Step) Record(start, previous record.ID) (*record.Record, error) {
	r := &record.Record{Kind: s.kind(), Method: method, Subject: start.String(), Property: stepProperty,
		Value: s.Output.Value, Refs: []record.ID{previous}, Sources: retained(s.contents()...)}
	s.Output.Value = ""
	return r, r.SetBody(s)
}

// Record returns the end of a chain, which begins with its start, as a record
// that is ready to sign.
func (e End) Record(start Start, chain []record.ID) (*record.Record, error) {
	r := &record.Record{Kind: EndKind, Method: method, Subject: start.Item, Property: string(start.Recorder),
		Value: e.Result, Inputs: chain}
	return r, r.SetBody(e)
}

func (s Step) kind() record.Kind {
	if s.Type == GapStep {
		return GapKind
	}
	return StepKind
}

func (s Step) contents() []Content {
	return []Content{s.Input, s.Output, s.Streams["stdout"], s.Streams["stderr"]}
}

// ErrLaterMethod means that a record was written by a later version of this package.
var ErrLaterMethod = errors.New("this version of Docket does not know its method")

func decode(r *record.Record, body any, kinds ...record.Kind) error {
	switch {
	case !slices.Contains(kinds, r.Kind):
		return fmt.Errorf("it is a %s, not a %s", r.Kind, kinds[0])
	case r.Method != method:
		return fmt.Errorf("%w, %.40q", ErrLaterMethod, r.Method)
	}
	return r.DecodeBody(body)
}

// ParseStart reads a start, and returns the run that it opens.
func ParseStart(id record.ID, r *record.Record) (*Run, error) {
	run := &Run{ID: record.Token{Kind: StartKind, ID: id}, Author: r.Author, Agent: r.Agent, Time: r.Time, Steps: []Step{}}
	if err := decode(r, &run.Start, StartKind); err != nil {
		return nil, err
	}
	run.Item, run.Recorder, run.Inputs, run.Refs = r.Subject, Recorder(r.Property), r.Inputs, r.Refs
	if run.Item == "" || run.Nonce == "" {
		return nil, errors.New("it has no item or no nonce")
	}
	// Under an unknown recorder, a run could escape the search for its nonce.
	if !slices.Contains(recorders, run.Recorder) {
		return nil, fmt.Errorf("%w, or its recorder, %.40q", ErrLaterMethod, run.Recorder)
	}
	return run, run.Prompt.validate()
}

// ParseStep reads a step or a gap.
func ParseStep(id record.ID, r *record.Record) (Step, error) {
	var s Step
	if err := decode(r, &s, StepKind, GapKind); err != nil {
		return Step{}, err
	}
	if s.Output.Value != "" || s.kind() != r.Kind || len(r.Refs) != 1 || r.Property != stepProperty {
		return Step{}, errors.New("it is not in the form of a step")
	}
	s.Output.Value, s.Token, s.Time = r.Value, record.Token{Kind: r.Kind, ID: id}, r.Time
	for _, content := range s.contents() {
		if err := content.validate(); err != nil {
			return Step{}, err
		}
	}
	return s, nil
}

// ParseEnd reads an end.
func ParseEnd(id record.ID, r *record.Record) (*End, error) {
	e := &End{Result: r.Value, Token: record.Token{Kind: EndKind, ID: id}, Time: r.Time}
	if err := decode(r, e, EndKind); err != nil {
		return nil, err
	}
	if len(r.Inputs) == 0 {
		return nil, errors.New("it names no start")
	}
	return e, nil
}

// A Link is a record of a chain, with its id.
type Link struct {
	ID record.ID
	*record.Record
}

// Assemble returns the run that an end and its inputs make up, or an error that
// names the first link that is out of place.
func Assemble(end Link, chain []Link) (*Run, error) {
	e, err := ParseEnd(end.ID, end.Record)
	if err != nil {
		return nil, fmt.Errorf("the end: %w", err)
	}
	run, err := ParseStart(chain[0].ID, chain[0].Record)
	if err != nil {
		return nil, fmt.Errorf("the start: %w", err)
	}
	run.End = e
	subject := run.ID.ID.String()
	for n := 1; n < len(chain); n++ {
		link, previous := chain[n], chain[n-1]
		step, err := ParseStep(link.ID, link.Record)
		switch {
		case err != nil:
			return nil, fmt.Errorf("step %d: %w", n, err)
		case link.Subject != subject:
			return nil, fmt.Errorf("step %d belongs to another run", n)
		case link.Author != run.Author:
			return nil, fmt.Errorf("step %d was signed by another author than the start", n)
		case step.N != n:
			return nil, fmt.Errorf("step %d stands where step %d should", step.N, n)
		case link.Refs[0] != previous.ID:
			return nil, fmt.Errorf("step %d follows another record than the one before it", n)
		case link.Signed <= previous.Signed:
			return nil, fmt.Errorf("step %d was signed before the record that it follows", n)
		}
		run.Steps = append(run.Steps, step)
	}
	last := chain[len(chain)-1]
	switch {
	case e.Count != len(run.Steps) || e.Last != last.ID:
		return nil, fmt.Errorf("the end closes another chain than the one of %d steps that it lists", len(run.Steps))
	case end.Author != run.Author:
		return nil, errors.New("the end was signed by another author than the start")
	case end.Subject != run.Item || end.Property != string(run.Recorder):
		return nil, errors.New("the end is filed under another item or recorder than the start")
	case end.Signed <= last.Signed:
		return nil, errors.New("the end was signed before the last step")
	case run.Recorder == Exec:
		if _, err := run.Command(); err != nil {
			return nil, err
		}
	}
	return run, nil
}
