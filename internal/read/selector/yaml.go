package selector

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxAliased bounds the nodes that aliases may add to a YAML file. Long text
// counts as a node for each bytesPerNode.
const maxAliased, bytesPerNode = 1_000_000, 256

// readYAML reads a file of one document as that document, and a file of
// several as an array of them.
func readYAML(text string) (any, error) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var documents []any
	var reader yamlReader
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		root := document.Content[0]
		if root.ShortTag() == "!!null" && root.Value == "" {
			continue // a stray ---
		}
		tree, err := reader.read(root, 0, false)
		if err != nil {
			return nil, err
		}
		documents = append(documents, tree)
	}
	switch len(documents) {
	case 0:
		return map[string]any{}, nil
	case 1:
		return documents[0], nil
	}
	return documents, nil
}

type yamlReader struct{ aliased int }

func (r *yamlReader) read(node *yaml.Node, depth int, inAlias bool) (any, error) {
	if depth > maxDepth {
		return nil, errTooDeep
	}
	if inAlias {
		r.aliased += 1 + len(node.Value)/bytesPerNode
		if r.aliased > maxAliased {
			return nil, fmt.Errorf("its aliases expand to more than %d nodes", maxAliased)
		}
	}
	switch node.Kind {
	case yaml.AliasNode:
		return r.read(node.Alias, depth, true)
	case yaml.MappingNode:
		return r.readMapping(node, depth, inAlias)
	case yaml.SequenceNode:
		array := make([]any, len(node.Content))
		for i, child := range node.Content {
			var err error
			if array[i], err = r.read(child, depth+1, inAlias); err != nil {
				return nil, err
			}
		}
		return array, nil
	}
	switch tag := node.ShortTag(); {
	case tag == "!!null":
		return nil, nil
	case tag == "!!bool":
		var value bool
		err := node.Decode(&value)
		return value, err
	case tag == "!!int" || tag == "!!float":
		return numberOf(node.Value), nil
	case !strings.HasPrefix(tag, "!!"):
		return tag + " " + node.Value, nil // !Ref name is not the string name
	}
	return node.Value, nil
}

func (r *yamlReader) readMapping(node *yaml.Node, depth int, inAlias bool) (any, error) {
	object := map[string]any{}
	var bases []any
	for i := 0; i+1 < len(node.Content); i += 2 {
		key := node.Content[i]
		if key.Kind == yaml.AliasNode {
			key = key.Alias
		}
		if key.Kind != yaml.ScalarNode {
			return nil, fmt.Errorf("line %d: a key is not plain text", key.Line)
		}
		value, err := r.read(node.Content[i+1], depth+1, inAlias)
		if err != nil {
			return nil, err
		}
		isMerge := key.ShortTag() == "!!merge"
		if _, repeated := object[key.Value]; repeated || isMerge && bases != nil {
			return nil, fmt.Errorf("line %d: the key %.60q is repeated", key.Line, key.Value)
		}
		list, isList := value.([]any)
		switch {
		case isMerge && isList:
			bases = list
		case isMerge:
			bases = []any{value}
		default:
			object[key.Value] = value
		}
	}
	for _, base := range bases {
		members, ok := base.(map[string]any)
		if !ok {
			return nil, fmt.Errorf("line %d: << merges something that is not a mapping", node.Line)
		}
		for name, value := range members {
			if _, overridden := object[name]; !overridden {
				object[name] = value
			}
		}
	}
	return object, nil
}
