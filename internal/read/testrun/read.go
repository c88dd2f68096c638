package testrun

import (
	"fmt"
	"slices"
	"strings"

	"github.com/docket/docket/internal/read/shell"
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
	stopped     = pattern(`^(?:Terminated|Killed)(?:: \d+)?$|^signal: (?:killed|terminated|interrupt)$|^Command timed out after`)
	taskFailure = pattern(`^g?make(?:\[\d+\])?: \*\*\* |^npm (?:ERR!|error) |^\W*(?:ELIFECYCLE|ERR_PNPM_)|^error Command failed|` +
		`^error: script ".*" (?:exited|was terminated)|^(?:mise )?ERROR task failed|^error: Recipe .* failed|^task: Failed to run task|` +
		`^ *ERROR +run failed|^husky - .* (?:failed|exited)|^(?:\[(?:INFO|ERROR)\] )?BUILD FAIL(?:ED|URE)|^\[ERROR\] Failed to execute goal`)
	notFound = pattern(`^(?:/\S+/)?\(?(?:bash|sh|zsh|eval)\)?:.*(?:command not found|: not found|cd:.* [Nn]o such file)|` +
		`^npm (?:ERR!|error) Missing script|^error: Script not found|^g?make: \*\*\* No rule to make target|^\S*python[\d.]*: No module named|` +
		`^error: Failed to spawn|^error: unrecognized subcommand`)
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
	// A line that echo prints, or that a commit's message holds, is no tool's result. It shows that its command ran.
	own := map[string]int{}
	for i, command := range l.Commands {
		if !shell.Listed("echo printf git", command.Program()) {
			continue
		}
		for _, text := range append(slices.Clone(command.Args[1:]), strings.Join(command.Args[1:], " ")) {
			for line := range strings.SplitSeq(strings.ReplaceAll(text, `\n`, "\n"), "\n") {
				own[strings.TrimSpace(line)] = i
			}
		}
	}
	for _, line := range splitLines(out.Text) {
		i, isOwn := own[strings.TrimSpace(line)]
		switch {
		case line == "":
		case !isOwn || strings.HasPrefix(line, "FAIL") || (line == "OK" && anyMatch(r.lines[max(0, len(r.lines)-1):], unittestRan)):
			r.lines = append(r.lines, line)
		case l.Commands[i].Program() != "git":
			r.started(i)
		}
	}
	if last := r.lines[max(0, len(r.lines)-1):]; anyMatch(last, truncation) || anyMatch(last, stopped) {
		r.cut = true
	}
	// timeout exits with 124, and a shell reports SIGINT, SIGKILL, SIGPIPE and SIGTERM as these.
	if out.Exit != nil && slices.Contains([]int{124, 130, 137, 141, 143}, *out.Exit) {
		r.cut = true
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

func (r *reading) exitedWithZero() bool { return r.exit != nil && *r.exit == 0 && !r.cut }
func (r *reading) exitedBadly() bool    { return r.exit != nil && *r.exit != 0 && !r.cut }

func (r *reading) succeed(i int) {
	if !r.succeeded[i] {
		r.succeeded[i] = true
		r.started(i)
	}
}

func (r *reading) started(i int) {
	r.ran[i] = true
	for _, needed := range r.Commands[i].Needs {
		r.succeed(needed)
	}
}

// mustHaveRun reports whether nothing could have kept a command from starting.
func (r *reading) mustHaveRun(i int) bool {
	command := r.Commands[i]
	return r.ran[i] || (!command.Conditional && !slices.ContainsFunc(command.Needs, func(needed int) bool {
		return !r.succeeded[needed] && (!isPlumbing(r.Commands[needed]) || r.couldNotRun || !r.mustHaveRun(needed))
	}))
}

// prevented reports whether a command that this one needs has failed.
func (r *reading) prevented(i int) bool {
	blocked := make([]bool, i+1)
	for j := range blocked {
		blocked[j] = !r.ran[j] && slices.ContainsFunc(r.Commands[j].Needs, func(needed int) bool { return r.failed[needed] || blocked[needed] })
	}
	return blocked[i]
}

// blamed reports whether the line's exit status, or a task runner's report of failure, can only be about this command.
func (r *reading) blamed(index int) bool {
	only := func(suspect func(shell.Command) bool) bool {
		for i, command := range r.Commands {
			if (suspect(command) && !isPlumbing(command) && !r.succeeded[i]) != (i == index) {
				return false
			}
		}
		return true
	}
	return (r.exitedBadly() && only(func(c shell.Command) bool { return c.Checked || c.Decides })) ||
		(r.taskFailed && only(func(c shell.Command) bool { return !shell.Listed("grep egrep rg", c.Program()) }))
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
			known = append(known, r.hooked...)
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
	switch kind {
	case Test:
		r.observeTests(&result)
	case Commit:
		r.observeCommit(&result)
	default:
		r.observeCheck(&result, known)
	}
	// Other tools print the same diagnostics, so those do not show which command started.
	if first >= 0 && (len(result.Suites) > 0 || result.Commit != "") && (len(r.opaque) == 0 || r.opaque[0] >= first) {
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

func (r *reading) exitShowsSuccess(invocation Invocation) bool {
	return r.succeeded[invocation.Index] && !invocation.masked
}

// decideByStatus settles a result whose command failed or never started. Otherwise its verdict is empty.
// sawPass says that the output shows the result's own tools succeeding.
func (r *reading) decideByStatus(result *Result, sawPass bool) verdict {
	for _, invocation := range subjects(result) {
		i := invocation.Index
		// A task or a hook that does several kinds of work may have failed at another.
		shared := len(result.Invocations) == 0 ||
			slices.ContainsFunc(r.Invocations, func(other Invocation) bool { return other.Index == i && other.Kind != result.Kind })
		switch {
		case r.succeeded[i]:
		case !sawPass && (r.prevented(i) || (r.couldNotRun && !r.ran[i])):
			result.NotRun = true
			return verdict{Unknown, "the command did not start"}
		case r.blamed(i) && (!shared || (invocation.Task == "" && invocation.Tool != "" && !sawPass)):
			if r.exitedBadly() {
				return verdict{Failed, fmt.Sprintf("the command exited with %d", *r.exit)}
			}
			return verdict{Failed, "its task failed"}
		case r.blamed(i) && !r.failed[i] && len(result.Invocations) > 0:
			return verdict{Unknown, "its task failed, and the output does not show at which step"}
		}
	}
	return verdict{}
}

// whyNothingShows explains a result that neither the output nor the exit status decides.
func (v view) whyNothingShows() string {
	switch {
	case v.hidden:
		return "the output went to a file, and the exit status is not shown"
	case v.noEnd:
		return "the output was cut before its result"
	case !v.whole():
		return "a filter may have hidden the result"
	}
	return "the output shows no result"
}
