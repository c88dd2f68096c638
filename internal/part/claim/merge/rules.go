package merge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/cases"

	"github.com/docket/docket/internal/compute/formula"
	"github.com/docket/docket/record"
)

// An Engine is a compiled contract. It is safe for concurrent use.
type Engine struct {
	Contract Contract     // with its defaults written out
	Text     record.Value // Contract in normal form
	ID       string       // the digest of Text

	profile   profile
	rules     map[string]*rule
	plain     *rule // for the predicates that the contract does not list
	detectors []*detector
}

// A profile is the part of a contract that is code: the few places where the
// default and StateFuse differ. Everything else in the engine is common.
type profile interface {
	// defaults returns the form of handles and the kind of resolver.
	defaults() (handle, resolver string)
	// admit returns the operations to evaluate.
	admit(*Ops) (*Ops, error)
	// id returns the text that orders an operation and stands for it in a conflict's id.
	id(*Header) string
	// comparable returns text that equal values share.
	comparable(record.Value) string
	// operand returns the form of a value that a rule's tolerance or equal sees.
	operand(r *rule, v record.Value) record.Value
	// within reports whether two numbers are at most tolerance apart.
	within(a, b, tolerance number) bool
	// reaches reports whether a retraction of c's handle withdraws c.
	reaches(r *Retraction, c *Claim) bool
	// shownToDetector returns what a detector is shown of a topic.
	shownToDetector(*evaluation, *topic) []Belief
	// settle gives each lane its status, and each conflict its lane.
	settle(*evaluation)
	// project chooses the beliefs, and marks the conflicts that are unresolved.
	project(*evaluation)
}

// Compile checks a contract and prepares it for use.
func Compile(contract Contract) (*Engine, error) {
	e := &Engine{rules: map[string]*rule{}}
	contract.Profile = cmp.Or(contract.Profile, ProfileDefault)
	switch contract.Profile {
	case ProfileDefault:
		e.profile = standard{}
	case ProfileStateFuse:
		e.profile = stateFuse{}
	default:
		return nil, fmt.Errorf("%.40q is not a profile: want %s or %s", contract.Profile, ProfileDefault, ProfileStateFuse)
	}
	var err error
	if e.Contract, err = contract.complete(e.profile); err != nil {
		return nil, err
	}
	e.plain = &rule{profile: e.profile}
	for _, name := range slices.Sorted(maps.Keys(e.Contract.Predicates)) {
		if e.rules[name], err = compileRule(e.Contract.Predicates[name], e.profile); err != nil {
			return nil, fmt.Errorf("predicate %q: %w", name, err)
		}
	}
	for _, spec := range e.Contract.Detectors {
		d, err := compileDetector(spec)
		if err != nil {
			return nil, fmt.Errorf("detector %q: %w", spec.ID, err)
		}
		e.detectors = append(e.detectors, d)
	}
	if e.Text, err = record.ValueOf(e.Contract); err != nil {
		return nil, err
	}
	e.ID = record.DigestOf([]byte(e.Text)).String()
	return e, nil
}

func (e *Engine) rule(predicate string) *rule { return cmp.Or(e.rules[predicate], e.plain) }

// rulesAt returns the digest of the rules that decide whether there is a
// conflict at site. A resolution pins it, rather than the whole contract, so
// that an unrelated amendment leaves the resolution standing.
func (e *Engine) rulesAt(site Site) string {
	pinned := struct {
		Engine   int       `json:"engine"`
		Profile  string    `json:"profile"`
		Rule     Rule      `json:"rule,omitzero"`
		Detector *Detector `json:"detector,omitempty"`
	}{Engine: e.Contract.Engine, Profile: e.Contract.Profile}
	if site.Detector == directDetector {
		pinned.Rule = e.Contract.Predicates[site.Key.Predicate]
	}
	for _, d := range e.detectors {
		if d.ID == site.Detector {
			pinned.Detector = &d.Detector
		}
	}
	text, _ := record.ValueOf(pinned) // parts of a contract that has been encoded whole
	return record.DigestOf([]byte(text)).String()
}

// A rule is a compiled [Rule].
type rule struct {
	Rule
	profile   profile
	normalize func(record.Value) record.Value // nil leaves values alone
	equal     *formula.Program
	tolerance *number
}

func compileRule(spec Rule, p profile) (r *rule, err error) {
	r = &rule{Rule: spec, profile: p}
	defaultHandle, _ := p.defaults()
	r.Handle = cmp.Or(r.Handle, defaultHandle)
	if r.Handle != handleRaw && r.Handle != handleNormalized {
		return nil, fmt.Errorf("%.40q is not a handle: want raw or normalized", r.Handle)
	}
	if r.normalize, err = compileNormalizer(spec.Normalize); err != nil {
		return nil, fmt.Errorf("normalize: %w", err)
	}
	switch {
	case spec.Tolerance != "" && spec.Equal != "":
		return nil, errors.New("give tolerance or equal, not both")
	case spec.Tolerance != "":
		r.tolerance = numberOf(record.Value(spec.Tolerance))
		if r.tolerance == nil || r.tolerance.float < 0 {
			return nil, errors.New("the tolerance must be a number, and not negative")
		}
	case spec.Equal != "":
		if r.equal, err = formula.Compile(spec.Equal, []string{"a", "b"}); err != nil {
			return nil, fmt.Errorf("equal: %w", err)
		}
	}
	return r, nil
}

// compileNormalizer returns a function that leaves alone any value that it does
// not apply to, so that an odd value shows as a conflict and breaks nothing.
func compileNormalizer(spec string) (func(record.Value) record.Value, error) {
	switch kind, argument, _ := strings.Cut(spec, ":"); {
	case spec == "":
		return nil, nil
	case spec == "trim":
		return onText(trim), nil
	case spec == "fold":
		return onText(func(s string) string { return cases.Fold().String(trim(s)) }), nil
	case kind == "member":
		return func(v record.Value) record.Value { return cmp.Or(members(v)[argument], v) }, nil
	case kind == "cel":
		program, err := formula.Compile(argument, []string{"value"})
		return func(v record.Value) record.Value {
			if normal, err := evaluate(program, map[string]record.Value{"value": v}); err == nil {
				return normal
			}
			return v
		}, err
	}
	return nil, fmt.Errorf("%.40q is not trim, fold, member:NAME or cel:EXPRESSION", spec)
}

// evaluate runs a contract's expression. Its errors are part of a view's meaning,
// so nothing may cancel it; the cost limit bounds its time.
func evaluate(program *formula.Program, inputs map[string]record.Value) (record.Value, error) {
	return program.Eval(context.Background(), inputs)
}

// trim removes white space and the four ASCII separators, U+001C to U+001F.
func trim(s string) string {
	return strings.TrimFunc(s, func(r rune) bool { return unicode.IsSpace(r) || 0x1c <= r && r <= 0x1f })
}

func onText(change func(string) string) func(record.Value) record.Value {
	return func(v record.Value) record.Value {
		if s, ok := TextOf(v); ok {
			return record.Text(change(s))
		}
		return v
	}
}

// TextOf returns the string that v is, if it is one.
func TextOf(v record.Value) (s string, ok bool) {
	if v == "" || v[0] != '"' {
		return "", false
	}
	if !strings.Contains(string(v), `\`) {
		return string(v[1 : len(v)-1]), true
	}
	return s, v.Decode(&s) == nil
}

// members returns the members of an object, and nil for any other value.
func members(v record.Value) (m map[string]record.Value) {
	if v == "" || v[0] != '{' || v.Decode(&m) != nil {
		return nil
	}
	return m
}

func (r *rule) normal(v record.Value) record.Value {
	if r.normalize == nil {
		return v
	}
	return r.normalize(v)
}

// handleValue returns the form of v that retractions and bans by value match.
func (r *rule) handleValue(v record.Value) record.Value {
	if r.Handle == handleRaw {
		return v
	}
	return r.normal(v)
}

// A comparand is a value in the form that a rule compares. Values with one class are the same.
// Under a tolerance or an equal expression, others may be the same as well.
type comparand struct {
	class  string
	number *number // set if the rule has a tolerance and the value is a number
}

func (r *rule) loose() bool { return r.tolerance != nil || r.equal != nil }

func (r *rule) comparand(v record.Value) comparand {
	if !r.loose() {
		return comparand{class: r.profile.comparable(r.normal(v))}
	}
	operand := r.profile.operand(r, v)
	if r.tolerance == nil {
		return comparand{class: string(operand)}
	}
	return comparand{string(operand), numberOf(operand)}
}

func (r *rule) same(a, b comparand) bool {
	switch {
	case a.class == b.class:
		return true
	case !r.loose():
		return false
	case a.number != nil && b.number != nil:
		return r.profile.within(*a.number, *b.number, *r.tolerance)
	}
	// The order is fixed, so that a lopsided expression still converges.
	first, second := record.Value(min(a.class, b.class)), record.Value(max(a.class, b.class))
	if r.profile.comparable(first) == r.profile.comparable(second) {
		return true
	}
	if r.equal == nil {
		return false
	}
	// If the expression fails, the values differ: that shows, and hides nothing.
	verdict, err := evaluate(r.equal, map[string]record.Value{"a": first, "b": second})
	return err == nil && verdict == "true"
}
