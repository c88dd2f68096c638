// Package testrun finds the tests, builds, lints, type checks and commits in a shell line, and reads how they ended from the
// line's output. It runs nothing.
//
//	line, err := testrun.NewProject(os.DirFS(root)).Classify("cd api && uv run pytest -q | tail -3")
//	results := line.Read(testrun.Output{Text: text, Exit: &status})
//
// A run has passed only if the output or the exit status shows that. Whatever leaves room for a failure is Unknown.
package testrun

import "github.com/docket/docket/internal/read/shell"

// Kind is what a command is for.
type Kind string

// The kinds, in the order of a line's results.
const (
	Test   Kind = "test"
	Build  Kind = "build"
	Lint   Kind = "lint"
	Types  Kind = "types"
	Commit Kind = "commit"
)

// Outcome is how a run ended.
type Outcome string

// The outcomes.
const (
	Passed    Outcome = "passed"
	Failed    Outcome = "failed"
	NoneFound Outcome = "none found" // no test ran, or there was nothing to commit
	Unknown   Outcome = "unknown"
)

// Line is a shell line with what it runs.
type Line struct {
	// Commands holds every command of the line in order, with the files that it writes.
	Commands []shell.Command
	// Invocations holds the tools that those commands start, in order.
	Invocations []Invocation

	text    string
	project *Project
	// opaque holds the commands that may run tests without saying so: tasks, scripts, containers and git's hooks.
	opaque []int
	// hooked holds the tests that the project's commit hook would run, if it is installed.
	hooked []Invocation
}

// Invocation is one start of a test runner, a compiler, a linter, a type checker or git commit.
type Invocation struct {
	Kind Kind
	// Tool is such as "go test" or "eslint". It is empty for a task that is known only by its name, such as "make test".
	Tool string
	// Index is the place in Line.Commands of the command that starts it.
	Index int
	// Args is the tool's own command, which differs from the line's if a task or a hook starts it.
	Args []string
	// Task is the name of the task or script that the line asks for, such as "test:unit", if any.
	Task string
	// Dir is the folder that it runs in, as in shell.Command.
	Dir string
	Selection

	masked  bool       // a task starts it, and may exit with 0 though it fails
	filters [][]string // what that task pipes its output through
}

// Selection says which part of a project a run covers.
type Selection struct {
	// Narrowed says that the run leaves some of the project's tests out: it has targets or filters.
	Narrowed bool
	// Targets holds the files, folders and packages that it is limited to, as written.
	Targets []string
	// Filters holds the names, patterns and markers that choose among their tests, and flags such as --last-failed.
	Filters []string
}

// Output is what a client reports of a line that it ran.
type Output struct {
	// Text is standard output and standard error together.
	Text string
	// Exit is the line's exit status, or nil if the client does not say, or if the line is still running or was stopped.
	Exit *int
	// Cut says that the end of Text is missing: the line is still running or was stopped, or the client kept only the start.
	Cut bool
}

// Counts holds numbers of tests. Failed includes errors, and Skipped includes pending tests and expected failures.
type Counts struct {
	Passed, Failed, Skipped int
}

// Suite is one runner's summary in an output.
type Suite struct {
	// Tool is the runner, and Reader is the version of the code that read it, such as "pytest@1".
	Tool, Reader string
	Outcome      Outcome
	Counts
	// Counted says that Counts are numbers of tests. They are not for go test without -v, which prints none.
	Counted bool
	// Packages is the number of packages that go test reported as ok.
	Packages int
	// Subtests is the number of subtests of go test that passed. Counts leaves them out.
	Subtests int
	// Narrowed says that the runner reported tests that a filter left out.
	Narrowed bool

	closed       bool // the runner prints no failure after what was read
	needsStart   bool // a failure may have been printed just before what was read
	fromProgress bool // it was counted from the marks of single tests, for want of a summary
}

// Result is how all of a line's invocations of one kind ended.
type Result struct {
	Kind    Kind
	Outcome Outcome
	// Reason says in a few words what shows the outcome, or why nothing does. It quotes no output.
	Reason string
	// NotRun says that the command never started, so that the outcome is Unknown and says nothing about the code.
	NotRun bool
	// NoFailure says that the outcome is Unknown only because the output does not show that there are tests.
	NoFailure bool
	// Tool is the runner that the output shows, or else the first that the line names. It may be empty.
	Tool string
	// Reader is the version of the code that decided the outcome, such as "gotest@1".
	Reader string
	// Index is the place in Line.Commands of the last command that it is about.
	Index int
	// Invocations is empty if only the output shows the run, as with the tests of a commit hook.
	Invocations []Invocation
	// Selection is narrowed if every invocation is, or if the output says so.
	Selection

	// Counts is the sum over Suites. Counted says that it covers the whole run; if not, it is at most a lower bound.
	Counts
	Counted bool
	Suites  []Suite

	// Commit is the abbreviated id that git commit printed.
	Commit string
}
