package imports

import (
	"github.com/docket/docket/internal/part/claim/merge"
	"github.com/docket/docket/record"
)

// The predicates of a memory file's entities.
const (
	typePredicate        = "type"
	observationPredicate = "observation"
)

// memoryOps returns the claims of an entity or a relation.
//
// An entity's observations, and its relations of one type, stand side by side.
// Each gets its own value as a context, which says so under any contract.
func memoryOps(line object, namespace string) []merge.Op {
	say := func(subject, predicate, value, contextName string) merge.Op {
		c := &merge.Claim{
			Key:   merge.Key{Namespace: namespace, Subject: subject, Predicate: predicate},
			Value: record.Text(value), Kind: merge.Fact, Valid: merge.Always(), Confidence: 1,
		}
		if contextName != "" {
			c.Context = merge.Context{contextName: c.Value}
		}
		return c
	}
	switch kind := line.text("type"); kind {
	case "entity":
		name := line.required("name")
		ops := []merge.Op{say(name, typePredicate, line.text("entityType"), "")}
		for _, observation := range line.texts("observations") {
			ops = append(ops, say(name, observationPredicate, observation, "item"))
		}
		return ops
	case "relation":
		return []merge.Op{say(line.required("from"), line.required("relationType"), line.required("to"), "item")}
	default:
		line.fail("the type %.40q is not entity or relation", kind)
		return nil
	}
}
