package testrun

import (
	"slices"
	"strings"
)

var (
	pytestSummary = pattern(`^(?:=+ )?((?:\d+ [a-z]+(?: [a-z]+)?, )*\d+ [a-z]+(?: [a-z]+)?|no tests ran)` +
		` in \d+\.\d+(?:s| seconds)(?: \([\d:]+\))?(?: =+)?$`)
	pytestProgress = pattern(`^(?:\S+\.py )?([.sxXFE]+) +\[ *(\d+)%\]$`)
)

// readPytest reads the last line of each run, or else the dots, which are all that -qq prints.
//
//	===== 1 failed, 2 passed, 1 skipped in 0.05s =====
func readPytest(lines []string) (suites []Suite) {
	var dots strings.Builder
	complete, interrupted, broken := false, false, false
	for _, line := range lines {
		if m := pytestProgress().FindStringSubmatch(line); m != nil {
			dots.WriteString(m[1])
			complete = m[2] == "100"
			continue
		}
		interrupted = interrupted || (strings.HasPrefix(line, "!!!") && strings.Contains(line, "KeyboardInterrupt"))
		broken = broken || strings.HasPrefix(line, "ERROR: file or directory not found") || strings.HasPrefix(line, "ERROR: not found: ") ||
			strings.HasPrefix(line, "FAIL Required test coverage") || strings.HasPrefix(line, "INTERNALERROR>")
		if !strings.Contains(line, " in ") {
			continue
		}
		m := pytestSummary().FindStringSubmatch(line)
		if m == nil || !pytestWords().MatchString(m[1]) {
			continue
		}
		n := countsBefore(m[1])
		counts := Counts{n["passed"] + n["xpassed"], n["failed"] + n["error"] + n["errors"], n["skipped"] + n["xfailed"]}
		suite := counted(counts, broken, true)
		suite.Narrowed = n["deselected"] > 0
		if interrupted && suite.Outcome != Failed {
			suite.Outcome = Unknown
		}
		suites = append(suites, suite)
		dots.Reset()
		interrupted, broken = false, false
	}
	count := func(letter string) int { return strings.Count(dots.String(), letter) }
	suite := counted(Counts{count(".") + count("X"), count("F") + count("E"), count("s") + count("x")}, broken, false)
	if suite.Outcome == Failed || (dots.Len() > 0 && complete && !interrupted) {
		suite.fromProgress = true
		suites = append(suites, suite)
	}
	return suites
}

var (
	pytestWords     = pattern(`no tests ran|\d (?:x?passed|x?failed|skipped|deselected|errors?|warnings?)\b`)
	unittestRan     = pattern(`^Ran (\d+) tests? in \d+\.\d+s$`)
	unittestVerdict = pattern(`^(OK|FAILED|NO TESTS RAN)(?: \(.*\))?$`)
)

// readUnittest also reads Django's tests.
//
//	Ran 4 tests in 0.001s
//	FAILED (failures=1, skipped=1)
func readUnittest(lines []string) (suites []Suite) {
	for i, line := range lines {
		ran := unittestRan().FindStringSubmatch(line)
		if ran == nil {
			continue
		}
		suite := Suite{Outcome: Unknown}
		for _, next := range following(lines, i, 2) {
			if end := unittestVerdict().FindStringSubmatch(next); end != nil {
				n := countsAfter(next)
				failed := n["failures"] + n["errors"] + n["unexpected successes"]
				suite = counted(ofTotal(number(ran[1]), failed, n["skipped"]+n["expected failures"]), end[1] == "FAILED", true)
				break
			}
		}
		suites = append(suites, suite)
	}
	return suites
}

var rspecSummary = pattern(`^\d+ examples?, \d+ failures?(?:, \d+ pending)?(?:, \d+ errors? occurred outside of examples)?$`)

// readRSpec reads "4 examples, 1 failure, 1 pending". Errors come last on that line, so it may have been cut before them.
func readRSpec(lines []string) (suites []Suite) {
	for _, line := range lines {
		if rspecSummary().MatchString(line) {
			n := countsBefore(line)
			counts := ofTotal(n["examples"]+n["example"], n["failures"]+n["failure"], n["pending"])
			suites = append(suites, counted(counts, n["error"]+n["errors"] > 0, false))
		}
	}
	return suites
}

var (
	phpunitOK      = pattern(`^OK \((\d+) tests?, \d+ assertions?\)$`)
	phpunitSummary = pattern(`^Tests: \d+, Assertions: \d+.*\.$`)
)

// readPHPUnit reads "OK (3 tests, 3 assertions)" and "Tests: 4, Assertions: 3, Failures: 1, Skipped: 1."
func readPHPUnit(lines []string) (suites []Suite) {
	for _, line := range lines {
		if m := phpunitOK().FindStringSubmatch(line); m != nil {
			suites = append(suites, counted(Counts{Passed: number(m[1])}, false, true))
		} else if phpunitSummary().MatchString(line) {
			n := countsAfter(line)
			suites = append(suites, counted(ofTotal(n["tests"], n["failures"]+n["errors"], n["skipped"]+n["incomplete"]), false, true))
		} else if line == "No tests executed!" {
			suites = append(suites, noTests())
		}
	}
	return suites
}

var proveSummary = pattern(`^Files=\d+, Tests=(\d+),`)

// readProve reads "Files=1, Tests=3, …" and the verdict below it. It does not say how many tests failed.
func readProve(lines []string) (suites []Suite) {
	for i, line := range lines {
		m := proveSummary().FindStringSubmatch(line)
		switch {
		case line == "Result: FAIL":
			suites = append(suites, Suite{Outcome: Failed})
		case m == nil:
		case slices.Contains(following(lines, i, 1), "Result: PASS"):
			suites = append(suites, counted(Counts{Passed: number(m[1])}, false, true))
		case slices.Contains(following(lines, i, 1), "Result: NOTESTS"):
			suites = append(suites, noTests())
		}
	}
	return suites
}
