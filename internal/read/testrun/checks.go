package testrun

import (
	"regexp"
	"slices"

	"github.com/docket/docket/internal/read/shell"
)

// check reads the output of compilers, linters or type checkers that print alike.
type check struct {
	version          string
	tools            []string
	kinds            []Kind // the kinds of task that it is tried on when the task's tool is not known
	failure, success func() *regexp.Regexp
	// sign matches a line that only a linter prints, where compilers print the same errors.
	sign func() *regexp.Regexp
}

var checks = []check{
	{version: "gotools@1", tools: []string{"go build", "go vet", "golangci-lint", "staticcheck"}, kinds: []Kind{Build, Lint},
		failure: anyStart(`(?:vet: )?\S+\.go:\d+:\d+: `, `[1-9]\d* issues?[:.]$`, `\* \w+: [1-9]\d*$`, `level=error `),
		success: pattern(`^0 issues\.$`),
		sign:    anyStart(`\d+ issues?[:.]$`, `\* \w+: \d+$`, `\S+\.go:\d+:\d+: .* \([a-z]+\)$`, `vet: `, `# \[`)},
	{version: "cargobuild@1", tools: []string{"cargo build", "cargo check", "cargo clippy"}, kinds: []Kind{Build, Lint, Types},
		failure: pattern(`^error\[E\d+\]|^error: could not compile `), success: pattern(`^ *Finished .* target\(s\) in `)},
	{version: "tsc@1", tools: []string{"tsc", "vue-tsc"}, kinds: []Kind{Build, Types},
		failure: pattern(`(?:^|: | - )error TS\d+: |^Found [1-9]\d* errors? in `), success: pattern(`Found 0 errors\.`)},
	{version: "mypy@1", tools: []string{"mypy", "pyright"}, kinds: []Kind{Types},
		failure: pattern(`^\S+\.pyi?:\d+(?::\d+)?: error: |^Found [1-9]\d* errors? in \d+ files? \(|^[1-9]\d* errors?, \d+ warnings?, `),
		success: pattern(`^Success: no issues found in [1-9]|^0 errors, \d+ warnings?, `)},
	{version: "ruff@1", tools: []string{"ruff", "flake8"}, kinds: []Kind{Lint},
		failure: anyStart(`Found [1-9]\d* errors?(?: \(\d+ fixed, [1-9]\d* remaining\))?\.$`,
			`\S+\.py:\d+:\d+: [A-Z]+\d+ `, `\[\*\] \d+ fixable`),
		success: pattern(`^All checks passed!$|^Found \d+ errors? \(\d+ fixed, 0 remaining\)\.$`)},
	{version: "eslint@1", tools: []string{"eslint"}, kinds: []Kind{Lint},
		failure: pattern(`^✖ \d+ problems? \([1-9]|^ +\d+:\d+ +error  |^ESLint found too many warnings|^Oops! Something went wrong`),
		success: pattern(`^✖ \d+ problems? \(0 errors`)},
	{version: "biome@1", tools: []string{"biome"}, kinds: []Kind{Lint},
		failure: pattern(`^Found [1-9]\d* errors?\.$|Some (?:errors|warnings) were emitted while|No files were processed`),
		success: pattern(`^Checked [1-9]\d* files? in `)},
	{version: "build@1", kinds: []Kind{Build},
		tools: []string{"maven", "gradle", "dotnet build", "vite build", "next build", "webpack", "cmake --build", "ninja"},
		failure: anyStart(`\[ERROR\] COMPILATION ERROR`, `Build FAILED\.`, `\S+:\d+(?::\d+)?: (?:fatal )?error: `,
			`\S+: error [A-Z]+\d+: .*proj\]$`, `error during build`, `Failed to compile`, `ninja: build stopped`,
			`webpack .* compiled with \d+ errors?`),
		success: anyStart(`(?:\[INFO\] )?BUILD SUCCESS`, `Build succeeded\.`, ` +0 Error\(s\)$`, `✓ built in `,
			`webpack .* compiled successfully`, `\[SUCCESS\] Generated static files`, `[○●ƒ] +\((?:Static|SSG|Dynamic)\) `)},
}

// trouble matches words that keep an output which no check recognises from being taken as clean.
var trouble = pattern(`(?i)\b(?:errors?|fail(?:ed|ure)?|fatal|cannot|can't|could not|not found|no such|panic|usage)\b|` +
	`^go: .*\b(?:no|not)\b`)

// observeCheck reports whether the output has a line that no other kind of tool prints.
func (r *reading) observeCheck(result *Result, known []Invocation) (signed bool) {
	for _, c := range checks {
		applies := slices.ContainsFunc(known, func(i Invocation) bool {
			return slices.Contains(c.tools, i.Tool) || (i.Tool == "" && slices.Contains(c.kinds, result.Kind))
		})
		signed = signed || (applies && result.Kind == Lint && anyMatch(r.lines, c.sign))
		switch {
		case !applies:
		case anyMatch(r.lines, c.failure):
			result.Outcome, result.Reader = Failed, c.version
			return signed
		case anyMatch(r.lines, c.success):
			result.Outcome, result.Reader = Passed, c.version
		}
	}
	return signed
}

func (r *reading) decideCheck(result *Result) verdict {
	invocations := subjects(result)
	sawPass := result.Outcome == Passed
	if !slices.ContainsFunc(invocations, func(i Invocation) bool { return !r.exitShowsSuccess(i) }) {
		result.Reader = exitReader
		return verdict{Passed, "the command exited with 0"}
	}
	if result.Outcome == Failed && !r.prevented(result.Index) {
		return verdict{Failed, "the output shows errors"}
	}
	if v := r.decideByStatus(result, sawPass); v.outcome != "" {
		return v
	}
	open := slices.DeleteFunc(slices.Clone(invocations), r.exitShowsSuccess)
	for _, invocation := range open {
		i := invocation.Index
		v := r.viewOf(i, invocation.filters)
		// What a linter prints about a file cannot be foreseen, so only grep -v is trusted to keep it.
		keeps := !v.hidden && !v.rewritten && !slices.ContainsFunc(v.greps, func(g grep) bool { return !g.invert })
		// A line of success is the tool's last word, except that Biome prints its errors after it.
		keeps = keeps || (sawPass && len(invocations) == 1 && !v.hidden && (result.Reader != "biome@1" || v.wouldShow("Found 1 error.")))
		// head keeps the first error of a tool that prints nothing else.
		isCut := v.noEnd && (r.cut || r.Commands[i].Background || !printsOnlyErrors(invocation))
		switch {
		case isCut || !keeps || (r.taskFailed && !r.anyFailed()):
			return verdict{Unknown, v.whyNothingShows()}
		case sawPass && len(open) == 1:
		case !r.mustHaveRun(i) || r.Commands[i].ErrorsRedirected || len(v.greps) > 0 || r.failed[i] || (r.exitedBadly() && !r.succeeded[i]):
			return verdict{Unknown, v.whyNothingShows()}
		case !r.isQuiet(invocation, result):
			return verdict{Unknown, "the output is not one that shows success"}
		}
	}
	return verdict{Passed, "the output shows no errors"}
}

func printsOnlyErrors(invocation Invocation) bool {
	return invocation.Task == "" && slices.Contains([]string{"go build", "go vet", "staticcheck", "tsc", "vue-tsc"}, invocation.Tool)
}

// isQuiet reports whether the output is what a tool that succeeds in silence leaves.
func (r *reading) isQuiet(invocation Invocation, result *Result) bool {
	command := r.Commands[invocation.Index]
	isRead := slices.ContainsFunc(checks, func(c check) bool { return slices.Contains(c.tools, result.Tool) })
	v := r.viewOf(invocation.Index, invocation.filters)
	// An error takes a few lines, so that a longer tail shows the start of one.
	isRead = isRead && (!v.noStart || (printsOnlyErrors(invocation) && v.tailLines >= 5))
	if r.succeeded[invocation.Index] && len(result.Invocations) == 0 {
		// A hook or a task announced it and succeeded. That is enough if it would have failed with it, or if its errors are known.
		if isRead || !slices.ContainsFunc(ofKind(r.announced(), result.Kind), func(i Invocation) bool { return i.masked }) {
			return true
		}
	}
	lines := slices.DeleteFunc(slices.Clone(r.lines), func(line string) bool { return chatter().MatchString(line) })
	if anyMatch(lines, trouble) || anyMatch(lines, goComplaint) {
		return false
	}
	othersPrint := slices.ContainsFunc(r.Invocations, func(other Invocation) bool { return other.Kind != result.Kind })
	if printsOnlyErrors(invocation) {
		othersPrint = othersPrint || slices.ContainsFunc(r.Commands[invocation.Index+1:], func(c shell.Command) bool { return !isPlumbing(c) })
	}
	// These task runners end with a line of their own if the task fails. npm does not.
	wouldSay := invocation.Task != "" && !invocation.masked && shell.Listed("make mise just task bun pnpm", command.Program()) &&
		!shell.Has(command.Args, "-s --silent -q --quiet")
	return len(lines) == 0 || wouldSay || (isRead && othersPrint)
}

var chatter = anyStart(`[$>] `, `go: downloading `)
