package run

import (
	"bytes"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify/device"
)

// Privacy implements [core.Discreet]. What was typed to an agent, what it said, and what
// its tools took and gave are private. The shape of a run, its trees, and the command and
// status of `docket exec` are not.
//
// Each outline copies the fields that may travel, so a new field is private until it is
// listed here.
func (Part) Privacy(r *record.Record) (core.Privacy, bool) {
	shown := *r
	var err error
	switch r.Kind {
	case StartKind:
		err = outlineStart(&shown)
	case StepKind, GapKind:
		err = outlineStep(&shown)
	case EndKind:
		if r.Property == string(api.EvalRecorder) {
			shown.Value = "" // it repeats the model's last reply
		}
	default:
		return core.Privacy{}, false
	}
	if err != nil { // nobody can tell what is in it
		shown.Value, shown.Body = "", nil
	}
	privacy := core.Privacy{Printed: true}
	if shown.Value != r.Value || !bytes.Equal(shown.Body, r.Body) {
		privacy.Outline = &shown
	}
	return privacy, true
}

func outlineStart(r *record.Record) error {
	var s api.RunStart
	if err := decode(r, &s, StartKind); err != nil {
		return err
	}
	return r.SetBody(api.RunStart{
		Prompt: withheld(s.Prompt), Nonce: s.Nonce, Artifacts: s.Artifacts, Replay: s.Replay,
		Hashed: s.Hashed, Redacted: s.Redacted, Checkout: s.Checkout,
	})
}

func outlineStep(r *record.Record) error {
	s, err := parseStep(record.ID{}, r)
	if err != nil {
		return err
	}
	shown := api.RunStep{
		N: s.N, Type: s.Type, Name: s.Name, Call: s.Call, Actor: s.Actor, Status: s.Status, Redacted: s.Redacted, Tree: s.Tree,
		Input: withheld(s.Input), Output: withheld(s.Output),
	}
	if s.Streams != nil {
		shown.Streams = map[string]api.RunContent{}
		for name, content := range s.Streams {
			shown.Streams[name] = withheld(content)
		}
	}
	switch {
	case s.Type == api.CommandStep && s.Streams != nil: // only `docket exec` records streams
		shown.Input, shown.Output = s.Input, s.Output
	case s.Type == device.OutputStep && isMeasurement(s.Output.Value): // it is there to be published as a fact
		shown.Output = s.Output
	}
	r.Value, shown.Output.Value = shown.Output.Value, ""
	return r.SetBody(shown)
}

func isMeasurement(output record.Value) bool {
	_, err := device.ParseOutput(output)
	return err == nil
}

// withheld returns content without its value. A digest stays, since the bytes are not in the record.
func withheld(c api.RunContent) api.RunContent {
	if c.Value == "" {
		return c
	}
	return api.RunContent{Withheld: true}
}
