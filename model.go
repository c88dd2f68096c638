package docket

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/docket/docket/internal/compute/hub"
	"github.com/docket/docket/internal/compute/infer"
)

var errConfinedModels = errors.New("models and programs are chosen by whoever started Docket, not by a request")

// A PullModelRequest names a model on Hugging Face, as OWNER/NAME or OWNER/NAME@REVISION.
type PullModelRequest struct {
	Name string `json:"name"`
}

// A PulledModel is a model on this machine, and what it is pinned to.
type PulledModel struct {
	Name   string `json:"name"`
	Folder string `json:"folder"`
	Commit string `json:"commit"`
	// Files has the SHA-256 of each file, in hex.
	Files map[string]string `json:"files"`
}

// PullModel downloads a model to $DOCKET_MODELS, or else the user's cache, and
// pins its files by hash. A pull that was cut short resumes. It honours
// $HF_ENDPOINT and $HF_TOKEN.
func (d *Docket) PullModel(ctx context.Context, req PullModelRequest) (*PulledModel, error) {
	if d.within != nil {
		return nil, errConfinedModels
	}
	store := hub.DefaultStore()
	client := hub.Client{Endpoint: cmp.Or(os.Getenv("HF_ENDPOINT"), hub.DefaultEndpoint), Token: os.Getenv("HF_TOKEN"), Progress: d.progress}
	pin, err := client.Pull(ctx, store, req.Name)
	if err != nil {
		return nil, err
	}
	return &PulledModel{Name: pin.Name, Folder: store.Folder(pin.Name), Commit: pin.Commit, Files: pin.Files}, nil
}

// A RunModelRequest asks for the greedy continuation of either Prompt or IDs.
type RunModelRequest struct {
	// Model is a folder, or the name of a model that has been pulled.
	Model  string   `json:"model"`
	Prompt string   `json:"prompt,omitempty"`
	IDs    []uint32 `json:"ids,omitempty"`
	// Tokens is how many to generate. Only a Chat reply can end sooner.
	Tokens int `json:"tokens"`
	// Chat puts Prompt to the model as a user's message, after System or else the
	// model's own system message.
	Chat   bool   `json:"chat,omitempty"`
	System string `json:"system,omitempty"`
	// Threads changes the speed, and never the result. The default is one a processor.
	Threads int `json:"threads,omitempty"`
}

// A Generation is what a model gave. All but Kernels is the same on every machine.
type Generation struct {
	IDs  []uint32 `json:"ids"`
	Text string   `json:"text"`
	// Witness is the CIS-2 digest of the model's files, the prompt and every logit.
	Witness   string   `json:"witness"`
	PromptIDs []uint32 `json:"prompt_ids"`
	Kernels   string   `json:"kernels"`
	Notes     []string `json:"notes,omitempty"`
}

// RunModel runs a model on this machine's processor, and records nothing.
func (d *Docket) RunModel(ctx context.Context, req RunModelRequest) (*Generation, error) {
	switch {
	case d.within != nil:
		return nil, errConfinedModels
	case (req.Prompt == "") == (len(req.IDs) == 0):
		return nil, errors.New("give either a prompt or token ids")
	case req.Chat && req.Prompt == "":
		return nil, errors.New("a chat needs a prompt, not token ids")
	case req.System != "" && !req.Chat:
		return nil, errors.New("a system message needs a chat")
	case req.Threads < 0 || req.Threads > 1024:
		return nil, errors.New("the number of threads is from 1 to 1024")
	}
	model, err := hub.DefaultStore().Open(d.modelPath(req.Model), infer.Options{Threads: req.Threads})
	if err != nil {
		return nil, err
	}
	g := &Generation{PromptIDs: req.IDs, Kernels: model.Kernels()}
	request := infer.Request{Limit: req.Tokens}
	tokenizer, err := model.Tokenizer()
	switch {
	case err != nil && req.Prompt != "":
		return nil, err
	case err != nil:
		g.Notes = append(g.Notes, "there is no text: "+err.Error())
	case req.Chat:
		chat, err := model.Chat()
		if err != nil {
			return nil, err
		}
		if system := cmp.Or(req.System, model.DefaultSystem()); system != "" {
			g.PromptIDs = chat.Message(nil, "system", system)
		}
		g.PromptIDs = chat.Reply(chat.Message(g.PromptIDs, "user", req.Prompt))
		request.Stop = func(output []uint32) bool {
			last := output[len(output)-1]
			return last == chat.End || slices.Contains(model.EndTokens(), last)
		}
	case req.Prompt != "":
		g.PromptIDs = tokenizer.Encode(nil, req.Prompt)
		if model.IsChat() {
			g.Notes = append(g.Notes, "the prompt was continued as it stands; --chat asks this model for a reply")
		}
	}

	witness, done := model.NewWitness(g.PromptIDs), int64(0)
	request.Prompt, request.Observe = g.PromptIDs, func(logits []float32, token uint32) {
		witness.Add(logits, token)
		done++
		d.progress("generating", done, int64(req.Tokens))
	}
	if g.IDs, err = model.Generate(ctx, request); err != nil {
		return nil, err
	}
	d.progress("generating", done, done)
	g.Witness = hex.EncodeToString(witness.Sum())
	spoken := g.IDs
	if req.Chat && request.Stop(spoken) {
		spoken = spoken[:len(spoken)-1]
	}
	if tokenizer != nil {
		g.Text = strings.ToValidUTF8(tokenizer.Decode(spoken), "\uFFFD")
	}
	return g, nil
}

// modelPath makes a model's folder absolute, and leaves a name as it is.
func (d *Docket) modelPath(model string) string {
	if info, err := os.Stat(d.path(model)); model != "" && err == nil && info.IsDir() {
		return d.path(model)
	}
	return model
}
