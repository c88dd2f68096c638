package setup

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// editJSON turns a change to a JSON object, which may have comments and
// trailing commas, into an edit of its text.
func editJSON(change func(root node) error) func(string) (string, error) {
	return func(text string) (string, error) {
		source := text
		if strings.TrimSpace(text) == "" {
			source = "{}\n"
		}
		parsed, err := hujson.Parse([]byte(source))
		if err != nil {
			return "", fmt.Errorf("it is not JSON: %s", strings.TrimPrefix(err.Error(), "hujson: "))
		}
		root := node{Value: &parsed, unit: "  "}
		if root.kind() != '{' {
			return "", errors.New("it is not a JSON object")
		}
		if members := parsed.Value.(*hujson.Object).Members; len(members) > 0 {
			if space := members[0].Name.BeforeExtra; bytes.ContainsRune(space, '\n') {
				root.unit = string(space[len(bytes.TrimRight(space, " \t")):])
			}
		}
		if err := change(root); err != nil {
			return "", err
		}
		switch edited := parsed.String(); {
		case edited == source:
			return text, nil
		case strings.Join(strings.Fields(edited), "") == "{}":
			return "", nil
		default:
			return edited, nil
		}
	}
}

// A node is a value in a JSON file, or the lack of one.
type node struct {
	*hujson.Value
	indent, unit string // of the line that it starts on, and of each level
}

func (n node) kind() hujson.Kind {
	if n.Value == nil {
		return 0
	}
	return n.Value.Value.Kind()
}

func (n node) text() string {
	if n.kind() != '"' {
		return ""
	}
	return n.Value.Value.(hujson.Literal).String()
}

// setText changes a string. If it says that already, its spelling stays.
func (n node) setText(text string) {
	if n.text() != text {
		n.Value.Value = hujson.String(text)
	}
}

// children returns the members of an object with their names, or the elements
// of an array.
func (n node) children() (names []string, values []node) {
	switch n.kind() {
	case '{':
		members := n.Value.Value.(*hujson.Object).Members
		for i := range members {
			names = append(names, node{Value: &members[i].Name}.text())
			values = append(values, node{&members[i].Value, n.indent + n.unit, n.unit})
		}
	case '[':
		elements := n.Value.Value.(*hujson.Array).Elements
		for i := range elements {
			names = append(names, "")
			values = append(values, node{&elements[i], n.indent + n.unit, n.unit})
		}
	}
	return names, values
}

// member returns the last member of that name, which is the one that clients use.
func (n node) member(name string) (found node) {
	names, values := n.children()
	for i := range names {
		if names[i] == name {
			found = values[i]
		}
	}
	return found
}

func named(name string) func(string, node) bool {
	return func(other string, _ node) bool { return other == name }
}

// emptiedOf removes the children that pass a test. It reports whether there were any,
// and n now holds neither children nor comments.
func (n node) emptiedOf(test func(name string, child node) bool) bool {
	if !n.removeIf(test) {
		return false
	}
	return len(strings.Join(strings.Fields(hujson.Value{Value: n.Value.Value}.String()), "")) == len("{}")
}

// ensure returns a member, which it adds if it is missing.
func (n node) ensure(name string, initial any, kind hujson.Kind) (node, error) {
	if n.member(name).Value == nil {
		n.append(name, initial)
	}
	if member := n.member(name); member.kind() == kind {
		return member, nil
	}
	return node{}, fmt.Errorf("its %q does not begin with %c", name, kind)
}

// append adds a member to an object or an element to an array, on a new line.
func (n node) append(name string, value any) {
	inner := n.indent + n.unit
	text, _ := json.MarshalIndent(value, inner, n.unit) // our own types, which always encode
	added, _ := hujson.Parse(text)
	// Comments before the closing bracket stay with the lines above them.
	newLine := func(closing *hujson.Extra) hujson.Extra {
		comments := bytes.TrimRight(*closing, " \t\n")
		*closing = hujson.Extra("\n" + n.indent)
		return slices.Concat(comments, []byte("\n"+inner))
	}
	switch container := n.Value.Value.(type) {
	case *hujson.Object:
		added.BeforeExtra = hujson.Extra(" ")
		key := hujson.Value{BeforeExtra: newLine(&container.AfterExtra), Value: hujson.String(name)}
		container.Members = append(container.Members, hujson.ObjectMember{Name: key, Value: added})
	case *hujson.Array:
		added.BeforeExtra = newLine(&container.AfterExtra)
		container.Elements = append(container.Elements, added)
	}
}

// removeIf removes the children that pass a test, but not the comments above
// them, and reports whether there were any.
func (n node) removeIf(test func(name string, child node) bool) (removed bool) {
	names, values := n.children()
	for i := len(names) - 1; i >= 0; i-- {
		if !test(names[i], values[i]) {
			continue
		}
		removed = true
		var above hujson.Extra
		var below *hujson.Extra
		switch container := n.Value.Value.(type) {
		case *hujson.Object:
			above, below = container.Members[i].Name.BeforeExtra, &container.AfterExtra
			container.Members = slices.Delete(container.Members, i, i+1)
			if i < len(container.Members) {
				below = &container.Members[i].Name.BeforeExtra
			}
		case *hujson.Array:
			above, below = container.Elements[i].BeforeExtra, &container.AfterExtra
			container.Elements = slices.Delete(container.Elements, i, i+1)
			if i < len(container.Elements) {
				below = &container.Elements[i].BeforeExtra
			}
		}
		if comments := bytes.TrimRight(above, " \t\n"); len(comments) > 0 {
			*below = slices.Concat(comments, []byte("\n"), bytes.TrimPrefix(*below, []byte("\n")))
		}
	}
	return removed
}
