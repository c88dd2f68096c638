package testrun

import (
	"slices"
	"strings"
)

var (
	jestTests  = pattern(`^Tests: +(?:\d+ [a-z]+, )*\d+ total$`)
	jestSuites = pattern(`^Test Suites: +(?:\d+ [a-z]+, )*\d+ (?:of \d+ )?total$`)
)

// readJest needs both lines for a pass, since a file that does not compile fails no test.
//
//	Test Suites: 1 failed, 1 passed, 2 total
//	Tests:       1 skipped, 3 passed, 4 total
func readJest(lines []string) (suites []Suite) {
	for i, line := range lines {
		switch {
		case strings.HasPrefix(line, "No tests found, exiting with code"), strings.HasPrefix(line, "No tests found related to"):
			suites = append(suites, noTests())
		case jestTests().MatchString(line):
			n := countsBefore(line)
			whole := i > 0 && jestSuites().MatchString(lines[i-1])
			broken := whole && strings.Contains(lines[i-1], "failed")
			suite := counted(Counts{n["passed"], n["failed"], n["skipped"] + n["todo"]}, broken, whole)
			if !whole && suite.Outcome == Passed {
				suite.Outcome = Unknown
			}
			suites = append(suites, suite)
		case jestSuites().MatchString(line) && !anyMatch(following(lines, i, 1), jestTests):
			suites = append(suites, filesOnly(line))
		}
	}
	return suites
}

// filesOnly returns the suite of a line that counts files, where the line that counts tests is missing.
func filesOnly(line string) Suite {
	if strings.Contains(line, "failed") {
		return Suite{Outcome: Failed}
	}
	return Suite{Outcome: Unknown}
}

var (
	vitestFiles = pattern(`^ *Test Files  (?:\d+ [a-z].* \(\d+\)|no tests)$`)
	vitestTests = pattern(`^ *Tests  (?:\d+ [a-z].* \(\d+\)|no tests)$`)
	vitestError = pattern(`^ *(?:Type )?Errors  [1-9]`)
	vitestEnd   = pattern(`^ *(?:Start at|Duration)  \d`)
)

// readVitest needs the first two lines for a pass.
//
//	Test Files  2 passed (2)
//	     Tests  4 passed | 1 skipped (5)
//	    Errors  1 error
func readVitest(lines []string) (suites []Suite) {
	for i, line := range lines {
		switch {
		case strings.HasPrefix(line, "No test files found, exiting with code"):
			suites = append(suites, noTests())
		case vitestTests().MatchString(line):
			n := countsBefore(line)
			rest := following(lines, i, 3)
			whole := i > 0 && vitestFiles().MatchString(lines[i-1])
			broken := anyMatch(rest, vitestError) || (whole && strings.Contains(lines[i-1], "failed"))
			suite := counted(Counts{n["passed"], n["failed"], n["skipped"] + n["todo"]}, broken, whole && anyMatch(rest, vitestEnd))
			if !whole && suite.Outcome == Passed {
				suite.Outcome = Unknown
			}
			suites = append(suites, suite)
		case vitestFiles().MatchString(line) && !anyMatch(following(lines, i, 1), vitestTests):
			suites = append(suites, filesOnly(line))
		}
	}
	return suites
}

var (
	bunCount = pattern(`^ *(?:\d+ (?:pass|fail|skip|todo|errors?|filtered out|expect\(\) calls|snapshots?, .*)$|snapshots: )`)
	bunEnd   = pattern(`^ *Ran (\d+) tests? across \d+ files?\.`)
	bunNone  = anyStart(`The following filters did not match`, `No tests found!`, `error: (?:regex ".*" matched 0 tests|0 test files)`)
)

// readBun reads a block of counts. It needs the count of failures, which is printed even if it is 0.
//
//	 3 pass
//	 0 fail
//	Ran 4 tests across 1 file. [12.00ms]
func readBun(lines []string) (suites []Suite) {
	for i := 0; i < len(lines); i++ {
		if bunNone().MatchString(lines[i]) {
			suites = append(suites, noTests())
		}
		start := i
		for i < len(lines) && bunCount().MatchString(lines[i]) {
			i++
		}
		if i == start {
			continue
		}
		n := countsBefore(strings.Join(lines[start:i], ","))
		_, hasPassed := n["pass"]
		_, hasFailed := n["fail"]
		var end []string
		if i < len(lines) {
			end = bunEnd().FindStringSubmatch(lines[i])
		}
		suite := counted(Counts{n["pass"], n["fail"], n["skip"] + n["todo"]}, n["error"]+n["errors"] > 0, end != nil)
		suite.Narrowed = n["filtered"] > 0
		suite.Counted = hasPassed
		if hasFailed && !hasPassed && suite.Outcome == NoneFound {
			// tail has kept "0 fail" and the total, which includes skipped tests.
			suite.Outcome = Unknown
			if end != nil && number(end[1]) > suite.Skipped {
				suite.Outcome = Passed
			}
		}
		if hasFailed {
			suites = append(suites, suite)
		}
		i--
	}
	return suites
}

var nodeCount = pattern(`^(?:#|ℹ) (tests|suites|pass|fail|cancelled|skipped|todo|duration_ms) (\d+)(?:\.\d+)?$`)

// readNode reads the block that ends the output of node --test, in either of its styles.
//
//	# pass 3
//	# fail 0
//	# cancelled 0
func readNode(lines []string) (suites []Suite) {
	n := map[string]int{}
	isTAP := anyMatch(lines, tapPlan)
	for _, line := range append(slices.Clip(lines), "") {
		if m := nodeCount().FindStringSubmatch(line); m != nil {
			n[m[1]] = number(m[2])
			continue
		}
		_, hasPassed := n["pass"]
		_, hasFailed := n["fail"]
		_, hasCancelled := n["cancelled"]
		// Other writers of TAP end with "# pass" and "# fail" too, and are left to its reader.
		if (hasPassed && hasFailed && hasCancelled) || (n["fail"] > 0 && !isTAP) {
			suites = append(suites, counted(Counts{n["pass"], n["fail"] + n["cancelled"], n["skipped"] + n["todo"]}, false, hasCancelled))
		}
		clear(n)
	}
	return suites
}

var (
	mochaPassing = pattern(`^ *(\d+) passing \(\d+m?[smh]\)$`)
	mochaOther   = pattern(`^ *\d+ (?:pending|failing)$`)
)

// readMocha reads a summary that names failures last, and only if there are any.
//
//	2 passing (5ms)
//	1 pending
//	1 failing
func readMocha(lines []string) (suites []Suite) {
	for i, line := range lines {
		if strings.HasPrefix(line, "Error: No test files found") {
			suites = append(suites, noTests())
		}
		if !mochaPassing().MatchString(line) {
			continue
		}
		for _, next := range following(lines, i, 2) {
			if mochaOther().MatchString(next) {
				line += "," + next
			}
		}
		n := countsBefore(line)
		suites = append(suites, counted(Counts{n["passing"], n["failing"], n["pending"]}, false, false))
	}
	return suites
}

var playwrightCount = pattern(`^  \d+ (?:failed|interrupted|flaky|skipped|did not run|passed \([\d.]+m?[smh]\))$`)

// readPlaywright reads a summary that names each failed test between its counts.
//
//	1 failed
//	  a.spec.js:4:1 › breaks
//	2 passed (1.2s)
func readPlaywright(lines []string) (suites []Suite) {
	block, started := "", false
	for _, line := range lines {
		started = started || (strings.HasPrefix(line, "Running ") && strings.Contains(line, " worker"))
		if line == "Error: No tests found" || line == "Error: No tests found." {
			suites = append(suites, noTests())
		}
		if playwrightCount().MatchString(line) {
			block += line + ","
		}
	}
	if block == "" {
		return suites
	}
	n := countsBefore(block)
	suite := counted(Counts{n["passed"] + n["flaky"], n["failed"] + n["interrupted"], n["skipped"] + n["did"]}, false, false)
	// tail may have cut "1 failed" off, and kept only what follows it.
	suite.needsStart = !started
	return append(suites, suite)
}
