package testrun

import (
	"slices"
	"strings"

	"github.com/docket/docket/internal/read/shell"
)

// tool describes the command line of a program. Lists of flags are separated by spaces.
type tool struct {
	command string // the program, and its subcommand if it has one
	name    string // if it differs from command
	kind    Kind

	valued   string // flags whose value does not narrow the run
	filters  string // flags whose value chooses tests
	targets  string // flags whose value is a file or a package to run
	switches string // flags without a value that leave tests out
	inert    string // flags and operands with which it checks nothing
	ignored  string // operands that are not targets

	operandsFilter bool   // its operands are names of tests
	files          string // globs for the names of its test files
	needsTests     bool   // it exits with an error if it finds no test
}

const scriptTests = "*.test.* *.spec.* *_test.[jt]s"

var tools = []tool{
	{command: "go test", kind: Test, filters: "-run --run -skip -test.run", switches: "-short", inert: "-c -list -n", files: "*_test.go",
		valued: "-C -tags -timeout -count -p -parallel -cpu -coverprofile -covermode -coverpkg -bench -benchtime -fuzz -fuzztime " +
			"-ldflags -gcflags -mod -o -exec -vet -shuffle -cpuprofile -memprofile"},
	{command: "gotestsum", kind: Test, filters: "-run -skip", switches: "-short", files: "*_test.go",
		valued: "-f --format --junitfile --jsonfile -tags -timeout -count"},
	{command: "pytest", kind: Test, filters: "-k -m --deselect --ignore --ignore-glob",
		switches: "--lf --last-failed --sw --stepwise --testmon",
		inert:    "--co --collect-only --fixtures --markers", files: "test_*.py *_test.py", needsTests: true,
		valued: "-c -p -n -o -r -W --tb --maxfail --timeout --cov --cov-report --cov-config --cov-fail-under --junitxml --junit-xml " +
			"--rootdir --durations --color --log-level --log-cli-level --dist --basetemp --capture --import-mode --reruns"},
	{command: "unittest", kind: Test, filters: "-k -p --pattern", targets: "-s --start-directory", valued: "-t", ignored: "discover",
		files: "test*.py"},
	{command: "jest", kind: Test,
		filters:  "-t --testNamePattern --testPathPattern --testPathPatterns --selectProjects --shard --changedSince",
		switches: "-o --onlyChanged -f --onlyFailures --lastCommit", inert: "--listTests --showConfig --clearCache --init",
		files:  scriptTests,
		valued: "-c --config -w --maxWorkers --testTimeout --reporters --env --rootDir --outputFile --coverageReporters"},
	{command: "vitest", kind: Test, filters: "-t --testNamePattern --project --shard --exclude", switches: "--changed", targets: "--dir",
		ignored: "run watch related", inert: "list init bench", files: scriptTests,
		valued: "-c --config -r --root --reporter --environment --pool --testTimeout --outputFile --bail --maxWorkers --mode"},
	{command: "bun test", kind: Test, filters: "-t --test-name-pattern", switches: "--only", files: scriptTests,
		valued: "--timeout --preload --rerun-each --reporter --reporter-outfile"},
	{command: "node", name: "node:test", kind: Test, filters: "--test-name-pattern --test-skip-pattern --test-shard",
		switches: "--test-only",
		files:    scriptTests, valued: "--test-reporter --test-reporter-destination --import --require -r --loader --test-concurrency"},
	{command: "mocha", kind: Test, filters: "-g --grep -f --fgrep --ignore --exclude", inert: "--dry-run",
		valued: "-R --reporter -r --require -t --timeout --config -u --ui --extension -j --jobs"},
	{command: "playwright test", kind: Test, filters: "-g --grep --grep-invert --project --shard",
		switches: "--last-failed --only-changed",
		inert:    "--list", valued: "-c --config --reporter -j --workers --timeout --retries"},
	{command: "deno test", kind: Test, filters: "--filter", valued: "-c --config", files: scriptTests},
	{command: "cargo test", kind: Test, operandsFilter: true, filters: "--skip --exclude", targets: "-p --package --test --bin --example",
		switches: "--lib --doc --bins --ignored", inert: "--no-run --list",
		valued: "-F --features -j --jobs --target --manifest-path --profile --test-threads --color --target-dir"},
	{command: "cargo nextest", kind: Test, operandsFilter: true, filters: "-E --partition", targets: "-p --package --test",
		switches: "--lib",
		ignored:  "run", inert: "list --no-run", valued: "-F --features -j -P --profile"},
	{command: "dotnet test", kind: Test, filters: "--filter", inert: "-t --list-tests",
		valued: "-c --configuration -f --framework -l --logger -v --verbosity -s --settings --collect --results-directory"},
	{command: "rspec", kind: Test, filters: "-e --example -E -t --tag -P --pattern --exclude-pattern",
		switches: "--only-failures -n --next-failure",
		inert:    "--dry-run --init", valued: "-f --format -o --out -r --require -I --seed --order", files: "*_spec.rb"},
	{command: "phpunit", kind: Test, filters: "--filter --group --exclude-group --testsuite", inert: "--list-tests", files: "*Test.php",
		valued: "-c --configuration -d --bootstrap --log-junit --coverage-html --coverage-clover"},
	{command: "bats", kind: Test, filters: "-f --filter --filter-tags", valued: "-F --formatter -j --jobs", inert: "-c --count",
		files: "*.bats"},
	{command: "prove", kind: Test, valued: "-I -j -e --exec", files: "*.t"},
	{command: "tape", kind: Test, valued: "-r --require"},
	{command: "ctest", kind: Test, filters: "-R -E -L -LE", valued: "-j -C --test-dir --preset --timeout", inert: "-N"},
	{command: "tox", kind: Test, filters: "-e -k", valued: "-c -p", inert: "-l -a list"},
	{command: "swift test", kind: Test, filters: "--filter --skip", valued: "-c"},
	{command: "mix test", kind: Test, filters: "--only --exclude", switches: "--failed --stale", valued: "--seed"},

	{command: "go build", kind: Build, valued: "-o -tags -ldflags -gcflags -mod -p -C"},
	{command: "cargo build", kind: Build, targets: "-p --package --bin", valued: "-F --features -j --target --profile --manifest-path"},
	{command: "dotnet build", kind: Build, valued: "-c --configuration -f -o -v"},
	{command: "swift build", kind: Build, valued: "-c"},
	{command: "vite build", kind: Build, valued: "-c --config --mode"},
	{command: "next build", kind: Build},
	{command: "webpack", kind: Build, valued: "-c --config --mode", inert: "serve"},
	{command: "cmake --build", kind: Build, targets: "-t --target", valued: "-j --config", ignored: "build"},
	{command: "bun build", kind: Build, valued: "--outdir --outfile --target"},
	{command: "tsup", kind: Build},
	{command: "esbuild", kind: Build},
	{command: "astro build", kind: Build},
	{command: "uv build", kind: Build},
	{command: "docker build", kind: Build, valued: "-f --file -t --tag --build-arg --target --platform"},
	{command: "ninja", kind: Build, valued: "-C -j"},

	{command: "go vet", kind: Lint, valued: "-tags -C"},
	{command: "golangci-lint run", name: "golangci-lint", kind: Lint, valued: "-c --config --timeout --build-tags -E --enable"},
	{command: "staticcheck", kind: Lint, valued: "-checks -tags"},
	{command: "cargo clippy", kind: Lint, targets: "-p --package", valued: "-D -W -A -F --features --target --manifest-path"},
	{command: "ruff check", name: "ruff", kind: Lint, filters: "--select", valued: "--config --output-format --ignore",
		inert: "--exit-zero"},
	{command: "flake8", kind: Lint, valued: "--config --max-line-length", inert: "--exit-zero"},
	{command: "pylint", kind: Lint, valued: "--rcfile -j", inert: "--exit-zero"},
	{command: "eslint", kind: Lint, valued: "-c --config --ext -f --format --max-warnings", inert: "--init --print-config"},
	{command: "biome check", name: "biome", kind: Lint},
	{command: "biome lint", name: "biome", kind: Lint},
	{command: "biome ci", name: "biome", kind: Lint},
	{command: "oxlint", kind: Lint, valued: "-c --config"},
	{command: "rubocop", kind: Lint, valued: "-c --config -f --format"},
	{command: "shellcheck", kind: Lint, valued: "-s -e -f -S"},

	{command: "tsc", kind: Types, valued: "-p --project --outDir --target --module --pretty", inert: "--init --showConfig -v"},
	{command: "vue-tsc", kind: Types, valued: "-p --project"},
	{command: "mypy", kind: Types, targets: "-p -m", valued: "--config-file --python-version"},
	{command: "pyright", kind: Types, valued: "-p --project"},
	{command: "cargo check", kind: Types, targets: "-p --package", valued: "-F --features --target --manifest-path"},
	{command: "phpstan", kind: Types, ignored: "analyse analyze", valued: "-c -l --level"},
}

// anyRunner reads the arguments that a task passes on to a runner that is not known.
var anyRunner = tool{
	filters:  "-run --run -skip -k -m -t -g -e --grep --filter --testNamePattern --testPathPattern --testPathPatterns --project --tests",
	switches: "--lf --last-failed --onlyChanged --changed -short", ignored: "run", inert: "--listTests --list --collect-only",
	valued: "-tags -timeout -count -p -n -c --config --reporter --timeout --tb --maxWorkers",
}

func (t tool) title() string {
	if t.name != "" {
		return t.name
	}
	return t.command
}

func toolNamed(name string) tool {
	if i := slices.IndexFunc(tools, func(t tool) bool { return t.title() == name }); i >= 0 {
		return tools[i]
	}
	return anyRunner
}

// findTool returns the tool that args start, and the arguments after its name.
func findTool(args []string) (tool, []string, bool) {
	program, rest := shell.Command{Args: args}.Program(), args[1:]
	switch {
	case program == "node" && !shell.Has(rest, "--test"):
		return tool{}, nil, false
	case program == "cargo" && len(rest) > 0 && strings.HasPrefix(rest[0], "+"):
		rest = rest[1:]
	case program == "go" && len(rest) > 2 && rest[0] == "-C":
		rest = rest[2:]
	}
	for _, t := range tools {
		name, subcommand, _ := strings.Cut(t.command, " ")
		switch {
		case name != program:
		case subcommand == "":
			return t, rest, true
		case len(rest) > 0 && rest[0] == subcommand:
			return t, rest[1:], true
		}
	}
	return tool{}, nil, false
}

// withoutInterpreter turns "python -m pytest" and "php vendor/bin/phpunit" into the command of the program that they start.
func withoutInterpreter(args []string) []string {
	program := shell.Command{Args: args}.Program()
	switch {
	case strings.HasPrefix(program, "python") || program == "py" || program == "coverage":
		if i := slices.Index(args, "-m"); i > 0 && i+1 < len(args) && !slices.Contains(args[:i], "-c") {
			return withoutInterpreter(args[i+1:])
		}
	case (program == "node" || program == "php") && len(args) > 1 && strings.Contains(args[1], "bin/"):
		return args[1:]
	case program == "go" && len(args) > 2 && args[1] == "tool":
		return args[2:]
	case program == "py.test":
		return append([]string{"pytest"}, args[1:]...)
	case program == "tsx" && shell.Has(args, "--test"):
		return append([]string{"node"}, args[1:]...)
	}
	return args
}

func (t tool) checksNothing(args []string) bool {
	return shell.Has(args, "--help -h --version") || shell.Has(args, t.inert)
}

// selection returns the targets and filters in a tool's arguments. It leaves it to the project to say whether they narrow.
func (t tool) selection(args []string) Selection {
	if i := slices.Index(args, "-args"); i >= 0 {
		args = args[:i]
	}
	args = slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg == "--" })
	s := Selection{Targets: shell.Values(args, t.targets), Filters: shell.Values(args, t.filters)}
	s.Filters = slices.DeleteFunc(s.Filters, func(filter string) bool { return filter == "" || filter == "." || filter == ".*" })
	for _, arg := range args {
		if shell.Listed(t.switches, arg) {
			s.Filters = append(s.Filters, arg)
		}
	}
	for _, operand := range shell.Operands(args, t.valued+" "+t.filters+" "+t.targets) {
		switch {
		case shell.Listed(t.ignored, operand) || shell.Listed("$@ $*", operand) || strings.HasSuffix(operand, ".sln"):
		case t.operandsFilter:
			s.Filters = append(s.Filters, operand)
		default:
			s.Targets = append(s.Targets, operand)
		}
	}
	return s
}

// lifecycle returns what Maven or Gradle does for some arguments, since one goal of theirs can both build and test.
func lifecycle(program string, args []string) (name string, kinds []Kind, s Selection) {
	builds, tests := false, false
	switch program {
	case "mvn", "mvnw":
		name = "maven"
		builds = shell.Has(args, "compile test-compile package verify install")
		tests = shell.Has(args, "test package verify install integration-test surefire:test")
		tests = tests && !slices.ContainsFunc(args, func(arg string) bool {
			return shell.Listed("-DskipTests -DskipTests=true -Dmaven.test.skip -Dmaven.test.skip=true", arg)
		})
		s.Targets = shell.Values(args, "-pl --projects")
		s.Filters = shell.Values(args, "-Dtest -Dit.test -Dgroups -DexcludedGroups")
	case "gradle", "gradlew":
		name = "gradle"
		s.Filters = shell.Values(args, "--tests")
		for _, operand := range shell.Operands(args, "--tests -x --exclude-task -p --console") {
			task := operand[strings.LastIndex(operand, ":")+1:]
			builds = builds || shell.Listed("build classes jar", task) ||
				strings.HasPrefix(task, "assemble") || strings.HasPrefix(task, "compile")
			tests = tests || shell.Listed("build check", task) || strings.HasPrefix(task, "test") || strings.HasSuffix(task, "Test")
			if module := strings.Trim(strings.TrimSuffix(operand, task), ":"); module != "" {
				s.Targets = append(s.Targets, module)
			}
		}
		tests = tests && !slices.Contains(shell.Values(args, "-x --exclude-task"), "test") && !shell.Has(args, "-m --dry-run")
	}
	if builds {
		kinds = append(kinds, Build)
	}
	if tests {
		kinds = append(kinds, Test)
	}
	return name, kinds, s
}
