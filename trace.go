package docket

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/docket/docket/internal/part/fact"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// A TraceRequest asks for the graph of what a record rests on.
type TraceRequest struct {
	Token record.Token `json:"token"`
	// Reverse asks instead for what depends on it, which takes a ledger.
	Reverse bool `json:"reverse,omitempty"`
	// At is the time at which claims must hold for their values to be followed. The default is now.
	At record.When `json:"at,omitzero"`
	// Depth is how many edges to follow from the token. The default is all.
	Depth int `json:"depth,omitempty"`
	// Limit is the most nodes to return. The default is 1,000.
	Limit int `json:"limit,omitempty"`
	CheckOptions
}

// A TraceResult is a graph of records. Its first node is the one asked about.
type TraceResult struct {
	Nodes []TraceNode `json:"nodes"`
	Edges []TraceEdge `json:"edges"`
	// Truncated says that the depth or the limit left something out.
	Truncated bool `json:"truncated,omitempty"`
}

// A TraceNode is a record, with its verdict. What it says is withheld, as by
// [Docket.Check], if it is refused or undecided.
type TraceNode struct {
	Token   record.Token   `json:"token"`
	Verdict verify.Verdict `json:"verdict"`
	Reason  string         `json:"reason,omitempty"`

	Subject   string       `json:"subject,omitempty"`
	Property  string       `json:"property,omitempty"`
	Value     record.Value `json:"value,omitempty"`
	Unit      string       `json:"unit,omitempty"`
	Absent    string       `json:"absent,omitempty"`
	ValidTime *record.Time `json:"valid_time,omitempty"`
	Method    string       `json:"method,omitempty"`
	Source    string       `json:"source,omitempty"`
	Select    string       `json:"select,omitempty"`
	Expr      string       `json:"expr,omitempty"`
	// Remarks are its author's: a purpose, an extent, a note, open questions.
	Remarks []string `json:"remarks,omitempty"`
}

// A TraceEdge says that one record names another. It points the same way in a
// reverse trace.
type TraceEdge struct {
	From record.ID `json:"from"`
	To   record.ID `json:"to"`
	// Relation is "input", "member", "previous", "cites", "supersedes" or, from a
	// claim to the record or to the claims about the subject that it names, "value".
	Relation string `json:"relation"`
	// Name is what a formula calls the input, or the predicate of a claim's value.
	Name string `json:"name,omitempty"`
}

// Trace follows the links between records, breadth first, and checks each record
// that it finds. It shows what was superseded, and does not go on from there.
func (d *Docket) Trace(ctx context.Context, req TraceRequest) (result *TraceResult, err error) {
	switch {
	case req.Depth < 0 || req.Limit < 0:
		return nil, errors.New("a depth or a limit cannot be negative")
	case req.Reverse && (req.Proof != nil || req.ProofSource != ""):
		return nil, errors.New("a proof does not show what depends on a record: a reverse trace needs the ledger")
	case req.Limit == 0:
		req.Limit = 1000
	}
	err = d.examine(ctx, req.CheckOptions, func(x *examination) (err error) {
		result, err = x.trace(req)
		return err
	})
	return result, err
}

func (x *examination) trace(req TraceRequest) (*TraceResult, error) {
	if req.Token == (record.Token{}) && x.proof != nil && len(x.proof.About) == 1 {
		req.Token = x.proof.About[0]
	}
	if req.Token == (record.Token{}) {
		return nil, errors.New("name the token to trace")
	}
	if _, _, err := x.evidence.Entry(req.Token.ID); err != nil && !errors.Is(err, verify.ErrErased) {
		return nil, fmt.Errorf("%s: %w", req.Token, err)
	}
	result := &TraceResult{Edges: []TraceEdge{}}
	tokens, listed := []record.Token{req.Token}, map[record.ID]bool{req.Token.ID: true}
	level, followed := []record.ID{req.Token.ID}, map[record.ID]bool{req.Token.ID: true}
	walk := &claimWalk{x: x, at: req.At}
	for depth := 1; len(level) > 0; depth++ {
		var next []record.ID
		for _, id := range level {
			edges, err := x.edgesAt(walk, id, req.Reverse, req.Limit)
			if err != nil {
				return nil, err
			}
			for _, e := range edges {
				far := e.To
				if req.Reverse {
					far = e.From
				}
				if !listed[far] {
					if len(tokens) == req.Limit || req.Depth > 0 && depth > req.Depth {
						result.Truncated = true
						continue
					}
					listed[far], tokens = true, append(tokens, record.Token{ID: far})
				}
				if result.Edges = append(result.Edges, e); !followed[far] && e.Relation != "supersedes" {
					followed[far], next = true, append(next, far)
				}
			}
		}
		level = next
	}
	for _, checked := range x.check(questions(verify.Question{}, tokens)).Results {
		result.Nodes = append(result.Nodes, nodeOf(checked))
	}
	return result, nil
}

// edgesAt returns the edges that leave a record or, in reverse, that reach it.
func (x *examination) edgesAt(walk *claimWalk, id record.ID, reverse bool, limit int) (edges []TraceEdge, err error) {
	// If the record cannot be read, its node says why.
	if s, unread := x.unchecked(id); unread == nil {
		if edges, err = walk.neighbours(s, reverse); err == nil && !reverse {
			links, err := walk.links(s)
			return append(links, edges...), err
		}
	}
	if !reverse || err != nil {
		return nil, err
	}
	seen := map[record.ID]bool{}
	for _, rel := range []ledger.Rel{ledger.ByInputs, ledger.ByRefs, ledger.BySupersedes} {
		for s, err := range x.view.Citing(id, rel) {
			if err != nil || len(seen) > limit {
				return edges, err
			}
			if !seen[s.ID] {
				seen[s.ID] = true
				links, err := walk.links(s)
				if err != nil {
					return nil, err
				}
				edges = append(edges, slices.DeleteFunc(links, func(e TraceEdge) bool { return e.To != id })...)
			}
		}
	}
	return edges, nil
}

// unchecked returns the record with an id, whoever signed it.
func (x *examination) unchecked(id record.ID) (*ledger.Stored, error) {
	if x.view != nil {
		return x.view.Get(id)
	}
	entry, _, err := x.evidence.Entry(id)
	if err != nil {
		return nil, err
	}
	if record.IDOf(entry.Bytes) != id {
		return nil, errors.New("the bytes are not the ones that the token names")
	}
	r, err := record.Parse(entry.Bytes)
	return &ledger.Stored{Record: r, ID: id}, err
}

// edgesOf returns a record's links. Those of a kind with no case here have the
// names of the envelope's fields.
func edgesOf(s *ledger.Stored) (edges []TraceEdge) {
	link := func(relation string, ids []record.ID) {
		for _, id := range ids {
			edges = append(edges, TraceEdge{From: s.ID, To: id, Relation: relation})
		}
	}
	link("input", s.Inputs)
	link("cites", s.Refs)
	link("supersedes", s.Supersedes)

	switch inputs := edges[:len(s.Inputs)]; s.Kind {
	case fact.KindDerivation:
		if body := (fact.Derivation{}); s.DecodeBody(&body) == nil && len(body.Names) == len(inputs) {
			for i := range inputs {
				inputs[i].Name = body.Names[i]
			}
		}
	case fact.KindBundle:
		for i := range inputs {
			inputs[i].Relation = "member"
		}
	case fact.KindState:
		var body fact.State
		_ = s.DecodeBody(&body) // the ladder refuses one that is malformed
		for i := range edges {
			if edges[i].To == body.Previous && edges[i].Relation != "supersedes" {
				edges[i].Relation = "previous"
			}
		}
	}
	return edges
}

func nodeOf(checked verify.Result) TraceNode {
	node := TraceNode{
		Token: checked.Token, Verdict: checked.Verdict, Reason: checked.Reason, Subject: checked.Subject, Property: checked.Property,
		Value: checked.Value, Unit: checked.Unit, Absent: checked.Absent, ValidTime: checked.Time,
	}
	if r := checked.Record; r != nil {
		body := fact.Summarize(r)
		node.Method, node.Source, node.Select, node.Expr, node.Remarks = r.Method, body.Source, body.Select, body.Expr, fact.Remarks(r)
	}
	return node
}
