package transcript

import (
	"bytes"
	"cmp"
	"errors"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Gemini CLI writes a line of metadata, and then a line for each message, which it writes
// again whenever the message gains a tool call:
//
//	{"id":"…","type":"gemini","content":"…","toolCalls":[{"id":"…","name":"…","args":{…},"result":[…]}]}
//
// Its older versions write one JSON document, with the messages in a list.
type geminiEntry struct {
	ProjectHash string         `json:"projectHash"`
	ID          jsontext.Value `json:"id"`
	Content     jsontext.Value `json:"content"`
	ToolCalls   []struct {
		ID     string         `json:"id"`
		Name   string         `json:"name"`
		Args   jsontext.Value `json:"args"`
		Status string         `json:"status"`
		Result jsontext.Value `json:"result"`
	} `json:"toolCalls"`
}

// geminiStatuses has the states in which a call is over.
var geminiStatuses = map[string]string{"success": OK, "error": Failed, "cancelled": Denied}

func (r *Reader) readGemini(e *entry) {
	if e.ProjectHash != "" {
		r.identify("gemini-cli", e.SessionID)
	}
	id := TextOf(e.ID)
	if id == "" || e.Type != "user" && e.Type != "gemini" {
		return
	}
	r.identify("gemini-cli", "")
	if e.Type == "user" {
		r.emit(Event{Type: Prompt, ID: id, Text: TextOf(e.Content)})
		return
	}
	r.emit(Event{Type: Message, ID: id, Text: TextOf(e.Content)})
	for _, call := range e.ToolCalls {
		if status, over := geminiStatuses[call.Status]; over {
			r.emit(Event{Type: Result, ID: call.ID, Tool: call.Name, Input: call.Args, Status: status, Output: Quote(geminiOutput(call.Result))})
		}
	}
}

func geminiOutput(result []byte) string {
	var parts []struct {
		Function struct {
			Response struct {
				Output string `json:"output"`
				Error  string `json:"error"`
			} `json:"response"`
		} `json:"functionResponse"`
	}
	if json.Unmarshal(result, &parts, lenient) != nil || len(parts) == 0 {
		return TextOf(result)
	}
	response := parts[0].Function.Response
	return cmp.Or(response.Output, response.Error)
}

// isGeminiDocument reports whether a file that begins with head is one JSON document.
func isGeminiDocument(head []byte) bool {
	first, _, _ := bytes.Cut(bytes.TrimSpace(head), []byte("\n"))
	if string(bytes.TrimSpace(first)) == "{" {
		return true
	}
	return bytes.Contains(first, []byte(`"projectHash"`)) && bytes.Contains(first, []byte(`"messages"`))
}

// readGeminiDocument reads one message at a time. A document cannot be read past a fault
// in its syntax, so all that follows one counts as one unparsable line.
func (r *Reader) readGeminiDocument(in io.Reader) {
	err := r.readGeminiFields(jsontext.NewDecoder(in, lenient))
	var syntax *jsontext.SyntacticError
	var meaning *json.SemanticError
	switch {
	case errors.As(err, &syntax) || errors.As(err, &meaning):
		r.Unparsable++
	case r.err == nil:
		r.err = err
	}
}

func (r *Reader) readGeminiFields(decoder *jsontext.Decoder) error {
	var conversation string
	_, err := decoder.ReadToken()
	for err == nil && r.err == nil && decoder.PeekKind() != '}' {
		var name string
		if err = json.UnmarshalDecode(decoder, &name); err != nil {
			break
		}
		switch {
		case name == "sessionId":
			err = json.UnmarshalDecode(decoder, &conversation)
		case name == "messages" && conversation != "" && decoder.PeekKind() == '[':
			r.identify("gemini-cli", conversation)
			err = r.readGeminiMessages(decoder)
		default:
			err = decoder.SkipValue()
		}
	}
	return err
}

func (r *Reader) readGeminiMessages(decoder *jsontext.Decoder) error {
	if _, err := decoder.ReadToken(); err != nil {
		return err
	}
	for decoder.PeekKind() != ']' && r.err == nil {
		message, err := decoder.ReadValue()
		if err != nil {
			return err
		}
		if !r.readLine(message) {
			r.Unparsable++
		}
	}
	_, err := decoder.ReadToken()
	return err
}
