package testrun

import (
	"slices"
	"strings"
)

// exitReader is the version of the rules that decide an outcome by the exit status, where no tool's reader does.
const exitReader = "exit@1"

type verdict struct {
	outcome Outcome
	reason  string
}

// reading is the work of one call of Read.
type reading struct {
	Line
	lines  []string // the output, without the lines that the shell line itself prints
	length int      // the number of lines before any were dropped
	exit   *int
	cut    bool
	gap    bool // the client left out a part in the middle

	succeeded []bool // for each command, whether it is known to have exited with 0
	ran       []bool // or at least to have started
	failed    []bool // or the output shows that it failed

	taskFailed  bool // a task runner reports that its task failed
	couldNotRun bool // a shell or a task runner reports that it found no such program or task
}

var (
	truncation  = pattern(`(?i)^\W*(?:\d+ (?:lines|characters|chars|tokens) truncated|(?:output )?truncated)\b`)
	stopped     = pattern(`^(?:(?:Terminated|Killed)(?:: \d+)?$|signal: (?:killed|terminated|interrupt)$|Command timed out after)`)
	taskFailure = anyStart(`g?make(?:\[\d+\])?: \*\*\* `, `npm (?:ERR!|error) `, `\W*(?:ELIFECYCLE|ERR_PNPM_)`, `error Command failed`,
		` *error: script ".*" (?:exited|was terminated)`, `(?:mise )?ERROR (?:task failed|.* exited with non-zero)`,
		`error: Recipe .* failed`,
		`task: Failed to run task`, ` *ERROR +run failed`, `husky - .* (?:failed|exited)`, `(?:\[[A-Z]+\] )?BUILD FAIL(?:ED|URE)`,
		`\[ERROR\] (?:Failed to execute goal|Re-run Maven)`)
	notFound = anyStart(`(?:/\S+/)?\(?(?:bash|sh|zsh|eval)\)?:.*(?:command not found|: not found|cd:.* [Nn]o such file)`,
		`npm (?:ERR!|error) Missing script`, `g?make: \*\*\* No rule to make target`, `\S*python[\d.]*: No module named`,
		`error: (?:Script not found|Failed to spawn|unrecognized subcommand)`, `\S+: error: unrecognized arguments`)
	// How npm, bun, yarn and mise announce the command of a task.
	taskEcho = pattern(`^[$>] ([a-z].*)$`)
)

// Read returns one result for each kind that the line runs or that its output shows, in the order of the kinds.
func (l Line) Read(out Output) (results []Result) {
	if len(l.Invocations) == 0 && len(l.opaque) == 0 {
		return nil
	}
	r := newReading(l, out)
	// What the output shows comes first, since it tells which command of the line the exit status is about.
	kinds := []Kind{Test, Build, Lint, Types, Commit}
	found := make([]Result, len(kinds))
	for i, kind := range kinds {
		found[i] = r.observe(kind)
	}
	for _, result := range found {
		if result.Index < 0 {
			if hooked, found := r.hookResult(result.Kind); found {
				results = append(results, hooked)
			}
			continue
		}
		var v verdict
		switch result.Kind {
		case Test:
			v = r.decideTests(&result)
		case Commit:
			v = r.decideCommit(&result)
		default:
			v = r.decideCheck(&result)
		}
		result.Outcome, result.Reason = v.outcome, v.reason
		if result.Reader == "" {
			result.Reader = exitReader
		}
		results = append(results, result)
	}
	return results
}

func newReading(l Line, out Output) *reading {
	n := len(l.Commands)
	r := &reading{Line: l, exit: out.Exit, cut: out.Cut, succeeded: make([]bool, n), ran: make([]bool, n), failed: make([]bool, n)}
	if text := strings.TrimSpace(out.Text); text != "" {
		r.length = strings.Count(text, "\n") + 1
	}
	r.keepToolsLines(splitLines(out.Text))
	last := r.lines[max(0, len(r.lines)-1):]
	r.cut = r.cut || anyMatch(last, truncation)
	// timeout exits with 124, and a shell reports SIGINT, SIGKILL, SIGPIPE and SIGTERM as these.
	if anyMatch(last, stopped) || (out.Exit != nil && slices.Contains([]int{124, 130, 137, 141, 143}, *out.Exit)) {
		r.cut, r.exit = true, nil
	}
	r.gap = anyMatch(r.lines, truncation)
	r.taskFailed = anyMatch(r.lines, taskFailure)
	r.couldNotRun = anyMatch(r.lines, notFound)
	for i, command := range l.Commands {
		if command.Checked && r.exitedWithZero() {
			r.succeed(i)
		}
	}
	return r
}

// observe gathers what the output shows of one kind. The result's Index is negative if the line has nothing of that kind.
func (r *reading) observe(kind Kind) Result {
	result := Result{Kind: kind, Outcome: Unknown, Index: -1, Invocations: ofKind(r.Invocations, kind)}
	known := result.Invocations
	first := -1
	if len(known) > 0 {
		first, result.Index = known[0].Index, known[len(known)-1].Index
	} else if len(r.opaque) > 0 && kind != Commit {
		// Only the output can show such a run. It is put down to the first command that could have started it.
		known = ofKind(r.announced(), kind)
		if kind == Test {
			result.Suites = r.suites(nil)
			known = slices.Concat(known, r.hooked, r.observeScript(&result))
		}
		if len(result.Suites) > 0 || (kind != Test && len(known) > 0) {
			result.Index = r.opaque[0]
		}
	}
	if result.Index < 0 {
		return result
	}
	result.Selection = together(known)
	if len(known) > 0 {
		result.Tool = known[0].Tool
	}
	signed := false
	switch kind {
	case Test:
		r.observeTests(&result)
	case Commit:
		r.observeCommit(&result)
	default:
		signed = r.observeCheck(&result, known)
	}
	if first >= 0 && (signed || len(result.Suites) > 0 || result.Commit != "") && !r.couldBeEarlier(first) {
		r.started(first)
	}
	if result.Commit != "" && first == result.Index {
		r.succeed(first)
	}
	if result.Outcome == Failed && (first == result.Index || first < 0) {
		r.failed[result.Index] = true
	}
	return result
}

// couldBeEarlier reports whether a command before this one may have run tools without saying so.
func (r *reading) couldBeEarlier(index int) bool {
	return slices.ContainsFunc(r.opaque, func(i int) bool {
		named := slices.ContainsFunc(r.Invocations, func(v Invocation) bool { return v.Index == i && v.Kind != Commit })
		return i < index && !named && len(r.Commands[i].Writes) == 0
	})
}

// announced returns the invocations that the output's task runners say that they started.
func (r *reading) announced() (invocations []Invocation) {
	c := &classifier{Project: r.project}
	for _, line := range r.lines {
		if m := taskEcho().FindStringSubmatch(line); m != nil && len(invocations) < maxTasks {
			invocations = append(invocations, c.script(m[1], ".").invocations...)
		}
	}
	return invocations
}

// subjects returns the invocations of a result, or one that stands for the command whose output showed it.
func subjects(result *Result) []Invocation {
	if len(result.Invocations) > 0 {
		return result.Invocations
	}
	return []Invocation{{Kind: result.Kind, Index: result.Index, masked: true}}
}
