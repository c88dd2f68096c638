package run

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/docket/docket/internal/base/redact"
	"github.com/docket/docket/record"
)

// A Command is what an [Exec] run did, and the result that its end states.
type Command struct {
	Line     string `json:"command,omitempty"` // empty if the run keeps only its hash
	ExitCode int    `json:"exit_code"`         // 128 + N if signal N ended it
}

type exit struct {
	Code *int `json:"exit_code"`
}

// Command packs a command that has ended as a step, and returns the result for
// the run's end.
func (p *Packer) Command(args []string, o *Outcome) (Step, record.Value) {
	exitCode := o.ExitCode
	step := Step{Type: CommandStep, Status: "ok", Input: p.keepJSON([]byte(argsValue(p.redactor.Args(args))))}
	step.Streams = map[string]Content{"stdout": p.stream(o.stdout.text()), "stderr": p.stream(o.stderr.text())}
	if exitCode != 0 {
		step.Status = "error"
	}
	step.Output.Value, _ = record.ValueOf(exit{&exitCode}) // an integer always encodes
	result, _ := record.ValueOf(Command{commandLine(step.Input), exitCode})
	return step, result
}

// Item returns a name for the run of a command: the start of its line, without
// its secrets.
func (p *Packer) Item(args []string) string {
	if p.hashed {
		return "command"
	}
	line := strings.ToValidUTF8(joinWords(p.redactor.Args(args)), "\uFFFD")
	return strings.ToValidUTF8(line[:min(len(line), record.MaxName)], "")
}

// Command returns what a finished [Exec] run did.
func (r *Run) Command() (Command, error) {
	if r.Recorder != Exec {
		return Command{}, fmt.Errorf("it is a %.20s run, and only `docket exec` records a command", r.Recorder)
	}
	var status exit
	if r.End == nil || len(r.Steps) != 1 || r.Steps[0].Type != CommandStep || r.Steps[0].Output.Value.Decode(&status) != nil || status.Code == nil {
		return Command{}, errors.New("the run of a command must have that command as its one step")
	}
	command := Command{commandLine(r.Steps[0].Input), *status.Code}
	if result, _ := record.ValueOf(command); result != r.End.Result {
		return Command{}, errors.New("the end states another command or status than the step")
	}
	return command, nil
}

func commandLine(input Content) string {
	var args []string
	if input.Value.Decode(&args) != nil {
		return ""
	}
	return joinWords(args)
}

func argsValue(args []string) record.Value {
	quoted := make([]string, len(args))
	for i, arg := range args {
		quoted[i] = string(record.Text(arg))
	}
	return record.Value("[" + strings.Join(quoted, ",") + "]")
}

// holdsCommand reports whether input is the command that a shell would run for
// line, and whether it is so only once secrets are taken out of line.
func holdsCommand(input Content, line string) (holds, redacted bool) {
	if !utf8.ValidString(line) {
		return false, false
	}
	candidates := [][]string{{"sh", "-c", line}, {"bash", "-c", line}}
	if words, ok := splitWords(line); ok {
		candidates = append(candidates, words)
	}
	if slices.ContainsFunc(candidates, func(args []string) bool { return input.Holds(argsValue(args)) }) {
		return true, false
	}
	holds = slices.ContainsFunc(candidates, func(args []string) bool { return input.Holds(argsValue(new(redact.Redactor).Args(args))) })
	return holds, holds
}

// splitWords splits a line as a POSIX shell does, without expanding anything.
// It fails on an open quote, and on operators, which make it more than one command.
func splitWords(line string) (words []string, ok bool) {
	var word strings.Builder
	var quote byte
	started := false
	line = strings.TrimLeft(strings.TrimRight(line, "\r\n"), "\r\n")
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case quote != 0 && c == quote:
			quote = 0
		case c == '\\' && i+1 < len(line) && (quote == 0 || quote == '"' && strings.IndexByte("\"\\$`", line[i+1]) >= 0):
			i++
			word.WriteByte(line[i])
			started = true
		case quote != 0:
			word.WriteByte(c)
		case c == '\'' || c == '"':
			quote, started = c, true
		case strings.IndexByte(";&|<>()`\n", c) >= 0:
			return nil, false
		case c != ' ' && c != '\t':
			word.WriteByte(c)
			started = true
		case started:
			words, started = append(words, word.String()), false
			word.Reset()
		}
	}
	if started {
		words = append(words, word.String())
	}
	return words, quote == 0
}

// joinWords returns the line that splitWords reads back as words.
func joinWords(words []string) string {
	quoted := slices.Clone(words)
	for i, word := range words {
		if word == "" || strings.ContainsAny(word, " \t\r\n\"'\\$`;&|<>()*?[]{}#~!") {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
