package testrun

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/docket/docket/internal/read/shell"
)

// maxEntries limits one line's search for test files outside its targets. If it ends there, the run counts as narrowed.
const maxEntries = 5000

// foreignFolders hold no tests of the project's own.
const foreignFolders = "node_modules vendor testdata venv target dist __pycache__"

func (s Selection) with(other Selection) Selection {
	return Selection{
		Narrowed: s.Narrowed || other.Narrowed,
		Targets:  slices.Concat(s.Targets, other.Targets),
		Filters:  slices.Concat(s.Filters, other.Filters),
	}
}

// together returns the selection of several runs: the whole project if one of them covers that.
func together(invocations []Invocation) (all Selection) {
	for _, invocation := range invocations {
		if !invocation.Narrowed {
			return Selection{}
		}
		all = all.with(invocation.Selection)
	}
	return all
}

// narrow decides whether the selection of a tool that runs in dir leaves something out. It drops targets that do not.
func (c *classifier) narrow(t tool, s Selection, dir string) Selection {
	isGo := strings.HasPrefix(t.command, "go ")
	if len(s.Targets) == 0 && (isGo || dir != ".") {
		s.Targets = []string{"."}
	}
	var targets, paths []string
	whole := len(s.Targets) == 0
	for _, target := range s.Targets {
		resolved := c.folder(dir, target)
		if dir != "." {
			target = resolved
		}
		targets = append(targets, target)
		paths = append(paths, resolved)
		whole = whole || resolved == "..." || (!isGo && c.isUsualRoot(resolved, t.kind))
	}
	if whole || c.holdAllTests(paths, t.files, isGo) {
		targets = nil
	}
	return Selection{Narrowed: len(targets)+len(s.Filters) > 0, Targets: targets, Filters: s.Filters}
}

// isUsualRoot reports whether a folder is, by convention, where a project keeps everything that a tool looks at.
func (p *Project) isUsualRoot(folder string, kind Kind) bool {
	if folder == "src" && kind == Test && p.files != nil {
		return !slices.ContainsFunc([]string{"test", "tests"}, func(name string) bool {
			_, err := fs.Stat(p.files, name)
			return err == nil
		})
	}
	return shell.Listed(". src test tests spec __tests__ t", folder)
}

// holdAllTests reports whether the project has test files, and all of them are under paths.
func (c *classifier) holdAllTests(paths []string, globs string, isGo bool) bool {
	if c.files == nil || globs == "" || c.entries > maxEntries {
		return false
	}
	inside, outside := false, false
	err := fs.WalkDir(c.files, ".", func(name string, entry fs.DirEntry, err error) error {
		c.entries++
		switch {
		case err != nil:
			return err
		case c.entries > maxEntries:
			outside = true
		case entry.IsDir():
			if name != "." && (entry.Name()[0] == '.' || shell.Listed(foreignFolders, entry.Name())) {
				return fs.SkipDir
			}
		case !matchesAny(globs, entry.Name()):
		case slices.ContainsFunc(paths, func(target string) bool { return covers(target, name, isGo) }):
			inside = true
		default:
			outside = true
		}
		if outside {
			return fs.SkipAll
		}
		return nil
	})
	return err == nil && inside && !outside
}

func matchesAny(globs, name string) bool {
	for glob := range strings.FieldsSeq(globs) {
		if matched, _ := path.Match(glob, name); matched {
			return true
		}
	}
	return false
}

// covers reports whether a target includes a file. A Go package includes the folders below it only with "/...".
func covers(target, file string, isGo bool) bool {
	folder, recursive := strings.CutSuffix(target, "/...")
	if isGo && !recursive {
		return path.Dir(file) == target
	}
	return file == folder || strings.HasPrefix(file, folder+"/")
}

// selectionInEnvironment returns the filters in the variables from which pytest and go test take further flags.
func selectionInEnvironment(env []string, kind Kind) Selection {
	flags := strings.Fields(strings.Join(shell.Values(env, "PYTEST_ADDOPTS GOFLAGS"), " "))
	if filters := anyRunner.selection(flags).Filters; kind == Test && len(filters) > 0 {
		return Selection{Narrowed: true, Filters: filters}
	}
	return Selection{}
}
