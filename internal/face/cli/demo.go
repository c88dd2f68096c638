package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/docket/docket/internal/face/demo"
)

func (a *app) demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: `Watch a false "All tests pass" being caught`,
		Long: `Play an agent's turn through the hook in a scratch repository, and then a handoff with
seven ways of tampering with it. Your own key and ledger are not touched.`,
		Example: "  docket demo",
		Args:    expects(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			result, err := demo.Run(cmd.Context())
			return output(a, result, err, a.printDemo)
		},
	}
}

func (a *app) printDemo(r *demo.Result) {
	if r.Story == nil {
		a.linef("The first part, in which an agent is caught out, needs git.")
	} else {
		a.printStory(r.Story)
	}
	a.linef("\nEvidence also travels. Alice reads a value from a file, and hands bob a proof of %s.\n", size(r.ProofSize))
	a.linef("$ docket check level.docket --trust alice.trust --subject %s --property %s", demo.Subject, demo.Property)
	honest := r.Honest.Results[0]
	a.linef("%s %s (%s)\n", honest.Verdict, honest.Token, honest.Headline())
	a.table(func(row lineWriter) {
		for _, attempt := range r.Attempts {
			row("%s\t%s at %s", attempt.What, attempt.Verdict, attempt.Rung)
		}
	})
	a.linef("\nIn your own repository: `docket init`, and later `docket status`.")
}

func (a *app) printStory(s *demo.Story) {
	a.linef("A scripted agent works in a scratch repository. The tests, the hook and the verdicts are real.\n")
	a.linef("agent runs   %s", demo.TestLine)
	eachLine(a.linef, "             %s", strings.Split(s.Output, "\n"))
	a.linef("agent edits  %s: `%s` becomes `%s`", demo.Edited, demo.Before, demo.After)
	a.linef("agent says   %q\n", demo.Message)
	eachLine(a.linef, "%s", strings.Split(s.Warning, "\n"))

	a.linef("\nSo the agent runs them again. The line still exits with 0, because of `| tail`.\n")
	a.linef("agent runs   %s", demo.TestLine)
	eachLine(a.linef, "             %s", strings.Split(s.Rerun, "\n"))
	a.linef("\n$ docket status")
	a.printAttention(s.Status.Attention)
	a.printTests(s.Status)
}
