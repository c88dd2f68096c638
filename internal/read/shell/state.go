package shell

import (
	"path"
	"slices"
	"strings"
)

// state is what one shell process carries from a command to the next. A subshell gets a copy.
type state struct {
	dir        string
	dirUnknown bool
	previous   *state // where cd - and popd return to
	variables  []variable
	pipefail   bool
	errexit    bool
}

type variable struct {
	name, value       string
	dynamic, exported bool
}

func (s *state) fork() *state {
	child := *s
	child.variables = slices.Clone(s.variables)
	return &child
}

func (s *state) set(v variable) {
	if len(v.value) > maxValue {
		v.value = "$" + v.name
		v.dynamic = true
	}
	i := slices.IndexFunc(s.variables, func(old variable) bool { return old.name == v.name })
	if i >= 0 {
		v.exported = v.exported || s.variables[i].exported
		s.variables[i] = v
	} else if len(s.variables) < maxVariables {
		s.variables = append(s.variables, v)
	}
}

// variable returns the value of "$NAME" or "${NAME}", if the line itself has set it.
func (s *state) variable(written string) (string, bool) {
	for _, v := range s.variables {
		if written == "$"+v.name || written == "${"+v.name+"}" {
			return v.value, !v.dynamic
		}
	}
	return "", false
}

// doubtChangesSince makes unknown what a branch or a loop has changed, since that may not have run.
func (s *state) doubtChangesSince(before *state) {
	s.dirUnknown = s.dirUnknown || s.dir != before.dir
	s.errexit = s.errexit && before.errexit
	s.pipefail = s.pipefail && before.pipefail
	for i, v := range s.variables {
		s.variables[i].dynamic = v.dynamic || !slices.Contains(before.variables, v)
	}
}

func (s *state) enter(dir string) {
	switch {
	case strings.ContainsAny(dir, "$`") || strings.HasPrefix(dir, "~"):
		s.dir, s.dirUnknown = dir, true
	case isAbsolute(dir):
		s.dir, s.dirUnknown = path.Clean(dir), false
	default:
		s.dir = path.Join(s.dir, dir)
	}
}

func isAbsolute(name string) bool {
	return path.IsAbs(name) || (len(name) > 2 && name[1] == ':')
}

// builtin applies a command that changes the shell itself.
func (s *state) builtin(args []string) {
	switch args[0] {
	case "set":
		s.options(args[1:])
	case "read", "unset":
		for _, name := range args[1:] {
			s.variables = slices.DeleteFunc(s.variables, func(v variable) bool { return v.name == name })
		}
	case "cd", "pushd", "popd":
		target := "~"
		if operands := Operands(args[1:], ""); len(operands) > 0 {
			target = operands[0]
		}
		before := &state{dir: s.dir, dirUnknown: s.dirUnknown, previous: s.previous}
		switch {
		case args[0] != "popd" && target != "-":
			s.enter(target)
			s.previous = before
		case s.previous == nil:
			s.enter("$OLDPWD")
		default:
			s.dir, s.dirUnknown, s.previous = s.previous.dir, s.previous.dirUnknown, s.previous.previous
		}
	}
}

// options applies the options of set, or of a shell's own command line.
func (s *state) options(args []string) {
	on := false
	for _, arg := range args {
		switch {
		case arg == "pipefail":
			s.pipefail = on
		case arg == "errexit":
			s.errexit = on
		case strings.HasPrefix(arg, "--"):
		case strings.HasPrefix(arg, "-") || strings.HasPrefix(arg, "+"):
			on = arg[0] == '-'
			if strings.Contains(arg, "e") {
				s.errexit = on
			}
		}
	}
}
