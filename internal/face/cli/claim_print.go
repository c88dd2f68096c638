package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/docket/docket"
	"github.com/docket/docket/record"
)

// shortID returns as much of a conflict's id as tells it from others.
func shortID(id string) string { return fmt.Sprintf("%.21s", id) }

// claimed returns a key and its value, with when and where it holds.
func claimed(key docket.ClaimKey, value record.Value, valid docket.Validity, context map[string]record.Value) string {
	text := strings.TrimSpace(key.Namespace + " " + key.Subject + " " + key.Predicate)
	if value != "" {
		text += " " + stated(value, "", "")
	}
	if valid.ValidFrom != nil {
		text += " from " + when(*valid.ValidFrom)
	}
	if valid.ValidUntil != nil {
		text += " until " + when(*valid.ValidUntil)
	}
	for _, name := range slices.Sorted(maps.Keys(context)) {
		if context[name] != value { // an item of a list has itself as its context
			text += " [" + name + "=" + measured(context[name], "") + "]"
		}
	}
	return strings.TrimSpace(text)
}

func (a *app) printClaims(indent string, claims []docket.Claim) {
	for i := range claims {
		a.printClaim(indent, &claims[i])
	}
}

func (a *app) printClaim(indent string, c *docket.Claim) {
	a.printf("%s%s", indent, claimed(c.ClaimKey, c.Value, c.Validity, c.Context))
	switch {
	case c.Basis == "heuristic":
		a.printf("  (a heuristic's guess: still disputed)")
	case c.Basis != "":
		a.printf("  (selected by %s)", c.Basis)
	case c.State != "selected":
		a.printf("  (%s)", c.State)
	}
	a.printf("\n%s  %s by %s", indent, c.Token, by(c.Author, c.Agent))
	if c.Confidence != 1 {
		a.printf(", confidence %v", c.Confidence)
	}
	if c.Count > 1 {
		a.printf(", stated %d times by %s", c.Count, count(c.Witnesses, "author"))
	}
	a.printf("\n")
	for _, mark := range c.Marks {
		a.printf("%s  ! %s\n", indent, mark)
	}
}

func (a *app) printConflictHeading(indent string, c *docket.Conflict) {
	status := c.Status
	if c.Settled {
		status += " (" + c.Outcome + ")"
	}
	a.printf("%s%s %s: %s, %s\n", indent, shortID(c.ID), status,
		claimed(c.ClaimKey, "", docket.Validity{}, nil), strings.TrimSuffix(c.Class+"/"+c.Subclass, "/"))
	if c.Detector != "direct" {
		a.printf("%s  %s\n", indent, strings.TrimSuffix(c.Type+": "+c.Reason, ": "))
	}
}

func (a *app) printConflicts(conflicts []docket.Conflict) {
	for i := range conflicts {
		c := &conflicts[i]
		a.printConflictHeading("", c)
		a.printClaims("  ", c.Candidates)
		switch {
		case c.Advice == nil:
		case c.Advice.Pick == record.Token{}:
			a.printf("  advice: none, as %s\n", c.Advice.Reason)
		default:
			a.printf("  advice: %s, as %s\n", c.Advice.Pick, c.Advice.Reason)
		}
	}
}

func (a *app) printEvents(events []docket.ClaimEvent) {
	for _, e := range events {
		words := []string{string(e.Token.Kind) + ":", e.Outcome, claimed(e.ClaimKey, e.Value, e.Validity, e.Context)}
		if e.Scope != "" {
			words = slices.Insert(words, 1, "in "+e.Scope)
		}
		line := strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " ")
		a.printf("%s\n  %s by %s, %s\n", strings.TrimSuffix(line, ":"), e.Token, by(e.Author, e.Agent), when(e.MadeAt))
		if e.Reason != "" {
			a.printf("  because %s\n", e.Reason)
		}
		if e.Ignored != "" {
			a.printf("  ! ignored: %s\n", e.Ignored)
		}
	}
}

func (a *app) printView(view *docket.ClaimView) {
	a.printClaims("", view.Selected)
	a.printClaims("", view.Compatible)
	a.printConflicts(view.Conflicts)
	a.printEvents(slices.Concat(view.Bans, view.Decisions, view.Ignored))
}

func (a *app) printExplanation(e *docket.Explanation) {
	for i := range e.Claims {
		c := &e.Claims[i]
		a.printClaim("", c)
		a.printf("  a %s, made %s\n", c.Kind, when(c.MadeAt))
		if c.Cause != (record.Token{}) {
			a.printf("  %s by %s\n", c.State, c.Cause)
		}
		for _, evidence := range c.Evidence {
			a.printf("  evidence %s\n", evidence)
		}
		for _, origin := range c.From {
			a.printf("  %s\n", strings.TrimSpace("derived from "+origin+" "+c.Rule))
		}
	}
	for i := range e.Conflicts {
		if c := &e.Conflicts[i]; c.Detector == "direct" {
			a.printConflictHeading("", c)
		} else {
			a.printConflicts(e.Conflicts[i : i+1])
		}
	}
	for _, clash := range e.Clashes {
		a.printf("  %s\n", strings.TrimSpace(fmt.Sprintf("%.8s… and %.8s… disagree %s",
			clash.Claims[0].ID, clash.Claims[1].ID, claimed(docket.ClaimKey{}, "", clash.Validity, clash.Context))))
	}
	a.printEvents(e.History)
	if e.Rule != "" {
		a.printf("the contract's rule: %s\n", e.Rule)
	}
	if len(e.Claims) == 0 {
		a.notef("nothing is claimed about this")
	}
	a.notes(e.Notes)
}
