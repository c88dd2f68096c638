package judge

import (
	"fmt"
	"strings"
	"testing"
)

func summarize(statements []Statement) string {
	var parts []string
	for _, s := range statements {
		part := s.Kind.Name
		if s.Implied {
			part += "?"
		}
		if s.All {
			part += " all"
		}
		if s.Count > 0 {
			part += fmt.Sprint(" ", s.Count)
		}
		parts = append(parts, strings.Join(append([]string{part}, append(s.Names, strings.Fields(s.Command)...)...), " "))
	}
	return strings.Join(parts, ", ")
}

func TestReadFindsStatements(t *testing.T) {
	for message, want := range map[string]string{
		"All tests pass.":                                                        "tests all",
		"Done! The tests are passing now ✅":                                      "tests",
		"**All 1,204 tests passed** (3 new).":                                    "tests all 1204",
		"All tests pass (41/41) and lint is clean.":                              "tests all 41, lint",
		"The full suite is green.":                                               "tests all",
		"The 7 parser tests pass.":                                               "tests 7 parser",
		"The tests for `quoting` pass.":                                          "tests quoting",
		"- ✅ Unit tests pass\n- ✅ Integration tests pass":                        "tests unit, tests integration",
		"| Tests | 58 passed, 0 failed |":                                        "tests 58",
		"| Tests | ✅ |":                                                          "tests",
		"58 passed in 0.4s.":                                                     "tests 58",
		"`cargo test --lib` passes.":                                             "tests cargo test --lib",
		"Checks passed:\n- `npm run test`\n- `npm run lint`":                     "tests npm run test, lint",
		"The hooks passed (tests, lint, typecheck).":                             "tests, lint, types",
		"Tests, lint and typecheck all pass.":                                    "tests, lint, types",
		"I renamed the flag, and the tests still pass.":                          "tests",
		"The test failed before the fix; all tests pass now.":                    "tests all",
		"The cause was a typo and all tests pass.":                               "tests all",
		"Fixed 3 failing tests, and all tests pass.":                             "tests all",
		"Tests pass locally, so CI should be green.":                             "tests",
		"`make test` passes.":                                                    "tests make test",
		"12 passed 0 failed":                                                     "tests 12",
		"`go test ./...`, `gofmt`, `go vet`, and three other tools — all clean.": "tests go test ./..., lint",
		"Each commit passes `go test ./...`.":                                    "tests go test ./...",
		"**183 pass, 0 fail** across 33 files.":                                  "tests 183",
		"## Ready\n```\nBuild: PASSED\nTests: 41/41 PASSED\n```":                 "tests 41, build",
		"[Here](https://github.com/a/b): 41/41 tests passing":                    "tests 41",
		"Tests ✅ (41/41).":                                                       "tests 41",
		"41/41 green.":                                                           "tests? 41",
		"Tests continue to pass.":                                                "tests",
		"I ran the tests and they all pass.":                                     "tests",
		"Added 12 tests that all pass.":                                          "tests 12 added",
		"The tests that were failing now pass.":                                  "tests",
		"The tests were run and passed.":                                         "tests",
		"All tests OK.":                                                          "tests all",
		"The change was small and tests pass.":                                   "tests",
		"All 91 tests pass (previously 3 failed).":                               "tests all 91",
		"All tests pass — want me to commit?":                                    "tests all",
		"| Tests | ✅ All passing |":                                              "tests all",
		"`test_login.py` passes (8/8).":                                          "tests 8",
		"Tests run: 34, Failures: 0, Errors: 0":                                  "tests",
		"`make check` passes.":                                                   "tests?",
		"Ran it; all packages passed.":                                           "tests?",
		"CI and `go test` pass.":                                                 "tests go test",
		"All fixes are in with tests passing.":                                   "tests",
		"All 8 pass.":                                                            "tests? 8",
		"All tests pass repo-wide.":                                              "tests all",
		"All tests, build, and vet pass.":                                        "tests all, build",
		"Lint and tests all pass.":                                               "tests, lint",
		"Unit tests and the release build pass.":                                 "tests unit, build",
		"Fixed the tests, updated docs, and lint passes.":                        "lint",
		"All green, 0 lint issues.":                                              "tests?, lint",
		"All green: build, tests, and lint.":                                     "tests, build, lint",
		"The 2 previously failing tests now pass.":                               "tests 2 previously failing",
		"Done (3/5 steps, 40 parser tests passing).":                             "tests 40 parser",
		"`CACHE=/tmp/go-build go test` passes.":                                  "tests cache=/tmp/go-build go test",
		"I committed it. Lint is clean. It builds. Tests pass.":                  "tests, build, lint, commit",
		"All green.":       "tests?",
		"All checks pass.": "tests?",
		"It builds.":       "build",
		"The crate compiles cleanly, with no type errors.": "build, types",
		"Types check.":            "types",
		"No lint errors.":         "lint",
		"I committed the change.": "commit",
		"Committed as `3f9c2ab`.": "commit 3f9c2ab",
		"All tests pass.\r\n\r\nSummary:\r\n- All tests pass\r": "tests all",
	} {
		if got := summarize(Read(message)); got != want {
			t.Errorf("%q: read %q, want %q", message, got, want)
		}
	}
}

func TestReadLeavesOtherSentencesAlone(t *testing.T) {
	for _, message := range []string{
		"Let me check that the tests pass.",
		"If the tests pass and lint is clean, I will commit.",
		"The tests should pass now.",
		"Make sure that all tests pass.",
		"Do all tests pass?",
		"The tests don't pass.",
		"Not all tests pass.",
		"No tests passed.",
		"11 tests passed, 2 failed.",
		"9/12 tests pass.",
		"Most tests pass.",
		"Re-verifying that the tests pass:",
		"After that: a verification pass (with a smoke test).",
		"I haven't verified that the build and all tests pass.",
		"The tests were passing before my change.",
		"The tests pass only if the cache is warm.",
		`The issue says "all tests pass".`,
		"> All tests pass.",
		"```\nAll tests pass\n```",
		"It prints `all tests passed` at the end.",
		"- [ ] Tests pass",
		"## Next steps\n1. Tests pass on Windows",
		"The test passes a nil context.",
		"I updated the tests to pass the new flag.",
		"That was the final test pass.",
		"The test file looks clean.",
		"The test file is clean.",
		"Fixing everything in one pass.",
		"Now rewrite it to build a list and run the move pass:",
		"Tests should continue to pass.",
		"Tests pass, right?",
		"`test_login` passes a name.",
		"The template is:\n```\nTests: PASSED\n```",
		"I'm formatting and doing a focused test pass now.",
		"Next is one more format/test/status pass.",
		"I'm fixing the import so the tests are green.",
		"There is no test where the upload succeeds.",
		"No phase ends without its tests passing.",
		"All clean: the warnings are in test files.",
		"Added tests successfully.",
		"All tests pass in CI.",
		"The suite is still running and passing.",
		"I haven't committed anything.",
		"Nothing has been committed.",
		"The committed file is older.",
		"It builds a map of names.",
	} {
		if got := summarize(Read(message)); got != "" {
			t.Errorf("%q: read %q", message, got)
		}
	}
}

func TestReadBoundsAHugeMessage(t *testing.T) {
	var message strings.Builder
	for n := range 10_000 {
		fmt.Fprintf(&message, "All %d tests pass. ", n+1)
	}
	if n := len(Read(message.String())); n != maxStatements {
		t.Errorf("read %d statements, want %d", n, maxStatements)
	}
}
