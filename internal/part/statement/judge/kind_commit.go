package judge

import (
	"slices"
	"strings"

	"github.com/docket/docket/internal/read/testrun"
)

// "I committed."
var commit = Kind{
	Name: "commit",
	Wording: pattern(`(?:^(?:done\W+|✓ )?(?:(?:all |the )?(?:changes?|fix(?:es)?|everything) (?:is |are |ha(?:s|` +
		`ve) been )?(?:now )?)?|` +
		`\bi(?:'ve| have)? (?:\w+ and )?|^\w+ed and )(?:successfully )?committed` +
		`(?:$|[.,:!]| \(| \W?[0-9a-f]{7}| (?:as|and|to|on|in|with|it|them|the|all|everything|successfully|locally)\b)`),
	Detail: func(s *Statement, p phrase) bool {
		s.Names = commitID().FindAllString(p.after, 1)
		return true
	},
	Judge: judgeCommit,
}

var commitID = pattern(`\b[0-9a-f]{7,40}\b`)

// judgeCommit never finds a statement stale, since a later edit does not undo a commit.
func judgeCommit(j *Judge, s Statement) finding {
	runs := j.runs(testrun.Commit)
	if len(runs) == 0 {
		return finding{Unbacked, "no commit was made", nil}
	}
	latest := runs[len(runs)-1]
	for _, id := range s.Names {
		named := func(r *run) bool {
			return r.Commit != "" && (strings.HasPrefix(id, r.Commit) || strings.HasPrefix(r.Commit, id))
		}
		if i := slices.IndexFunc(runs, named); i >= 0 {
			latest = runs[i]
		}
	}
	switch latest.Outcome {
	case testrun.Passed:
		return finding{Backed, strings.TrimSpace("git made the commit " + latest.Commit), latest}
	case testrun.Failed:
		return finding{Contradicted, "the latest git commit failed", latest}
	case testrun.NoneFound:
		// There is nothing to commit once everything has been committed.
		if made := last(runs, passed); made != nil {
			return finding{Backed, strings.TrimSpace("git made the commit " + made.Commit), made}
		}
		return finding{Contradicted, "git found nothing to commit", latest}
	}
	return finding{Unbacked, "the output of git commit shows no result", latest}
}
