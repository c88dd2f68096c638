package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/docket/docket"
	"github.com/docket/docket/internal/base/plain"
	"github.com/docket/docket/record"
)

// A lineWriter is [app.notef] or [app.linef].
type lineWriter func(format string, args ...any)

// linef is printf for a whole line.
func (a *app) linef(format string, args ...any) { a.printf(format+"\n", args...) }

func limits(line lineWriter, l docket.ScopeLimits) {
	line("A verdict is sufficient for %s.", l.SufficientFor)
	line("It is not sufficient for %s.", l.NotSufficientFor)
}

// unitName abbreviates a commit's id, and leaves a run's token whole.
func unitName(unit string) string {
	if strings.Contains(unit, ":") {
		return unit
	}
	return fmt.Sprintf("%.12s", unit)
}

func subjectLine(p *docket.Placement) string {
	subject, _, _ := strings.Cut(p.Message, "\n")
	return plain.Cut(subject, 72)
}

func describePlacement(line lineWriter, p *docket.Placement) {
	line("%-5s %s  distance %d, cell (%d, %d)  %s", p.Verdict, unitName(p.Unit()), p.Distance, p.Cell[0], p.Cell[1], subjectLine(p))
	for _, detail := range placementDetails(p) {
		line("      %s", detail)
	}
}

func placementDetails(p *docket.Placement) []string {
	details := append([]string{}, p.Reasons...)
	if p.DriftedCount > 0 {
		details = append(details, p.Location)
	}
	var unread []string
	for _, file := range p.Unread {
		unread = append(unread, file.File+" ("+file.Why+")")
	}
	if unread != nil {
		details = append(details, "not read: "+firstFew(unread, p.UnreadCount))
	}
	for _, earlier := range p.Replaces {
		details = append(details, "rewritten from "+earlier.String())
	}
	if p.Review != nil {
		details = append(details, strings.TrimSuffix("reviewed: the "+p.Review.Wrong+" was wrong: "+p.Review.Note, ": "))
	}
	return details
}

func firstFew(items []string, total int) string {
	const few = 5
	if total > few {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:few], ", "), total-few)
	}
	return strings.Join(items, ", ")
}

// uncovered says what has no placement, and why.
func uncovered(gaps, refused []*docket.ScopeGap, others []docket.ScopeOther, edits *docket.ScopeUncommitted) (lines []string) {
	for _, g := range gaps {
		state := "gap"
		if !g.Open {
			state = "gap, since filled"
		}
		if g.Token == (record.Token{}) {
			lines = append(lines, fmt.Sprintf("%s (%s, not yet recorded): %s", state, g.Cause, g.Detail))
		} else {
			lines = append(lines, fmt.Sprintf("%s (%s): %s: %s", state, g.Cause, g.Detail, g.Token))
		}
	}
	for _, g := range refused {
		lines = append(lines, fmt.Sprintf("refused (%s): %s", g.Cause, g.Detail))
	}
	var elsewhere []string
	for _, other := range others {
		elsewhere = append(elsewhere, other.String())
	}
	if elsewhere != nil {
		lines = append(lines, "not this scope's: "+firstFew(elsewhere, len(elsewhere)))
	}
	if edits != nil {
		lines = append(lines, edits.String())
	}
	return lines
}

// placed prints a result. A hook says nothing if it placed nothing.
func (a *app) placed(r *docket.PlaceResult, hook bool) error {
	tokens := make([]record.Token, len(r.Placements))
	for i, p := range r.Placements {
		tokens[i] = p.Token
	}
	if a.json || hook && len(r.Placements)+len(r.Refused)+len(r.Gaps) == 0 {
		return a.wrote(r, tokens...)
	}
	if len(r.Placements) == 0 {
		a.notef("nothing new was placed in %s", r.Name)
	}
	for _, p := range r.Placements {
		describePlacement(a.notef, p)
	}
	for _, line := range uncovered(r.Gaps, r.Refused, r.Others, r.Uncommitted) {
		a.notef("%s", line)
	}
	if r.Waiting > 0 {
		a.notef("awaiting review in %s: %s; see `docket scope review --open`", r.Name, count(r.Waiting, "placement"))
	}
	for line := range strings.Lines(r.Reviewer) {
		a.notef("%s", strings.TrimRight(line, "\r\n"))
	}
	limits(a.notef, r.Pair)
	return a.wrote(r, tokens...)
}

func (a *app) printOpenReviews(r *docket.OpenReviewsResult) {
	if len(r.Open) == 0 {
		a.linef("No drift awaits review.")
	}
	for _, pass := range r.Open {
		a.linef("%s in %s", pass.Token, pass.Name)
		describePlacement(a.linef, pass.Placement)
	}
	limits(a.linef, r.Pair)
}

func (a *app) printScopes(r *docket.ScopesResult) {
	if len(r.Scopes) == 0 {
		a.notef("no scope is declared")
		return
	}
	a.table(func(row func(string, ...any)) {
		row("NAME\tVERSION\tAGENT\tBRANCH\tPLACED\tWAITING\tPATHS")
		for _, s := range r.Scopes {
			row("%s\t%d\t%s\t%s\t%d\t%d\t%s", s.Name, s.Version, cmp.Or(s.Agent, "-"), cmp.Or(s.Branch, "-"), s.Placed, s.Waiting, firstFew(s.Paths, len(s.Paths)))
		}
	})
	limits(a.linef, r.Pair)
}

// reportSummary is a sentence that holds none of the users' text.
func reportSummary(r *docket.ScopeReport) string {
	period := "the declaration"
	if !r.Since.IsZero() {
		period = r.Since.String()
	}
	if !r.Until.IsZero() {
		period += " until " + r.Until.String()
	}
	s := r.Summary
	if s.Placed == 0 {
		return fmt.Sprintf("Since %s, nothing was placed, so nothing is attested.", period)
	}
	summary := fmt.Sprintf("Since %s: %s, %d in scope and %d drifted", period, count(s.Placed, "placement"), s.In, s.Drift)
	if s.Drift > 0 {
		summary += fmt.Sprintf(" (awaiting review %d, work wrong %d, scope wrong %d)", s.Waiting, s.WrongWork, s.WrongScope)
	}
	return summary + "."
}

func reportUncovered(r *docket.ScopeReport) []string {
	lines := uncovered(r.Gaps, r.Refused, r.Others, r.Uncommitted)
	var unplaced []string
	for _, unit := range r.Unplaced {
		unplaced = append(unplaced, unitName(unit))
	}
	if unplaced != nil {
		lines = append(lines, "not yet placed, and so not covered: "+firstFew(unplaced, len(unplaced)))
	}
	return append(lines, r.Notes...)
}

func (a *app) printScopeReport(r *docket.ScopeReport) {
	a.linef("scope %s: %s\n%s\n", r.Name, r.Status, reportSummary(r))
	for _, v := range r.Versions {
		a.linef("version %d, %s, after commit %.12s: %s", v.Version, when(v.Time), v.AnchoredAt, v.Token)
		a.linef("      %s\n      %s (%s, threshold %d)", v.Statement, strings.Join(v.Paths, " "), v.Sensor, v.Threshold)
		if v.Reason != "" {
			a.linef("      amended because: %s", v.Reason)
		}
	}
	a.linef("")
	for _, p := range r.Placements {
		describePlacement(a.linef, p)
		a.linef("      %s", p.Token)
	}
	for _, line := range reportUncovered(r) {
		a.linef("%s", line)
	}
	a.linef("\nThe distance is %s.", r.Measure)
	limits(a.linef, r.Pair)
}
