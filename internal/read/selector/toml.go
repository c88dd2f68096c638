package selector

import (
	"errors"
	"fmt"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// readTOML builds the tree from the syntax, since decoding would round numbers.
// It decodes as well, because only that checks for keys defined twice.
func readTOML(text string) (any, error) {
	root := map[string]any{}
	current, depth := root, 0
	var parser unstable.Parser
	parser.Reset([]byte(text))
	for parser.NextExpression() {
		var err error
		switch expression := parser.Expression(); expression.Kind {
		case unstable.KeyValue:
			err = setTOML(current, expression, depth)
		case unstable.Table, unstable.ArrayTable:
			var name string
			if current, name, depth, err = parentTOML(root, expression, 0); err != nil {
				break
			}
			if expression.Kind == unstable.ArrayTable {
				tables, _ := current[name].([]any)
				current[name] = append(tables, map[string]any{})
			}
			current = enterTOML(current, name)
		}
		if err != nil {
			return nil, err
		}
	}
	var decoded map[string]any
	err := toml.Unmarshal([]byte(text), &decoded)
	if located, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := located.Position()
		return nil, fmt.Errorf("line %d: %w", line, err)
	}
	return root, errors.Join(err, parser.Error())
}

// enterTOML returns the named table, or the last of the named array of tables,
// and makes one if there is neither.
func enterTOML(parent map[string]any, name string) map[string]any {
	child := parent[name]
	if tables, ok := child.([]any); ok && len(tables) > 0 {
		child = tables[len(tables)-1]
	}
	table, ok := child.(map[string]any)
	if !ok {
		table = map[string]any{}
		parent[name] = table
	}
	return table
}

// parentTOML follows node's dotted key from table up to its last name.
func parentTOML(table map[string]any, node *unstable.Node, depth int) (parent map[string]any, name string, reached int, err error) {
	for key := node.Key(); key.Next(); {
		depth++
		if depth > maxDepth {
			return nil, "", 0, errTooDeep
		}
		name = string(key.Node().Data)
		if !key.IsLast() {
			table = enterTOML(table, name)
		}
	}
	return table, name, depth, nil
}

func setTOML(table map[string]any, pair *unstable.Node, depth int) error {
	parent, name, depth, err := parentTOML(table, pair, depth)
	if err == nil {
		parent[name], err = valueTOML(pair.Value(), depth)
	}
	return err
}

func valueTOML(node *unstable.Node, depth int) (any, error) {
	if depth > maxDepth {
		return nil, errTooDeep
	}
	switch node.Kind {
	case unstable.Bool:
		return string(node.Data) == "true", nil
	case unstable.Integer, unstable.Float:
		return numberOf(string(node.Data)), nil
	case unstable.Array:
		array := []any{}
		for children := node.Children(); children.Next(); {
			element, err := valueTOML(children.Node(), depth+1)
			if err != nil {
				return nil, err
			}
			array = append(array, element)
		}
		return array, nil
	case unstable.InlineTable:
		table := map[string]any{}
		for children := node.Children(); children.Next(); {
			if err := setTOML(table, children.Node(), depth); err != nil {
				return nil, err
			}
		}
		return table, nil
	}
	return string(node.Data), nil // strings, and dates as they are written
}
