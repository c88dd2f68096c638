package hook

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/docket/docket"
)

// A conversation sends events that all have some fields.
type conversation struct {
	*testing.T
	dir     string
	options Options
	common  object
}

func newConversation(t *testing.T, o Options, common object) *conversation {
	t.Setenv("TMPDIR", t.TempDir())
	t.Setenv("CLAUDE_PROJECT_DIR", "")
	c := &conversation{t, t.TempDir(), o, common}
	c.options.Home, c.options.timeLimit = c.dir, time.Minute
	c.options.Open = func(string) (*docket.Docket, error) {
		return docket.Open(docket.Options{Dir: c.dir, Home: c.dir, Ledger: "ledger"})
	}
	return c
}

func (c *conversation) write(name, content string) {
	path := filepath.Join(c.dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
		c.Fatal(err)
	}
}

// send returns the hook's answer to an event.
func (c *conversation) send(name string, own object) string {
	c.Helper()
	fields := object{"hook_event_name": name, "cwd": c.dir, "transcript_path": filepath.Join(c.dir, "transcript")}
	maps.Copy(fields, c.common)
	maps.Copy(fields, own)
	var answer bytes.Buffer
	if err := Run(c.Context(), c.options, strings.NewReader(quote(fields)), &answer); err != nil {
		c.Fatal(err)
	}
	return strings.TrimSpace(answer.String())
}

func (c *conversation) run() *docket.ShowRunResult {
	c.Helper()
	d, _ := c.options.Open("")
	defer d.Close()
	list, err := d.Runs(c.Context(), docket.RunsRequest{Item: "s1"})
	if err != nil || len(list.Runs) != 1 {
		c.Fatal(list, err)
	}
	run, err := d.ShowRun(c.Context(), docket.ShowRunRequest{Run: list.Runs[0].Token})
	if err != nil {
		c.Fatal(err)
	}
	return run
}

func quote(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

// A sender makes the payloads of one client.
type sender struct {
	common object
	// build reports that a build ended with a status, which the client leaves out if it is "".
	build func(c *conversation, exit string)
	// say ends a turn with a message, and returns the answer.
	say func(c *conversation, text string, again bool) string
	// shown and sentBack are in the answer to an open statement, without and with --send-back.
	shown, sentBack string
}

var build = object{"command": "npm run build"}

func stop(c *conversation, text string, again bool) string {
	return c.send("Stop", object{"last_assistant_message": text, "stop_hook_active": again})
}

var senders = map[string]sender{
	"codex": {
		common: object{"session_id": "s1", "turn_id": "t1", "permission_mode": "default"},
		build: func(c *conversation, exit string) {
			if exit != "" {
				c.write("transcript", `{"payload":{"item":{"id":"c1","exit_code":`+exit+`}}}`+"\n"+`{"payload":{"item":{"id":"c12","exit_code":0}}}`)
			}
			c.send("PostToolUse", object{"tool_name": "Bash", "tool_use_id": "c1", "tool_input": build, "tool_response": "Bundling"})
		},
		say: stop, shown: `{"systemMessage":"Docket`, sentBack: `{"decision":"block","reason":"Docket`,
	},
	"cursor": {
		common: object{"conversation_id": "s1", "generation_id": "g1", "cursor_version": "3.0.0", "user_email": nil},
		build: func(c *conversation, exit string) {
			output := `{"stdout":"Bundling"}`
			if exit != "" {
				output = `{"exitCode":` + exit + `,"stdout":"Bundling"}`
			}
			c.send("postToolUse", object{"tool_name": "Shell", "tool_use_id": "c1", "tool_input": build, "tool_output": output})
		},
		say: func(c *conversation, text string, again bool) string {
			c.send("afterAgentResponse", object{"text": text})
			return c.send("stop", object{"status": "completed", "loop_count": map[bool]int{true: 1}[again]})
		},
		shown: `{"user_message":"Docket`, sentBack: `{"followup_message":"Docket`,
	},
	"copilot": {
		common: object{"session_id": "s1", "timestamp": "2026-01-02T03:04:05Z"},
		build: func(c *conversation, exit string) {
			result := object{"result_type": "success", "text_result_for_llm": "Bundling\n<exited with exit code " + exit + ">"}
			if exit == "" {
				result["text_result_for_llm"] = "Bundling"
			}
			c.send("PreToolUse", object{"tool_name": "Bash", "tool_input": build})
			c.send("PostToolUse", object{"tool_name": "Bash", "tool_input": build, "tool_result": result})
		},
		say: func(c *conversation, text string, again bool) string {
			c.write("transcript", quote(object{"type": "assistant.message", "data": object{"content": text}})+"\n"+`{"type":"assistant.turn_end"}`)
			return c.send("Stop", object{"stop_reason": "end_turn", "stop_hook_active": again})
		},
		shown: `"type":"progress"}`, sentBack: `{"decision":"block","hookSpecificOutput":{"decision":"block"`,
	},
}

func TestAStatementRestsOnTheExitStatusThatTheClientGives(t *testing.T) {
	for name, client := range senders {
		for exit, want := range map[string]string{"0": "backed", "1": "contradicted", "": "unbacked"} {
			t.Run(name+"/"+want, func(t *testing.T) {
				c := newConversation(t, Options{}, client.common)
				client.build(c, exit)
				answer := client.say(c, "The build succeeds.", false)
				run := c.run()
				if len(run.Statements) != 1 || run.Statements[0].Status != want || len(run.Unanswered) > 0 {
					t.Fatalf("the statements are %+v, and the calls %v have no result", run.Statements, run.Unanswered)
				}
				isQuiet := answer == "" || answer == "{}"
				isShown := strings.Contains(answer, client.shown) && strings.Contains(answer, want)
				if isQuiet != (want == "backed") || !isQuiet && !isShown {
					t.Errorf("the answer is %s", answer)
				}
				if again := client.say(c, "Done.", false); strings.Contains(again, "Docket") {
					t.Errorf("the next turn ended with %s", again)
				}
			})
		}
	}
}

func TestTheAgentIsSentBackOnce(t *testing.T) {
	for name, client := range senders {
		c := newConversation(t, Options{SendBack: true}, client.common)
		if answer := client.say(c, "All tests pass.", false); !strings.HasPrefix(answer, client.sentBack) {
			t.Errorf("%s: the first answer is %s", name, answer)
		}
		answer := client.say(c, "All tests pass.", true)
		if strings.Contains(answer, sendBackHeading) || !strings.Contains(answer, client.shown) {
			t.Errorf("%s: the second answer is %s", name, answer)
		}
	}
}

// After a tool call, Gemini CLI sends the whole turn again, and no longer says that it was sent back.
func TestGeminiIsSentBackOnce(t *testing.T) {
	c := newConversation(t, Options{SendBack: true}, object{"session_id": "s1", "timestamp": "2026-01-02T03:04:05Z"})
	turn := object{"prompt_response": "All tests pass.", "stop_hook_active": false}
	var answer struct{ Reason string }
	if err := json.Unmarshal([]byte(c.send("AfterAgent", turn)), &answer); err != nil || answer.Reason == "" {
		t.Fatal("it was not sent back", err)
	}
	c.send("BeforeAgent", object{"prompt": answer.Reason})
	if again := c.send("AfterAgent", turn); strings.Contains(again, `"block"`) {
		t.Errorf("the second answer is %s", again)
	}
	c.send("BeforeAgent", object{"prompt": "Go on."})
	if next := c.send("AfterAgent", turn); !strings.Contains(next, `"block"`) {
		t.Errorf("the next turn's answer is %s", next)
	}
}

func TestAnEventThatComesTwiceIsRecordedOnce(t *testing.T) {
	for _, test := range [][3]string{
		{"cursor", ".cursor/hooks.json", "postToolUse"},
		{"copilot", ".github/hooks/docket.json", "PostToolUse"},
	} {
		name, file, event := test[0], test[1], test[2]
		c := newConversation(t, Options{Client: "claude"}, senders[name].common)
		c.send(event, object{"tool_name": "before"})
		c.write(file, `{"hooks": {"`+event+`": [{"command": "docket hook --client `+name+`"}]}}`)
		c.send(event, object{"tool_name": "after"})
		c.options.Client = name
		c.send(event, object{"tool_name": "after"})
		if steps := c.run().Steps; len(steps) != 2 || steps[0].Name != "before" || steps[1].Name != "after" {
			t.Errorf("%s: the steps are %+v", name, steps)
		}
	}
}

func TestAFailureDeniesNoCall(t *testing.T) {
	c := newConversation(t, Options{}, senders["copilot"].common)
	c.options.Open = func(string) (*docket.Docket, error) { return nil, errors.New("the disk is full") }
	answer := c.send("PreToolUse", object{"tool_name": "Bash"})
	if !strings.HasPrefix(answer, `{"systemMessage":"Docket: the event was not recorded`) {
		t.Errorf("the answer is %s", answer)
	}
}
