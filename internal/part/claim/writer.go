package claim

import (
	"context"
	"fmt"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/internal/part/claim/merge"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
)

// A writer adds operations in the light of what a transaction holds.
type writer struct {
	*reader
	tx *ledger.Tx
	me *ledger.Author
}

// write calls use with a writer, in one transaction.
func write[T any](ctx context.Context, session *core.Session, p api.Viewpoint, use func(*writer) (T, error)) (T, error) {
	return core.Write(ctx, session, func(tx *ledger.Tx, me *ledger.Author) (none T, _ error) {
		x, err := session.ExamineIn(ctx, tx.View, api.CheckOptions{})
		if err != nil {
			return none, err
		}
		r, err := core.Find[*examiner](x).readerAt(p)
		if err != nil {
			return none, err
		}
		return use(&writer{r, tx, me})
	})
}

// writeOp writes an operation that needs no right from the contract, and returns it as it is stored.
func writeOp[Op merge.Op](ctx context.Context, session *core.Session, op Op) (Op, error) {
	return core.Write(ctx, session, func(tx *ledger.Tx, me *ledger.Author) (Op, error) { return Put(tx, me, op) })
}

// Put adds an operation to a transaction, and returns it as readers will find it.
func Put[Op merge.Op](tx *ledger.Tx, author *ledger.Author, op Op) (stored Op, err error) {
	r, err := merge.Encode(op)
	if err != nil {
		return stored, err
	}
	var s *ledger.Stored
	if r.Kind == merge.KindDecision { // the one operation whose order is not given by what it names
		s, err = tx.AddLatest(author, r, merge.ValidTime(op), []record.Kind{r.Kind})
	} else {
		s, err = tx.Add(author, r, merge.ValidTime(op))
	}
	if err != nil {
		return stored, err
	}
	decoded, err := merge.Decode(s.ID, s.Record)
	stored, _ = decoded.(Op)
	return stored, err
}

// reread lets the writer's next read find what it has added.
func (w *writer) reread() error {
	w.forget()
	return w.tx.Flush()
}

func (w *writer) rights() merge.Rights { return w.engine.Contract.May }

func (w *writer) forbidden(what string) error {
	return fmt.Errorf("the contract does not let your key, %s, %s; see `docket contract show`", w.me.Public(), what)
}
