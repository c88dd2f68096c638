package transcript

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Codex writes a line for each item that it sends to the model or gets from it:
//
//	{"type":"response_item","payload":{"type":"function_call","name":"exec_command","call_id":"…","arguments":"{…}"}}
//
// Its "event_msg" lines repeat those for the screen.
type codexEntry struct {
	Payload *struct {
		Type    string         `json:"type"`
		ID      string         `json:"id"`
		Cwd     string         `json:"cwd"`
		Role    string         `json:"role"`
		Content jsontext.Value `json:"content"`

		Call      string         `json:"call_id"`
		Name      string         `json:"name"`
		Arguments jsontext.Value `json:"arguments"`
		Input     jsontext.Value `json:"input"`
		Action    jsontext.Value `json:"action"`
		Output    jsontext.Value `json:"output"`
	} `json:"payload"`
}

func (r *Reader) readCodex(e *entry) {
	switch e.Type {
	case "session_meta":
		r.identify("codex", e.Payload.ID)
		r.moveTo(e.Payload.Cwd)
	case "turn_context":
		r.moveTo(e.Payload.Cwd)
	case "response_item":
		r.identify("codex", "")
		r.readCodexItem(e)
	}
}

func (r *Reader) readCodexItem(e *entry) {
	item := e.Payload
	call := Event{Type: Result, ID: item.Call, Tool: item.Name}
	switch item.Type {
	case "message":
		said := Event{Type: Message, ID: cmp.Or(item.ID, "line-"+strconv.Itoa(r.line)), Text: TextOf(item.Content)}
		switch {
		case item.Role == "assistant":
			r.emit(said)
		case item.Role == "user" && !isCodexContext(said.Text):
			said.Type = Prompt
			r.emit(said)
		}
	case "function_call":
		call.Input = []byte(TextOf(item.Arguments))
		if !jsontext.Value(call.Input).IsValid(lenient) {
			call.Input = item.Arguments
		}
		r.calls.put(call.ID, call)
	case "custom_tool_call":
		call.Input = item.Input
		r.calls.put(call.ID, call)
	case "local_shell_call":
		call.Tool = "shell"
		call.Input = item.Action
		r.calls.put(call.ID, call)
	case "function_call_output", "custom_tool_call_output":
		output := TextOf(item.Output)
		begun, _ := r.calls.get(item.Call)
		r.finish(item.Call, codexStatus(output), output)
		r.followScript(begun, item.Output)
	}
}

// isCodexContext reports whether Codex itself wrote a message in the user's role.
func isCodexContext(text string) bool {
	return hasPrefix(text, "# AGENTS.md instructions", "<environment_context>", "<user_instructions>")
}

func codexStatus(output string) string {
	switch {
	case strings.HasPrefix(output, "aborted"):
		return Interrupted
	case hasPrefix(output, "exec command rejected", "patch rejected", "exec_command failed"):
		return Denied
	case hasPrefix(output, "apply_patch verification failed", "write_stdin failed", "failed to parse"):
		return Failed
	}
	return OK
}

func hasPrefix(text string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(text, prefix) {
			return true
		}
	}
	return false
}
