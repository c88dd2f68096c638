package fact

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/compute/formula"
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
)

// DeriveEach checks a bundle, derives a value for each of its subjects, and bundles
// those, all in one commit.
func DeriveEach(ctx context.Context, session *core.Session, req api.DeriveEachRequest) (*api.DeriveEachResult, error) {
	if req.Subject != "" || len(req.Supersedes) > 0 {
		return nil, errors.New("the bundle gives the subjects, and one result cannot supersede for them all")
	}
	e := &derivingEach{DeriveEachRequest: req, members: map[string]map[string][]*ledger.Stored{}, shared: map[string]*ledger.Stored{}}
	e.Subject = "each"
	var err error
	if e.body.Measure, err = MeasureOf(&e.Statement); err != nil {
		return nil, err
	}
	if err := session.Examine(ctx, api.CheckOptions{}, func(x *core.Examination) error { return e.gather(In(x)) }); err != nil {
		return nil, err
	}
	if err := e.bind(); err != nil {
		return nil, err
	}
	return core.Write(ctx, session, func(tx *ledger.Tx, me *ledger.Author) (*api.DeriveEachResult, error) {
		x, err := session.ExamineIn(ctx, tx.View, api.CheckOptions{})
		if err != nil {
			return nil, err
		}
		e.x, e.tx, e.me = In(x), tx, me
		return e.write()
	})
}

// A derivingEach carries out one [api.DeriveEachRequest].
type derivingEach struct {
	api.DeriveEachRequest
	body       Derivation
	subjects   []string                               // in the bundle's order
	members    map[string]map[string][]*ledger.Stored // by subject, then property
	properties map[string]string                      // what each of body.Names stands for
	shared     map[string]*ledger.Stored              // the inputs that are the same for every subject, by name
	open       []string                               // the bundle's questions, which stay open
	notes      []string

	// These are set for the write.
	x  *Examiner
	tx *ledger.Tx
	me *ledger.Author
}

// gather checks the bundle and the shared inputs, and sorts the bundle's members by subject.
func (e *derivingEach) gather(x *Examiner) error {
	names := slices.Sorted(maps.Keys(e.Inputs))
	tokens := []record.Token{e.Bundle}
	for _, name := range names {
		tokens = append(tokens, e.Inputs[name])
	}
	checked, notes, err := x.Sound(tokens)
	if err != nil {
		return err
	}
	e.notes = notes
	if checked[0].Record.Kind != KindBundle {
		return fmt.Errorf("%s is not a bundle", checked[0].Token)
	}
	for i, input := range core.StoredOf(checked[1:]) {
		e.shared[names[i]] = input
	}
	seen := map[record.ID]bool{}
	for queue := []record.ID{e.Bundle.ID}; len(queue) > 0; queue = queue[1:] {
		if seen[queue[0]] {
			continue
		}
		seen[queue[0]] = true
		s, err := x.Unchecked(queue[0])
		switch {
		case err != nil:
			return err
		case s.Kind == KindBundle:
			queue = append(queue, s.Inputs...)
			e.open = append(e.open, proseOf(s.Record).Open...)
		case slices.Contains(Kinds, s.Kind):
			if e.members[s.Subject] == nil {
				e.subjects = append(e.subjects, s.Subject)
				e.members[s.Subject] = map[string][]*ledger.Stored{}
			}
			e.members[s.Subject][s.Property] = append(e.members[s.Subject][s.Property], s)
		}
	}
	return nil
}

// bind settles which names the formula uses, and what each stands for.
func (e *derivingEach) bind() error {
	held, meanings := map[string]bool{}, map[string][]string{}
	for _, members := range e.members {
		for property := range members {
			if name := identifier(property); !held[property] && formula.CheckName(name) == nil {
				meanings[name] = append(meanings[name], property)
			}
			held[property] = true
		}
	}
	for name, property := range e.Names {
		meanings[name] = []string{property}
		if !held[strings.TrimPrefix(property, "all:")] {
			return fmt.Errorf("no member of the bundle has the property %.200q", property)
		}
	}
	for name := range e.shared {
		meanings[name] = nil
	}
	names := slices.Sorted(maps.Keys(meanings))
	program, err := formula.Compile(e.Expr, names)
	if err != nil {
		return fmt.Errorf("%w (the names are %.300s)", err, strings.Join(names, ", "))
	}
	e.body.Expr, e.properties = e.Expr, map[string]string{}
	for _, name := range names {
		if !program.Uses(name) {
			continue
		}
		e.body.Names = append(e.body.Names, name)
		if len(meanings[name]) > 1 {
			slices.Sort(meanings[name])
			return fmt.Errorf("%s could mean any of %.200q: choose one with %[1]s=PROPERTY", name, meanings[name])
		}
		if len(meanings[name]) == 1 {
			e.properties[name] = meanings[name][0]
		}
	}
	if len(e.properties) == 0 {
		return errors.New("the formula uses none of the bundle's properties")
	}
	return nil
}

func identifier(property string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, property)
}

// listedSkips bounds the skipped subjects that a bundle names.
const listedSkips = 1000

// write adds the result of each subject that has one, and the bundle of them.
func (e *derivingEach) write() (*api.DeriveEachResult, error) {
	if err := core.StillHeld(e.tx.View, core.IDsOf(slices.Collect(maps.Values(e.shared)))); err != nil {
		return nil, err
	}
	result := new(api.DeriveEachResult)
	var derived []*ledger.Stored
	for i, subject := range e.subjects {
		e.x.Session.Progress("deriving", int64(i+1), int64(len(e.subjects)))
		inputs, why := e.inputs(subject)
		var r *record.Record
		if why == nil {
			r, why = e.x.Derive(e.body, inputs)
		}
		if why != nil {
			result.Skipped = append(result.Skipped, api.SkippedSubject{Subject: subject, Reason: why.Error()})
			continue
		}
		s, err := e.add(subject, r, inputs)
		if err != nil {
			return nil, err
		}
		derived = append(derived, s)
		result.Facts = append(result.Facts, Describe(s))
	}
	if err := e.x.Ctx.Err(); err != nil {
		return nil, err
	}
	if len(derived) == 0 {
		return nil, fmt.Errorf("no subject gives a value; for %.200q, %s", result.Skipped[0].Subject, result.Skipped[0].Reason)
	}
	body := Bundle{Purpose: e.Property + " for each subject of " + e.Bundle.ID.String(), Open: e.open}
	for _, skipped := range result.Skipped[:min(len(result.Skipped), listedSkips)] {
		body.Open = append(body.Open, fmt.Sprintf("no result for %s: %.200s", skipped.Subject, skipped.Reason))
	}
	if more := len(result.Skipped) - listedSkips; more > 0 {
		body.Open = append(body.Open, fmt.Sprintf("no result for %d more subjects", more))
	}
	bundle, err := AddBundle(e.tx, e.me, body, derived)
	if err != nil {
		return nil, err
	}
	result.Bundle = *bundle
	result.Notes = e.notes
	return result, nil
}

// inputs returns a subject's inputs in the order of the names. The bundle for an
// "all:" is not yet signed, and has no id.
func (e *derivingEach) inputs(subject string) ([]*ledger.Stored, error) {
	inputs := make([]*ledger.Stored, len(e.body.Names))
	for i, name := range e.body.Names {
		property, all := strings.CutPrefix(e.properties[name], "all:")
		switch found := e.members[subject][property]; {
		case e.shared[name] != nil:
			inputs[i] = e.shared[name]
		case len(found) == 0:
			return nil, fmt.Errorf("it has no %s", property)
		case all:
			inputs[i] = &ledger.Stored{Record: &record.Record{
				Kind: KindBundle, Subject: subject, Property: property, Inputs: core.IDsOf(found),
			}}
		case len(found) > 1:
			return nil, fmt.Errorf("it has %d records of %s; aggregate them with %s=all:%[2]s", len(found), property, name)
		case found[0].Value == "":
			return nil, fmt.Errorf("its %s is absent (%s)", property, cmp.Or(Describe(found[0]).Absent, "no value"))
		default:
			inputs[i] = found[0]
		}
	}
	return inputs, nil
}

// add signs a subject's result, after the bundles that it aggregates.
func (e *derivingEach) add(subject string, r *record.Record, inputs []*ledger.Stored) (*ledger.Stored, error) {
	for i, input := range inputs {
		if input.ID != (record.ID{}) {
			if _, err := e.tx.Get(input.ID); err != nil {
				return nil, err // evicted meanwhile
			}
			continue
		}
		s, err := e.tx.Add(e.me, input.Record, record.When{})
		if err != nil {
			return nil, err
		}
		r.Inputs[i] = s.ID
	}
	next := Draft{Statement: e.Statement, Record: r}
	next.Subject = subject
	s, _, err := Put(e.x.Ctx, e.x.Session, e.tx, e.me, next)
	return s, err
}
