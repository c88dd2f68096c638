package cli

import (
	"github.com/spf13/cobra"

	"github.com/docket/docket/internal/face/demo"
)

func (a *app) demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "demo",
		Short:   "Watch a handoff, and seven ways of tampering with it",
		Long:    "Play a real handoff between fresh ledgers in a temporary folder. Your own key and ledger are not touched.",
		Example: "  docket demo",
		Args:    expects(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			result, err := demo.Run(cmd.Context())
			return output(a, result, err, a.printDemo)
		},
	}
}

func (a *app) printDemo(r *demo.Result) {
	a.linef("Alice reads a value from a file, and hands bob a token and a proof of %s.\n", size(r.ProofSize))
	a.linef("$ docket observe %s --select '%s' \\\n    --subject %s --property %s --unit %%\n%s",
		demo.File, demo.Select, demo.Subject, demo.Property, r.Token)
	a.linef("$ docket export %.20s… -o level.docket --with-sources\n", r.Token)
	a.linef("Bob has only her public keys. He asks his own question, with no network.\n")
	a.linef("$ docket check level.docket --trust alice.trust --subject %s --property %s", demo.Subject, demo.Property)
	a.printResult(&r.Honest.Results[0], foldedRungs)
	a.linef("\nNow the handoff goes wrong, and bob runs the same check each time.\n")
	a.table(func(row lineWriter) {
		for _, attempt := range r.Attempts {
			row("%s\t%s at %s", attempt.What, attempt.Verdict, attempt.Rung)
		}
	})
	a.linef("\nA check does not show that the source is true, or that the entity is the one meant.")
}
