package infer

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strings"

	"github.com/docket/docket/internal/compute/infer/bpe"
)

const (
	chatStart = "<|im_start|>"
	chatEnd   = "<|im_end|>"
)

// A Chat frames a conversation in ChatML, the format of SmolLM2-Instruct. The
// frame is inserted by id, so no text inside a message can imitate it.
type Chat struct {
	tokenizer *bpe.Tokenizer
	start     uint32
	// End is the token that ends a message.
	End uint32
}

// Chat returns the model's chat format, or an error if it is not ChatML.
func (m *Model) Chat() (*Chat, error) {
	tokenizer, err := m.Tokenizer()
	if err != nil {
		return nil, err
	}
	if m.IsChat() && (!strings.Contains(m.template, chatStart) || !strings.Contains(m.template, chatEnd)) {
		return nil, fmt.Errorf("a chat format other than ChatML is not supported: the chat template lacks %s or %s", chatStart, chatEnd)
	}
	start, hasStart := tokenizer.Special(chatStart)
	end, hasEnd := tokenizer.Special(chatEnd)
	if !hasStart || !hasEnd {
		return nil, fmt.Errorf("a chat format other than ChatML is not supported: the tokenizer lacks %s or %s", chatStart, chatEnd)
	}
	return &Chat{tokenizer: tokenizer, start: start, End: end}, nil
}

// Message appends a whole message.
func (c *Chat) Message(ids []uint32, role, content string) []uint32 {
	return c.Close(c.tokenizer.Encode(append(ids, c.start), role+"\n"+content))
}

// Reply appends the opening of the assistant's message, for the model to continue.
func (c *Chat) Reply(ids []uint32) []uint32 {
	return c.tokenizer.Encode(append(ids, c.start), "assistant\n")
}

// Close ends the open message, whether or not the model has ended it itself.
func (c *Chat) Close(ids []uint32) []uint32 {
	if ids[len(ids)-1] != c.End {
		ids = append(ids, c.End)
	}
	return c.tokenizer.Encode(ids, "\n")
}

// IsChat reports whether the model was published with a chat template.
func (m *Model) IsChat() bool { return m.template != "" }

// DefaultSystem returns the system message that the model's template supplies
// when a conversation has none, or "". The template is searched, never run.
func (m *Model) DefaultSystem() string {
	template := strings.NewReplacer(`\n`, "\n", `\'`, `'`, `\"`, `"`).Replace(m.template)
	message := regexp.MustCompile(regexp.QuoteMeta(chatStart) + `system\n([^{<]+)` + regexp.QuoteMeta(chatEnd))
	concatenation := regexp.MustCompile(`['"]\s*[+~]`)
	for _, match := range message.FindAllStringSubmatch(template, -1) {
		if !concatenation.MatchString(match[1]) {
			return match[1]
		}
	}
	return ""
}

func readTemplate(folder fs.FS) (string, error) {
	if template, err := fs.ReadFile(folder, TemplateFile); !errors.Is(err, fs.ErrNotExist) {
		return string(template), err
	}
	data, err := fs.ReadFile(folder, ChatFile)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	var settings struct {
		Template any `json:"chat_template"` // a string, or a list of named ones
	}
	if err := json.Unmarshal(data, &settings); err != nil {
		return "", fmt.Errorf("%s: %w", ChatFile, err)
	}
	if settings.Template == nil {
		return "", nil
	}
	return fmt.Sprint(settings.Template), nil
}
