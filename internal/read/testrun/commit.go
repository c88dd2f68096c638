package testrun

import (
	"slices"
	"strings"

	"github.com/docket/docket/internal/read/shell"
)

const commitReader = "gitcommit@1"

var (
	committed       = pattern(`^\[(?:\S+|detached HEAD)(?: \(root-commit\))? ([0-9a-f]{7,64})\] `)
	hookRefusal     = pattern(`^husky - (?:pre-commit|commit-msg) .*(?:failed|exited)`)
	nothingToCommit = pattern(`^(?:nothing to commit|no changes added to commit|nothing added to commit)`)
)

func (r *reading) observeCommit(result *Result) {
	for _, line := range r.lines {
		if m := committed().FindStringSubmatch(line); m != nil {
			result.Commit, result.Reader = m[1], commitReader
		}
	}
	if id := r.loggedCommit(result.Index); id != "" && result.Commit == "" {
		result.Commit, result.Reader = id, commitReader
	}
}

var logEntry = pattern(`^([0-9a-f]{7,64}) (?:\(HEAD[^)]*\) )?(\S.{9,})$`)

// loggedCommit returns the id of a commit that git made quietly, if a git log after it begins with the message that the line gave.
func (r *reading) loggedCommit(index int) string {
	isLog := func(c shell.Command) bool { return c.Program() == "git" && slices.Contains(c.Args, "log") }
	if !quietFlag().MatchString(r.Commands[index].String()) || !slices.ContainsFunc(r.Commands[index:], isLog) ||
		anyMatch(r.lines, nothingToCommit) || anyMatch(r.lines, hookRefusal) || slices.Contains(r.Commands[index].Args, "--amend") {
		return ""
	}
	for _, line := range r.lines {
		if m := logEntry().FindStringSubmatch(line); m != nil {
			if strings.Contains(r.text, m[2]) {
				return m[1]
			}
			break
		}
	}
	return ""
}

func (r *reading) decideCommit(result *Result) verdict {
	i := result.Index
	// A git status after the commit prints "nothing to commit" too.
	statusFollows := slices.ContainsFunc(r.Commands, func(c shell.Command) bool {
		return c.Program() == "git" && shell.Has(c.Args, "status")
	})
	switch {
	case result.Commit != "":
		return verdict{Passed, "git reported the commit"}
	case r.exitShowsSuccess(result.Invocations[len(result.Invocations)-1]):
		return verdict{Passed, "the command exited with 0"}
	case isShortened(r.Commands[i]) && r.succeeded[i] && len(r.lines) > 0 && strings.HasPrefix(r.lines[len(r.lines)-1], "ok ✓"):
		return verdict{Passed, "rtk reported the commit"}
	case anyMatch(r.lines, hookRefusal):
		result.Reader = commitReader
		return verdict{Failed, "a hook refused the commit"}
	case anyMatch(r.lines, nothingToCommit) && (!statusFollows || r.exitedBadly()):
		result.Reader = commitReader
		return verdict{NoneFound, "there was nothing to commit"}
	}
	v := r.viewOf(i, nil)
	// git names each commit that it makes, so a whole output without that line means that it made none.
	if command := r.Commands[i]; v.whole() && !r.gap && (r.exitedBadly() || r.taskFailed) && !quietFlag().MatchString(command.String()) &&
		!isShortened(command) {
		result.Reader = commitReader
		return verdict{Failed, "git reported no commit"}
	}
	if v := r.decideByStatus(result, false); v.outcome != "" {
		return v
	}
	return verdict{Unknown, v.whyNothingShows()}
}

var quietFlag = pattern(` (?:--quiet|-[a-z]*q[a-z]*)\b`)
