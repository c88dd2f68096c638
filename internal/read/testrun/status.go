package testrun

import (
	"fmt"
	"slices"
	"strings"

	"github.com/docket/docket/internal/read/shell"
)

// This file works out which commands of a line ran and succeeded, since one exit status stands for all of them.

func (r *reading) exitedWithZero() bool { return r.exit != nil && *r.exit == 0 }
func (r *reading) exitedBadly() bool    { return r.exit != nil && *r.exit != 0 }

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
		blocked[j] = !r.ran[j] && slices.ContainsFunc(r.Commands[j].Needs, func(needed int) bool {
			return (r.failed[needed] && !r.succeeded[needed]) || blocked[needed]
		})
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

// ownLines returns the lines that the shell line itself prints, each with the index of the echo that prints it.
// The index is -1 for a line of a commit's message, and for one that several commands print.
func (l Line) ownLines() map[string]int {
	own := map[string]int{}
	for i, command := range l.Commands {
		var texts []string
		switch command.Program() {
		case "echo":
			texts = []string{strings.TrimPrefix(strings.Join(command.Args[1:], " "), "-e ")}
		case "printf", "git":
			texts = command.Args[1:]
		}
		for _, text := range texts {
			for line := range strings.SplitSeq(strings.ReplaceAll(text, `\n`, "\n"), "\n") {
				line = strings.TrimSpace(strings.ReplaceAll(line, "$?", "0"))
				if _, repeated := own[line]; repeated || command.Program() == "git" {
					own[line] = -1
				} else {
					own[line] = i
				}
			}
		}
	}
	return own
}

// keepToolsLines drops the lines that the shell line itself prints. They are no tool's result, but show what ran.
func (r *reading) keepToolsLines(lines []string) {
	own := r.ownLines()
	for _, line := range lines {
		i, isOwn := own[strings.TrimSpace(line)]
		endsUnittest := line == "OK" && anyMatch(r.lines[max(0, len(r.lines)-1):], unittestRan)
		switch {
		case line == "":
		case !isOwn || endsUnittest || strings.HasPrefix(line, "FAIL"):
			r.lines = append(r.lines, line)
		case i >= 0:
			r.started(i)
			// As in `tsc; echo "status $?"`, which has printed 0.
			if i > 0 && strings.Contains(r.Commands[i].String(), "$?") && strings.Contains(line, "0") {
				if before := r.Commands[i-1]; !before.Conditional && !before.Background && !r.Commands[i].Conditional {
					r.succeed(i - 1)
				}
			}
		}
	}
}
