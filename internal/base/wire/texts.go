package wire

import "github.com/fxamacker/cbor/v2"

// EachText calls visit with every text string in a map that [Check] has accepted, keys included.
// The field is the key of the map's own entry that the text is under, and the name is the
// nearest key. Both are empty for a key. The texts are parts of one copy of data.
func EachText(data []byte, visit func(field, name, text string)) {
	w := textWalk{text: string(data), visit: visit}
	w.item(data, "", "")
}

type textWalk struct {
	text  string
	visit func(field, name, text string)
}

// item walks the first item of data, and returns it if it is text, and what follows it.
func (w *textWalk) item(data []byte, field, name string) (text string, rest []byte) {
	if len(data) > 0 && (data[0] == falseByte || data[0] == trueByte) {
		return "", data[1:]
	}
	major, n, rest, err := head(data)
	if err != nil || major <= negative || n > uint64(len(rest)) {
		return "", rest
	}
	if major == textString {
		text = w.text[len(w.text)-len(rest):][:n]
		w.visit(field, name, text)
	}
	if major <= textString {
		return text, rest[n:]
	}
	for range n {
		if major == mapping {
			name, rest = w.item(rest, "", "")
		}
		if field == "" {
			_, rest = w.item(rest, name, name)
		} else {
			_, rest = w.item(rest, field, name)
		}
	}
	return "", rest
}

// ReplaceTexts returns a map with the result of replace for each text under one of its fields.
func ReplaceTexts(data []byte, field string, replace func(string) string) ([]byte, error) {
	var fields map[string]cbor.RawMessage
	var value any
	if err := Decode(data, &fields); err != nil {
		return nil, err
	}
	if err := Decode(fields[field], &value); err != nil {
		return nil, err
	}
	replaced, err := Encode(replaceTexts(value, replace))
	if err != nil {
		return nil, err
	}
	fields[field] = replaced
	return Encode(fields)
}

func replaceTexts(value any, replace func(string) string) any {
	switch value := value.(type) {
	case string:
		return replace(value)
	case []any:
		for i := range value {
			value[i] = replaceTexts(value[i], replace)
		}
	case map[any]any:
		for key := range value {
			value[key] = replaceTexts(value[key], replace)
		}
	}
	return value
}
