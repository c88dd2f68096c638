package cli

import (
	"slices"
	"strings"

	"github.com/docket/docket"
)

// markdownRows keeps a report short enough for a comment on a pull request.
const markdownRows = 50

// codeSpan returns text as Markdown that shows it as it is: with no link, mention,
// image or tag in it. It must not stand in a table, where a bar would end it.
func codeSpan(text string) string {
	fence := "`"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	if len(fence) > 1 || text == "" {
		text = " " + text + " "
	}
	return fence + text + fence
}

func (a *app) printScopeMarkdown(r *docket.ScopeReport) {
	a.linef("## Scope %s: %s\n\n%s\n", codeSpan(r.Name), r.Status, reportSummary(r))
	for _, v := range r.Versions {
		a.linef("- Version %d, %s, after commit %.12s: %s in %s", v.Version, when(v.Time), v.AnchoredAt, codeSpan(v.Statement), codeSpan(strings.Join(v.Paths, " ")))
	}
	// Drift comes first, so that it is never what is cut off.
	shown := slices.Clone(r.Placements)
	slices.SortStableFunc(shown, func(p, q *docket.Placement) int { return strings.Compare(string(p.Verdict), string(q.Verdict)) })
	if shown = shown[:min(len(shown), markdownRows)]; len(shown) > 0 {
		a.linef("\n| Work | Verdict | Distance | Cell | Token |\n|---|---|--:|---|---|")
	}
	for _, p := range shown {
		verdict := "in"
		if p.Verdict != "in" {
			verdict = "**drift**"
		}
		a.linef("| %s | %s | %d | (%d, %d) | `%s` |", unitName(p.Unit()), verdict, p.Distance, p.Cell[0], p.Cell[1], p.Token)
	}
	if more := len(r.Placements) - len(shown); more > 0 {
		a.linef("\nNot shown: %s.", count(more, "more placement"))
	}
	for _, p := range shown {
		if details := placementDetails(p); len(details) > 0 {
			a.linef("\n**%s** %s\n", unitName(p.Unit()), codeSpan(subjectLine(p)))
			a.markdownList(details)
		}
	}
	if lines := reportUncovered(r); len(lines) > 0 {
		a.linef("\n### Without a placement\n")
		a.markdownList(lines)
	}
	a.linef("\nThe distance is %s.", r.Measure)
	limits(a.linef, r.Pair)
}

func (a *app) markdownList(lines []string) {
	for _, line := range lines {
		a.linef("- %s", codeSpan(line))
	}
}
