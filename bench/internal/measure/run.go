package measure

import (
	"flag"
	"log"
	"os"
	"os/exec"
	"runtime/pprof"
	"slices"
	"strings"
)

// A Measurement is one of those that a command offers.
type Measurement struct {
	Name string
	Run  func()
}

var (
	profile = flag.String("cpuprofile", "", "write a CPU profile to this file")
	scratch string
)

// Run runs the measurements that the command line names, or else all of them.
// The flags must have been parsed.
func Run(all []Measurement) {
	chosen := all
	if flag.NArg() > 0 {
		chosen = nil
	}
	for _, name := range flag.Args() {
		i := slices.IndexFunc(all, func(m Measurement) bool { return m.Name == name })
		if i < 0 {
			log.Panicf("there is no measurement %q", name)
		}
		chosen = append(chosen, all[i])
	}
	scratch = Must(os.MkdirTemp("", "docket-bench-"))
	defer os.RemoveAll(scratch)
	if *profile != "" {
		Check(pprof.StartCPUProfile(Must(os.Create(*profile))))
		defer pprof.StopCPUProfile()
	}
	for _, m := range chosen {
		m.Run()
	}
}

// NewDir returns an empty folder that [Run] removes when it ends.
func NewDir() string { return Must(os.MkdirTemp(scratch, "")) }

// A Project is a folder to work in, and a Docket home of its own.
type Project struct{ Dir, Home string }

// NewProject returns a project whose two folders are empty.
func NewProject() Project { return Project{NewDir(), NewDir()} }

// NewRepository returns a project that is an empty git repository, on the branch "work".
func NewRepository() Project {
	p := NewProject()
	p.Git("init", "-q", "-b", "work")
	return p
}

// Command returns a command that runs in the project, without the user's git settings.
func (p Project) Command(name string, args ...string) *exec.Cmd {
	c := exec.Command(name, args...)
	c.Dir = p.Dir
	c.Env = append(os.Environ(), "DOCKET_HOME="+p.Home, "GIT_CONFIG_GLOBAL="+os.DevNull)
	return c
}

// Git runs git in the project, and returns what it prints.
func (p Project) Git(args ...string) string {
	c := p.Command("git", args...)
	c.Stderr = os.Stderr
	return strings.TrimSpace(string(Must(c.Output())))
}

// Commit commits the changes to tracked files, and syncs them to disk as a ledger does.
func (p Project) Commit() {
	args := []string{"-c", "core.fsync=all", "-c", "user.name=bench", "-c", "user.email=bench@example.invalid", "commit", "-qam", "edit"}
	Check(p.Command("git", args...).Run())
}
