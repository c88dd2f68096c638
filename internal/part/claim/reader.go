package claim

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/internal/part/claim/claimstore"
	"github.com/docket/docket/internal/part/claim/merge"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
)

// A reader reads the claims of trusted authors from one viewpoint, and puts
// what it finds in the form of results.
type reader struct {
	*claimstore.Reader
	x *Examiner
}

func (x *Examiner) reader(p api.Viewpoint) (*reader, error) {
	if p.AnyTime && !p.At.IsZero() {
		return nil, errors.New("ask about one time or about any time, not both")
	}
	engine, err := x.contract(p.Contract)
	if err != nil {
		return nil, err
	}
	q := merge.Query{At: p.At, Scope: p.Scope, Resolver: p.Resolver}
	if q.Context, err = normalContext(p.Context); err != nil {
		return nil, err
	}
	r := &reader{x.checker.Store.ReaderUnder(engine, q, x.checker.Now), x}
	if p.AnyTime {
		r.Now = nil
	}
	return r, nil
}

// read returns what read makes of the ledger's claims.
func read[T any](ctx context.Context, session *core.Session, p api.Viewpoint, read func(*reader) (*T, error)) (result *T, err error) {
	err = session.Examine(ctx, api.CheckOptions{}, func(examination *core.Examination) error {
		x := In(examination)
		r, err := x.reader(p)
		if err == nil {
			result, err = read(r)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return result, nil
}

// A writer adds operations in the light of what a transaction holds.
type writer struct {
	*reader
	tx *ledger.Tx
	me *ledger.Author
}

// write is [readClaims] inside a write.
func write[T any](ctx context.Context, session *core.Session, p api.Viewpoint, write func(*writer) (*T, error)) (result *T, err error) {
	err = session.Write(ctx, func(tx *ledger.Tx, me *ledger.Author) error {
		x, err := session.ExamineIn(ctx, tx.View, api.CheckOptions{})
		if err != nil {
			return err
		}
		r, err := In(x).reader(p)
		if err == nil {
			result, err = write(&writer{r, tx, me})
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return result, nil
}

// reread lets the writer's next read find what it has added.
func (w *writer) reread() error {
	w.Forget()
	return w.tx.Flush()
}

func (w *writer) rights() merge.Rights { return w.Engine.Contract.May }

func (w *writer) forbidden(what string) error {
	return fmt.Errorf("the contract does not let your key, %s, %s; see `docket contract show`", w.me.Public(), what)
}

// claim returns the claim that a token names.
func (r *reader) claim(token record.Token) (*merge.Claim, error) {
	op, err := r.Op(token)
	if err != nil {
		return nil, err
	}
	c, ok := op.(*merge.Claim)
	if !ok {
		return nil, fmt.Errorf("%s is not a claim", merge.HeaderOf(op).Token())
	}
	return c, nil
}

// notes name what the reads so far have left out.
func (r *reader) notes() (notes []string) {
	for _, author := range r.Unheard {
		notes = append(notes, fmt.Sprintf("records by %s are left out, as you do not trust that key for them", author))
	}
	return notes
}

// lines returns statements as results, with their marks.
func (r *reader) lines(statements []merge.Belief) ([]api.Claim, error) {
	r.x.checkEvidence(statements)
	lines := make([]api.Claim, len(statements))
	for i, b := range statements {
		line := &lines[i]
		*line = claimOf(b.Claim)
		line.State, line.Basis, line.Count, line.Witnesses = string(b.State), string(b.Basis), len(b.Claims), b.Witnesses()
		if b.Cause != nil {
			line.Cause = b.Cause.Token()
		}
		for j, ref := range b.Evidence {
			if id, ok := ref.ID(); ok {
				line.Evidence[j] = r.x.evidenceChecks[id].token.String()
			}
		}
		var err error
		if line.Marks, err = r.x.marks(r.Reader, b.Claim); err != nil {
			return nil, err
		}
	}
	return lines, nil
}

func claimOf(c *merge.Claim) api.Claim {
	line := api.Claim{
		Token: c.Token(), ClaimKey: api.ClaimKey(c.Key), Value: c.Value, Kind: c.Kind, Context: c.Context, Validity: validityOf(c.Valid),
		Confidence: c.Confidence, Rule: c.Rule, Provenance: c.Provenance, Author: c.Author, Agent: c.Agent, MadeAt: c.Time,
		Count: 1, Witnesses: 1,
	}
	for _, ref := range c.Evidence {
		line.Evidence = append(line.Evidence, string(ref))
	}
	for _, ref := range c.From {
		line.From = append(line.From, string(ref))
		if id, ok := ref.ID(); ok {
			line.From[len(line.From)-1] = record.Token{Kind: merge.KindClaim, ID: id}.String()
		}
	}
	if c.Import != nil {
		line.Name = c.Import.Name
	}
	return line
}

// conflicts returns conflicts as results.
func (r *reader) conflicts(found []*merge.Conflict) ([]api.Conflict, error) {
	candidates := make([][]merge.Belief, len(found))
	for i, c := range found {
		candidates[i] = merge.Statements(c.Candidates)
	}
	r.x.checkEvidence(slices.Concat(candidates...))
	conflicts := make([]api.Conflict, len(found))
	for i, c := range found {
		shown := api.Conflict{
			ID: c.ID, Status: string(c.Status), ClaimKey: api.ClaimKey(c.Site.Key), Settled: c.Settled(),
			Detector: c.Site.Detector, Type: c.Site.Type, Class: c.Class, Subclass: c.Subclass, Reason: c.Reason, Witness: c.Witness,
		}
		if c.Lane != nil && c.Lane.Current != nil {
			shown.Resolution, shown.Outcome = c.Lane.Current.Token(), string(c.Lane.Current.Outcome)
		}
		if c.Pick != nil {
			shown.Pick = c.Pick.Line().Token()
		}
		var err error
		if shown.Candidates, err = r.lines(candidates[i]); err == nil && c.Site.Direct() {
			shown.Annotations, err = record.ValueOf(c.Annotations)
		}
		if err != nil {
			return nil, err
		}
		conflicts[i] = shown
	}
	return conflicts, nil
}

func eventAt(h *merge.Header) api.ClaimEvent {
	return api.ClaimEvent{Token: h.Token(), Author: h.Author, Agent: h.Agent, MadeAt: h.Time}
}

func eventOf(op merge.Op) api.ClaimEvent {
	e := eventAt(merge.HeaderOf(op))
	match := func(m merge.Match) { e.ClaimKey, e.Value, e.Context = api.ClaimKey(m.Key), m.Value, m.Context }
	switch op := op.(type) {
	case *merge.Retraction:
		if e.Reason = op.Reason; op.Match != nil {
			match(*op.Match)
			e.Validity = validityOf(op.Window)
		}
	case *merge.Ban:
		match(op.Match)
		e.Reason = op.Reason
	case *merge.Ruling:
		e.ClaimKey, e.Validity, e.Scope, e.Reason = api.ClaimKey(op.Site.Key), validityOf(op.Valid), op.Scope, op.Reason
		e.Outcome = string(op.Outcome) + string(op.Status)
	case *merge.Decision:
		e.Scope, e.Value = op.Scope, op.Payload
	case *merge.Evidence:
		e.Subject, e.Value = op.Pointer, op.Labels
	}
	return e
}

func eventsOf[Op merge.Op](ops []Op) (events []api.ClaimEvent) {
	for _, op := range ops {
		events = append(events, eventOf(op))
	}
	return events
}

func ignoredIn(view *merge.View) (events []api.ClaimEvent) {
	for _, ignored := range view.Ignored {
		e := eventAt(ignored.Header)
		e.Ignored = ignored.Reason
		events = append(events, e)
	}
	return events
}

func validityOf(i merge.Interval) (v api.Validity) {
	v.ValidFrom, v.ValidUntil = i.Bounds()
	return v
}

func intervalOf(v api.Validity) (merge.Interval, error) {
	i := merge.Between(v.ValidFrom, v.ValidUntil)
	if i.Empty() {
		return i, fmt.Errorf("the validity from %s until %s holds no time: its end is excluded, and a day means its start", i.From, i.Until)
	}
	return i, nil
}

// normalValue returns a request's value, which may be absent, in normal form.
func normalValue(what string, v record.Value) (record.Value, error) {
	if v == "" {
		return "", nil
	}
	normal, err := record.ParseValue([]byte(v))
	if err != nil {
		return "", fmt.Errorf("the %s: %w", what, err)
	}
	return normal, nil
}

func normalContext(given map[string]record.Value) (normal merge.Context, err error) {
	if len(given) == 0 {
		return nil, nil
	}
	normal = merge.Context{}
	for name, value := range given {
		if name == "" || value == "" {
			return nil, errors.New("each entry of a context needs a name and a value")
		}
		if normal[name], err = normalValue(fmt.Sprintf("context %.60q", name), value); err != nil {
			return nil, err
		}
	}
	return normal, nil
}

// claimRefs returns the distinct records that tokens name.
func claimRefs(tokens []record.Token) (refs []merge.Ref) {
	seen := map[record.ID]bool{}
	for _, token := range tokens {
		if !seen[token.ID] {
			seen[token.ID], refs = true, append(refs, merge.RefOf(token.ID))
		}
	}
	return refs
}
