package transcript

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
)

// In its code mode, Codex has the model write a script that calls the tools:
//
//	const r = await tools.exec_command({cmd: "go test ./...", workdir: "/srv/app"}); text(JSON.stringify(r));
//
// The transcript has only the script and what it printed. This file finds the calls whose
// arguments are written out, and gives each the event that a direct call would have had.

// A script is the calls of one script, and what it has printed so far.
type script struct {
	calls   []scriptCall
	printed []string
	seconds float64
	cell    string // Codex's name for it while it runs
}

type scriptCall struct {
	tool  string
	input map[string]any
	// patience is how many seconds a command is given before its call returns without it.
	patience float64
}

const literal = `("(?:[^"\\]|\\.)*"|` + "`[^`$\\\\]*`)"

var (
	callStart    = pattern(`\bcmd"?: *` + literal + `|\bwrite_stdin\(\{\s*"?session_id"?: *(\d+)|\*\*\* Begin Patch(?s:.*?)\*\*\* End Patch`)
	workdirField = pattern(`\bworkdir"?: *` + literal)
	yieldField   = pattern(`\byield_time_ms"?: *(\d+)`)
	scriptHeader = pattern(`^Script (?:running with cell ID (\S+)|\w+)\nWall time ([\d.]+) seconds\nOutput:\n?`)
)

func parseScript(source string) *script {
	s := &script{}
	starts := callStart().FindAllStringIndex(source, -1)
	for i, at := range starts {
		rest := source[at[1]:]
		if i+1 < len(starts) {
			rest = source[at[1]:starts[i+1][0]]
		}
		call := scriptCall{patience: 10}
		if m := yieldField().FindStringSubmatch(rest); m != nil {
			milliseconds, _ := strconv.ParseFloat(m[1], 64) // they are digits
			call.patience = milliseconds / 1000
		}
		switch m := callStart().FindStringSubmatch(source[at[0]:at[1]]); {
		case m[1] != "":
			call.tool, call.input = "exec_command", map[string]any{"cmd": unquote(m[1])}
			if dir := workdirField().FindStringSubmatch(rest); dir != nil {
				call.input["workdir"] = unquote(dir[1])
			}
		case m[2] != "":
			call.tool, call.input = "write_stdin", map[string]any{"session_id": number(m[2])}
		default:
			// The script's own step has the whole patch, so this one keeps only the names of its files.
			files := patchedFile().FindAllString(strings.ReplaceAll(m[0], `\n`, "\n"), -1)
			call.tool, call.input = "apply_patch", map[string]any{"input": strings.Join(files, "\n")}
		}
		s.calls = append(s.calls, call)
	}
	return s
}

func unquote(literal string) string {
	if literal[0] == '`' {
		return strings.Trim(literal, "`")
	}
	return TextOf([]byte(literal))
}

// followScript emits the calls of a script, given the result of a call that began it or waited for it.
func (r *Reader) followScript(call Event, output []byte) {
	s := r.script
	// After any other call, it is not known which code a waiting script has run on.
	r.script = nil
	var waited struct {
		Cell string `json:"cell_id"`
	}
	if call.Tool == "exec" {
		s = parseScript(TextOf(call.Input))
	} else if s == nil || call.Tool != "wait" || json.Unmarshal(call.Input, &waited, lenient) != nil || waited.Cell != s.cell {
		return
	}
	parts := textParts(output)
	if len(parts) == 0 {
		return
	}
	header := scriptHeader().FindStringSubmatch(parts[0])
	if header == nil {
		return
	}
	parts[0] = parts[0][len(header[0]):]
	s.printed = append(s.printed, slices.DeleteFunc(parts, func(part string) bool { return part == "" })...)
	seconds, _ := strconv.ParseFloat(header[2], 64) // 0 if it is no number
	s.seconds += seconds
	if s.cell = header[1]; s.cell != "" {
		r.script = s
	}
	outputs := s.outputs()
	for i, inner := range s.calls {
		if s.cell == "" || inner.tool == "apply_patch" {
			input, _ := json.Marshal(inner.input, lenient, json.Deterministic(true)) // texts and numbers always encode
			r.emit(Event{Type: Result, ID: fmt.Sprint(call.ID, "-", i+1), Tool: inner.tool, Status: OK, Input: input, Output: outputs[i]})
		}
	}
}

// outputs returns the output of each call. A command's is empty unless the script printed one part for each command.
func (s *script) outputs() [][]byte {
	var commands []int
	for i, call := range s.calls {
		if call.tool != "apply_patch" {
			commands = append(commands, i)
		}
	}
	printed := s.printed
	if whole := slices.DeleteFunc(slices.Clone(printed), func(part string) bool { return !isWholeResult(part) }); len(whole) > 0 {
		printed = whole
	} else if len(commands) == 1 {
		printed = []string{strings.Join(printed, "\n")}
	}
	if len(printed) != len(commands) {
		printed = make([]string, len(commands))
	}
	outputs := make([][]byte, len(s.calls))
	for n, i := range commands {
		outputs[i] = commandOutput(printed[n], s.seconds >= s.calls[i].patience)
	}
	return outputs
}

func isWholeResult(part string) bool {
	return strings.HasPrefix(part, "{") && strings.Contains(part[:min(len(part), 40)], `"chunk_id"`)
}

// commandOutput rewrites what a script printed of a command, which is its whole result or only its text.
func commandOutput(part string, mayBeRunning bool) []byte {
	var result struct {
		Output  string `json:"output"`
		Exit    *int   `json:"exit_code"`
		Session int    `json:"session_id"`
	}
	isWhole := isWholeResult(part) && json.Unmarshal([]byte(part), &result, lenient) == nil
	switch {
	case isWhole && result.Exit != nil:
		return Quote(fmt.Sprintf("Process exited with code %d\nOutput:\n%s", *result.Exit, result.Output))
	case isWhole:
		return Quote(fmt.Sprintf("Process running with session ID %d\nOutput:\n%s", result.Session, result.Output))
	case mayBeRunning || part == "":
		// A command that the script is silent about must not read as one that ended without errors.
		return Quote("Process running with session ID 0\nOutput:\n" + part)
	}
	return fmt.Appendf(nil, `{"output":%s,"exitCode":null}`, Quote(part))
}
