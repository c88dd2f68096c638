package testrun

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	json "github.com/go-json-experiment/json/v1"
	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"

	"github.com/docket/docket/internal/read/shell"
)

// maxFile is the size of the largest file of tasks that is read.
const maxFile = 1 << 20

func (p *Project) read(name string) (string, bool) {
	if p.files == nil {
		return "", false
	}
	info, err := fs.Stat(p.files, name)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxFile {
		return "", false
	}
	data, err := fs.ReadFile(p.files, name)
	return strings.ReplaceAll(strings.TrimPrefix(string(data), "\ufeff"), "\r\n", "\n"), err == nil
}

// taskFiles lists where each task runner keeps its tasks, and the function that gives a task's steps as shell lines.
var taskFiles = []struct {
	runner, names string
	steps         func(file, task string) []string
}{
	{"npm", "package.json", packageSteps},
	{"composer", "composer.json", packageSteps},
	{"make", "GNUmakefile Makefile makefile", func(file, task string) []string { return recipeSteps("make", file, task) }},
	{"just", "justfile Justfile .justfile", func(file, task string) []string { return recipeSteps("just", file, task) }},
	{"mise", "mise.toml .mise.toml .config/mise.toml", miseSteps},
	{"task", "Taskfile.yml Taskfile.yaml", taskfileSteps},
}

// definition returns a task as one shell script. A file that cannot be read defines nothing, which leaves the task's name.
func (p *Project) definition(call taskCall, dir string) (string, bool) {
	for _, files := range taskFiles {
		if files.runner != call.runner {
			continue
		}
		for name := range strings.FieldsSeq(files.names) {
			file, _ := p.read(path.Join(dir, name))
			if steps := files.steps(file, call.name); len(steps) > 0 {
				return "(\n" + strings.Join(steps, "\n) && (\n") + "\n)", true
			}
		}
	}
	var scripts []string
	switch call.runner {
	case "sh":
		scripts = []string{p.folder(dir, call.file)}
	case "mise":
		for _, folder := range []string{"mise-tasks", ".mise-tasks", ".mise/tasks"} {
			scripts = append(scripts, path.Join(dir, folder, strings.ReplaceAll(call.name, ":", "/")))
		}
	}
	for _, name := range scripts {
		script, found := p.read(name)
		first, _, _ := strings.Cut(script, "\n")
		if found && (!strings.HasPrefix(first, "#!") || strings.Contains(first, "sh")) {
			return script, true
		}
	}
	return "", false
}

// texts returns the strings in a value that a file may give as one string or as a list.
func texts(value any) (all []string) {
	switch value := value.(type) {
	case string:
		return []string{value}
	case []any:
		for _, item := range value {
			all = append(all, texts(item)...)
		}
	}
	return all
}

func packageSteps(file, task string) []string {
	var manifest struct{ Scripts map[string]any }
	if json.Unmarshal([]byte(file), &manifest) != nil {
		return nil
	}
	// pretest and posttest are left out, since only some package managers run them.
	return texts(manifest.Scripts[task])
}

func miseSteps(file, task string) (steps []string) {
	var config struct{ Tasks map[string]any }
	if toml.Unmarshal([]byte(file), &config) != nil {
		return nil
	}
	scripts := texts(config.Tasks[task])
	if table, isTable := config.Tasks[task].(map[string]any); isTable {
		for _, dependency := range texts(table["depends"]) {
			steps = append(steps, "mise run "+shell.Quote([]string{dependency}))
		}
		scripts = texts(table["run"])
	}
	for _, script := range scripts {
		if !strings.HasPrefix(script, "#!") {
			script = "set -e\n" + script
		}
		steps = append(steps, script)
	}
	return steps
}

func taskfileSteps(file, task string) (steps []string) {
	var config struct{ Tasks map[string]any }
	if yaml.Unmarshal([]byte(file), &config) != nil {
		return nil
	}
	table, isTable := config.Tasks[task].(map[string]any)
	if !isTable {
		return texts(config.Tasks[task])
	}
	for _, dependency := range texts(table["deps"]) {
		steps = append(steps, "task "+shell.Quote([]string{dependency}))
	}
	commands, _ := table["cmds"].([]any)
	for _, command := range append(commands, table["cmd"]) {
		steps = append(steps, texts(command)...)
		if entry, isEntry := command.(map[string]any); isEntry {
			steps = append(steps, texts(entry["cmd"])...)
			for _, other := range texts(entry["task"]) {
				steps = append(steps, "task "+shell.Quote([]string{other}))
			}
		}
	}
	for i := range steps {
		steps[i] = recipeVariable().ReplaceAllString(steps[i], "")
	}
	return steps
}

var (
	recipeAssignment = pattern(`^(?:export +)?(\w+) *[:?]?= *(.*)$`)
	recipeVariable   = pattern(`\$\$|\$\((\w+)\)|\$\{(\w+)\}|\{\{ *\.?(\w+) *\}\}`)
)

// recipeSteps reads a Makefile or a justfile: a target's prerequisites and recipe, with plain variables filled in.
func recipeSteps(runner, file, task string) (steps []string) {
	lines := strings.Split(strings.ReplaceAll(file, "\\\n", " "), "\n")
	variables := map[string]string{"MAKE": "make"}
	inTask, first := false, true
	for _, line := range lines {
		recipe := strings.TrimSpace(line)
		if recipe == "" || recipe[0] == '#' {
			continue
		}
		if line[0] == '\t' || line[0] == ' ' {
			if inTask {
				steps = append(steps, recipeStep(recipe))
			}
			continue
		}
		inTask = false
		if m := recipeAssignment().FindStringSubmatch(line); m != nil {
			variables[m[1]] = strings.Trim(m[2], `"'`)
			continue
		}
		head, prerequisites, isRule := strings.Cut(line, ":")
		targets := strings.Fields(strings.TrimPrefix(head, "@"))
		if !isRule || len(targets) == 0 || head[0] == '.' || strings.Contains(prerequisites, "=") {
			continue
		}
		if runner == "just" {
			targets = targets[:1] // the rest are parameters
		}
		// With no target, make builds the first.
		inTask = slices.Contains(targets, task) || (task == "all" && first)
		first = false
		if !inTask {
			continue
		}
		prerequisites, _, _ = strings.Cut(prerequisites, "#")
		prerequisites, recipe, hasRecipe := strings.Cut(prerequisites, ";")
		for prerequisite := range strings.FieldsSeq(prerequisites) {
			if !strings.ContainsAny(prerequisite, "./$|&()") {
				steps = append(steps, runner+" "+shell.Quote([]string{prerequisite}))
			}
		}
		if hasRecipe {
			steps = append(steps, recipeStep(strings.TrimSpace(recipe)))
		}
	}
	for i := range steps {
		steps[i] = fillVariables(steps[i], variables)
	}
	return steps
}

func recipeStep(recipe string) string {
	command := strings.TrimLeft(recipe, "@-+")
	if strings.Contains(recipe[:len(recipe)-len(command)], "-") {
		return command + "\ntrue" // the runner ignores its failure
	}
	if command == "" || command[0] == '#' {
		return "true"
	}
	return command
}

func fillVariables(step string, variables map[string]string) string {
	budget := maxFile / 16
	for range 3 { // a variable's value may name others
		step = recipeVariable().ReplaceAllStringFunc(step, func(use string) string {
			if use == "$$" {
				return use
			}
			value := variables[strings.Trim(use, "$(){}. ")]
			budget -= len(value)
			if budget < 0 {
				return ""
			}
			return value
		})
	}
	return strings.ReplaceAll(step, "$$", "$")
}
