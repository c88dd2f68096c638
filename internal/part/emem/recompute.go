package emem

import (
	"math"

	"github.com/docket/docket/verify"
)

// recompute runs that rung, and reports whether the record counts only if it passes.
func (c *verification) recompute(r *Record) (finding verify.Finding, required bool) {
	index, err := r.index()
	switch {
	case r.Kind == derivative:
		return c.rederive(r), true
	case err != nil:
		return verify.Failed("%v", err), true
	case index != nil:
		return index.recompute(), true
	}
	return verify.NotRun("the record holds no inputs to compute from"), false
}

// maxULPs is how far emem lets a sum or mean of three or more stray.
const maxULPs = 4

// rederive runs a derivative's operation on its parents, each of which must stand.
func (c *verification) rederive(r *Record) verify.Finding {
	finding := verify.Passed("it is the %s of its %d parents", r.Op, len(r.Parents))
	var values []float64
	for _, cid := range r.Parents {
		parent := c.examineToken(Token{Kind: factToken, ID: cid.String()})
		switch verdict, why := parent.Judge(); verdict {
		case verify.Refused:
			return verify.Failed("parent %s is refused at %.300s", cid, why)
		case verify.Undecided:
			finding = verify.NotRun("parent %s is undecided at %.300s", cid, why)
		default:
			if value, ok := number(parent.record.Value); ok {
				values = append(values, value)
			}
		}
	}
	stated, isNumber := number(r.Value)
	switch n := len(r.Parents); {
	case r.Op != "sum" && r.Op != "mean" && r.Op != "delta":
		return verify.NotRun("only sum, mean and delta can be recomputed, not %.40q", r.Op)
	case finding.Status != verify.Pass:
		return finding
	case !isNumber || len(values) < n:
		return verify.NotRun("only a %s of numbers can be recomputed", r.Op)
	case n == 0 || r.Op == "delta" && n != 2:
		return verify.Failed("a %s cannot have %d parents", r.Op, n)
	}

	var want float64
	for _, value := range values {
		want += value
	}
	switch r.Op {
	case "mean":
		want /= float64(len(values))
	case "delta":
		want = values[1] - values[0]
	}
	for i := 0; i < maxULPs && len(values) >= 3; i++ {
		want = math.Nextafter(want, stated)
	}
	if want != stated {
		return verify.Failed("the value is not the %s of its parents", r.Op)
	}
	return finding
}
