package cli

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/docket/docket/internal/testkit/prooftest"
)

var releasing = flag.Bool("release", false, "add today's commands and flags to those that are promised")

// TestReleasedCommandsStay holds today's commands and flags against those of
// every release. The other promises of a release are tested in test/released.
func TestReleasedCommandsStay(t *testing.T) {
	const file = "../../../test/released/testdata/commands.txt"
	today := commandNames(new(app).root())
	slices.Sort(today)
	for line := range strings.Lines(string(prooftest.Must(os.ReadFile(file)))) {
		if name := strings.TrimSpace(line); !slices.Contains(today, name) {
			t.Errorf("a release had %s", name)
		}
	}
	if *releasing && !t.Failed() {
		if err := os.WriteFile(file, []byte(strings.Join(today, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func commandNames(cmd *cobra.Command) []string {
	names := []string{cmd.CommandPath()}
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) { names = append(names, cmd.CommandPath()+" --"+f.Name) })
	for _, child := range cmd.Commands() {
		names = append(names, commandNames(child)...)
	}
	return names
}
