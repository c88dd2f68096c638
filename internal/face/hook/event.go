package hook

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/docket/docket"
)

// An event is what Claude Code writes to a hook's standard input.
type event struct {
	Session string `json:"session_id"`
	Name    string `json:"hook_event_name"`
	Dir     string `json:"cwd"`
	Agent   string `json:"agent_id"`

	Prompt json.RawMessage `json:"prompt"`

	Tool        string          `json:"tool_name"`
	Call        string          `json:"tool_use_id"`
	Input       json.RawMessage `json:"tool_input"`
	Response    json.RawMessage `json:"tool_response"`
	Error       json.RawMessage `json:"error"`
	Interrupted bool            `json:"is_interrupt"`
	Reason      json.RawMessage `json:"reason"`

	Message string `json:"last_assistant_message"`
}

// parseEvent returns what it could read of an event, even with an error.
func parseEvent(data []byte) (*event, error) {
	e := new(event)
	if json.Unmarshal(data, e) != nil {
		// The parser's message would quote the event, secrets and all.
		e.readHeader(data)
		return e, errors.New("the event is not the JSON of a hook")
	}
	if e.Session == "" || e.Name == "" {
		return e, errors.New("the event has no session_id or no hook_event_name")
	}
	return e, nil
}

// readHeader reads the session and the name from the valid start of a broken event, so
// that its gap goes to the right conversation.
func (e *event) readHeader(data []byte) {
	in := jsontext.NewDecoder(bytes.NewBuffer(data))
	for _, err := in.ReadToken(); err == nil; {
		var name, value jsontext.Value
		if name, err = in.ReadValue(); err != nil {
			return
		}
		target := map[string]*string{`"session_id"`: &e.Session, `"hook_event_name"`: &e.Name}[string(name)]
		if value, err = in.ReadValue(); err == nil && target != nil {
			err = json.Unmarshal(value, target)
		}
	}
}

// step returns the event, whose JSON is data, as a step of its conversation.
func (e *event) step(data []byte) docket.Step {
	step := docket.Step{Type: "result", Name: e.Tool, Call: e.Call, Actor: e.Agent, Input: e.Input}
	switch e.Name {
	case "UserPromptSubmit":
		step.Type, step.Input = "prompt", e.Prompt
	case "PreToolUse":
		step.Type = "call"
	case "PostToolUse":
		step.Status, step.Output = "ok", e.Response
	case "PostToolUseFailure":
		step.Status, step.Output = "error", e.Error
		if e.Interrupted {
			step.Status = "interrupted"
		}
	case "PermissionDenied":
		step.Status, step.Output = "denied", e.Reason
	case "Stop", "SubagentStop":
		step.Type = "message"
		step.Output, _ = json.Marshal(e.Message) // a string always encodes
	default:
		step.Type, step.Name = "event", e.Name
		step.Input = ownFields(data)
	}
	return step
}

// ownFields returns the fields of an event that not every event has.
func ownFields(data []byte) json.RawMessage {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(data, &fields) // it has been read as an object already
	for _, common := range []string{"session_id", "hook_event_name", "cwd", "transcript_path", "agent_id"} {
		delete(fields, common)
	}
	rest, _ := json.Marshal(fields)
	return rest
}

// label names the event in a gap, without anything that it said.
func (e *event) label() string { return cmp.Or(e.Name, "unreadable") }
