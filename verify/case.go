package verify

import (
	"errors"
	"fmt"

	"github.com/docket/docket/record"
	"github.com/docket/docket/verify/device"
)

// maxInputDepth bounds a chain of inputs, and so the stack.
const maxInputDepth = 200_000

const notGenuine = "the record is not known to be genuine"

// A Case is a record under examination, as a [Checker] sees it.
type Case struct {
	ID     record.ID
	Record *record.Record
	// Inputs are the cases of Record.Inputs, in that order. Each has climbed the
	// same ladder, under the same trust.
	Inputs []*Case

	climb      *climb
	kind       kind
	checker    Checker
	understood bool
	body       map[string]any

	hash, signature, log, witness, recompute, source Finding

	missing error    // why the evidence had no such record
	trouble *trouble // the worst that is wrong among its inputs, however deep
}

// Token returns the record's token.
func (c *Case) Token() record.Token {
	if c.Record == nil {
		return record.Token{ID: c.ID}
	}
	return record.Token{Kind: c.Record.Kind, ID: c.ID}
}

// Input returns the input with the given id, or nil if the record has none such.
func (c *Case) Input(id record.ID) *Case {
	for _, input := range c.Inputs {
		if input.ID == id {
			return input
		}
	}
	return nil
}

// examine runs the rungs that do not depend on the question.
func (l *climb) examine(id record.ID) *Case {
	if c := l.cases[id]; c != nil {
		return c
	}
	skipped := NotRun(notGenuine)
	c := &Case{ID: id, climb: l, signature: skipped, log: skipped, witness: skipped, recompute: skipped, source: skipped}
	l.cases[id] = c

	entry, batch, err := l.evidence.Entry(id)
	if err != nil {
		c.missing, c.hash = err, NotRun("%v", err)
		return c
	}
	if entry.ID != id || record.IDOf(entry.Bytes) != id {
		c.hash = Failed("the bytes are not the ones that the token names")
		return c
	}
	if c.Record, err = record.Parse(entry.Bytes); err != nil {
		c.hash = Failed("the bytes match the token, but are not a well-formed record")
		return c
	}
	c.hash = Passed("the bytes match the token")

	checked := l.batch(batch)
	c.signature, c.log, c.witness = checked.holds(entry, c.Record), checked.log, checked.witness
	if c.signature.Status == Pass && c.byDevice() {
		if err := device.MaySign(c.Record); err != nil {
			c.signature = Failed("%v", err)
		}
	}
	c.kind, c.understood = kinds[c.Record.Kind]
	c.understood = c.understood && c.Record.Version == record.Version && (c.kind.method == "" || c.kind.method == c.Record.Method)
	switch {
	case c.genuine():
		// Only now may the record's own text cause reading, or computing.
		if c.checker = l.Checkers[c.Record.Kind]; c.checker.For != nil {
			c.checker = c.checker.For(c.Record)
		}
		c.examineInputs()
		c.recompute, c.source = c.recomputed(), c.sourced()
	case !c.understood:
		c.recompute, c.source = c.notUnderstood(), c.notUnderstood()
	}
	return c
}

func (c *Case) genuine() bool { return c.understood && c.signature.Status == Pass }

func (c *Case) notUnderstood() Finding {
	if c.kind.method != "" && c.Record.Version == record.Version {
		return NotRun("this version of Docket reads only the %s records that %s writes", c.Record.Kind, c.kind.method)
	}
	return NotRun("this version of Docket does not know %s records of format %d", c.Record.Kind, c.Record.Version)
}

func (c *Case) needsRecompute() bool {
	return c.Record != nil && (!c.understood || c.kind.derived || len(c.Record.Inputs) > 0)
}

func (c *Case) findings(binding, current Finding) []Finding {
	findings := []Finding{c.hash, binding, c.signature, c.log, c.witness, c.recompute, c.source, current}
	for i := range findings {
		findings[i].Rung = ladder[i]
	}
	return findings
}

// A trouble is the reason why an input does not stand. It is passed up
// unchanged, so that the top of a long chain names the link that broke.
type trouble struct {
	input    record.Token
	severity severity
	reason   string
}

type severity int

const (
	inputErased severity = iota
	inputUndecided
	inputRefused
)

func (t *trouble) String() string {
	return fmt.Sprintf("input %s is %s", t.input, t.reason)
}

func (t *trouble) erased() bool { return t != nil && t.severity == inputErased }

func (c *Case) examineInputs() {
	l := c.climb
	if l.depth >= maxInputDepth {
		c.trouble = &trouble{c.Token(), inputUndecided, fmt.Sprintf("more than %d inputs deep", maxInputDepth)}
		return
	}
	l.depth++
	defer func() { l.depth-- }()
	for _, id := range c.Record.Inputs {
		input := l.examine(id)
		c.Inputs = append(c.Inputs, input)
		if t := input.asInput(); t != nil && (c.trouble == nil || t.severity > c.trouble.severity) {
			c.trouble = t
		}
	}
}

// asInput returns what stops other records from resting on this one, or nil.
// A failure at source is left out, because it shows on their own source rung.
func (c *Case) asInput() *trouble {
	if errors.Is(c.missing, ErrErased) {
		return &trouble{c.Token(), inputErased, "erased"}
	}
	findings := c.findings(Finding{}, Finding{})[:6]
	var required []Rung
	if c.trouble != nil {
		findings = findings[:5] // its recompute rung only repeats that trouble
	} else if c.needsRecompute() {
		required = []Rung{Recompute}
	}
	switch verdict, why := Judge(findings, required...); verdict {
	case Refused:
		return &trouble{c.Token(), inputRefused, "refused at " + why}
	case Undecided:
		return &trouble{c.Token(), inputUndecided, "undecided at " + why}
	}
	return c.trouble
}

func (c *Case) recomputed() Finding {
	switch {
	case c.trouble != nil && c.trouble.severity == inputRefused:
		return Failed("%s", c.trouble)
	case c.trouble != nil:
		return NotRun("%s", c.trouble)
	case c.Record.Kind == "fact" && c.byDevice():
		return c.emitted()
	case c.checker.Recompute != nil:
		return c.checker.Recompute(c)
	case c.kind.derived:
		return NotRun("this checker cannot recompute a %s record", c.Record.Kind)
	case len(c.Inputs) > 0:
		return Passed("each of its %d inputs stands", len(c.Inputs))
	}
	return NotRun("nothing is derived")
}

func (c *Case) sourced() Finding {
	for _, input := range c.Inputs {
		if input.source.Status == Fail {
			return input.sourceAsInput()
		}
	}
	for _, input := range c.Inputs {
		if input.source.Required {
			return input.sourceAsInput()
		}
	}
	switch {
	case c.checker.Source != nil:
		return c.checker.Source(c)
	case len(c.Record.Sources) > 0:
		return NotRun("this checker cannot read the source of a %s record", c.Record.Kind)
	case len(c.Inputs) == 0:
		return NotRun("the record names no source")
	}
	independent := true
	for _, input := range c.Inputs {
		if input.source.Status != Pass {
			return input.sourceAsInput()
		}
		independent = independent && input.source.Independent
	}
	if independent {
		return Finding{Status: Pass, Detail: "independent: every input's source yields its value", Independent: true}
	}
	return Passed("retained: every input's source yields its value, on the sender's copy of at least one")
}

// sourceAsInput returns the source finding for a record that rests on this one.
func (c *Case) sourceAsInput() Finding {
	if len(c.Inputs) > 0 {
		return c.source // it names the input already
	}
	return Finding{Status: c.source.Status, Detail: "input " + c.Token().String() + ": " + c.source.Detail, Required: c.source.Required}
}
