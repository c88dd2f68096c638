package revisit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/big"
	"slices"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/compute/memory"
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/internal/part/earth/sensing"
	"github.com/docket/docket/internal/part/fact"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// Competing sets trusted authors' answers side by side and scores how far they
// disagree.
func Competing(ctx context.Context, session *core.Session, req api.CompetingRequest) (*api.CompetingResult, error) {
	if req.Subject == "" {
		return nil, errors.New("name the subject")
	}
	if req.Range != nil && span(req.Range) == nil {
		return nil, errors.New("a range is two numbers, the least first")
	}
	result := &api.CompetingResult{Contests: []api.Contest{}}
	err := session.Examine(ctx, api.CheckOptions{}, func(x *core.Examination) error {
		if x.View == nil {
			return nil
		}
		if _, err := core.LogSizeWithin(req.Bounds, x.View); err != nil {
			return err
		}
		groups := [][]string{req.Properties}
		if len(req.Properties) == 0 {
			subject, _, err := fact.In(x).Known(req.Subject, "")
			if err != nil {
				return err
			}
			all, err := fact.In(x).Properties(subject)
			if err != nil {
				return err
			}
			groups = slices.Collect(slices.Chunk(all, 1))
		}
		for _, properties := range groups {
			contest, err := contestOf(x, req, properties)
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
	slices.SortStableFunc(result.Contests, func(a, b api.Contest) int { return cmp.Compare(sharpness(&b), sharpness(&a)) })
	return result, nil
}

// sharpness puts what cannot even be compared first.
func sharpness(c *api.Contest) float64 {
	if c.Score == nil {
		return 2
	}
	return *c.Score
}

func contestOf(x *core.Examination, req api.CompetingRequest, properties []string) (*api.Contest, error) {
	c := &api.Contest{Rivals: []api.Rival{}}
	for _, name := range properties {
		subject, property, err := fact.In(x).Known(req.Subject, name)
		if err != nil {
			return nil, err
		}
		if slices.Contains(c.Properties, property) {
			continue
		}
		c.Properties = append(c.Properties, property)
		if err := addRivals(x, c, fact.Query(subject, property, ledger.Bounds(req.Bounds))); err != nil {
			return nil, err
		}
	}
	// A search that found no scene is no rival to the scenes that others found.
	seen := map[string]bool{}
	for _, r := range c.Rivals {
		seen[r.Property] = seen[r.Property] || r.Absent != sensing.NoScene
	}
	c.Rivals = slices.DeleteFunc(c.Rivals, func(r api.Rival) bool { return r.Absent == sensing.NoScene && seen[r.Property] })
	scoreContest(c, req)
	return c, nil
}

// addRivals adds the latest record of each provider.
func addRivals(x *core.Examination, c *api.Contest, q ledger.Query) error {
	heard, erased := map[string]bool{}, map[record.Key]bool{}
	for s, err := range x.View.History(q) {
		if err != nil {
			return err
		}
		if erased[s.Author] || !x.Trusted(s) {
			continue
		}
		if by, err := fact.In(x).Withdrawer(s.ID, s.Author, q.Bounds); by != nil || err != nil {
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
		how, err := circumstances(x, s)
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

func rivalOf(s *ledger.Stored, provider string) api.Rival {
	rival := api.Rival{Fact: fact.Describe(s), Provider: provider}
	if o, err := sensing.Parse(s.Record); err == nil && o.Product != nil {
		rival.Definition, rival.Period, rival.Resolution, rival.Range = o.Product.Definition, o.Product.Period, o.Product.Resolution, o.Product.Range
	}
	return rival
}

func scoreContest(c *api.Contest, req api.CompetingRequest) {
	var answers []api.Rival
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
	var scale *api.Fact
	limits, first, last := answers[0].Range, answers[0].ValidTime, answers[0].ValidTime
	for _, r := range answers {
		if r.Value != "" {
			scale = cmp.Or(scale, &r.Fact)
			if err := alike(scale, &r.Fact); err != nil {
				c.Rule = err.Error()
				return
			}
		}
		if !slices.Equal(r.Range, limits) {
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
