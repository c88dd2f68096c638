package mcp

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/docket/docket/record"
)

// Limits on an answer, in bytes unless they count items.
const (
	maxAnswer    = 32 << 10
	maxPage      = 8 << 10
	maxPageItems = 20
	maxValue     = 500 // of one value among others
)

// page returns the items from an offset on, up to the limits of a page. It also returns
// the offset of the next page, which is 0 if there is none.
func page[T any](items []T, offset int) (some []T, next int) {
	items = items[min(max(offset, 0), len(items)):]
	some = []T{}
	size := 0
	for _, item := range items {
		encoded, _ := json.Marshal(item) // an error shows when the answer is encoded
		size += len(encoded)
		if len(some) == maxPageItems || size > maxPage && len(some) > 0 {
			return some, max(offset, 0) + len(some)
		}
		some = append(some, item)
	}
	return some, 0
}

// firstPage returns the first [page] of a list whose rest an answer does not offer.
func firstPage[T any](items []T) []T {
	some, _ := page(items, 0)
	return some
}

// A shown is a value in an answer: the whole of it, or else a part of its JSON
// text under another name, so that a part is never taken for the whole.
type shown struct {
	Value record.Value `json:"value,omitempty"`
	Part  string       `json:"value_part,omitempty"`
	Size  int          `json:"value_bytes,omitempty"`
}

// show returns a value for a list.
func show(v record.Value) shown {
	s, _ := showFrom(v, 0, maxValue)
	return s
}

// showFrom returns up to limit bytes of a value, and the offset of the rest.
func showFrom(v record.Value, offset, limit int) (s shown, next int) {
	if offset <= 0 && len(v) <= limit {
		return shown{Value: v}, 0
	}
	offset = min(max(offset, 0), len(v))
	part := clip(string(v[offset:]), limit)
	if offset+len(part) < len(v) {
		next = offset + len(part)
	}
	return shown{Part: part, Size: len(v)}, next
}

// clip returns up to limit bytes of text, and no part of a character.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit]
}

// result gives an answer both as text and as structured content, since clients
// differ in which they show to the model.
func result(answer any, err error) *sdk.CallToolResult {
	var text strings.Builder
	if err == nil {
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false)
		err = encoder.Encode(answer)
	}
	if err == nil && text.Len() > maxAnswer {
		err = fmt.Errorf("the call succeeded, but its answer of %d bytes is over the limit of %d; ask for less", text.Len(), maxAnswer)
	}
	var structured json.RawMessage
	if err == nil {
		structured, err = quoteLongNumbers(text.String())
	}
	if err != nil {
		return &sdk.CallToolResult{IsError: true, Content: []sdk.Content{&sdk.TextContent{Text: clip(err.Error(), maxPage)}}}
	}
	content := &sdk.TextContent{Text: strings.TrimSpace(text.String())}
	return &sdk.CallToolResult{StructuredContent: structured, Content: []sdk.Content{content}}
}

// quoteLongNumbers turns into strings the numbers that a client would round by
// reading them as float64.
func quoteLongNumbers(text string) (json.RawMessage, error) {
	var quoted bytes.Buffer
	in := jsontext.NewDecoder(strings.NewReader(text))
	out := jsontext.NewEncoder(&quoted)
	for {
		item, err := in.ReadToken()
		if errors.Is(err, io.EOF) {
			return bytes.TrimSpace(quoted.Bytes()), nil
		}
		if err != nil {
			return nil, err
		}
		if item.Kind() == '0' {
			number := item.String()
			float, err := strconv.ParseFloat(number, 64)
			if err != nil || !record.Value(number).Equal(record.Value(strconv.FormatFloat(float, 'e', -1, 64))) {
				item = jsontext.String(number)
			}
		}
		if err := out.WriteToken(item); err != nil {
			return nil, err
		}
	}
}
