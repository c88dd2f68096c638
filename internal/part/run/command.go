package run

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/base/redact"
	"github.com/docket/docket/internal/base/shell"
	"github.com/docket/docket/record"
)

// command packs a command that has ended as a step, and returns the result for the run's end.
func (p *Packer) command(args []string, o *outcome) (api.RunStep, record.Value) {
	step := api.RunStep{Type: api.CommandStep, Status: "ok", Input: p.args(args)}
	step.Streams = map[string]api.RunContent{"stdout": p.stream(o.stdout.text()), "stderr": p.stream(o.stderr.text())}
	if o.exitCode != 0 {
		step.Status = "error"
	}
	step.Output.Value = record.Value(fmt.Sprintf(`{"exit_code":%d}`, o.exitCode))
	command, _ := step.Command() // the step was made to be one
	result, _ := record.ValueOf(command)
	p.noteClean(string(result))
	return step, result
}

// args packs the arguments of a command.
func (p *Packer) args(args []string) api.RunContent {
	return p.keepJSON([]byte(argsValue(p.redactor.Args(args))))
}

// item returns a name for the run of a command: the start of its line, without
// its secrets.
func (p *Packer) item(args []string) string {
	if p.hashed {
		return "command"
	}
	line := strings.ToValidUTF8(shell.Join(p.redactor.Args(args)), "\uFFFD")
	return p.noteClean(strings.ToValidUTF8(line[:min(len(line), record.MaxName)], ""))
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
func holdsCommand(input api.RunContent, line string) (holds, redacted bool) {
	if !utf8.ValidString(line) {
		return false, false
	}
	candidates := [][]string{{"sh", "-c", line}, {"bash", "-c", line}}
	if words, ok := shell.Split(line); ok {
		candidates = append(candidates, words)
	}
	if slices.ContainsFunc(candidates, func(args []string) bool { return input.Holds(argsValue(args)) }) {
		return true, false
	}
	holds = slices.ContainsFunc(candidates, func(args []string) bool {
		return input.Holds(argsValue(new(redact.Redactor).Args(args)))
	})
	return holds, holds
}
