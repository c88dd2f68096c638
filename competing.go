package docket

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/big"
	"slices"

	"github.com/docket/docket/internal/compute/memory"
	"github.com/docket/docket/internal/part/earth/sensing"
	"github.com/docket/docket/internal/part/fact"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// A CompetingRequest asks where providers disagree about a subject.
type CompetingRequest struct {
	Subject string `json:"subject"`
	// Properties are set against each other, such as several maps of forest. The
	// default is each property on its own, if it has more than one provider.
	Properties []string `json:"properties,omitempty"`
	Bounds
	// Range holds the least and the greatest value that numbers can take. The
	// default is that of their product.
	Range []record.Value `json:"range,omitempty"`
	// Classes says that numbers are labels, with no distance between them.
	Classes bool `json:"classes,omitempty"`
}

// A CompetingResult lists contests, the sharpest first.
type CompetingResult struct {
	Contests []Contest `json:"contests"`
}

// A Contest is each provider's latest answer to one question, newest first.
type Contest struct {
	Properties []string `json:"properties"`
	Rivals     []Rival  `json:"rivals"`
	// Score runs from 0, for agreement, to 1. If there is none, Rule says why.
	Score *float64 `json:"score,omitempty"`
	Rule  string   `json:"rule"`
	// Spread is the greatest number less the least.
	Spread record.Value `json:"spread,omitempty"`
	Notes  []string     `json:"notes,omitempty"`
}

// A Rival is one provider's answer. An Earth product also says what it measures.
type Rival struct {
	Fact
	Provider   string `json:"provider"`
	Definition string `json:"definition,omitempty"`
	Period     string `json:"period,omitempty"`
	Resolution string `json:"resolution,omitempty"`

	limits []record.Value
}

// Competing sets trusted authors' answers side by side and scores how far they
// disagree. It never picks or averages. What its author has superseded is out.
func (d *Docket) Competing(ctx context.Context, req CompetingRequest) (*CompetingResult, error) {
	if req.Subject == "" {
		return nil, errors.New("name the subject")
	}
	if req.Range != nil && span(req.Range) == nil {
		return nil, errors.New("a range is two numbers, the least first")
	}
	result := &CompetingResult{Contests: []Contest{}}
	err := d.examine(ctx, CheckOptions{}, func(x *examination) error {
		if x.view == nil {
			return nil
		}
		if _, err := req.in(x.view); err != nil {
			return err
		}
		groups := [][]string{req.Properties}
		if len(req.Properties) == 0 {
			subject, _, err := x.known(req.Subject, "")
			if err != nil {
				return err
			}
			all, err := x.properties(subject)
			if err != nil {
				return err
			}
			groups = slices.Collect(slices.Chunk(all, 1))
		}
		for _, properties := range groups {
			contest, err := x.contest(req, properties)
			if err != nil {
				return err
			}
			if len(contest.Rivals) > 1 || len(req.Properties) > 0 {
				result.Contests = append(result.Contests, *contest)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(result.Contests, func(a, b Contest) int { return cmp.Compare(b.sharpness(), a.sharpness()) })
	return result, nil
}

// sharpness puts what cannot even be compared first.
func (c *Contest) sharpness() float64 {
	if c.Score == nil {
		return 2
	}
	return *c.Score
}

func (x *examination) contest(req CompetingRequest, properties []string) (*Contest, error) {
	c := &Contest{Rivals: []Rival{}}
	for _, name := range properties {
		subject, property, err := x.known(req.Subject, name)
		if err != nil {
			return nil, err
		}
		if slices.Contains(c.Properties, property) {
			continue
		}
		c.Properties = append(c.Properties, property)
		if err := x.addRivals(c, fact.Query(subject, property, ledger.Bounds(req.Bounds))); err != nil {
			return nil, err
		}
	}
	// A search that found no scene is no rival to the scenes that others found.
	seen := map[string]bool{}
	for _, r := range c.Rivals {
		seen[r.Property] = seen[r.Property] || r.Absent != sensing.NoScene
	}
	c.Rivals = slices.DeleteFunc(c.Rivals, func(r Rival) bool { return r.Absent == sensing.NoScene && seen[r.Property] })
	c.score(req)
	return c, nil
}

// addRivals adds the latest record of each provider.
func (x *examination) addRivals(c *Contest, q ledger.Query) error {
	heard, erased := map[string]bool{}, map[record.Key]bool{}
	for s, err := range x.view.History(q) {
		if err != nil {
			return err
		}
		if erased[s.Author] || !x.facts.Trusted(s) {
			continue
		}
		if by, err := x.facts.Withdrawer(s.ID, s.Author, q.Bounds); by != nil || err != nil {
			if err != nil {
				return err
			}
			continue
		}
		if s.Erased() {
			// Its provider is erased with it, so any older record may be one that it replaced.
			erased[s.Author], c.Notes = true, append(c.Notes, fmt.Sprintf("%s is erased, so its author's older records are left out", s.Token()))
			continue
		}
		how, err := x.circumstances(s)
		if errors.Is(err, verify.ErrErased) {
			c.Notes = append(c.Notes, fmt.Sprintf("%s rests on an erased record, so it is left out", s.Token()))
			continue
		} else if err != nil {
			return err
		}
		if key := how.Provider + "\x00" + how.Part; !heard[key] {
			heard[key], c.Rivals = true, append(c.Rivals, rivalOf(s, how.Provider))
		}
	}
	return nil
}

func rivalOf(s *ledger.Stored, provider string) Rival {
	rival := Rival{Fact: factOf(s), Provider: provider}
	if o, err := sensing.Parse(s.Record); err == nil && o.Product != nil {
		rival.Definition, rival.Period, rival.Resolution, rival.limits = o.Product.Definition, o.Product.Period, o.Product.Resolution, o.Product.Range
	}
	return rival
}

func (c *Contest) score(req CompetingRequest) {
	var answers []Rival
	for _, r := range c.Rivals {
		// A cloud, or the edge of a map, says nothing about what is there.
		if r.Value != "" || r.Absent == fact.NoMatch || r.Absent == "not_found" {
			answers = append(answers, r)
		}
	}
	if len(answers) < 2 {
		c.Rule = "fewer than two providers answer"
		return
	}
	var values []record.Value
	var scale *Fact
	limits, first, last := answers[0].limits, answers[0].ValidTime, answers[0].ValidTime
	for _, r := range answers {
		if r.Value != "" {
			scale = cmp.Or(scale, &r.Fact)
			if err := alike(scale, &r.Fact); err != nil {
				c.Rule = err.Error()
				return
			}
		}
		if !slices.Equal(r.limits, limits) {
			limits = nil
		}
		values, first, last = append(values, r.Value), min(first, r.ValidTime), max(last, r.ValidTime)
	}
	if req.Range != nil {
		limits = req.Range
	}
	found, err := memory.Disagree(values, span(limits), req.Classes)
	if err != nil {
		c.Rule = err.Error()
		return
	}
	c.Score, c.Rule, c.Spread = &found.Score, found.Rule, found.Spread
	if first != last && found.Score > 0 {
		c.Notes = append(c.Notes, fmt.Sprintf("their times run from %s to %s, so the world may have changed in between", first, last))
	}
}

// span returns the width of a range, or nil if it is not one.
func span(limits []record.Value) *big.Rat {
	if len(limits) != 2 {
		return nil
	}
	if width := memory.Decimal(memory.Difference(limits[0], limits[1])); width != nil && width.Sign() > 0 {
		return width
	}
	return nil
}
