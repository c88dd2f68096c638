package handoff

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/internal/part/claim"
	"github.com/docket/docket/internal/part/fact"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// Trace follows the links between records, breadth first, and checks each record
// that it finds.
func Trace(ctx context.Context, session *core.Session, req api.TraceRequest) (*api.TraceResult, error) {
	switch {
	case req.Depth < 0 || req.Limit < 0:
		return nil, errors.New("a depth or a limit cannot be negative")
	case req.Reverse && (req.Proof != nil || req.ProofSource != ""):
		return nil, errors.New("a proof does not show what depends on a record: a reverse trace needs the ledger")
	case req.Limit == 0:
		req.Limit = 1000
	}
	return core.Examine(ctx, session, req.CheckOptions, func(x *core.Examination) (*api.TraceResult, error) {
		return trace(x, req)
	})
}

func trace(x *core.Examination, req api.TraceRequest) (*api.TraceResult, error) {
	if req.Token == (record.Token{}) && x.Proof != nil && len(x.Proof.About) == 1 {
		req.Token = x.Proof.About[0]
	}
	if req.Token == (record.Token{}) {
		return nil, errors.New("name the token to trace")
	}
	if _, _, err := x.Evidence.Entry(req.Token.ID); err != nil && !errors.Is(err, verify.ErrErased) {
		return nil, fmt.Errorf("%s: %w", req.Token, err)
	}
	result := &api.TraceResult{Edges: []api.TraceEdge{}}
	tokens, listed := []record.Token{req.Token}, map[record.ID]bool{req.Token.ID: true}
	level, followed := []record.ID{req.Token.ID}, map[record.ID]bool{req.Token.ID: true}
	walk := claim.NewWalk(x, req.At)
	for depth := 1; len(level) > 0; depth++ {
		var next []record.ID
		for _, id := range level {
			edges, err := edgesAt(x, walk, id, req.Reverse, req.Limit)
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
					listed[far] = true
					tokens = append(tokens, record.Token{ID: far})
				}
				result.Edges = append(result.Edges, e)
				if !followed[far] && e.Relation != "supersedes" {
					followed[far] = true
					next = append(next, far)
				}
			}
		}
		level = next
	}
	for _, checked := range x.Describe(tokens...) {
		result.Nodes = append(result.Nodes, nodeOf(checked))
	}
	return result, nil
}

// edgesAt returns the edges that leave a record or, in reverse, that reach it.
func edgesAt(x *core.Examination, walk *claim.Walk, id record.ID, reverse bool, limit int) (edges []api.TraceEdge, err error) {
	// If the record cannot be read, its node says why.
	if s, unread := x.Unchecked(id); unread == nil {
		if edges, err = walk.Neighbours(s, reverse); err == nil && !reverse {
			links, err := walk.Links(s, fact.EdgesOf(s))
			return append(links, edges...), err
		}
	}
	if !reverse || err != nil {
		return nil, err
	}
	seen := map[record.ID]bool{}
	for _, rel := range []ledger.Rel{ledger.ByInputs, ledger.ByRefs, ledger.BySupersedes} {
		for s, err := range x.View.Citing(id, rel) {
			if err != nil || len(seen) > limit {
				return edges, err
			}
			if !seen[s.ID] {
				seen[s.ID] = true
				links, err := walk.Links(s, fact.EdgesOf(s))
				if err != nil {
					return nil, err
				}
				edges = append(edges, slices.DeleteFunc(links, func(e api.TraceEdge) bool { return e.To != id })...)
			}
		}
	}
	return edges, nil
}

func nodeOf(checked verify.Result) api.TraceNode {
	node := api.TraceNode{
		Token: checked.Token, Outcome: checked.Outcome, Subject: checked.Subject, Property: checked.Property,
		Value: checked.Value, Unit: checked.Unit, Absent: checked.Absent, ValidTime: checked.Time,
	}
	node.Verdict, node.Reason = checked.Unasked()
	if r := checked.Record; r != nil {
		body := fact.Summarize(r)
		node.Method, node.Source, node.Select, node.Expr, node.Remarks = r.Method, body.Source, body.Select, body.Expr, fact.Remarks(r)
	}
	return node
}
