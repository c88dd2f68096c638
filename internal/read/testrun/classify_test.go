package testrun_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/docket/docket/internal/read/shell"
	"github.com/docket/docket/internal/read/testrun"
)

func projectOf(files map[string]string) *testrun.Project {
	fsys := fstest.MapFS{}
	for name, text := range files {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return testrun.NewProject(fsys)
}

// checkInvocations compares each line's invocations, given as "KIND TOOL" and, if narrowed, the targets and the filters.
func checkInvocations(t *testing.T, project *testrun.Project, cases map[string]string) {
	t.Helper()
	for text, want := range cases {
		line, err := project.Classify(text)
		var got []string
		for _, invocation := range line.Invocations {
			described := strings.TrimSpace(fmt.Sprint(invocation.Kind, " ", invocation.Tool))
			if invocation.Narrowed {
				described += fmt.Sprint(" ", invocation.Targets, invocation.Filters)
			}
			got = append(got, described)
		}
		if err != nil || strings.Join(got, "; ") != want {
			t.Errorf("%s\n got %s (%v)\nwant %s", text, strings.Join(got, "; "), err, want)
		}
	}
}

func TestTools(t *testing.T) {
	checkInvocations(t, testrun.NewProject(nil), map[string]string{
		`go test -race -count 1 -tags e2e ./...`:     "test go test",
		`go test ./a/... -run=X -short`:              "test go test [./a/...] [X -short]",
		`go test`:                                    "test go test [.] []",
		`cd a && go test ./...`:                      "test go test [a/...] []",
		`cd /home/me/repo && go test ./...`:          "test go test",
		`uv run python -m pytest --tb short tests/`:  "test pytest",
		`.venv/bin/pytest tests/a.py::b -m 'not c'`:  "test pytest [tests/a.py::b] [not c]",
		`coverage run -m unittest discover -s tests`: "test unittest",
		`npx vitest run --reporter dot`:              "test vitest",
		`yarn jest -t adds`:                          "test jest [] [adds]",
		`node node_modules/.bin/mocha`:               "test mocha",
		`cargo +nightly test -p a b -- --nocapture`:  "test cargo test [a] [b]",
		`bundle exec rspec spec/a_spec.rb:3`:         "test rspec [spec/a_spec.rb:3] []",
		`./mvnw -q verify -Dtest=A`:                  "build maven [] [A]; test maven [] [A]",
		`mvn package -DskipTests`:                    "build maven",
		`./gradlew :app:test`:                        "test gradle [app] []",
		`gradle build -x test`:                       "build gradle",
		`go build ./... && go vet ./... && tsc`:      "build go build; lint go vet; types tsc; build tsc",
		`npx tsc --noEmit -p tsconfig.json`:          "types tsc",
		`ruff check a.py`:                            "lint ruff [a.py] []",
		`git -C a commit -m test`:                    "commit git commit",

		`pytest --collect-only; jest --version; go test -c; cargo test --no-run; git commit --dry-run`: "",
		`echo pytest; grep -r "go test" .; which jest; test -f a; node a.js; pip install pytest`:       "",
	})
}

func TestTasksByName(t *testing.T) {
	checkInvocations(t, testrun.NewProject(nil), map[string]string{
		`npm t; bun run test; mise run test:ci; just test`: "test; test; test; test",
		`npm test -- -t adds`:                              "test [] [adds]",
		`mise run test:integration -- -run X`:              "test [] [integration X]",
		`pnpm --filter api test`:                           "test [api] []",
		`npm run test -w api`:                              "test [api] []",
		`make -j 4 lint test RUN=X V=1`:                    "lint [] [RUN=X]; test [] [RUN=X]",
		`make; yarn build; npm run type-check`:             "build; build; types",
		`./scripts/run_tests.sh; python manage.py test a`:  "test; test [a] []",

		`npm install test; npm ci; bun run test.ts; make -n test; make test-setup; bash test-harness.sh; cat test.sh`: "",
	})
}

func TestTasksFromFiles(t *testing.T) {
	files := map[string]string{
		"package.json": `{"scripts": {"test": "jest lib/", "verify": "npm run tidy && tsc --noEmit && npm test", "tidy": "eslint .",
			"quick": "jest -t fast", "test:unit": "vitest run", "loop": "npm run loop && npm run loop", "test:own": "node t.js"}}`,
		"web/package.json": `{"scripts": {"test": "echo no tests yet"}}`,
		"Makefile": "GO ?= go\nPKGS := ./...\n.PHONY: ci\nbin:\n\t$(GO) build $(PKGS)\n\n" +
			"ci: bin ## everything\n\t@$(GO) test \\\n\t  $(PKGS)\n\t$(MAKE) style\nstyle: ; ruff check\n",
		"justfile":       "verify *args: style\n    cargo test {{args}}\n\n@style:\n    cargo clippy\n",
		"mise.toml":      "[tasks]\na = 'mypy .'\n[tasks.b]\ndepends = ['a']\nrun = ['pytest -m slow']\n",
		"mise-tasks/c/d": "#!/bin/sh\nrspec\n",
		"Taskfile.yml":   "tasks:\n  a: phpunit\n  b:\n    cmds:\n      - task: a\n      - go vet ./... {{.CLI_ARGS}}\n",
		"composer.json":  `{"scripts": {"a": ["phpstan analyse", "phpunit"]}}`,
		"ci.sh":          "#!/bin/sh\nset -e\nif [ -n \"$1\" ]; then eslint .; fi\npytest\n",
	}
	cases := map[string]string{
		`npm test`:           "test jest",
		`npm test -- a.js`:   "test jest [a.js] []",
		`npx jest lib/`:      "test jest",
		`npx jest lib/a`:     "test jest [lib/a] []",
		`pnpm verify`:        "lint eslint; types tsc; test jest",
		`npm run quick`:      "test jest [] [fast]",
		`npm run test:unit`:  "test vitest",
		`npm run test:own`:   "test [] [own]",
		`npm run loop`:       "",
		`cd web && npm test`: "",
		`make`:               "build go build",
		`make ci`:            "build go build; test go test; lint ruff",
		`just verify`:        "lint cargo clippy; test cargo test",
		`mise run b`:         "types mypy; test pytest [] [slow]",
		`mise run c:d`:       "test rspec",
		`task b`:             "test phpunit; lint go vet",
		`composer a`:         "types phpstan; test phpunit",
		`sh ci.sh`:           "test pytest",
	}
	checkInvocations(t, projectOf(files), cases)
	for name, text := range files {
		files[name] = "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")
	}
	checkInvocations(t, projectOf(files), cases)
	checkInvocations(t, projectOf(map[string]string{"package.json": "{"}), map[string]string{`npm test`: "test"})
}

func TestTargetsThatHoldEveryTestDoNotNarrow(t *testing.T) {
	project := projectOf(map[string]string{
		"cmd/a/a_test.go": "", "cmd/b/b_test.go": "", "api/test_a.py": "", ".venv/test_b.py": "",
		"src/a.test.ts": "", "tests/b.test.ts": "",
	})
	project.Root = "/repo"
	checkInvocations(t, project, map[string]string{
		`go test ./cmd/...`:             "test go test",
		`go test ./cmd/a ./cmd/b`:       "test go test",
		`go test ./cmd/a`:               "test go test [./cmd/a] []",
		`go test ./cmd`:                 "test go test [./cmd] []",
		`cd /repo/api && pytest`:        "test pytest",
		`pytest api/test_a.py::one`:     "test pytest [api/test_a.py::one] []",
		`cd /repo/cmd/a && go test`:     "test go test [cmd/a] []",
		`cd /other && go test ./...`:    "test go test [/other/...] []",
		`bun test src`:                  "test bun test [src] []",
		`cd /repo && go test ./... -v `: "test go test",
	})
}

func TestFormattingTasksWrite(t *testing.T) {
	project := projectOf(map[string]string{"package.json": `{"scripts": {"lint": "eslint --fix .", "format": "prettier --check ."}}`})
	for text, want := range map[string]bool{`npm run lint`: true, `npm run format`: false, `mise run fmt`: true, `make fmt-check`: false} {
		line, err := project.Classify(text)
		if err != nil || (len(line.Commands[0].Writes) > 0) != want {
			t.Errorf("%s: got %+v, %v", text, line.Commands, err)
		}
	}
}

func TestUnparsedLine(t *testing.T) {
	if _, err := testrun.NewProject(nil).Classify(`pytest "`); !errors.Is(err, shell.ErrUnparsed) {
		t.Errorf("got %v", err)
	}
}
