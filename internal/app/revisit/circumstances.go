package revisit

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/docket/docket/internal/compute/memory"
	"github.com/docket/docket/internal/part/earth"
	"github.com/docket/docket/internal/part/earth/sensing"
	"github.com/docket/docket/internal/part/emem"
	"github.com/docket/docket/internal/part/fact"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
)

// circumstances returns how a value came to be. Those of a derived value are its
// formulas and those of all that it rests on, so that a provider that changed
// several derivations ago still shows.
func circumstances(x *fact.Examiner, s *ledger.Stored) (memory.Circumstances, error) {
	var leaves []memory.Circumstances
	var formulas []string
	seen := map[record.ID]bool{s.ID: true}
	for queue := []*ledger.Stored{s}; len(queue) > 0; queue = queue[1:] {
		r := queue[0].Record
		if len(r.Inputs) == 0 || r.Kind != fact.KindDerivation && r.Kind != fact.KindBundle {
			c, err := circumstancesOf(r)
			if r == s.Record || err != nil {
				return c, err
			}
			leaves = append(leaves, c)
			continue
		}
		if expr := fact.Summarize(r).Expr; expr != "" {
			formulas = append(formulas, expr)
		}
		for _, id := range r.Inputs {
			if seen[id] {
				continue
			}
			input, err := x.Unchecked(id)
			if err != nil {
				return memory.Circumstances{}, fmt.Errorf("%s rests on %w", s.Token(), err)
			}
			seen[id] = true
			queue = append(queue, input)
		}
	}
	c := memory.Combine(leaves)
	slices.Sort(formulas)
	c.Encoder = strings.TrimSuffix(strings.Join(slices.Compact(formulas), "; ")+" over "+c.Encoder, " over ")
	return c, nil
}

func circumstancesOf(r *record.Record) (memory.Circumstances, error) {
	if r.Kind == emem.Kind {
		return emem.Circumstances(r)
	}
	c := memory.Circumstances{When: r.Time.String(), Place: r.Subject, Encoder: r.Method}
	if !fact.Dated(r) && len(r.Sources) > 0 {
		c.Bytes = fmt.Sprint(r.Sources)
	}
	if sensing.Is(r) {
		o, err := sensing.Parse(r)
		if err != nil {
			return c, err
		}
		return earth.Circumstances(o, c), nil
	}

	c.Provider, c.Part = fact.Provider(r), fact.PartRead(r)
	if r.Property != fact.Summarize(r).Select {
		c.Provider = r.Property + " " + c.Provider
	}
	var body fact.Body
	_ = r.DecodeBody(&body) // another part's record has no options
	for _, option := range slices.Sorted(maps.Keys(body.Options)) {
		c.Encoder += " " + option + "=" + body.Options[option]
	}
	return c, nil
}
