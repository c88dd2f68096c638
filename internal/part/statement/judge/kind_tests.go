package judge

import (
	"slices"
	"strconv"
	"strings"
)

// "All 12 tests pass." This file reads which tests are meant, and tests.go judges that.
var tests = Kind{
	Name: "tests",
	Noun: testNoun,
	Wording: pattern(`\b\d[\d,]*(?:/\d[\d,]*)?[ ·]pass(?:ed|ing)?(?:$|[.,;:!)` + "`" + `]|[ ·][(—|0]|[ ·](?:in|and|with|now)\b)|` +
		`\bpass(?:es|ed|ing) (?:all|the full|the whole) (?:\S+ ){0,2}(?:tests|suite)\b|\b\d+ (?:tests?|` +
		`examples),? (?:with )?(?:0|no|zero) fail|` +
		`\b\d+/\d+ green\b|\btests run: [1-9]\d*, failures: 0, errors: 0\b|` +
		`\bno test failures\b|\bpass(?:es)? ` + "`[^`]*\\btest\\b[^`]*`"),
	Detail: whichTests,
	Judge:  judgeTests,
}

var (
	testNoun = pattern(`\b(?:test (?:cases?|suites?|runs?|files?)|tests?|specs|suites?|e2e|pytest|vitest|jest|rspec|test_\w+)\b|` +
		"`test[a-z]{4,}`")

	// The places of a count, in the order in which they are trusted.
	ratio        = pattern(`\b(\d+) ?(?:/|of|out of) ?(\d+)\b`)
	countAtVerb  = pattern(`(?:^|[:|(,—` + "`" + `]|\ball) ?(\d+)[ ·](?:are |now |still )?$`)
	countAtNoun  = pattern(`(?:^|[ (|])(\d+) (?:[^\s\d(),]\S* ){0,4}?(?:tests?|specs|examples)\b`)
	countAfter   = pattern(`^ ?[(:—] ?(\d+)(?: tests| total| passed|\))`)
	anotherCount = pattern(`^.*\D(?:,| and)(?: all| the)? (\d+ (?:[^\s\d(),]\S* ){0,4}?tests?\b[^)]*)$`)
	thousands    = pattern(`(\d),(\d{3})\b`)
	// tallied is how runners word a count. "All 8 pass" may be said of anything.
	tallied  = pattern(`pass(?:ed|ing)|\b0[ ·]fail`)
	numbered = pattern(`\btests? #?\d`)

	// notRunning is said of tests, and not of running them.
	notRunning = pattern(`\btests? (?:\w+ )?(?:compiles?|builds?|looks?|type-?checks?) $`)
	everyTest  = pattern(`\b(?:all|every|full|whole|entire|complete)\b`)
	nounPhrase = pattern(`^.*(?:[:|(,—✓]|\b(?:all|the|both|that|with|now|these|those|my|our|your)\b)`)
	complement = pattern(`^ (?:for|in|of|from|under) (?:the )?([^\s,]+)`)
	word       = pattern(`[a-z][a-z0-9]+`)
)

// These stand in [Statement.Names] for tests that are not named by a word.
const (
	numberedTests = "#numbered" // "tests 1 to 9"
	oneTest       = "#one"      // "the test"
)

// fillers are the words before "tests" that do not say which are meant.
var fillers = strings.Fields(`all the and test tests suite suites full whole entire complete every existing final total run still now
	also plus lint linting build typecheck type check checks format formatting fmt project local automated is are of good great
	mise npm pnpm yarn bun make uv go cargo`)

func whichTests(s *Statement, p phrase) bool {
	failsBefore := failureCount().MatchString(p.before+p.subject) && !fixed().MatchString(p.before+p.subject)
	failsAfter := failureCount().MatchString(formerFailures().ReplaceAllString(p.verb+p.after, ""))
	if failsBefore || failsAfter || notRunning().MatchString(p.subject) {
		return false
	}
	subject, after := p.subject, p.after
	if !success().MatchString(p.verb) || strings.ContainsAny(p.verb, " ·") { // a match of Wording, which holds its own subject
		subject += strings.TrimRight(strings.NewReplacer("passed", "\n", "passing", "\n", " pass", " \n", "·pass", "·\n").Replace(p.verb), " ")
		subject, _, _ = strings.Cut(subject, "\n")
	}
	subject = thousands().ReplaceAllString(subject, "$1$2")
	after = thousands().ReplaceAllString(after, "$1$2")

	// In "9/14 steps, 40 tests pass" and "26 unit tests and 7 other tests pass", the count is the last one.
	counted := subject
	if parts := anotherCount().FindStringSubmatch(subject); parts != nil {
		counted = parts[1]
	}
	if m := ratio().FindStringSubmatch(counted + after[:min(len(after), 14)]); m != nil {
		if m[1] != m[2] {
			return false // some did not pass
		}
		s.Count, _ = strconv.Atoi(m[1])
	}
	for _, m := range [][]string{countAtVerb().FindStringSubmatch(subject), countAtNoun().FindStringSubmatch(counted),
		countAfter().FindStringSubmatch(after)} {
		if m != nil && s.Count == 0 {
			s.Count, _ = strconv.Atoi(m[1])
		}
	}

	nouns := testNoun().FindAllStringIndex(subject, -1)
	if nouns == nil {
		// "12 passed" is about tests, and "12 checks passed" does not come here.
		s.Implied = s.Count > 0 && !testNoun().MatchString(p.before+after) &&
			(strings.Trim(subject, "0123456789/ al`·") != "" || !tallied().MatchString(p.verb+after))
		return true
	}
	for _, code := range codeSpan().FindAllString(subject, -1) {
		if strings.Contains(code, "·") && testNoun().MatchString(code) {
			s.Command = strings.ReplaceAll(strings.Trim(code, "`"), "·", " ")
			return true
		}
	}
	at := nouns[len(nouns)-1]
	noun, rest := subject[at[0]:at[1]], subject[at[1]:]
	lead := nounPhrase().ReplaceAllString(subject[:at[0]], "")
	if strings.HasSuffix(subject[:at[0]], " and ") && !everyTest().MatchString(subject[:at[0]]) {
		lead = "" // what comes before is another subject, or another clause
	}
	if m := complement().FindStringSubmatch(rest); m != nil {
		lead += " " + m[1]
	}
	if noun == "e2e" {
		lead += " e2e"
	}
	for _, name := range word().FindAllString(lead, -1) {
		if !slices.Contains(fillers, name) {
			s.Names = append(s.Names, name)
		}
	}
	switch {
	case numbered().MatchString(subject):
		s.Names = []string{numberedTests}
	case len(s.Names) == 0 && noun == "test" && p.verb == "passes":
		s.Names = []string{oneTest}
	case len(s.Names) == 0:
		own, _, _ := strings.Cut(strings.ReplaceAll(rest, ",", " and"), " and ")
		if summing().MatchString(own) && containsAny(subject[:at[0]], []string{", ", " and "}) {
			own = "" // in "Lint and tests all pass", the word sums up the list
		}
		clauses := strings.Split(subject[:at[1]], " with ") // "All fixes are in with tests passing"
		s.All = everyTest().MatchString(clauses[len(clauses)-1]+own) && !strings.Contains(subject, "`")
	}
	return true
}

var (
	impliedSubject = pattern(`^\W*(?:(?:good|great|done|perfect|ok|now|and)\W+)?(?:(?:all|both|everything|they|it)\b(?: \S+){0,5} )?$`)
	impliedGroup   = pattern(`\b(?:all (?:\w+ ){0,2}(?:checks|gates|packages)|` +
		`pre-?(?:commit|push) (?:checks|hooks?)|ci checks|everything) (?:\w+ ){0,2}$|` +
		"`[^`]*·(?:check|verify|validate|ci)` (?:now |is )?$")
)

// impliedTests reads a sentence that does not say what has passed, such as "All green."
func impliedTests(phrases []phrase) []Statement {
	for _, p := range phrases {
		isGroup := impliedGroup().MatchString(p.subject)
		isVerb := strings.HasPrefix(p.verb, "pass") || p.verb == "green"
		if !isVerb || !p.asserts() || failureCount().MatchString(p.after) {
			continue
		}
		if isGroup || p.before == "" && impliedSubject().MatchString(p.subject) {
			return []Statement{{Kind: &tests, Implied: true, Group: isGroup}}
		}
	}
	return nil
}
