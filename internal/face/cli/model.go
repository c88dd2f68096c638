package cli

import (
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/docket/docket"
)

const exampleModel = "HuggingFaceTB/SmolLM2-135M-Instruct"

func (a *app) modelCommand() *cobra.Command {
	return parent("model", "Pull and run a model that gives the same bits on every machine",
		"  docket model pull "+exampleModel, a.modelPullCommand(), a.modelRunCommand())
}

func (a *app) modelPullCommand() *cobra.Command {
	var req docket.PullModelRequest
	return &cobra.Command{
		Use:   "pull NAME[@REVISION]",
		Short: "Download a model from Hugging Face, and pin its files by hash",
		Long: `Download a model to $DOCKET_MODELS, or else your cache, and print its folder. A
pull that was cut short resumes. $HF_TOKEN opens a gated model, and $HF_ENDPOINT
names a mirror.`,
		Example: "  docket model pull " + exampleModel,
		Args:    expects(word(&req.Name)),
		RunE: call(a, (*docket.Docket).PullModel, &req, func(model *docket.PulledModel) {
			a.notef("%s is pinned at commit %.12s", model.Name, model.Commit)
			a.linef("%s", model.Folder)
		}),
	}
}

func (a *app) modelRunCommand() *cobra.Command {
	var req docket.RunModelRequest
	cmd := &cobra.Command{
		Use:   "run DIR|NAME (--prompt TEXT | --ids 3,11,22,8) [--tokens N]",
		Short: "Continue a prompt, and print a digest of every logit",
		Long: `Decode greedily, as CIS-2 specifies. The tokens and the witness, a digest of the
model's files and every logit, are the same on every machine. Nothing is recorded.`,
		Example: "  docket model run " + exampleModel + " --chat --prompt 'What is the capital of France?'",
		Args:    expects(word(&req.Model)),
		RunE:    call(a, (*docket.Docket).RunModel, &req, func(g *docket.Generation) { a.printGeneration(g, req.Prompt == "") }),
	}
	flags := flagsInOrder(cmd)
	flags.StringVar(&req.Prompt, "prompt", "", "the `TEXT` to continue")
	ids := commaSeparated(&req.IDs, func(text string) (uint32, error) {
		id, err := strconv.ParseUint(text, 10, 32)
		return uint32(id), err
	})
	flags.Var(withHint("write whole numbers joined by commas, such as 3,11,22,8", ids), "ids",
		"the token `IDS` to continue, joined by commas")
	flags.IntVar(&req.Tokens, "tokens", 64, "generate `N` tokens; only a chat reply can end sooner")
	flags.BoolVar(&req.Chat, "chat", false, "put the prompt as a user's message, and stop at the end of the reply")
	flags.StringVar(&req.System, "system", "", "a chat's system `MESSAGE` (default the model's own)")
	flags.IntVar(&req.Threads, "threads", 0, "use `N` threads, which changes no bit (default one a processor)")
	return cmd
}

func (a *app) printGeneration(g *docket.Generation, withIDs bool) {
	if withIDs {
		ids := make([]string, len(g.IDs))
		for i, id := range g.IDs {
			ids[i] = strconv.FormatUint(uint64(id), 10)
		}
		a.linef("%s", strings.Join(ids, ","))
	}
	for line := range strings.Lines(g.Text) {
		a.linef("%s", strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    "))
	}
	a.notef("witness %s", g.Witness)
	a.notes(g.Notes)
}
