package testrun

import (
	"regexp"
	"slices"
	"strings"

	"github.com/docket/docket/internal/read/shell"
)

// view says how much of a command's output reached the line's output.
type view struct {
	hidden    bool   // it went to a file that the line does not show
	noEnd     bool   // its end may be missing
	noStart   bool   // its start may be missing
	rewritten bool   // it passed through a program whose effect is not known, such as awk
	reordered bool   // it passed through sort
	greps     []grep // each of these dropped lines

	startLimited, endLimited bool // it passed through tail or head, whether or not that dropped anything
	tailLines                int  // the limit of its last tail, or 0
}

type grep struct {
	pattern *regexp.Regexp
	invert  bool
}

// whole reports whether nothing of the output was left out.
func (v view) whole() bool {
	return !v.hidden && !v.noEnd && !v.noStart && !v.rewritten && len(v.greps) == 0
}

// wouldShow reports whether a line would have come through, had the command printed it.
func (v view) wouldShow(line string) bool {
	return !v.hidden && !v.rewritten && !slices.ContainsFunc(v.greps, func(g grep) bool { return g.pattern.MatchString(line) == g.invert })
}

// viewOf works out the view of the command at an index. inner holds the filters of a task that it runs.
func (r *reading) viewOf(index int, inner [][]string) view {
	command := r.Commands[index]
	v := view{noEnd: r.cut}
	filters := slices.Concat(inner, command.Filters)
	later := r.Commands[index+1:]
	if command.Background && !slices.ContainsFunc(later, func(c shell.Command) bool { return c.Program() == "wait" }) {
		v.noEnd = true
	}
	if command.Redirected {
		// As in "go test ./... >log; tail log".
		i := slices.IndexFunc(later, func(c shell.Command) bool {
			return shell.Listed("cat tail head grep egrep rg", c.Program()) && !c.Redirected && slices.Contains(c.Args, command.OutputFile)
		})
		if i < 0 || command.OutputFile == "" {
			v.hidden = true
			return v
		}
		filters = slices.Concat(filters, [][]string{later[i].Args}, later[i].Filters)
	}
	for _, filter := range filters {
		v.apply(filter, r.length)
	}
	return v
}

// apply adds the effect of one filter, given the number of lines in the line's whole output.
func (v *view) apply(filter []string, length int) {
	if len(filter) == 3 && filter[0] == "Select-Object" { // PowerShell's head and tail
		filter = []string{map[string]string{"-First": "head", "-Last": "tail"}[filter[1]], "-n", filter[2]}
	}
	switch program := (shell.Command{Args: filter}).Program(); program {
	case "cat", "tee":
	case "sort", "uniq":
		// They keep every line, but head or tail after them keeps neither the start nor the end.
		v.reordered = true
	case "head", "tail":
		// Clients trim blank lines at both ends, so an output a little shorter than the limit may still have reached it.
		limit := lineLimit(filter[1:])
		reached := limit == 0 || (length > 0 && length+2 >= limit)
		v.noEnd = v.noEnd || (reached && program == "head") || v.endLimited
		v.noStart = v.noStart || (reached && program == "tail") || v.startLimited
		v.rewritten = v.rewritten || (reached && v.reordered)
		if program == "tail" {
			v.startLimited, v.tailLines = true, limit
		}
		v.endLimited = v.endLimited || program == "head"
	case "grep", "egrep", "rg":
		g, understood := parseGrep(program, filter[1:])
		v.greps = append(v.greps, g)
		v.rewritten = v.rewritten || !understood
		// The output's length no longer tells whether an earlier head or tail reached its limit.
		v.noStart = v.noStart || v.startLimited
		v.noEnd = v.noEnd || v.endLimited
	default:
		v.rewritten = true
	}
}

// lineLimit returns the number of lines that head or tail keeps, or 0 if its arguments do not give one.
func lineLimit(args []string) int {
	if shell.Has(args, "-c --bytes") {
		return 0
	}
	if values := shell.Values(args, "-n --lines"); len(values) > 0 {
		if strings.ContainsAny(values[0], "+-") {
			return 0
		}
		return number(values[0])
	}
	for _, arg := range args {
		if strings.HasPrefix(arg, "-") {
			return number(strings.TrimLeft(arg, "-n"))
		}
	}
	return 10
}

func parseGrep(program string, args []string) (g grep, understood bool) {
	g.pattern = regexp.MustCompile("")
	flags := ""
	for _, arg := range args {
		harmless := strings.HasPrefix(arg, "--color") || shell.Listed("-- --line-buffered", arg) || strings.Contains(arg, " ")
		if strings.HasPrefix(arg, "--") && !harmless {
			return g, false
		}
		if strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--") {
			flags += arg
		}
	}
	patterns := shell.Values(args, "-e")
	if operands := shell.Operands(args, "-A -B -C -e -m"); len(patterns) == 0 && len(operands) > 0 {
		patterns = operands[:1]
	}
	if len(patterns) == 0 || strings.ContainsAny(flags, "cqlLomfxwn") {
		return g, false
	}
	for i, text := range patterns {
		if strings.Contains(flags, "F") {
			patterns[i] = regexp.QuoteMeta(text)
		} else if program == "grep" && !strings.ContainsAny(flags, "EP") {
			patterns[i] = strings.NewReplacer(`\|`, "|", `\(`, "(", `\)`, ")", `\+`, "+", `\?`, "?", `\{`, "{", `\}`, "}",
				"|", `\|`, "(", `\(`, ")", `\)`, "+", `\+`, "?", `\?`, "{", `\{`, "}", `\}`).Replace(text)
		}
	}
	expression := strings.Join(patterns, "|")
	if strings.Contains(flags, "i") {
		expression = "(?i)" + expression
	}
	compiled, err := regexp.Compile(expression)
	if err != nil {
		return g, false
	}
	return grep{pattern: compiled, invert: strings.Contains(flags, "v")}, true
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
