package testrun

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/docket/docket/internal/read/shell"
)

// This file reads what no runner prints: the tally of a test script, and the list of hooks that pre-commit ran.

const (
	tallyReader = "tally@1"
	hookReader  = "precommit@1"
)

// testScript returns the file that a command runs, if its name says that it tests something, as in "node e2e-login.js".
func testScript(args []string) string {
	if len(args) == 0 {
		return ""
	}
	file := args[0]
	if program := (shell.Command{Args: args}).Program(); shell.Listed("node bun tsx ts-node python python3 ruby php sh bash zsh", program) {
		operands := slices.DeleteFunc(shell.Operands(args[1:], ""), func(arg string) bool { return arg == "run" })
		if len(operands) == 0 {
			return ""
		}
		file = operands[0]
	}
	isScript := shell.Listed(".js .mjs .cjs .ts .py .rb .php .sh", path.Ext(file))
	if !isScript || !shell.Has(nameWords(path.Base(file)), "test tests e2e smoke") {
		return ""
	}
	return file
}

var tally = pattern(`(?i)\b(\d+) passed(?:,| \||;)? (\d+) failed\W*$`)

// readTallies gives a suite for each line such as "Results: 27 passed, 0 failed".
func readTallies(lines []string) (suites []Suite) {
	for _, line := range lines {
		if m := tally().FindStringSubmatch(line); m != nil {
			suite := counted(Counts{Passed: number(m[1]), Failed: number(m[2])}, false, false)
			suite.Reader = tallyReader
			suites = append(suites, suite)
		}
	}
	return suites
}

// observeScript reads the tests of a line that runs a test script.
func (r *reading) observeScript(result *Result) (known []Invocation) {
	for _, i := range r.opaque {
		if file := testScript(r.Commands[i].Args); file != "" {
			if len(result.Suites) == 0 {
				result.Suites = readTallies(r.lines)
			}
			if runsAll(file, r.Commands[i].Args) {
				return []Invocation{{Kind: Test}}
			}
			return []Invocation{{Kind: Test, Selection: Selection{Narrowed: true, Targets: []string{file}}}}
		}
	}
	return nil
}

var (
	hookLine = pattern(`^(\S.*?)\.{3,}(Passed|Failed)$`)
	// hookNames match the whole name of a test hook, since hooks such as "check the names of tests" run none.
	hookNames = map[Kind]func() *regexp.Regexp{
		Test:  pattern(`^(?:run )?(?:(?:unit|all|go|cargo|bun|npm)[ -])*(?:tests?|pytest|jest|vitest)$`),
		Build: pattern(`^(?:\w+[ -])?build$`),
		Lint:  pattern(`\b(?:lint(?:er)?|eslint|clippy|flake8|pylint)\b|^ruff(?: check)?$`),
		Types: pattern(`\b(?:type[ -]?check|tsc|mypy|pyright)\b`),
	}
)

// hookResult returns how the hooks of one kind ended, by lines such as "Unit tests......Passed".
func (r *reading) hookResult(kind Kind) (result Result, found bool) {
	if len(r.opaque) == 0 || hookNames[kind] == nil {
		return Result{}, false
	}
	result = Result{Kind: kind, Outcome: Passed, Reason: "its hook passed", Reader: hookReader, Index: r.opaque[0]}
	for _, line := range r.lines {
		m := hookLine().FindStringSubmatch(line)
		if m == nil || !hookNames[kind]().MatchString(strings.ToLower(m[1])) {
			continue
		}
		found = true
		if m[2] == "Failed" {
			result.Outcome, result.Reason = Failed, "its hook failed"
			break
		}
	}
	// A filter may have dropped the line of another hook, which failed.
	isShown := r.viewOf(result.Index, nil).whole() || r.succeeded[result.Index]
	return result, found && (result.Outcome == Failed || isShown)
}

// runsAll reports whether a test script stands for all of a project's tests: it is given no
// arguments, and its name, such as "run_tests.sh", names nothing in particular.
func runsAll(file string, args []string) bool {
	words := nameWords(strings.TrimSuffix(path.Base(file), path.Ext(file)))
	isParticular := func(word string) bool { return !shell.Listed("run all test tests", word) }
	inUsualFolder := shell.Listed(". script scripts bin", path.Dir(file))
	return args[len(args)-1] == file && inUsualFolder && !slices.ContainsFunc(words, isParticular)
}
