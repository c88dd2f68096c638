package testrun

import (
	"path"
	"slices"
	"strings"

	"github.com/docket/docket/internal/read/shell"
)

// taskCall is a request for one of a project's own tasks, such as "npm run lint" or "./scripts/test.sh".
type taskCall struct {
	runner       string // whose files define it; "npm" also stands for pnpm, yarn and bun
	name         string
	file         string   // the script, if runner is "sh"
	args         []string // what is passed on to it
	dir          string
	packages     []string // the members of a workspace that it is limited to
	filters      []string // variables that choose tests, as in "make test RUN=Login"
	runsPrograms bool     // the runner starts an installed program if no task has the name
}

// taskCalls returns the tasks that a command asks for, if it is a task runner or a script.
func taskCalls(args []string) []taskCall {
	program, rest := shell.Command{Args: args}.Program(), args[1:]
	switch program {
	case "npm", "pnpm", "yarn", "bun":
		return packageScript(program, rest)
	case "make", "gmake":
		return makeTargets("make", rest)
	case "task", "rake", "turbo":
		return makeTargets(program, rest)
	case "mise", "just", "composer", "deno", "poe", "hatch", "nx", "rails":
		if len(rest) > 0 && shell.Listed("run r task run-script", rest[0]) && program != "just" {
			if program == "deno" && rest[0] != "task" {
				return nil
			}
			rest = rest[1:]
		}
		var calls []taskCall
		for len(rest) > 0 {
			end := slices.Index(append(slices.Clip(rest), ":::"), ":::")
			if i := slices.IndexFunc(rest[:end], isOperand); i >= 0 {
				calls = append(calls, taskCall{runner: program, name: rest[i], args: rest[i+1 : end]})
			}
			rest = rest[min(end+1, len(rest)):]
		}
		return calls
	case "sh", "bash", "zsh":
		if i := slices.IndexFunc(rest, isOperand); i >= 0 && !shell.Has(rest[:i], "-n") {
			return scriptCall(rest[i:])
		}
	}
	kind, _ := kindOfName(program)
	inProject := strings.Contains(args[0], "/") && !path.IsAbs(args[0])
	if strings.HasSuffix(program, ".sh") || (inProject && (kind != "" || shell.Listed("ci check run", program))) {
		return scriptCall(args)
	}
	if len(rest) > 1 && shell.Listed("manage.py artisan", path.Base(rest[0])) && rest[1] == "test" {
		return []taskCall{{runner: program, name: "test", args: rest[2:]}}
	}
	return nil
}

func isOperand(arg string) bool { return !strings.HasPrefix(arg, "-") }

func scriptCall(args []string) []taskCall {
	return []taskCall{{runner: "sh", name: strings.TrimSuffix(path.Base(args[0]), ".sh"), file: args[0], args: args[1:]}}
}

func packageScript(program string, args []string) []taskCall {
	const folders = "--prefix -C --dir --cwd"
	members := "--filter -F --workspace workspace"
	if program == "npm" {
		members = "--workspace -w"
	}
	call := taskCall{runner: "npm", runsPrograms: program != "npm"}
	named := false
	for i := 0; i < len(args); i++ {
		flag, value, attached := strings.Cut(args[i], "=")
		switch {
		case call.name != "" && (program != "npm" || flag == "--"):
			call.args = append(call.args, args[i:]...)
			i = len(args)
		case shell.Listed(folders, flag) || shell.Listed(members, flag):
			if !attached && i+1 < len(args) {
				i++
				value = args[i]
			}
			if shell.Listed(folders, flag) {
				call.dir = value
			} else {
				call.packages = append(call.packages, value)
			}
		case !isOperand(flag):
		case call.name != "":
			call.args = append(call.args, args[i])
		case shell.Listed("run run-script exec", flag):
			named = true
		default:
			call.name = args[i]
		}
	}
	if program == "npm" && !named && call.name == "t" {
		call.name = "test"
	}
	builtin := shell.Listed("install i add remove ci update why list ls info view audit init create publish pack link build", call.name)
	if call.name == "build" && (program == "pnpm" || program == "yarn") {
		builtin = false
	}
	isFile := strings.Contains(call.name, "/") || shell.Listed(".ts .js .tsx .mjs", path.Ext(call.name))
	if call.name == "" || (!named && builtin) || isFile {
		return nil
	}
	return []taskCall{call}
}

func makeTargets(runner string, args []string) (calls []taskCall) {
	if shell.Has(args, "-n --dry-run --just-print -q --list --version --help") {
		return nil
	}
	call := taskCall{runner: runner, packages: shell.Values(args, "--filter -F")}
	if i := slices.Index(args, "--"); i >= 0 {
		args, call.args = args[:i], args[i+1:]
	}
	for _, dir := range shell.Values(args, "-C --directory -d --dir") {
		call.dir = path.Join(call.dir, dir)
	}
	if shell.Has(args, "-f --file") {
		call.runner = "" // another file than the one that is read here
	}
	var names []string
	for _, operand := range shell.Operands(args, "-C --directory -d --dir -f --file --filter -F") {
		variable, value, isVariable := strings.Cut(operand, "=")
		switch {
		case !isVariable && strings.Trim(operand, "0123456789") != "" && (runner != "turbo" || operand != "run"):
			names = append(names, operand)
		case isVariable && value != "" && choosesTests().MatchString(variable):
			call.filters = append(call.filters, operand)
		}
	}
	if len(names) == 0 && runner == "make" {
		names = []string{"all"}
	}
	for _, name := range names {
		call.name = name
		calls = append(calls, call)
	}
	return calls
}

var choosesTests = pattern(`(?i)test|pkg|package|run|filter|args|file|spec|^[tk]$`)

// kind says what a task is for by its name. A script such as test-harness.sh may be for anything.
func (call taskCall) kind() (Kind, []string) {
	kind, qualifiers := kindOfName(call.name)
	unusual := func(word string) bool { return !shell.Listed("unit integration e2e", word) }
	if call.runner == "sh" && slices.ContainsFunc(qualifiers, unusual) {
		return "", nil
	}
	return kind, qualifiers
}

func nameWords(name string) []string {
	return strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return strings.ContainsRune(":-_./", r) })
}

// kindOfName says what a task is for by its name, and returns the words that limit it, such as "unit" in "test:unit".
func kindOfName(name string) (kind Kind, qualifiers []string) {
	if name == "all" {
		return Build, nil
	}
	words := nameWords(strings.NewReplacer("type-check", "typecheck", "type:check", "typecheck").Replace(name))
	for _, word := range words {
		var named Kind
		switch word {
		case "test", "tests", "spec", "pytest", "runtests":
			named = Test
		case "lint", "vet", "clippy":
			named = Lint
		case "typecheck", "tsc", "mypy":
			named = Types
		case "types":
			if len(words) > 1 && (words[0] == "check" || words[0] == "test" || words[0] == "lint") {
				return Types, nil
			}
		case "build", "compile":
			named = Build
		case "setup", "install", "clean", "generate", "gen", "update", "seed", "list", "report", "server", "db", "data", "deps":
			return "", nil
		}
		if kind == "" && named != "" {
			kind = named
		} else if !shell.Listed("all ci run full cov coverage race verbose quiet once check fix prod", word) {
			qualifiers = append(qualifiers, word)
		}
	}
	if name == "e2e" {
		return Test, qualifiers
	}
	return kind, qualifiers
}

func formatsByName(name string) bool {
	words := nameWords(name)
	return shell.Has(words, "fmt format fix") && !shell.Has(words, "check")
}
