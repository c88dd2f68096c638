package fact

import (
	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
)

// EdgesOf returns a record's links. Those of a kind with no case here have the
// names of the envelope's fields.
func EdgesOf(s *ledger.Stored) (edges []api.TraceEdge) {
	link := func(relation string, ids []record.ID) {
		for _, id := range ids {
			edges = append(edges, api.TraceEdge{From: s.ID, To: id, Relation: relation})
		}
	}
	link("input", s.Inputs)
	link("cites", s.Refs)
	link("supersedes", s.Supersedes)

	switch inputs := edges[:len(s.Inputs)]; s.Kind {
	case KindDerivation:
		if body := (Derivation{}); s.DecodeBody(&body) == nil && len(body.Names) == len(inputs) {
			for i := range inputs {
				inputs[i].Name = body.Names[i]
			}
		}
	case KindBundle:
		for i := range inputs {
			inputs[i].Relation = "member"
		}
	case KindState:
		var body State
		_ = s.DecodeBody(&body) // the ladder refuses one that is malformed
		for i := range edges {
			if edges[i].To == body.Previous && edges[i].Relation != "supersedes" {
				edges[i].Relation = "previous"
			}
		}
	}
	return edges
}
