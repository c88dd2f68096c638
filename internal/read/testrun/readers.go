package testrun

import (
	"regexp"
	"slices"
)

// reader reads the output of one test runner.
type reader struct {
	// Records name version, so what a released version makes of some output must not change. A correction is a new version.
	tool, version string
	// read returns a suite for each summary in the lines.
	read func(lines []string) []Suite
	// failure matches a line that shows a failure where the summary is missing.
	failure func() *regexp.Regexp
	// samples are lines that a failing run prints. A grep that would drop them may have hidden a failure.
	samples []string
	// inParts says that it prints a result for each package or binary, and no total.
	inParts bool
	// endsWell says that a failing run may end with the result of a part that passed.
	endsWell bool
}

var readers = []reader{
	{tool: "go test", version: "gotest@1", read: readGo, samples: []string{"FAIL\texample.com/m\t0.01s"}, inParts: true},
	{tool: "pytest", version: "pytest@1", read: readPytest, samples: []string{"===== 1 failed, 1 passed in 0.01s ====="},
		failure: pattern(`^(?:FAILED|ERROR) \S+\.py\b|^\S+\.py::.* (?:FAILED|ERROR)\b|^ERROR: (?:file or directory )?not found: |^ImportError while loading conftest`)},
	{tool: "unittest", version: "unittest@1", read: readUnittest, samples: []string{"FAILED (failures=1)"},
		failure: pattern(`^(?:FAIL|ERROR): test\w* \(|^FAILED \((?:failures|errors)=`)},
	{tool: "jest", version: "jest@1", read: readJest, samples: []string{"Test Suites: 1 failed, 1 passed, 2 total"},
		failure: pattern(`^ ?FAIL +\S+\.[cm]?[jt]sx?(?: \(.*\))?$`)},
	{tool: "vitest", version: "vitest@1", read: readVitest, samples: []string{" Test Files  1 failed | 1 passed (2)"},
		failure: pattern(`^ FAIL +\S+\.[cm]?[jt]sx? [>\[]`)},
	{tool: "bun test", version: "bun@1", read: readBun, samples: []string{" 1 fail"}, failure: pattern(`^\(fail\) |^Bailed out after \d+ fail`)},
	{tool: "node:test", version: "nodetest@1", read: readNode, samples: []string{"# fail 1"}, failure: pattern(`^✖ failing tests:`)},
	{tool: "mocha", version: "mocha@1", read: readMocha, samples: []string{"  1 failing"}, failure: pattern(`^  [1-9]\d* failing$`)},
	{tool: "playwright test", version: "playwright@1", read: readPlaywright, samples: []string{"  1 failed"}},
	{tool: "cargo test", version: "cargo@1", read: readCargo, inParts: true,
		samples: []string{"test result: FAILED. 1 passed; 1 failed; 0 ignored; 0 measured; 0 filtered out"},
		failure: pattern(`^test \S.* \.\.\. FAILED$|^error: (?:test failed, to rerun|doctest failed|\d+ targets? failed)`)},
	{tool: "maven", version: "maven@1", read: readMaven, samples: []string{"[ERROR] Tests run: 2, Failures: 1, Errors: 0, Skipped: 0"},
		failure: pattern(`<<< (?:FAILURE|ERROR)!|^\[ERROR\] .*There (?:are|were) test failures`)},
	{tool: "gradle", version: "gradle@1", read: readGradle, samples: []string{"BUILD FAILED in 1s"},
		failure: pattern(`^\S+ > .* FAILED$|^> There were failing tests`)},
	{tool: "dotnet test", version: "dotnet@1", read: readDotnet, inParts: true, endsWell: true,
		samples: []string{"Failed!  - Failed:     1, Passed:     1, Skipped:     0, Total:     2"},
		failure: pattern(`^  Failed \S.* \[[^\]]*s\]$|^Test Run (?:Failed|Aborted)\.`)},
	{tool: "rspec", version: "rspec@1", read: readRSpec, samples: []string{"2 examples, 1 failure"}, failure: pattern(`^rspec \./\S+ # `)},
	{tool: "phpunit", version: "phpunit@1", read: readPHPUnit, samples: []string{"Tests: 2, Assertions: 2, Failures: 1."},
		failure: pattern(`^(?:FAILURES|ERRORS)!$`)},
	{tool: "TAP", version: "tap@1", read: readTAP, samples: []string{"not ok 1 name"}},
	{tool: "prove", version: "prove@1", read: readProve, samples: []string{"Result: FAIL"}},
	{tool: "JUnit XML", version: "junit@1", read: readJUnit, samples: []string{`<failure message="">`}},
}

// IsReader reports whether this program has the named version of a reader, such as "pytest@1".
func IsReader(version string) bool {
	return version == exitReader || version == commitReader ||
		slices.ContainsFunc(readers, func(r reader) bool { return r.version == version }) ||
		slices.ContainsFunc(checks, func(c check) bool { return c.version == version })
}

func readerOf(tool string) (reader, bool) {
	i := slices.IndexFunc(readers, func(r reader) bool { return r.tool == tool })
	if i < 0 {
		return reader{}, false
	}
	return readers[i], true
}

// Suites returns the summaries in a text, such as a log, grouped by runner. It takes them at their word: only Line.Read
// asks whether a failure could have been cut or filtered away.
func Suites(text string) []Suite { return readSuites(splitLines(text)) }

func readSuites(lines []string) (all []Suite) {
	for _, r := range readers {
		suites := r.read(lines)
		settled := slices.ContainsFunc(suites, func(s Suite) bool { return s.closed || s.Outcome == Failed })
		if !settled && anyMatch(lines, r.failure) {
			suites = append(suites, Suite{Outcome: Failed})
		}
		for _, suite := range suites {
			suite.Tool, suite.Reader = r.tool, r.version
			all = append(all, suite)
		}
	}
	return all
}

// counted returns the suite of a summary. broken says that it reports trouble other than a failed test.
func counted(counts Counts, broken, closed bool) Suite {
	suite := Suite{Outcome: Passed, Counts: counts, Counted: true, closed: closed}
	if broken || counts.Failed > 0 {
		suite.Outcome = Failed
	} else if counts.Passed <= 0 {
		suite.Outcome = NoneFound
	}
	return suite
}

// ofTotal returns the counts of a summary that gives a total, and not how many passed.
func ofTotal(total, failed, skipped int) Counts {
	return Counts{Passed: max(0, total-failed-skipped), Failed: failed, Skipped: skipped}
}

func noTests() Suite { return counted(Counts{}, false, true) }

// following returns the few lines after line i, in which a summary of several lines goes on.
func following(lines []string, i, n int) []string { return lines[i+1 : min(len(lines), i+1+n)] }
