package transcript

import (
	"bufio"
	"cmp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Claude Code writes a line for each part of a message:
//
//	{"type":"assistant","uuid":"…","sessionId":"…","cwd":"…","message":{"content":[{"type":"tool_use",…}]}}
type claudeEntry struct {
	UUID      string `json:"uuid"`
	Cwd       string `json:"cwd"`
	Sidechain bool   `json:"isSidechain"`
	AgentID   string `json:"agentId"`
	// Meta and Summary mark text that the client put in the user's place.
	Meta    bool `json:"isMeta"`
	Summary bool `json:"isCompactSummary"`
	Message *struct {
		Content claudeContent `json:"content"`
	} `json:"message"`
	// Data is that of a "progress" line, which may hold a line of a subagent.
	Data *struct {
		AgentID string         `json:"agentId"`
		Message jsontext.Value `json:"message"`
	} `json:"data"`
	// Attachment may be a prompt or a notification that came while the agent was working.
	Attachment *struct {
		Type   string         `json:"type"`
		Prompt jsontext.Value `json:"prompt"`
	} `json:"attachment"`
}

type claudePart struct {
	Type string `json:"type"`
	Text string `json:"text"`

	ID    string         `json:"id"`
	Name  string         `json:"name"`
	Input jsontext.Value `json:"input"`

	Call    string         `json:"tool_use_id"`
	Content jsontext.Value `json:"content"`
	IsError bool           `json:"is_error"`
}

// claudeContent is written as a list of parts, or as the text of its one part.
type claudeContent []claudePart

// UnmarshalJSONFrom implements [json.UnmarshalerFrom].
func (c *claudeContent) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	if in.PeekKind() != '"' {
		return json.UnmarshalDecode(in, (*[]claudePart)(c))
	}
	*c = claudeContent{{Type: "text"}}
	return json.UnmarshalDecode(in, &(*c)[0].Text)
}

func (r *Reader) readClaude(e *entry) {
	switch {
	case e.Data != nil && e.Data.AgentID != "":
		var inner entry
		if json.Unmarshal(e.Data.Message, &inner, lenient) == nil && inner.Message != nil {
			inner.SessionID = e.SessionID
			r.readClaudeMessage(&inner, e.Data.AgentID)
		}
	case e.Attachment != nil && e.Attachment.Type == "queued_command":
		r.identify("claude-code", e.SessionID)
		r.claudePrompt(Event{Type: Prompt, ID: e.UUID, Text: TextOf(e.Attachment.Prompt)})
	case e.Message != nil && e.Sidechain:
		r.readClaudeMessage(e, cmp.Or(e.AgentID, "subagent"))
	case e.Message != nil:
		r.readClaudeMessage(e, "")
	}
}

func (r *Reader) readClaudeMessage(e *entry, actor string) {
	if e.Type != "user" && e.Type != "assistant" {
		return
	}
	r.identify("claude-code", e.SessionID)
	if actor == "" {
		r.moveTo(e.Cwd)
	}
	var texts []string
	for _, part := range e.Message.Content {
		switch part.Type {
		case "text":
			texts = append(texts, part.Text)
		case "tool_use":
			r.calls.put(part.ID, Event{Type: Result, ID: part.ID, Actor: actor, Tool: part.Name, Input: part.Input})
		case "tool_result":
			output := TextOf(part.Content)
			call, _ := r.calls.get(part.Call)
			if (call.Tool == "Task" || call.Tool == "Agent") && !strings.HasPrefix(output, "Async agent") {
				r.readSubagent(output)
			}
			r.finish(part.Call, claudeStatus(part.IsError, output), output)
		}
	}
	said := Event{Type: Message, ID: e.UUID, Actor: actor, Text: strings.Join(texts, "\n\n")}
	switch {
	case e.Type == "assistant":
		r.emit(said)
	case !e.Summary && (!e.Meta || strings.Contains(said.Text, notification)):
		said.Type = Prompt
		r.claudePrompt(said)
	}
}

func (r *Reader) claudePrompt(prompt Event) {
	if strings.Contains(prompt.Text, notification) {
		r.readSubagent(prompt.Text)
	}
	r.emit(prompt)
}

var claudeRefusal = pattern(`^(The user doesn't want to|<tool_use_error>|Permission (to use|for this)|` +
	`This command requires approval|Claude requested permissions|PreToolUse:|Hook PreToolUse)`)

func claudeStatus(isError bool, output string) string {
	switch {
	case !isError:
		return OK
	case strings.HasPrefix(output, "[Request interrupted"):
		return Interrupted
	case claudeRefusal().MatchString(output):
		return Denied
	}
	return Failed
}

var subagentID = pattern(`(?:agentId: |<task-id>)([\w-]+)`)

// readSubagent reads the transcript of the subagent whose end a report announces, if it
// has one of its own. Its events thus come just before the report.
func (r *Reader) readSubagent(report string) {
	if r.Subagents == nil || r.inSubagent {
		return
	}
	id := subagentID().FindStringSubmatch(report)
	if id == nil {
		return
	}
	file, err := r.Subagents.Open("agent-" + id[1] + ".jsonl")
	if err != nil {
		return // older clients keep none, and a background command has none
	}
	defer file.Close()
	r.inSubagent = true
	r.readLines(bufio.NewReader(file))
	r.inSubagent = false
}
