package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

// TestEveryCommandThatIsShownExists covers the help's examples, and those in the
// manual that need a model, a network or another person to run.
func TestEveryCommandThatIsShownExists(t *testing.T) {
	root := new(app).root()
	root.InitDefaultCompletionCmd()
	root.InitDefaultVersionFlag()
	texts := map[string]string{}
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		cmd.InitDefaultHelpFlag()
		texts[cmd.CommandPath()] = cmd.Example + "\n" + cmd.Long
		for _, child := range cmd.Commands() {
			visit(child)
		}
	}
	visit(root)
	top, _ := filepath.Glob("../../../docs/*.md")
	grouped, _ := filepath.Glob("../../../docs/*/*.md")
	for _, path := range slices.Concat(top, grouped, []string{"../../../README.md"}) {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		texts[path] = string(data)
	}
	shown := regexp.MustCompile("(?m)(?:^ *(?:\\$ )?|[`(]|[|&] )docket ([a-z-][^`|#;&)\n]*)")
	for where, text := range texts {
		for _, match := range shown.FindAllStringSubmatch(strings.ReplaceAll(text, "\\\n", " "), -1) {
			line, _, _ := strings.Cut(regexp.MustCompile(`'[^']*'|"[^"]*"`).ReplaceAllString(match[1], "TEXT"), " -- ")
			if strings.HasSuffix(line, " v1") || strings.HasPrefix(line, "pack 1") { // parts of the format
				continue
			}
			cmd, _, err := root.Find(strings.Fields(line))
			if err != nil {
				t.Errorf("%s: docket %s: %v", where, line, err)
				continue
			}
			for _, flag := range regexp.MustCompile(`(?:^|[ \[])--([a-z][a-z-]*)`).FindAllStringSubmatch(line, -1) {
				if cmd.Flag(flag[1]) == nil {
					t.Errorf("%s: %s has no --%s", where, cmd.CommandPath(), flag[1])
				}
			}
		}
	}
}
