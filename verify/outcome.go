package verify

import (
	"fmt"
	"slices"
)

// An Outcome is what a genuine record shows that must not be acted on as if all
// were well. A record with one is not [Accepted], unless the question asks for it.
type Outcome string

// The outcomes. All make a record [Refused], but for a dispute, which leaves it [Undecided].
const (
	OutcomeFailed   Outcome = "failed"   // a command or a tool call failed, or was killed
	OutcomePartial  Outcome = "partial"  // a command ran under a setting that can change its work, or only some of its files were watched
	OutcomeDrift    Outcome = "drift"    // work left its scope
	OutcomeWrong    Outcome = "wrong"    // a model's answer to an evaluation's item is wrong
	OutcomeDisputed Outcome = "disputed" // a claim is one side of an open conflict
)

var outcomes = []Outcome{OutcomeFailed, OutcomePartial, OutcomeDrift, OutcomeWrong, OutcomeDisputed}

// OutcomeField is the entry of [Question.Fields] that asks for an [Outcome]. Every kind
// answers it. Its value is the name of an outcome, which the record must then have, or
// [AnyOutcome].
const OutcomeField = "outcome"

// AnyOutcome asks only whether a record stands, whatever it shows. It is for those who
// describe a record, or read on from it, and do not act on it.
const AnyOutcome = "any"

// BadNews is an outcome, as a [Checker] reports it. The zero value says that there is none.
type BadNews struct {
	Outcome Outcome
	// Shows completes the sentence "The record is genuine, and shows that …".
	Shows string
	// Asked says that the question names this outcome in other words, as an exit code
	// does. The binding rung has compared those words with the record.
	Asked bool
}

// badNews returns the outcome of a record that stands: its own, or else one that it
// takes over from an input.
func (c *Case) badNews(q *Question) BadNews {
	var own BadNews
	switch {
	case c.checker.Outcome != nil:
		own = c.checker.Outcome(c, q)
	case c.kind.outcome != nil:
		own = c.kind.outcome(c, q)
	}
	if own.Outcome != "" {
		return own
	}
	return c.inherited()
}

// inherited returns the worst outcome that the record takes over from its inputs. It
// names the record that has the outcome, however deep that lies.
func (c *Case) inherited() BadNews {
	if len(c.kind.inherits) == 0 {
		return BadNews{}
	}
	var worst BadNews
	for _, input := range c.Inputs {
		news := input.newsAsInput()
		if slices.Contains(c.kind.inherits, news.Outcome) && (worst.Outcome == "" || worst.Outcome == OutcomeDisputed) {
			worst = news
		}
	}
	return worst
}

// newsAsInput is badNews for a record of which nothing is asked. It is worked out once.
func (c *Case) newsAsInput() BadNews {
	if c.news == nil {
		news := c.badNews(new(Question))
		if news.Outcome != "" && len(c.kind.inherits) == 0 {
			news.Shows += fmt.Sprintf(", in its input %s", c.Token())
		}
		c.news = &news
	}
	return *c.news
}

// stepOutcome is the outcome of one step of a run. The step of a command holds its exit
// code as its value, so a question about that value asks for the failure.
func stepOutcome(c *Case, q *Question) BadNews {
	status := c.text("status")
	switch {
	case !slices.Contains([]string{"error", "interrupted", "denied"}, status):
		return BadNews{}
	case c.text("type") == "command":
		return BadNews{Outcome: OutcomeFailed, Shows: "the command failed", Asked: q.Value != ""}
	}
	return BadNews{Outcome: OutcomeFailed, Shows: "the step ended with the status " + status}
}

// bindOutcome answers [OutcomeField].
func (c *Case) bindOutcome(asked Outcome, have BadNews) Finding {
	switch {
	case !slices.Contains(outcomes, asked):
		return Failed("%.40q is not an outcome: choose from %v or %s", asked, outcomes, AnyOutcome)
	case !c.found.stand():
		return NotRun("the outcome cannot be told, since the record does not stand")
	case asked != have.Outcome:
		return Failed("asked for the outcome %s, which the record does not show", asked)
	}
	return Passed("outcome")
}
