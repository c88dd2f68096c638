package eval

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/docket/docket/internal/base/redact"
	"github.com/docket/docket/internal/compute/infer"
	"github.com/docket/docket/internal/compute/infer/bpe"
	"github.com/docket/docket/internal/compute/openai"
)

// A speaker gives the model's next reply to an item.
type speaker func(ctx context.Context, item *Item, before Transcript) (Turn, error)

// converse puts an item to the model. It goes on until a reply calls no tool, or the
// plan's turns are used up. The programs must match the plan.
func (p *Plan) converse(ctx context.Context, item *Item, speak speaker, programs Programs) (t Transcript, err error) {
	for len(t) < p.Settings.Turns {
		turn, err := speak(ctx, item, t)
		if err != nil {
			return nil, err
		}
		call, called := findCall(turn.Text, p.tools())
		if !called {
			return append(t, turn), nil
		}
		var builtIn bool
		if call.Result, builtIn = p.builtIn(call); !builtIn {
			if call.Result, err = programs[call.Tool].call(ctx, call.Argument); err != nil {
				return nil, err
			}
		}
		turn.Calls = []Call{call}
		t = append(t, turn)
	}
	return t, nil
}

// resultMessage is how the model learns of a result.
func resultMessage(call Call) string { return call.String() + " = " + call.Result }

// opening returns the messages that come before the model's first reply.
func (p *Plan) opening(item *Item) (messages []openai.Message) {
	if p.Settings.System != "" {
		messages = append(messages, openai.Message{Role: "system", Content: p.Settings.System})
	}
	for _, example := range p.Settings.Examples {
		messages = append(messages, openai.Message{Role: "user", Content: example.Prompt})
		messages = append(messages, openai.Message{Role: "assistant", Content: example.Reply})
	}
	return append(messages, openai.Message{Role: "user", Content: item.Prompt})
}

// cut returns a reply up to its first stop text, and whether it has one.
func (p *Plan) cut(reply string) (string, bool) {
	end := len(reply)
	for _, stop := range p.Settings.Stop {
		if i := strings.Index(reply, stop); i >= 0 {
			end = min(end, i)
		}
	}
	return reply[:end], end < len(reply)
}

// hostedSpeaker returns the speaker of a hosted plan. Its replies are redacted before tools,
// later turns and scorers see them, so all of those follow from what is recorded.
func (p *Plan) hostedSpeaker(client *openai.Client, apiKey string) speaker {
	environ := append(os.Environ(), "API_KEY="+apiKey)
	return func(ctx context.Context, item *Item, before Transcript) (Turn, error) {
		messages := p.opening(item)
		for _, turn := range before {
			messages = append(messages, openai.Message{Role: "assistant", Content: turn.Text})
			messages = append(messages, openai.Message{Role: "user", Content: resultMessage(turn.Calls[0])})
		}
		reply, err := client.Complete(ctx, p.Model.Name, messages, p.Settings.Tokens)
		reply, _ = p.cut(redact.New(environ).Text(reply))
		return Turn{Text: reply}, err
	}
}

// A localEngine is a local plan's model.
type localEngine struct {
	plan      *Plan
	model     *infer.Model
	tokenizer *bpe.Tokenizer
	chat      *infer.Chat // nil for plain prompts
	ends      []uint32
}

// newEngine is given the plan's own model.
func newEngine(p *Plan, model *infer.Model) (e *localEngine, err error) {
	e = &localEngine{plan: p, model: model, ends: slices.Clone(model.EndTokens())}
	if e.tokenizer, err = model.Tokenizer(); err != nil {
		return nil, err
	}
	if !p.Settings.Plain {
		if e.chat, err = model.Chat(); err != nil {
			return nil, err
		}
		e.ends = append(e.ends, e.chat.End)
	}
	return e, nil
}

// fits returns an error unless the model has room to answer an item.
func (e *localEngine) fits(item *Item) error {
	switch length := len(e.prompt(item, nil)); {
	case length == 0:
		return errors.New("the model has no token for any of its prompt")
	case length >= e.model.Positions():
		return fmt.Errorf("its prompt of %d tokens is %w, which has %d positions", length, infer.ErrTooLong, e.model.Positions())
	}
	return nil
}

// prompt carries earlier replies as their tokens, and frames messages by id, so
// no text from a model or a tool can pose as another speaker.
func (e *localEngine) prompt(item *Item, before Transcript) (ids []uint32) {
	opening := e.plan.opening(item)
	if e.chat == nil {
		var text strings.Builder
		for _, message := range opening {
			text.WriteString(message.Content)
			if message.Role != "user" {
				text.WriteByte('\n')
			}
		}
		ids = e.tokenizer.Encode(nil, text.String())
		for _, turn := range before {
			ids = e.tokenizer.Encode(append(ids, turn.Tokens...), " = "+turn.Calls[0].Result+"\n")
		}
		return ids
	}
	for _, message := range opening {
		ids = e.chat.Message(ids, message.Role, message.Content)
	}
	for _, turn := range before {
		ids = e.chat.Close(append(e.chat.Reply(ids), turn.Tokens...))
		ids = e.chat.Message(ids, "user", resultMessage(turn.Calls[0]))
	}
	return e.chat.Reply(ids)
}

// speak is the speaker of a local plan.
func (e *localEngine) speak(ctx context.Context, item *Item, before Transcript) (Turn, error) {
	return e.reply(item, before, func(request infer.Request) ([]uint32, error) { return e.model.Generate(ctx, request) })
}

// replay is speak for a caller who has been told the reply's tokens.
func (e *localEngine) replay(ctx context.Context, item *Item, before Transcript, claimed []uint32) (Turn, error) {
	return e.reply(item, before, func(request infer.Request) ([]uint32, error) { return e.model.Replay(ctx, request, claimed) })
}

// reply ends at an end token, a stop text or a whole call. A model whose
// positions are used up gives the empty reply.
func (e *localEngine) reply(item *Item, before Transcript, decode func(infer.Request) ([]uint32, error)) (Turn, error) {
	prompt := e.prompt(item, before)
	room := e.model.Positions() - len(prompt)
	if room < 1 {
		return Turn{}, nil
	}
	digest, tools := e.model.NewLogitsDigest(prompt), e.plan.tools()
	stop := func(output []uint32) bool {
		text, ended := e.text(output)
		_, called := findCall(text, tools)
		return ended || called
	}
	tokens, err := decode(infer.Request{Prompt: prompt, Limit: min(room, e.plan.Settings.Tokens), Observe: digest.Add, Stop: stop})
	if err != nil {
		return Turn{}, err
	}
	text, _ := e.text(tokens)
	return Turn{Text: text, Tokens: tokens, Logits: hex.EncodeToString(digest.Sum())}, nil
}

func (e *localEngine) text(tokens []uint32) (text string, ended bool) {
	ended = slices.Contains(e.ends, tokens[len(tokens)-1])
	if ended {
		tokens = tokens[:len(tokens)-1]
	}
	text, stopped := e.plan.cut(strings.ToValidUTF8(e.tokenizer.Decode(tokens), "\uFFFD"))
	return text, ended || stopped
}
