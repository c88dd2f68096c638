package claimstore

import (
	"cmp"
	"fmt"
	"maps"

	"github.com/docket/docket/internal/part/claim/merge"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// A Checker runs the rungs of the kinds that package claim defines.
type Checker struct {
	Store *Store
	Now   record.Time
	// Doubt says what is wrong with what a claim rests on, or returns "".
	Doubt func(*Reader, *merge.Claim) (string, error)

	present *Reader
	cited   map[record.ID]*merge.View // the views that were recomputed
}

// Checkers returns the rungs of each kind.
func (k *Checker) Checkers() map[record.Kind]verify.Checker {
	current := func(c *verify.Case) verify.Currency {
		found, _ := k.Standing(c.ID, c.Record)
		return found
	}
	checkers := map[record.Kind]verify.Checker{}
	for _, kind := range merge.OpKinds() {
		checkers[kind] = verify.Checker{Recompute: wellFormed, Current: current}
	}
	maps.Copy(checkers, map[record.Kind]verify.Checker{
		merge.KindClaim:    {At: k.at, KnownAt: k.knownAt, Recompute: wellFormed, Current: current},
		merge.KindContract: {Current: current},
		merge.KindView:     {Bind: bindContract, Recompute: k.recompute, Current: current},
	})
	return checkers
}

func wellFormed(c *verify.Case) verify.Finding {
	if _, err := merge.Decode(c.ID, c.Record); err != nil || len(c.Inputs) > 0 {
		return verify.Failed("it is not a well-formed %s", c.Record.Kind)
	}
	return verify.NotRun("nothing is derived")
}

// Standing says whether a record still holds, if it is of a kind defined here.
func (k *Checker) Standing(id record.ID, r *record.Record) (found verify.Currency, ok bool) {
	var err error
	switch {
	case !merge.IsOp(r.Kind) && r.Kind != merge.KindContract && r.Kind != merge.KindView:
		return found, false
	case r.Kind == merge.KindClaim:
		found, err = k.claimStanding(id, r)
	case k.Store.Ledger == nil:
		found = noLedger()
	case r.Kind == merge.KindContract:
		found, err = k.contractStanding(id)
	case r.Kind == merge.KindView:
		found, err = k.viewStanding(id, r)
	default:
		found, err = k.opStanding(id, r)
	}
	if err != nil {
		// It may well be retracted, so the rung must not be passed over.
		return verify.Currency{Status: verify.Unknown, Detail: err.Error(), Required: true}, true
	}
	if found.Stale() {
		found.Then = r.Value
	}
	return found, true
}

func currency(status verify.State, format string, args ...any) verify.Currency {
	return verify.Currency{Status: status, Detail: fmt.Sprintf(format, args...)}
}

func noLedger() verify.Currency { return currency(verify.Unknown, "there is no ledger to consult") }

func (k *Checker) reader() (_ *Reader, err error) {
	if k.present == nil {
		k.present, err = k.Store.Reader(merge.Query{}, k.Now)
	}
	return k.present, err
}

func decodeClaim(id record.ID, r *record.Record) (*merge.Claim, error) {
	op, err := merge.Decode(id, r)
	if err != nil {
		return nil, fmt.Errorf("it is not a well-formed %s", r.Kind)
	}
	return op.(*merge.Claim), nil
}

func (k *Checker) claimStanding(id record.ID, r *record.Record) (verify.Currency, error) {
	c, err := decodeClaim(id, r)
	switch {
	case err != nil:
		return verify.Currency{}, err
	case c.Valid.Until <= k.Now:
		return currency(verify.Expired, "it held until %s", c.Valid.Until), nil
	case c.Valid.From > k.Now:
		return currency(verify.Expired, "it holds only from %s", c.Valid.From), nil
	case k.Store.Ledger == nil:
		return noLedger(), nil
	}
	reader, err := k.reader()
	if err != nil {
		return verify.Currency{}, err
	}
	e, view, err := reader.Entry(c)
	switch {
	case err != nil:
		return verify.Currency{}, err
	case e.Withdrawn():
		found := currency(verify.Superseded, "%s", e.Fate())
		if len(view.Selected) == 1 && !view.Selected[0].Value.Equal(c.Value) {
			found.Now = view.Selected[0].Value
		}
		return found, nil
	case disputed(e):
		return currency(verify.Unknown, "it is disputed; see `docket claim explain`"), nil
	}
	if doubt, err := k.Doubt(reader, c); doubt != "" || err != nil {
		return currency(verify.Unknown, "%s", doubt), err
	}
	return currency(verify.Same, "nothing in the ledger retracts or disputes it"), nil
}

func disputed(e *merge.Entry) bool {
	return e.State == merge.Disputed || e.Line().Basis == merge.ByHeuristic
}

// at binds a claim to a time. A question about a time skips the current rung, so
// it is asked here whether the claim has been withdrawn for that time.
func (k *Checker) at(c *verify.Case, q *verify.Question) verify.Finding {
	said, err := decodeClaim(c.ID, c.Record)
	switch {
	case err != nil:
		return verify.Failed("%v", err)
	case !said.Valid.Meets(merge.Interval{From: q.At.First(), Until: q.At.Last() + 1}):
		return verify.Failed("asked for time %s, at which the claim does not hold", q.At)
	case k.Store.Ledger == nil || !q.KnownAt.IsZero():
		return verify.Passed("time")
	}
	e, err := entryIn(k.Store, said, merge.Query{At: q.At}, k.Now)
	switch {
	case err != nil:
		return verify.NotRun("%v", err)
	case e.Withdrawn():
		return verify.Failed("asked for time %s, for which %s", q.At, e.Fate())
	case disputed(e):
		return verify.Passed("time (for which it is disputed)")
	}
	return verify.Passed("time")
}

// knownAt says whether the operations that were signed by then select the claim.
func (k *Checker) knownAt(c *verify.Case, q *verify.Question) verify.Finding {
	said, err := decodeClaim(c.ID, c.Record)
	switch {
	case err != nil:
		return verify.Failed("%v", err)
	case k.Store.Ledger == nil:
		return verify.Passed("signed by then (without a ledger, a retraction or a rival at that time would not show)")
	}
	then := &Store{Ledger: k.Store.Ledger, Counts: func(s *ledger.Stored) bool { return s.Signed <= q.KnownAt.Last() && k.Store.Counts(s) }}
	e, err := entryIn(then, said, merge.Query{At: q.At}, q.KnownAt.Last())
	switch {
	case err != nil:
		return verify.NotRun("%v", err)
	case e.State != merge.Selected:
		return verify.Failed("at %s it was %s", q.KnownAt, e.State)
	}
	return verify.Passed("believed at %s", q.KnownAt)
}

func entryIn(store *Store, c *merge.Claim, q merge.Query, now record.Time) (*merge.Entry, error) {
	reader, err := store.Reader(q, now)
	if err != nil {
		return nil, err
	}
	e, _, err := reader.Entry(c)
	return e, err
}

// opStanding says whether a ban, resolution or decision has been withdrawn or replaced.
func (k *Checker) opStanding(id record.ID, r *record.Record) (verify.Currency, error) {
	reader, err := k.reader()
	if err != nil {
		return verify.Currency{}, err
	}
	later, err := k.Store.Ledger.Superseding(id)
	for _, s := range later {
		if merge.IsOp(s.Kind) && k.Store.Counts(s) && reader.Engine.Contract.May.MayWithdraw(s.Author, r.Kind, r.Author) {
			return currency(verify.Superseded, "by %s", s.Token()), nil
		}
	}
	if r.Kind == merge.KindResolution {
		return currency(verify.Unknown, "nothing replaces it, but a new claim may have reopened its conflict; see `docket claim explain`"), err
	}
	return currency(verify.Same, "nothing in the ledger withdraws it"), err
}

func (k *Checker) contractStanding(id record.ID) (verify.Currency, error) {
	standing, err := k.Store.Standing()
	if err != nil {
		return verify.Currency{}, err
	}
	for _, a := range standing {
		if a.Record == id {
			_, err := merge.InForce(standing)
			return currency(verify.Same, "it is in force"), err
		}
	}
	return currency(verify.Superseded, "another contract is in force"), nil
}

func bindContract(c *verify.Case, q *verify.Question, field string) verify.Finding {
	cited, err := merge.ReadCited(c.Record)
	if err != nil {
		return verify.NotRun("its contract cannot be read")
	}
	asked := q.Fields[field]
	if builtin, ok := merge.Builtin(asked); ok {
		asked = builtin.ID
	}
	if asked != cited.Engine.ID {
		return verify.Failed("asked for contract %.60q, but the view's is %s", q.Fields[field], cited.Engine.ID)
	}
	return verify.Passed("contract")
}

func (k *Checker) recompute(c *verify.Case) verify.Finding {
	cited, err := merge.ReadCited(c.Record)
	if err != nil {
		return verify.NotRun("%v", err)
	}
	view, err := cited.Recompute(c.Record, func(i int) (*record.Record, error) { return c.Inputs[i].Record, nil })
	if err != nil {
		return verify.Failed("%v", err)
	}
	if k.cited == nil {
		k.cited = map[record.ID]*merge.View{}
	}
	k.cited[c.ID] = view
	return verify.Passed("its %d operations give this digest under the contract %s", len(c.Inputs), cited.Engine.ID)
}

// viewStanding asks a cited view's question again, under the contract in force.
func (k *Checker) viewStanding(id record.ID, r *record.Record) (verify.Currency, error) {
	cited, err := merge.ReadCited(r)
	if err != nil {
		return verify.Currency{}, err
	}
	then := k.cited[id]
	if then == nil {
		then, err = cited.Recompute(r, func(i int) (*record.Record, error) {
			s, err := k.Store.Ledger.Get(r.Inputs[i])
			return cmp.Or(s, new(ledger.Stored)).Record, err
		})
	}
	if err != nil {
		return verify.Currency{}, err
	}
	reader, err := k.Store.Reader(cited.Query, k.Now)
	if err != nil {
		return verify.Currency{}, err
	}
	if reader.Now = nil; cited.Present {
		reader.Now = &k.Now
	}
	now, err := reader.View(cited.Query.Select)
	if err != nil {
		return verify.Currency{}, err
	}
	if merge.Compare(then, now).None() {
		return currency(verify.Same, "the ledger gives the same beliefs and conflicts"), nil
	}
	found := currency(verify.Superseded, "the ledger gives other beliefs or conflicts")
	if now.Engine.ID != cited.Engine.ID {
		found.Detail += ", under the contract " + now.Engine.ID
	}
	found.Now = record.Text(now.Pin().Digest.String())
	return found, nil
}
