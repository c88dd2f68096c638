package mcp

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func TestEmptyDefaultsCountAsLeftOut(t *testing.T) {
	c := connect(t, Options{})
	token := c.call("observe", object{
		"subject": "a", "property": "b", "value": "4", "source": "", "options": object{}, "supersedes": []string{""}, "at": nil,
	})["token"]
	question := object{
		"token": token, "subject": "a", "property": "b", "text": "", "value": "", "command": "", "exit_code": 0,
		"ask": object{"nonce": ""}, "require": []string{},
	}
	answer := c.call("check", question)
	if got := fmt.Sprint(answer["verdict"], " ", answer["not_asked"]); got != "accepted [value command require ask.nonce exit_code]" {
		t.Errorf("got %s", got)
	}
	question["exit_code"] = 1
	if r, text := c.try("check", question); !r.IsError && strings.Contains(text, `"accepted"`) {
		t.Errorf("an exit code that is no default went unasked: %s", text)
	}
	c.fails("check", object{"token": token, "subject": "", "property": "", "exit_code": 0, "ask": object{}})

	if empty := c.call("observe", object{"subject": "a", "property": "list", "value": []string{}}); fmt.Sprint(empty["value"]) != "[]" {
		t.Errorf("an empty list as a value became %v", empty)
	}
}

func TestArgumentsMayComeAsText(t *testing.T) {
	c := connect(t, Options{})
	token := c.call("observe", object{"subject": "a", "property": "b", "value": "4", "options": "{}"})["token"].(string)
	derived := c.call("derive", object{"subject": "a", "property": "c", "expr": "x*2", "inputs": `{"x": "` + token + `"}`})
	if derived["value"] != 8.0 {
		t.Errorf("got %v", derived)
	}
	c.call("recall", object{"subject": "a", "history": "true", "offset": "0"})
	for _, require := range []string{`["independent"]`, "independent"} {
		answer := c.call("check", object{"token": token, "subject": "a", "property": "b", "require": require})
		if answer["verdict"] == "accepted" {
			t.Errorf("the requirement %s went unasked", require)
		}
	}
	for want, args := range map[string]object{
		"no name twice":    {"token": token, "ask": `{"unit":"m","unit":""}`},
		"want object":      {"token": token, "ask": `{"unit":`},
		"half of an emoji": {"subject": json.RawMessage(`"cut \ud83d"`)},
	} {
		if got := c.fails("check", args); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
