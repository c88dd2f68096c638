package imports

import (
	"fmt"

	"github.com/docket/docket/internal/part/claim/canon"
	"github.com/docket/docket/internal/part/claim/merge"
	"github.com/docket/docket/record"
)

// An object is a JSON object being taken apart. Its methods return a zero value
// for a member of the wrong type, and keep the first such problem of the line.
type object struct {
	members map[string]any
	path    string
	problem *error
}

func (o object) fail(format string, args ...any) {
	if *o.problem == nil {
		*o.problem = fmt.Errorf(format, args...)
	}
}

// member returns a member of type T, or its zero value if it is null or absent.
func member[T any](o object, name, want string) T {
	v, ok := o.members[name].(T)
	if !ok && o.members[name] != nil {
		o.fail("%s%s is not %s", o.path, name, want)
	}
	return v
}

func (o object) text(name string) string { return member[string](o, name, "a string") }

func (o object) required(name string) string {
	text := o.text(name)
	if text == "" {
		o.fail("%s%s is missing or empty", o.path, name)
	}
	return text
}

func (o object) object(name string) object {
	return object{member[map[string]any](o, name, "an object"), o.path + name + ".", o.problem}
}

func (o object) texts(name string) []string {
	var texts []string
	for _, item := range member[[]any](o, name, "a list") {
		text, ok := item.(string)
		if !ok {
			o.fail("%s%s is not a list of strings", o.path, name)
		}
		texts = append(texts, text)
	}
	return texts
}

func (o object) names(name string) []merge.Ref {
	var refs []merge.Ref
	for _, text := range o.texts(name) {
		refs = append(refs, merge.Named(text))
	}
	return refs
}

// value returns a member with its numbers as StateFuse holds them.
func (o object) value(name string) record.Value {
	member, ok := o.members[name]
	if !ok {
		o.fail("%s%s is missing", o.path, name)
	}
	value, err := record.ParseValue(canon.Append(nil, member))
	if err != nil {
		o.fail("%s%s holds a number beyond the range of float64", o.path, name)
	}
	return value
}

// objectValue returns a member that is an object, or nothing if that is empty.
func (o object) objectValue(name string) record.Value {
	if len(o.object(name).members) == 0 {
		return ""
	}
	return o.value(name)
}
