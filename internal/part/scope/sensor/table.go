package sensor

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// costs holds what one line costs, in bits, against each anchor.
type costs [Size]uint16

// A table gathers distinct lines, and then prices them all in one pass over the
// anchors, since indexing an anchor takes longer than pricing a commit with it.
type table struct {
	rows    map[string]*costs
	queries []query
	order   []*costs
}

// row returns where a line's costs will be once fill has run.
func (t *table) row(line string) *costs {
	if t.rows == nil {
		t.rows = map[string]*costs{}
	}
	row := t.rows[line]
	if row == nil {
		row = new(costs)
		t.rows[line] = row
		t.queries = append(t.queries, newQuery(line))
		t.order = append(t.order, row)
	}
	return row
}

func (t *table) fill(a *Anchors) {
	var next atomic.Int32
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), 8) {
		workers.Go(func() {
			d := new(dictionary)
			for anchor := next.Add(1) - 1; anchor < Size; anchor = next.Add(1) - 1 {
				d.load(a.Text[anchor])
				for i, q := range t.queries {
					t.order[i][anchor] = uint16(d.cost(q))
				}
			}
		})
	}
	workers.Wait()
}
