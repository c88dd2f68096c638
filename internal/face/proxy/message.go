package proxy

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/docket/docket/record"
)

// metaKey is the member of a result's _meta that holds its token.
const metaKey = "docket/token"

// structuredKey is the member of a tool's structured content that holds its token.
const structuredKey = "docket_token"

// A part is a JSON value within a line, or the lack of one.
type part struct {
	json []byte
	at   int // its offset in the line
}

func (p part) is(kind jsontext.Kind) bool { return jsontext.Value(p.json).Kind() == kind }

// children returns an object's members and their names, or an array's elements.
// It returns nothing for anything else, malformed JSON included. It is as
// lenient as the parsers that servers use, since what they act on must be recorded.
func (p part) children() (names []string, values []part) {
	if !p.is('{') && !p.is('[') {
		return nil, nil
	}
	in := jsontext.NewDecoder(bytes.NewBuffer(p.json), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	_, _ = in.ReadToken() // the bracket that was just seen
	for in.PeekKind() != '}' && in.PeekKind() != ']' {
		if p.is('{') {
			name, err := in.ReadToken()
			if err != nil {
				return nil, nil
			}
			names = append(names, name.String())
		}
		value, err := in.ReadValue()
		if err != nil {
			return nil, nil
		}
		end := int(in.InputOffset())
		values = append(values, part{p.json[end-len(value) : end], p.at + end - len(value)})
	}
	return names, values
}

// members returns an object's members. Of two with one name, the last counts.
func (p part) members() map[string]part {
	names, values := p.children()
	members := make(map[string]part, len(names))
	for i, name := range names {
		members[name] = values[i]
	}
	return members
}

// text returns a string's content, and "" for anything else.
func (p part) text() string {
	text, _ := jsontext.AppendUnquote(nil, p.json)
	return string(text)
}

// key returns one spelling of an id, since a server may write 1.0 back as 1.
func (p part) key() string {
	if id, err := record.ParseValue(p.json); err == nil {
		return string(id.Reduced())
	}
	return string(p.json)
}

// messages returns the JSON-RPC messages in a line: one, or those of a batch.
func messages(line []byte) []map[string]part {
	whole := part{json: line}
	if !whole.is('[') {
		return []map[string]part{whole.members()}
	}
	_, batch := whole.children()
	all := make([]map[string]part, len(batch))
	for i, message := range batch {
		all[i] = message.members()
	}
	return all
}

// An insertion is text to put into a line, which is otherwise left as it is.
type insertion struct {
	at   int
	text string
}

// appending returns the insertion that makes text the last child of an object
// or an array.
func (p part) appending(text string) insertion {
	if len(bytes.TrimSpace(p.json[1:len(p.json)-1])) > 0 {
		text = "," + text
	}
	return insertion{p.at + len(p.json) - 1, text}
}

// tokenInsertions put a token into a result: in _meta for programs, and as a
// last block of content for the model.
func tokenInsertions(result part, members map[string]part, token string, metaOnly bool) []insertion {
	var insertions []insertion
	if content := members["content"]; content.is('[') && !metaOnly {
		insertions = append(insertions, content.appending(`{"type":"text","text":"Recorded as `+token+`"}`))
	}
	member := `"` + metaKey + `":"` + token + `"`
	switch meta := members["_meta"]; {
	case meta.json == nil:
		insertions = append(insertions, result.appending(`"_meta":{`+member+`}`))
	case meta.is('{'):
		// If the server sent a token of its own, parsers take this later one.
		insertions = append(insertions, meta.appending(member))
	}
	return insertions
}

// structuredInsertions put a token into structured content, which is all that some clients show the model.
func structuredInsertions(structured part, token string) []insertion {
	if !structured.is('{') || structured.members()[structuredKey].json != nil {
		return nil
	}
	return []insertion{structured.appending(`"` + structuredKey + `":"` + token + `"`)}
}

// opaqueKeywords can forbid a member in ways that declaring it does not undo.
var opaqueKeywords = []string{
	"$ref", "$dynamicRef", "allOf", "anyOf", "oneOf", "not", "if", "const", "enum",
	"maxProperties", "propertyNames", "patternProperties", "dependencies", "dependentSchemas",
}

// schemaInsertions make a tool's output schema admit the token, since clients refuse a
// result that does not match it. They report false if that cannot be done.
func schemaInsertions(schema part) (insertions []insertion, admits bool) {
	keywords := schema.members()
	properties := keywords["properties"]
	has := func(keyword string) bool { return keywords[keyword].json != nil }
	const declaration = `"` + structuredKey + `":{"type":"string"}`
	switch {
	case slices.ContainsFunc(opaqueKeywords, has) || properties.members()[structuredKey].json != nil:
		return nil, false
	case !has("additionalProperties") && !has("unevaluatedProperties"):
		return nil, true
	case properties.json == nil:
		return []insertion{schema.appending(`"properties":{` + declaration + `}`)}, true
	case properties.is('{'):
		return []insertion{properties.appending(declaration)}, true
	}
	return nil, false
}

func insert(line []byte, insertions []insertion) []byte {
	if len(insertions) == 0 {
		return line
	}
	slices.SortFunc(insertions, func(a, b insertion) int { return a.at - b.at })
	edited := make([]byte, 0, len(line)+256*len(insertions))
	done := 0
	for _, in := range insertions {
		edited = append(edited, line[done:in.at]...)
		edited = append(edited, in.text...)
		done = in.at
	}
	return append(edited, line[done:]...)
}
