package leaks

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"mvdan.cc/sh/v3/shell"

	"github.com/docket/docket"
	"github.com/docket/docket/internal/face/cli"
	"github.com/docket/docket/internal/face/setup"
	"github.com/docket/docket/internal/testkit/fake"
	"github.com/docket/docket/internal/testkit/prooftest"
)

var (
	slotPattern     = regexp.MustCompile(`<[^<>\s]+>`)
	variablePattern = regexp.MustCompile(`\$[A-Z]+`)
	tokenPattern    = regexp.MustCompile(`docket:[a-z-]+:\w{52}`)
)

// follow does what a file of ways says. The file's first lines explain it.
func (w *world) follow(file string) {
	var step []string
	var output string
	for _, line := range fake.Forms(string(prooftest.Must(os.ReadFile(file)))) {
		verb, rest, _ := strings.Cut(line, " ")
		switch verb {
		case "":
		case "file", "git", "stdin":
			step = append(step, line)
		case "save":
			if w.vars[rest] = tokenPattern.FindString(output); w.vars[rest] == "" {
				w.Fatalf("%s: there is no token in %q", line, output)
			}
		case "covers", "none":
			ways, reason, _ := strings.Cut(rest, ": ")
			if verb == "none" && reason == "" {
				w.Errorf("%s: it gives no reason", line)
			}
			for way := range strings.SplitSeq(ways, ", ") {
				w.covered[way] = true
				w.excused = append(w.excused, way)
			}
		default:
			output = w.plantIn(append(step, line))
			step = nil
		}
	}
}

// plantIn takes a step once for each of its slots, so that a refusal of one secret hides no
// other. If all are refused, it takes the step with no secret, which shows that the step is sound.
func (w *world) plantIn(step []string) (output string) {
	const separator = "\x00"
	action := step[len(step)-1]
	text := strings.Join(step, separator)
	text = variablePattern.ReplaceAllStringFunc(text, func(name string) string { return w.vars[name[1:]] })
	marked := slotPattern.MatchString(text)
	for slot, kind := range map[string]markerKind{"<private>": private, "<ignored>": ignored, "<erased>": erased} {
		for n := 1; strings.Contains(text, slot); n++ {
			text = strings.Replace(text, slot, w.plant(kind, fmt.Sprintf("%s number %d of: %s", slot, n, action)), 1)
		}
	}

	slots := slotPattern.FindAllStringIndex(text, -1)
	succeeded := false
	for i := 0; i < len(slots) || i == len(slots) && !succeeded; i++ {
		filled := text
		if i < len(slots) {
			start, end := slots[i][0], slots[i][1]
			filled = text[:start] + w.plant(secret, text[start:end]+" of: "+action) + text[end:]
		}
		filled = slotPattern.ReplaceAllStringFunc(filled, func(slot string) string { return strings.Trim(slot, "<>") })
		way, printed, err := w.take(strings.Split(filled, separator))
		w.covered[way] = w.covered[way] || marked
		if err == nil {
			succeeded, output = true, printed
		} else if i == len(slots) {
			w.Errorf("%s\n\tfails with no secret in it: %v", action, err)
		}
	}
	return output
}

// take writes a step's files, and does its last line. It returns the way in that this used.
func (w *world) take(step []string) (way, output string, err error) {
	var stdin string
	for _, line := range step {
		verb, rest, _ := strings.Cut(line, " ")
		name, content, _ := strings.Cut(rest, " ")
		switch verb {
		case "file":
			w.write(name, content+"\n")
			w.inputs[w.path(name)] = true
		case "stdin":
			stdin = rest + "\n"
		case "git":
			w.must(w.run("", prooftest.Must(shell.Fields(line, nil))...))
		case "command", "ask":
			way = "command " + commandOf(rest)
			output, err = w.run(stdin, prooftest.Must(shell.Fields("docket "+rest, nil))...)
			if verb == "ask" && err != nil && !strings.Contains(err.Error(), "--help") {
				err = nil
			}
		case "route":
			way = "operation " + name
			output, err = w.request("POST", "/v1/"+name, content)
		case "tool":
			way = "tool " + name
			result := prooftest.Must(w.agent.CallTool(w.Context(), &sdk.CallToolParams{Name: name, Arguments: json.RawMessage(content)}))
			output = string(prooftest.Must(json.Marshal(result.Content)))
			if result.IsError {
				err = errors.New(output)
			}
		default:
			w.Fatalf("%s: there is no such verb", line)
		}
	}
	return way, output, err
}

// commandOf returns the command that a line's first words name.
func commandOf(line string) (name string) {
	for _, command := range cli.Commands() {
		if strings.HasPrefix(line+" ", command+" ") && len(command) > len(name) {
			name = command
		}
	}
	return name
}

// plantInHookEvents sends each event that `docket init` asks any client for, with markers in all its fields.
func (w *world) plantInHookEvents() {
	events := w.hookEvents()
	if !slices.Contains(events, "PostToolUse") {
		w.Fatalf("the clients' settings name these events: %q", events)
	}
	for _, name := range events {
		origin := func(field string) string { return "the field " + field + " of the hook event " + name }
		content := func(field string) string {
			return w.plant(offered, origin(field)) + " " + w.plant(secret, origin(field))
		}
		event := map[string]any{"hook_event_name": name, "cwd": w.path(".")}
		for _, field := range []string{"session_id", "tool_name", "tool_use_id", "agent_id"} {
			event[field] = name + " " + w.plant(secret, origin(field))
		}
		if unicode.IsLower(rune(name[0])) { // it is Cursor's
			event["conversation_id"] = event["session_id"]
		}
		for _, field := range []string{
			"prompt", "prompt_response", "error", "error_message", "reason", "last_assistant_message", "text", "tool_output", "unknown",
		} {
			event[field] = content(field)
		}
		event["tool_input"] = map[string]string{"command": "echo " + content("tool_input"), content("tool_input's key"): "x"}
		event["tool_response"] = map[string]string{"stdout": content("tool_response")}
		w.must(w.run(string(prooftest.Must(json.Marshal(event))), "docket", "hook"))
	}
}

func (w *world) hookEvents() []string {
	w.must(w.run("", "docket", "init", "--client", strings.Join(setup.Clients(), ",")))
	events := map[string]bool{}
	w.check(filepath.WalkDir(w.dir, func(path string, _ fs.DirEntry, err error) error {
		var settings struct{ Hooks map[string]any }
		if filepath.Ext(path) == ".json" && json.Unmarshal(prooftest.Must(os.ReadFile(path)), &settings) == nil {
			for name := range settings.Hooks {
				events[name] = true
			}
		}
		return err
	}))
	return slices.Sorted(maps.Keys(events))
}

// plantInReadingRoutes puts a secret in the query and in each text field of every route that only
// reads. Most of these requests fail, which is when a server is most likely to log them.
func (w *world) plantInReadingRoutes() {
	for _, op := range docket.Operations() {
		if !op.Served || op.Right != docket.RightRead {
			continue
		}
		fields := []string{"unknown"}
		for _, field := range reflect.VisibleFields(op.Request) {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && field.Type.Kind() == reflect.String {
				fields = append(fields, name)
			}
		}
		for _, field := range fields {
			text := w.plant(secret, "the field "+field+" of the route "+op.Name)
			_, _ = w.request("POST", "/v1/"+op.Name+"?key="+text, fmt.Sprintf("{%q: %q}", field, text))
		}
		w.covered["operation "+op.Name] = true
	}
	for _, route := range []string{
		"GET /v1/records/", "GET /v1/proofs/", "GET /v1/sources/", "GET /v1/batches?from=", "POST /v1/batches?key=",
		"GET /tile/", "GET /v1/", "GET /", "POST /mcp?key=",
	} {
		method, path, _ := strings.Cut(route, " ")
		text := w.plant(secret, "the route "+route)
		_, _ = w.request(method, path+text, text)
	}
}
