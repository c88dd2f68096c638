package testrun

import (
	"encoding/xml"
	"slices"
	"strings"
)

var (
	tapPlan      = pattern(`^1\.\.(\d+)(?: +#.*)?$`)
	tapResult    = pattern(`^(not )?ok \d+(?: |$)`)
	tapDirective = pattern(`(?i)[^\\]# *(?:skip|todo)`)
)

// readTAP reads the Test Anything Protocol (testanything.org). A stream has passed only if it has as many results as it plans.
//
//	1..2
//	ok 1 adds
//	ok 2 later # skip
func readTAP(lines []string) []Suite {
	var counts Counts
	planned, plans, bailed := 0, 0, false
	for _, line := range lines {
		bailed = bailed || strings.HasPrefix(line, "Bail out!")
		if m := tapPlan().FindStringSubmatch(line); m != nil {
			planned += number(m[1])
			plans++
			continue
		}
		m := tapResult().FindStringSubmatch(line)
		switch {
		case m == nil:
		case tapDirective().MatchString(line):
			counts.Skipped++
		case m[1] != "":
			counts.Failed++
		default:
			counts.Passed++
		}
	}
	results := counts.Passed + counts.Failed + counts.Skipped
	// node --test prints TAP, and then counts that include nested tests.
	if (plans == 0 && results == 0 && !bailed) || slices.ContainsFunc(readNode(lines), func(s Suite) bool { return s.closed }) {
		return nil
	}
	suite := counted(counts, bailed, plans > 0 && results == planned)
	if !suite.closed && suite.Outcome != Failed {
		suite.Outcome = Unknown
	}
	suite.Counted = suite.closed
	return []Suite{suite}
}

// readJUnit counts the testcase elements of each report. It ignores the totals in attributes, which writers disagree on.
func readJUnit(lines []string) (suites []Suite) {
	first := slices.IndexFunc(lines, func(line string) bool {
		line = strings.TrimSpace(line)
		return strings.HasPrefix(line, "<testsuite") || (strings.HasPrefix(line, "<?xml") && strings.Contains(line, "<testsuite"))
	})
	if first < 0 {
		return nil
	}
	text := strings.Join(lines[first:], "\n")
	for {
		start := strings.Index(text, "<testsuite")
		if start < 0 {
			return suites
		}
		decoder := xml.NewDecoder(strings.NewReader(text[start:]))
		decoder.Strict = false
		suites = append(suites, readJUnitReport(decoder))
		text = text[start+max(1, int(decoder.InputOffset())):]
	}
}

func readJUnitReport(decoder *xml.Decoder) Suite {
	var counts Counts
	state := &counts.Passed // the count that the open testcase will add to
	depth, broken := 0, false
	for {
		token, err := decoder.Token()
		if err != nil {
			if broken {
				return Suite{Outcome: Failed, Counts: counts}
			}
			return Suite{Outcome: Unknown, Counts: counts}
		}
		switch element := token.(type) {
		case xml.StartElement:
			depth++
			switch element.Name.Local {
			case "testcase":
				state = &counts.Passed
			case "failure", "error":
				state, broken = &counts.Failed, true
			case "skipped":
				state = &counts.Skipped
			}
		case xml.EndElement:
			depth--
			if element.Name.Local == "testcase" {
				*state++
			}
			if depth == 0 {
				return counted(counts, broken, true)
			}
		}
	}
}
