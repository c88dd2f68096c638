package testrun

import (
	"fmt"
	"slices"
)

var (
	compileFailure = anyStart(`error: could not compile `, `\[ERROR\] COMPILATION ERROR`, `\S+: error [A-Z]+\d+: .*proj\]$`,
		`PHP (?:Parse|Fatal) error:`)
	// Words that keep the exit status of an unknown runner from being taken as a pass.
	failureHint = pattern(`\bFAIL(?:ED|URES?)?\b|(?i:\b[1-9]\d* (?:tests? )?fail|\bfail(?:ed|ures?): *[1-9])|^Traceback |^not ok\b`)
	noTestsHint = pattern(`(?i)\bno tests?\b|\b(?:ran|running|found|done) 0 tests\b|^0 tests\b|` +
		`^No projects matched|Nothing to be done for|' is up to date\.`)
)

// suites returns the summaries in the output. If the tests' own output is hidden, a pass in it is some other run's.
func (r *reading) suites(invocations []Invocation) []Suite {
	suites := readSuites(r.lines)
	// Where the line starts only known runners, what looks like another's summary is something that a test has printed.
	isOwn := func(s Suite) bool {
		return slices.ContainsFunc(invocations, func(i Invocation) bool { return i.Tool == s.Tool })
	}
	unread := func(i Invocation) bool {
		return !slices.ContainsFunc(suites, func(s Suite) bool { return s.Tool == i.Tool })
	}
	if len(r.opaque) == 0 && len(invocations) > 0 && !slices.ContainsFunc(invocations, unread) {
		suites = slices.DeleteFunc(suites, func(s Suite) bool { return !isOwn(s) })
	}
	shown := func(i Invocation) bool { return !r.viewOf(i.Index, nil).hidden }
	if len(invocations) == 0 || slices.ContainsFunc(invocations, shown) {
		return suites
	}
	return slices.DeleteFunc(suites, func(s Suite) bool { return s.Outcome != Failed && s.Tool != "JUnit XML" })
}

func (r *reading) observeTests(result *Result) {
	if len(result.Invocations) > 0 {
		result.Suites = r.suites(result.Invocations)
	}
	if len(result.Suites) == 0 {
		return
	}
	result.Tool, result.Reader = result.Suites[0].Tool, result.Suites[0].Reader
	result.Counted = !r.cut
	narrowed := true
	cut, grepped := r.gap, false
	for _, invocation := range subjects(result) {
		v := r.viewOf(invocation.Index, invocation.filters)
		cut = cut || v.noStart || v.noEnd || v.rewritten
		grepped = grepped || len(v.greps) > 0
	}
	for _, suite := range result.Suites {
		result.Passed += suite.Passed
		result.Failed += suite.Failed
		result.Skipped += suite.Skipped
		// A sum of parts is too low if some were dropped. grep keeps all of cargo's summaries or none, since they read alike.
		own, _ := readerOf(suite.Tool)
		short := (own.inParts || suite.fromProgress) && (cut || (grepped && suite.Tool != "cargo test"))
		result.Counted = result.Counted && suite.Counted && !short
		narrowed = narrowed && (suite.Narrowed || suite.Outcome == NoneFound)
		if suite.Outcome == Failed {
			result.Tool, result.Reader, result.Outcome = suite.Tool, suite.Reader, Failed
		}
	}
	// Tests that the project's own settings leave out do not narrow a run, so the output counts only for an unknown command.
	if len(result.Invocations) == 0 && narrowed && result.Passed > 0 {
		result.Narrowed = true
	}
}

func (r *reading) decideTests(result *Result) verdict {
	has := func(outcome Outcome) bool {
		return slices.ContainsFunc(result.Suites, func(s Suite) bool { return s.Outcome == outcome })
	}
	invocations := subjects(result)
	last := r.viewOf(result.Index, invocations[len(invocations)-1].filters)
	allSucceeded := !slices.ContainsFunc(invocations, func(i Invocation) bool { return !r.exitShowsSuccess(i) })
	switch {
	case result.Failed > 0:
		return verdict{Failed, fmt.Sprintf("the output shows %d failed", result.Failed)}
	case has(Failed):
		return verdict{Failed, "the output shows a failure"}
	case !allSucceeded && !r.prevented(result.Index) && anyMatch(r.lines, compileFailure):
		return verdict{Failed, "the code did not compile"}
	case len(result.Invocations) == 1 && !has(Passed) && r.showsOnlyFailures(result.Invocations[0]):
		result.NoFailure = true
		return verdict{Unknown, "nothing failed, but a filter hides whether any test ran"}
	case has(NoneFound) && !has(Passed) && !has(Unknown):
		if last.whole() || !slices.ContainsFunc(result.Suites, func(s Suite) bool { return !s.closed }) {
			return verdict{NoneFound, "no test ran"}
		}
		return verdict{Unknown, last.whyNothingShows()}
	}
	if v := r.decideByStatus(result, has(Passed)); v.outcome != "" {
		return v
	}
	switch {
	case !has(Passed):
		return r.decideWithoutSummary(result, allSucceeded)
	case allSucceeded:
		return verdict{Passed, "the output shows no failure, and the command exited with 0"}
	case has(Unknown):
		return verdict{Unknown, "the output shows only part of a result"}
	}
	if doubt := r.doubt(result); doubt != "" {
		return verdict{Unknown, doubt}
	}
	return verdict{Passed, "the output shows no failure"}
}

// doubt says why summaries that show a pass may not be the whole story. It is empty if they are.
func (r *reading) doubt(result *Result) string {
	invocations := subjects(result)
	closed := !slices.ContainsFunc(result.Suites, func(s Suite) bool { return !s.closed })
	merged := slices.ContainsFunc(result.Suites, func(s Suite) bool { return s.Tool == "go test" || s.Tool == "TAP" })
	if len(result.Suites) < len(invocations) && !merged {
		return "the output shows no result for one of the test commands"
	}
	for _, invocation := range invocations {
		if r.exitShowsSuccess(invocation) {
			continue
		}
		own, isRead := readerOf(invocation.Tool)
		if isRead && len(invocations) > 1 && !slices.ContainsFunc(result.Suites, func(s Suite) bool { return s.Tool == own.tool }) {
			return "the output shows no result for one of the test commands"
		}
		// A runner that the line starts once, and whose last words are there, has nothing more to report.
		once := invocation.Task == "" && invocation.Tool != "" && !r.Commands[invocation.Index].Conditional
		if closed && once && len(result.Suites) == len(invocations) {
			continue
		}
		v := r.viewOf(invocation.Index, invocation.filters)
		if v.noEnd {
			return v.whyNothingShows()
		}
		for _, suite := range result.Suites {
			own, _ := readerOf(suite.Tool)
			partial := own.endsWell || suite.needsStart
			// After grep, tail keeps a failure of go test only if the last line, a bare FAIL, comes through.
			lastHidden := suite.Tool == "go test" && !v.wouldShow("FAIL")
			if !v.wouldShow(own.sample) || ((v.noStart || r.gap) && (partial || lastHidden)) {
				return "a filter may have hidden a failure"
			}
		}
		if !r.succeeded[invocation.Index] && !r.anyFailed() && r.taskFailed && invocation.Task != "" {
			return "a task failed, and the output does not show which"
		}
	}
	return ""
}

// anyFailed reports whether the output shows which command of the line failed.
func (r *reading) anyFailed() bool {
	for i, failed := range r.failed {
		if failed && !r.succeeded[i] {
			return true
		}
	}
	return false
}

// decideWithoutSummary takes an exit status of 0 as a pass, unless that may mean that no test ran.
func (r *reading) decideWithoutSummary(result *Result, allSucceeded bool) verdict {
	for _, invocation := range subjects(result) {
		v := r.viewOf(invocation.Index, invocation.filters)
		_, isRead := readerOf(invocation.Tool)
		quiet := invocation.Tool == "maven" || invocation.Tool == "gradle" // they print nothing with -q
		switch {
		case !allSucceeded || r.taskFailed || anyMatch(r.lines, failureHint):
			return verdict{Unknown, v.whyNothingShows()}
		case anyMatch(r.lines, noTestsHint):
			return verdict{NoneFound, "no test ran"}
		case isRead && v.whole() && !r.gap && len(result.Suites) == 0 && (!quiet || len(r.lines) > 0):
			if quiet && invocation.Narrowed {
				return verdict{NoneFound, "no test ran"}
			}
			return verdict{Unknown, v.whyNothingShows()}
		case len(invocation.Filters) > 0 && invocation.Tool != "" && !quiet && !toolNamed(invocation.Tool).needsTests:
			return verdict{Unknown, "the output does not show that the filter matched a test"}
		}
	}
	result.Reader = exitReader
	return verdict{Passed, "the command exited with 0"}
}

var goComplaint = pattern(`^(?:go: |pattern |package |no Go files|flag provided|signal: )`)

// showsOnlyFailures reports whether a line such as "go test ./... | grep -v ^ok" ran, and printed no failure. go test ends
// with FAIL if any package fails.
func (r *reading) showsOnlyFailures(invocation Invocation) bool {
	v := r.viewOf(invocation.Index, invocation.filters)
	hidesOnly := len(v.greps) > 0 && !slices.ContainsFunc(v.greps, func(g grep) bool { return !g.invert })
	if invocation.Tool != "go test" || len(invocation.Filters) > 0 || !hidesOnly || v.noEnd || r.gap {
		return false
	}
	complains := r.couldNotRun || r.taskFailed || anyMatch(r.lines, failureHint) ||
		anyMatch(r.lines, goComplaint)
	return v.wouldShow("FAIL") && !v.wouldShow("ok  \ta\t0.1s") && r.mustHaveRun(invocation.Index) && !complains
}
