package transcript

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/text/encoding/unicode"
)

func describe(e Event) string {
	a := e.Action()
	words := []string{e.Type, e.ID, e.Actor, e.Text, a.Kind, a.Command, a.Task, strings.Join(a.Paths, " "), a.Output}
	if a.Exit != nil {
		words = append(words, fmt.Sprint("exit=", *a.Exit))
	}
	if e.Status == Denied {
		words = append(words, Denied)
	}
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), "|")
}

func readAll(t *testing.T, r *Reader, data []byte) (events []string) {
	t.Helper()
	err := r.Read(bytes.NewReader(data), func(e Event) error {
		events = append(events, describe(e))
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return events
}

func fixture(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestClients(t *testing.T) {
	gemini := []string{
		"prompt|u1|Fix the dates", "message|m1|I will.", "result|t1|edit|dates.py", "result|t2|shell|pytest|1 failed|exit=1",
		"message|m2|Tests pass.",
	}
	for name, c := range map[string]struct {
		client     string
		unparsable int
		want       []string
	}{
		"claude.jsonl": {"claude-code", 1, []string{
			"folder|/srv/app", "prompt|u1|Fix the dates", "result|t1|shell|pytest|1 failed|exit=1", "result|t2|edit|/srv/app/dates.py",
			"result|t3|denied", "result|t4|a1|shell|pytest -q|2 passed|exit=0", "message|m4|Tests pass.",
		}},
		"codex.jsonl": {"codex", 0, []string{
			"folder|/srv/app", "prompt|line-3|Fix the dates", "result|t1|edit|dates.py", "result|t2|shell|pytest|7|..",
			"result|t3|background|7|2 passed|exit=0", "result|t4|shell|ruff check|1 error|exit=1", "message|m1|Tests pass.",
		}},
		"gemini.jsonl": {"gemini-cli", 0, gemini},
		"gemini.json":  {"gemini-cli", 0, gemini},
	} {
		data := fixture(t, name)
		utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(data)
		if err != nil {
			t.Fatal(err)
		}
		for variant, saved := range map[string][]byte{
			"as written": data, "CRLF": bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n")), "UTF-16": utf16,
			"BOM": append([]byte("\uFEFF"), data...), "no last newline": bytes.TrimSpace(data), "blank lines": append(data, "\n \n"...),
		} {
			var r Reader
			if got := readAll(t, &r, saved); !slices.Equal(got, c.want) {
				t.Errorf("%s, %s:\ngot  %q\nwant %q", name, variant, got, c.want)
			}
			if r.Client != c.client || r.Conversation != "s1" || r.Unparsable != c.unparsable {
				t.Errorf("%s, %s: client %q, conversation %q, %d unparsable", name, variant, r.Client, r.Conversation, r.Unparsable)
			}
		}
	}
}

func TestADocumentThatWasCutKeepsItsStart(t *testing.T) {
	data := fixture(t, "gemini.json")
	var r Reader
	if got := readAll(t, &r, data[:len(data)-30]); len(got) != 4 || r.Unparsable != 1 {
		t.Errorf("read %q, with %d unparsable", got, r.Unparsable)
	}
}

func TestOtherFilesAreRefused(t *testing.T) {
	for _, data := range []string{"", "hello\n", `{"type":"entity","name":"api"}`, "{\n \"name\": \"app\"\n}", "[1]"} {
		if err := new(Reader).Read(strings.NewReader(data), func(Event) error { return nil }); !errors.Is(err, ErrNotTranscript) {
			t.Errorf("%q: %v", data, err)
		}
	}
}

func TestASubagentsOwnFileIsReadBeforeItsReport(t *testing.T) {
	line := func(extra, kind, part string) string {
		return fmt.Sprintf(`{%s"type":%q,"message":{"content":[%s]}}`+"\n", extra, kind, part)
	}
	const side = `"isSidechain":true,"agentId":"a7",`
	own := line(side, "assistant", `{"type":"tool_use","id":"t2","name":"Bash","input":{"command":"pytest"}}`) +
		line(side, "user", `{"type":"tool_result","tool_use_id":"t2","content":"2 passed"}`)
	main := line("", "assistant", `{"type":"tool_use","id":"t1","name":"Agent","input":{}}`) +
		line("", "user", `{"type":"tool_result","tool_use_id":"t1","content":"Done.\nagentId: a7"}`)
	r := Reader{Subagents: fstest.MapFS{"agent-a7.jsonl": {Data: []byte(own)}}}
	want := []string{"result|t2|a7|shell|pytest|2 passed|exit=0", "result|t1"}
	if got := readAll(t, &r, []byte(main)); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAHooksResponseIsRead(t *testing.T) {
	e := Event{Type: Result, Tool: "Bash", Status: OK, Input: []byte(`{"command":"pytest"}`), Output: []byte(`{"stdout":"a","stderr":"b"}`)}
	if got := describe(e); got != "result|shell|pytest|a\nb|exit=0" {
		t.Errorf("got %q", got)
	}
}

func TestAClientsOwnLinesAreNotOutput(t *testing.T) {
	for text, want := range map[string]string{
		"(Bash completed with no output)":     "result|shell|make|exit=0",
		"ok\nShell cwd was reset to /srv/app": "result|shell|make|ok|exit=0",
		"Exit code 1\na\n1 fail\n\na\n1 fail": "result|shell|make|a\n1 fail|exit=1",
		"Command: sh -c make\nChunk ID: 1\nWall time: 1 seconds\nProcess exited with code 2\nOutput:\nbad": "result|shell|make|bad|exit=2",
	} {
		e := Event{Type: Result, Tool: "Bash", Status: OK, Input: []byte(`{"command":"make"}`), Output: Quote(text)}
		if got := describe(e); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestAServersShellHasNoExitStatus(t *testing.T) {
	e := Event{Type: Result, Tool: "mcp__box__execute", Status: OK, Input: []byte(`{"language":"shell","code":"make"}`), Output: Quote("ok")}
	if got := describe(e); got != "result|shell|make|ok" {
		t.Errorf("got %q", got)
	}
}

func TestTheCallsOfACodexScriptAreRead(t *testing.T) {
	n := 0
	call := func(tool, input string, printed ...string) string {
		n++
		var parts []string
		for _, part := range printed {
			parts = append(parts, fmt.Sprintf(`{"text":%s}`, Quote(part)))
		}
		kind, field := "custom_tool_call", "input"
		if tool == "wait" {
			kind, field = "function_call", "arguments"
		}
		const line = `{"type":"response_item","payload":{"type":%q,"call_id":"c%d",%s}}` + "\n"
		return fmt.Sprintf(line, kind, n, fmt.Sprintf(`"name":%q,%q:%s`, tool, field, Quote(input))) +
			fmt.Sprintf(line, kind+"_output", n, `"output":[`+strings.Join(parts, ",")+"]")
	}
	const (
		run     = `text(await tools.exec_command({cmd: "make test", yield_time_ms: 2000}))`
		done    = "Script completed\nWall time 1.5 seconds\nOutput:\n"
		waiting = "Script running with cell ID 7\nWall time 1.0 seconds\nOutput:\n"
		failed  = `{"chunk_id":"a","exit_code":2,"output":"bad"}`
		patch   = `await tools.apply_patch("*** Begin Patch\n*** Update File: a.go\n+x\n*** End Patch")`
	)
	for name, c := range map[string]struct{ lines, want string }{
		"a whole result":     {call("exec", run, done, failed), "make test: bad, exit 2;"},
		"only its text":      {call("exec", run, done, "ok"), "make test: ok;"},
		"waited for":         {call("exec", run, waiting) + call("wait", `{"cell_id":"7"}`, done, failed), "make test: bad, exit 2;"},
		"text that may stop": {call("exec", run, waiting) + call("wait", `{"cell_id":"7"}`, done, "ok"), "make test: ok, running;"},
		"mixed outputs":      {call("exec", run+run, done, "ok"), "make test: , running;make test: , running;"},
		"edited meanwhile":   {call("exec", run, waiting) + call("exec", patch, done) + call("wait", `{"cell_id":"7"}`, done, failed), "a.go;"},
	} {
		got := ""
		err := new(Reader).Read(strings.NewReader(c.lines), func(e Event) error {
			switch a := e.Action(); {
			case a.Kind == Edit:
				got += a.Paths[0] + ";"
			case a.Exit != nil:
				got += fmt.Sprintf("%s: %s, exit %d;", a.Command, a.Output, *a.Exit)
			case a.Running:
				got += a.Command + ": " + a.Output + ", running;"
			case a.Kind == Shell:
				got += a.Command + ": " + a.Output + ";"
			}
			return nil
		})
		if err != nil || got != c.want {
			t.Errorf("%s: got %q, want %q (%v)", name, got, c.want, err)
		}
	}
}

func TestFindKeepsToTheProject(t *testing.T) {
	home := t.TempDir()
	other := func(name string) []byte {
		return bytes.ReplaceAll(fixture(t, name), []byte("/srv/app"), []byte("/srv/app-old"))
	}
	err := os.CopyFS(home, fstest.MapFS{
		"claude/projects/-srv-app/mine.jsonl":      {Data: fixture(t, "claude.jsonl")},
		"claude/projects/-srv-app-old/other.jsonl": {Data: other("claude.jsonl")},
		"codex/sessions/2026/01/02/mine.jsonl":     {Data: fixture(t, "codex.jsonl")},
		"codex/sessions/2026/01/02/other.jsonl":    {Data: other("codex.jsonl")},
		"gemini/tmp/app/.project_root":             {Data: []byte("/srv/app\n")},
		"gemini/tmp/app/chats/session-mine.jsonl":  {},
		"gemini/tmp/old/.project_root":             {Data: []byte("/srv/app-old")},
		"gemini/tmp/old/chats/session-other.jsonl": {},
	})
	if err != nil {
		t.Fatal(err)
	}
	found := Homes{filepath.Join(home, "claude"), filepath.Join(home, "codex"), filepath.Join(home, "gemini")}.Find("/srv/app")
	if len(found) != 3 || slices.ContainsFunc(found, func(path string) bool { return !strings.HasSuffix(path, "mine.jsonl") }) {
		t.Errorf("found %q", found)
	}
}
