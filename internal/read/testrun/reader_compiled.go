package testrun

import (
	"slices"
	"strings"
)

var (
	goPackage = pattern(`^(ok|FAIL|\?)\s+\S+\s+(?:\d+\.\d+s|\(cached\)|\[(?:no test files|build failed|setup failed)\])`)
	goTest    = pattern(`^( *)--- (PASS|FAIL|SKIP): (\S+) \(\d+\.\d+s\)$`)
)

// readGo gives one suite for all packages, since nothing marks where one run of go test ends and the next begins.
//
//	--- PASS: TestAdds (0.00s)
//	ok  	example.com/m/a	0.086s
func readGo(lines []string) []Suite {
	var suite Suite
	seen, failed := false, false
	open := false // a test has been reported, and the end of its package has not
	for _, line := range lines {
		if line == "FAIL" {
			seen, failed = true, true
		} else if line == "PASS" || strings.HasPrefix(line, "=== RUN ") {
			open = line != "PASS"
		} else if line == "no packages to test" {
			seen = true
		} else if m := goPackage().FindStringSubmatch(line); m != nil {
			seen, open = true, false
			failed = failed || m[1] == "FAIL"
			if m[1] == "ok" && !strings.HasSuffix(line, "[no tests to run]") {
				suite.Packages++
			}
		} else if m := goTest().FindStringSubmatch(line); m != nil {
			seen, open = true, true
			suite.addGoTest(m[2], m[1] != "" || strings.Contains(m[3], "/"))
		}
	}
	if !seen {
		return nil
	}
	suite.Counted = suite.Passed+suite.Skipped > 0
	switch {
	case failed || suite.Failed > 0:
		suite.Outcome = Failed
	case open:
		suite.Outcome = Unknown
	case suite.Passed == 0 && suite.Skipped >= suite.Packages && suite.Subtests == 0:
		suite.Outcome = NoneFound
	default:
		suite.Outcome = Passed
	}
	return []Suite{suite}
}

func (s *Suite) addGoTest(status string, subtest bool) {
	switch {
	case subtest && status == "PASS":
		s.Subtests++
	case subtest:
	case status == "PASS":
		s.Passed++
	case status == "FAIL":
		s.Failed++
	default:
		s.Skipped++
	}
}

var (
	cargoStart   = pattern(`^running \d+ tests?$`)
	cargoSummary = pattern(`^test result: (ok|FAILED)\. \d+ passed; \d+ failed; \d+ ignored;`)
)

// readCargo gives a suite for each test binary.
//
//	test result: ok. 1 passed; 0 failed; 1 ignored; 0 measured; 0 filtered out; finished in 0.01s
func readCargo(lines []string) (suites []Suite) {
	open := false // a binary has started, and has not reported
	for _, line := range lines {
		open = open || cargoStart().MatchString(line)
		if m := cargoSummary().FindStringSubmatch(line); m != nil {
			open = false
			n := countsBefore(line)
			suite := counted(Counts{n["passed"], n["failed"], n["ignored"]}, m[1] != "ok", false)
			suite.Narrowed = n["filtered"] > 0
			suites = append(suites, suite)
		}
	}
	if open {
		suites = append(suites, Suite{Outcome: Unknown})
	}
	return suites
}

var (
	mavenSummary = pattern(`^(?:\[[A-Z]+\] )?Tests run: \d+, Failures: \d+, Errors: \d+, Skipped: \d+(?:, Flakes: \d+)?$`)
	mavenNone    = pattern(`^\[[A-Z]+\] (?:No tests to run\.|Tests are skipped\.|.*No tests (?:matching pattern .* )?were executed!)`)
)

// readMaven gives a suite for each module. The lines for single classes go on with "Time elapsed", and are not counted.
//
//	[ERROR] Tests run: 4, Failures: 1, Errors: 0, Skipped: 1
func readMaven(lines []string) (suites []Suite) {
	for _, line := range lines {
		if mavenSummary().MatchString(line) {
			n := countsAfter(line)
			suites = append(suites, counted(ofTotal(n["tests run"], n["failures"]+n["errors"], n["skipped"]), false, false))
		} else if mavenNone().MatchString(line) {
			suites = append(suites, counted(Counts{}, false, false))
		}
	}
	return suites
}

var (
	gradleTask    = pattern(`^> Task \S*:(?:test|test\w+UnitTest|(?:integration|functional|jvm)Test)(?: ([A-Z-]+))?$`)
	gradleSummary = pattern(`^\d+ tests? completed, \d+ failed`)
)

// readGradle reads the tasks' states, since Gradle prints counts only when a test fails.
//
//	> Task :test FAILED
//	4 tests completed, 1 failed, 1 skipped
func readGradle(lines []string) (suites []Suite) {
	var states []string
	succeeded := false
	for _, line := range lines {
		if m := gradleTask().FindStringSubmatch(line); m != nil {
			states = append(states, m[1])
		} else if gradleSummary().MatchString(line) {
			n := countsBefore(line)
			suites = append(suites, counted(ofTotal(n["tests"]+n["test"], n["failed"], n["skipped"]), false, false))
		} else if strings.HasPrefix(line, "> No tests found for given includes") {
			suites = append(suites, noTests())
		}
		succeeded = succeeded || strings.HasPrefix(line, "BUILD SUCCESSFUL")
	}
	ran := slices.ContainsFunc(states, func(state string) bool { return state != "NO-SOURCE" && state != "SKIPPED" })
	switch {
	case len(suites) > 0 || len(states) == 0:
		return suites
	case slices.Contains(states, "FAILED"):
		return []Suite{{Outcome: Failed}}
	case !succeeded:
		return []Suite{{Outcome: Unknown}}
	case ran:
		return []Suite{{Outcome: Passed, closed: true}}
	}
	return []Suite{counted(Counts{}, false, false)}
}

var (
	dotnetSummary = pattern(`^(Passed|Failed|Skipped)! +- Failed: +\d+, Passed: +\d+, Skipped: +\d+, Total: +\d+`)
	dotnetVerdict = pattern(`^Test Run (Successful|Failed|Aborted)\.$`)
	dotnetNone    = pattern(`^No test (?:matches the given testcase filter|is available in)`)
)

// readDotnet gives a suite for each assembly.
//
//	Passed!  - Failed:     0, Passed:     3, Skipped:     1, Total:     4, Duration: 9 ms - M.dll (net10.0)
func readDotnet(lines []string) (suites []Suite) {
	for i, line := range lines {
		if m := dotnetSummary().FindStringSubmatch(line); m != nil {
			n := countsAfter(line)
			suites = append(suites, counted(Counts{n["passed"], n["failed"], n["skipped"]}, m[1] == "Failed", false))
		} else if strings.HasPrefix(line, "Total tests: ") {
			n := countsAfter(strings.Join(following(lines, i, 3), ","))
			end := dotnetVerdict().FindStringSubmatch(lines[max(0, i-1)])
			if end != nil || n["failed"] > 0 {
				broken := end == nil || end[1] != "Successful"
				suites = append(suites, counted(Counts{n["passed"], n["failed"], n["skipped"]}, broken, false))
			}
		} else if dotnetNone().MatchString(line) {
			suites = append(suites, counted(Counts{}, false, false))
		}
	}
	return suites
}
