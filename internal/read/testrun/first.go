package testrun

import (
	"io/fs"
	"regexp"
	"strconv"
	"strings"

	"github.com/docket/docket/internal/read/shell"
)

// Project knows a project's own commands.
type Project struct{ files fs.FS }

// NewProject returns the project whose files are in files, which may be nil. Lines are taken to start in its top folder.
func NewProject(files fs.FS) *Project { return &Project{files: files} }

// Classify parses a line and finds what it runs. Its error wraps shell.ErrUnparsed.
func (p *Project) Classify(text string) (Line, error) {
	commands, err := shell.Parse(text)
	line := Line{Commands: commands}
	for i, c := range commands {
		s := c.String()
		if c.Program() == "pytest" || strings.HasPrefix(s, "go test") || strings.HasPrefix(s, "bun test") || strings.Contains(s, " run test") {
			filters := shell.Values(c.Args, "-run -k -t")
			selection := Selection{Narrowed: len(filters) > 0, Filters: filters}
			line.Invocations = append(line.Invocations, Invocation{Kind: Test, Index: i, Args: c.Args, Dir: c.Dir, Selection: selection})
		}
	}
	return line, err
}

// Read returns one result for each kind that the line runs or that its output shows.
func (l Line) Read(out Output) []Result {
	if len(l.Invocations) == 0 {
		return nil
	}
	last := l.Invocations[len(l.Invocations)-1]
	r := Result{Kind: Test, Outcome: Unknown, Index: last.Index, Invocations: l.Invocations, Selection: last.Selection}
	if m := regexp.MustCompile(`(\d+) pass`).FindStringSubmatch(out.Text); m != nil {
		r.Passed, _ = strconv.Atoi(m[1])
		r.Counted = true
	}
	if regexp.MustCompile(`(?m)^FAIL|\b[1-9]\d* fail`).MatchString(out.Text) {
		r.Outcome = Failed
	} else if !out.Cut && (r.Passed > 0 || regexp.MustCompile(`(?m)^ok\s`).MatchString(out.Text)) {
		r.Outcome = Passed
	}
	return []Result{r}
}
