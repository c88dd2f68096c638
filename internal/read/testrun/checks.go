package testrun

import (
	"regexp"
	"slices"
	"strings"

	"github.com/docket/docket/internal/read/shell"
)

// check reads the output of compilers, linters or type checkers that print alike.
type check struct {
	version          string
	tools            []string
	kinds            []Kind // the kinds of task that it is tried on when the task's tool is not known
	failure, success func() *regexp.Regexp
}

var checks = []check{
	{version: "gotools@1", tools: []string{"go build", "go vet", "golangci-lint", "staticcheck"}, kinds: []Kind{Build, Lint},
		failure: pattern(`^(?:vet: )?\S+\.go:\d+:\d+: |^[1-9]\d* issues?[:.]$|^\* \w+: [1-9]\d*$|^level=error `),
		success: pattern(`^0 issues\.$`)},
	{version: "cargobuild@1", tools: []string{"cargo build", "cargo check", "cargo clippy"}, kinds: []Kind{Build, Lint, Types},
		failure: pattern(`^error\[E\d+\]|^error: could not compile `), success: pattern(`^ *Finished .* target\(s\) in `)},
	{version: "tsc@1", tools: []string{"tsc", "vue-tsc"}, kinds: []Kind{Build, Types},
		failure: pattern(`(?:^|: | - )error TS\d+: |^Found [1-9]\d* errors? in `), success: pattern(`Found 0 errors\.`)},
	{version: "mypy@1", tools: []string{"mypy", "pyright"}, kinds: []Kind{Types},
		failure: pattern(`^\S+\.pyi?:\d+(?::\d+)?: error: |^Found [1-9]\d* errors? in \d+ files? \(|^[1-9]\d* errors?, \d+ warnings?, `),
		success: pattern(`^Success: no issues found in [1-9]|^0 errors, \d+ warnings?, `)},
	{version: "ruff@1", tools: []string{"ruff", "flake8"}, kinds: []Kind{Lint},
		failure: pattern(`^Found [1-9]\d* errors?(?: \(\d+ fixed, [1-9]\d* remaining\))?\.$|^\S+\.py:\d+:\d+: [A-Z]+\d+ |^\[\*\] \d+ fixable`),
		success: pattern(`^All checks passed!$|^Found \d+ errors? \(\d+ fixed, 0 remaining\)\.$`)},
	{version: "eslint@1", tools: []string{"eslint"}, kinds: []Kind{Lint},
		failure: pattern(`^✖ \d+ problems? \([1-9]|^ +\d+:\d+ +error  |^ESLint found too many warnings|^Oops! Something went wrong`),
		success: pattern(`^✖ \d+ problems? \(0 errors`)},
	{version: "biome@1", tools: []string{"biome"}, kinds: []Kind{Lint},
		failure: pattern(`^Found [1-9]\d* errors?\.$|Some (?:errors|warnings) were emitted while|No files were processed`),
		success: pattern(`^Checked [1-9]\d* files? in `)},
	{version: "build@1", tools: []string{"maven", "gradle", "dotnet build", "vite build", "next build", "webpack", "cmake --build", "ninja"},
		kinds: []Kind{Build},
		failure: pattern(`^\[ERROR\] COMPILATION ERROR|^Build FAILED\.|^\S+:\d+(?::\d+)?: (?:fatal )?error: |: error [A-Z]+\d+: .*proj\]$|` +
			`^error during build|^Failed to compile|^ninja: build stopped|^webpack .* compiled with \d+ errors?`),
		success: pattern(`^(?:\[INFO\] )?BUILD SUCCESS|^Build succeeded\.|^ +0 Error\(s\)$|^✓ built in |^webpack .* compiled successfully`)},
}

// trouble matches words that keep an output which no check recognises from being taken as clean.
var trouble = pattern(`(?i)\b(?:errors?|fail(?:ed|ure)?|fatal|cannot|can't|could not|not found|no such|panic|usage)\b|^go: .*\b(?:no|not)\b`)

func (r *reading) observeCheck(result *Result, known []Invocation) {
	for _, c := range checks {
		applies := slices.ContainsFunc(known, func(i Invocation) bool {
			return slices.Contains(c.tools, i.Tool) || (i.Tool == "" && slices.Contains(c.kinds, result.Kind))
		})
		switch {
		case !applies:
		case anyMatch(r.lines, c.failure):
			result.Outcome, result.Reader = Failed, c.version
			return
		case anyMatch(r.lines, c.success):
			result.Outcome, result.Reader = Passed, c.version
		}
	}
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
	for _, invocation := range invocations {
		if r.exitShowsSuccess(invocation) {
			continue
		}
		i := invocation.Index
		v := r.viewOf(i, invocation.filters)
		// What a linter prints about a file cannot be foreseen, so only grep -v is trusted to keep it.
		keeps := !v.hidden && !v.rewritten && !slices.ContainsFunc(v.greps, func(g grep) bool { return !g.invert })
		switch {
		case v.noEnd || !keeps || (r.taskFailed && !r.anyFailed()):
			return verdict{Unknown, v.whyNothingShows()}
		case sawPass && len(invocations) == 1:
		case !r.mustHaveRun(i) || r.Commands[i].ErrorsRedirected || len(v.greps) > 0 || r.failed[i] || r.exitedBadly():
			return verdict{Unknown, v.whyNothingShows()}
		case !r.isQuiet(invocation, result):
			return verdict{Unknown, "the output is not one that shows success"}
		}
	}
	return verdict{Passed, "the output shows no errors"}
}

// isQuiet reports whether the output is what a tool that succeeds in silence leaves.
func (r *reading) isQuiet(invocation Invocation, result *Result) bool {
	if anyMatch(r.lines, trouble) {
		return false
	}
	// Where other commands print too, a tool is quiet if its check would have recognised its errors.
	isRead := slices.ContainsFunc(checks, func(c check) bool { return slices.Contains(c.tools, result.Tool) })
	return (isRead && !r.viewOf(invocation.Index, invocation.filters).noStart) || !slices.ContainsFunc(r.lines, func(line string) bool {
		return !strings.HasPrefix(line, "$ ") && !strings.HasPrefix(line, "> ")
	})
}

const commitReader = "gitcommit@1"

var (
	committed       = pattern(`^\[(?:\S+|detached HEAD)(?: \(root-commit\))? ([0-9a-f]{7,64})\] `)
	nothingToCommit = pattern(`^(?:nothing to commit|no changes added to commit|nothing added to commit)`)
)

func (r *reading) observeCommit(result *Result) {
	for _, line := range r.lines {
		if m := committed().FindStringSubmatch(line); m != nil {
			result.Commit, result.Reader = m[1], commitReader
		}
	}
}

func (r *reading) decideCommit(result *Result) verdict {
	i := result.Index
	// A git status after the commit prints "nothing to commit" too.
	statusFollows := slices.ContainsFunc(r.Commands, func(c shell.Command) bool { return c.Program() == "git" && shell.Has(c.Args, "status") })
	switch {
	case result.Commit != "":
		return verdict{Passed, "git reported the commit"}
	case r.exitShowsSuccess(result.Invocations[len(result.Invocations)-1]):
		return verdict{Passed, "the command exited with 0"}
	case anyMatch(r.lines, nothingToCommit) && (!statusFollows || r.exitedBadly()):
		result.Reader = commitReader
		return verdict{NoneFound, "there was nothing to commit"}
	}
	v := r.viewOf(i, nil)
	// git names each commit that it makes, so a whole output without that line means that it made none.
	if command := r.Commands[i]; v.whole() && !r.gap && (r.exitedBadly() || r.taskFailed) && !quietFlag().MatchString(command.String()) &&
		!slices.Contains(command.Wrappers, "rtk") {
		result.Reader = commitReader
		return verdict{Failed, "git reported no commit"}
	}
	if v := r.decideByStatus(result, false); v.outcome != "" {
		return v
	}
	return verdict{Unknown, v.whyNothingShows()}
}

var quietFlag = pattern(` (?:--quiet|-[a-z]*q[a-z]*)\b`)
