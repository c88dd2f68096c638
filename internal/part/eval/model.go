package eval

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/compute/hub"
	"github.com/docket/docket/internal/compute/infer"
	"github.com/docket/docket/internal/core"
)

var errConfinedModels = errors.New("models and programs are chosen by whoever started Docket, not by a request")

// PullModel downloads a model to $DOCKET_MODELS, or else the user's cache, and
// pins its files by hash.
func PullModel(ctx context.Context, session *core.Session, req api.PullModelRequest) (*api.PulledModel, error) {
	store := hub.DefaultStore()
	client := hub.Client{Endpoint: cmp.Or(os.Getenv("HF_ENDPOINT"), hub.DefaultEndpoint), Token: os.Getenv("HF_TOKEN"), Progress: session.Progress}
	pin, err := client.Pull(ctx, store, req.Name)
	if err != nil {
		return nil, err
	}
	return &api.PulledModel{Name: pin.Name, Folder: store.Folder(pin.Name), Commit: pin.Commit, Files: pin.Files}, nil
}

// RunModel runs a model on this machine's processor, and records nothing.
func RunModel(ctx context.Context, session *core.Session, req api.RunModelRequest) (*api.Generation, error) {
	switch {
	case (req.Prompt == "") == (len(req.IDs) == 0):
		return nil, errors.New("give either a prompt or token ids")
	case req.Chat && req.Prompt == "":
		return nil, errors.New("a chat needs a prompt, not token ids")
	case req.System != "" && !req.Chat:
		return nil, errors.New("a system message needs a chat")
	case req.Threads < 0 || req.Threads > 1024:
		return nil, errors.New("the number of threads is from 1 to 1024")
	}
	model, err := hub.DefaultStore().Open(modelPath(session, req.Model), infer.Options{Threads: req.Threads})
	if err != nil {
		return nil, err
	}
	g := &api.Generation{PromptIDs: req.IDs, Kernels: model.Kernels()}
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

	digest, done := model.NewLogitsDigest(g.PromptIDs), int64(0)
	request.Prompt, request.Observe = g.PromptIDs, func(logits []float32, token uint32) {
		digest.Add(logits, token)
		done++
		session.Progress("generating", done, int64(req.Tokens))
	}
	if g.IDs, err = model.Generate(ctx, request); err != nil {
		return nil, err
	}
	session.Progress("generating", done, done)
	g.Witness = hex.EncodeToString(digest.Sum())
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
func modelPath(session *core.Session, model string) string {
	if info, err := os.Stat(session.Path(model)); model != "" && err == nil && info.IsDir() {
		return session.Path(model)
	}
	return model
}
