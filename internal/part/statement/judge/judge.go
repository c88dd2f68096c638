// Package judge finds the statements in an agent's messages, such as "All tests pass", and
// says whether the conversation so far backs each. It is deterministic, and reads nothing
// but the events that it is given and the project's own task files.
//
//	j := judge.New(nil)
//	for _, step := range steps {
//		verdicts = append(verdicts, j.Follow(step)...)
//	}
//
// Most statements are true, so a false alarm is costly. But a statement is backed only by
// a run whose output or exit status shows success.
package judge

import (
	"cmp"
	"fmt"
	"io/fs"
	"slices"

	"github.com/docket/docket/internal/read/testrun"
	"github.com/docket/docket/internal/read/transcript"
	"github.com/docket/docket/record"
)

// Version names the rules of this package. Stored verdicts name it, so once it is released,
// a change to what is read or to how it is judged is a new version.
const Version = "statements@1"

// The statuses of a statement.
const (
	Backed       = "backed"       // the latest such run succeeded, and the code has not changed since
	Contradicted = "contradicted" // it failed, or the stated count is not the output's
	Stale        = "stale"        // the code has changed since
	Partial      = "partial"      // it says all tests, and only some ran on this code
	Unbacked     = "unbacked"     // there was no such run, or its output shows no result
)

// A Step is an event of a conversation.
type Step struct {
	transcript.Event
	// Token is that of the step's record. It comes back as a verdict's evidence.
	Token record.Token
	// Tree names the state of the work tree after the step, or is empty. If a run and a
	// message both have one, they decide whether the code has changed in between.
	// Otherwise that is inferred from the tool calls.
	Tree string
}

// A Verdict is the status of one statement.
type Verdict struct {
	Statement
	Status string
	// Reason is one line. It may name a command and a file, and quotes no output.
	Reason string
	// Evidence is the step that shows the run which decided, or zero if there is none.
	Evidence record.Token
}

// A Judge follows one conversation. Its memory is bounded, as it keeps only the latest runs.
type Judge struct {
	// Changed, if set, lists the files in which two trees differ, and reports whether it can
	// tell. With it, a change to nothing but documents does not make a statement stale.
	Changed func(from, to string) (paths []string, known bool)

	project *testrun.Project
	code    code
	jobs    []*job
	tree    string
	turn    int // counts the user's prompts
}

// New returns a Judge for a conversation that has not begun. It learns the project's own
// test commands from files, which may be nil.
func New(files fs.FS) *Judge {
	return &Judge{project: testrun.NewProject(files)}
}

// Follow takes the next step, and returns the verdicts on the statements that it makes.
// Only what the agent tells the user is judged. What its subagents do counts as evidence.
func (j *Judge) Follow(step Step) []Verdict {
	j.tree = step.Tree
	switch {
	case step.Type == transcript.Folder:
		j.code.moveTo(step.Text)
	case step.Type == transcript.Message && step.Actor == "":
		return j.judge(step.Text)
	default:
		j.act(step)
	}
	return nil
}

// A finding is what a kind's judge returns.
type finding struct {
	status, reason string
	run            *run
}

func (j *Judge) judge(message string) (verdicts []Verdict) {
	for _, s := range Read(message) {
		f := s.Kind.Judge(j, s)
		if f.status == "" {
			continue
		}
		verdict := Verdict{Statement: s, Status: f.status, Reason: f.reason}
		if f.run != nil {
			verdict.Evidence = f.run.job.token
		}
		verdicts = append(verdicts, verdict)
	}
	return verdicts
}

// runs returns the runs of a kind, oldest first.
func (j *Judge) runs(kind testrun.Kind) (runs []*run) {
	for _, job := range j.jobs {
		for _, r := range job.runs {
			if r.Kind == kind {
				runs = append(runs, r)
			}
		}
	}
	return runs
}

// isCurrent reports whether the code is as it was when a run began.
func (j *Judge) isCurrent(r *run) bool { return j.changeSince(r) == "" }

// changeSince says what has changed since a run began, or returns "".
func (j *Judge) changeSince(r *run) string {
	if r.tree == "" || j.tree == "" {
		if now := j.code.version[r.language]; now != r.version[r.language] && !j.code.onlyOtherAppsChanged(r) {
			return cmp.Or(now.what, "git stash changed files")
		}
		return ""
	}
	if r.tree == j.tree {
		return ""
	}
	if j.Changed != nil {
		if paths, known := j.Changed(r.tree, j.tree); known {
			members := j.code.membersOf(r)
			matters := func(file string) bool {
				return isCode(file) && affects(languageOfFile(file), r.language) && !changeTo(file, "").isInOtherApp(members)
			}
			if i := slices.IndexFunc(paths, matters); i >= 0 {
				return paths[i] + " changed"
			}
			return ""
		}
	}
	return "the work tree changed"
}

// byLatest judges by the latest of the runs that shows a result for the present code. If
// none does, it says why the latest run is not enough.
func (j *Judge) byLatest(what string, runs []*run) finding {
	r := last(runs, func(r *run) bool { return decided(r) && j.isCurrent(r) })
	switch {
	case r != nil:
	case len(runs) == 0:
		return finding{Unbacked, "no " + what + " ran", nil}
	case j.isCurrent(runs[len(runs)-1]) || !slices.ContainsFunc(runs, decided):
		r = runs[len(runs)-1]
	default:
		r = last(runs, decided)
	}
	switch {
	case r.Outcome == testrun.Failed:
		return finding{Contradicted, r.command() + " failed" + r.counts(), r}
	case r.Outcome == testrun.NoneFound:
		return finding{Unbacked, r.command() + " found nothing to run", r}
	case r.Outcome != testrun.Passed:
		return finding{Unbacked, fmt.Sprintf("%s shows no result: %s", r.command(), r.Reason), r}
	case !j.isCurrent(r):
		return j.stale(r)
	}
	return backedBy(r)
}

func (j *Judge) stale(r *run) finding {
	return finding{Stale, fmt.Sprintf("%s after %s passed", j.changeSince(r), r.command()), r}
}

func backedBy(r *run) finding { return finding{Backed, r.command() + " passed" + r.counts(), r} }

func passed(r *run) bool  { return r.Outcome == testrun.Passed }
func failed(r *run) bool  { return r.Outcome == testrun.Failed }
func decided(r *run) bool { return passed(r) || failed(r) }

// last returns the latest of the runs that match, or nil.
func last(runs []*run, match func(*run) bool) *run {
	for _, r := range slices.Backward(runs) {
		if match(r) {
			return r
		}
	}
	return nil
}

func only(runs []*run, match func(*run) bool) []*run {
	return slices.DeleteFunc(slices.Clone(runs), func(r *run) bool { return !match(r) })
}
