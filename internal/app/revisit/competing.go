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
	return core.Examine(ctx, session, api.CheckOptions{}, func(x *fact.Examiner) (*api.CompetingResult, error) {
		result := &api.CompetingResult{Contests: []api.Contest{}}
		if x.View == nil {
			return result, nil
		}
		groups, err := propertyGroups(x, req)
		if err != nil {
			return nil, err
		}
		for _, properties := range groups {
			contest, err := contestOf(x, req, properties)
			if err != nil {
				return nil, err
			}
			if len(contest.Rivals) > 1 || len(req.Properties) > 0 {
				result.Contests = append(result.Contests, *contest)
			}
		}
		slices.SortStableFunc(result.Contests, func(a, b api.Contest) int { return cmp.Compare(disagreement(b), disagreement(a)) })
		return result, nil
	})
}

// propertyGroups validates a request's bounds, and returns the properties of each contest.
func propertyGroups(x *fact.Examiner, req api.CompetingRequest) ([][]string, error) {
	if _, err := core.LogSizeWithin(req.Bounds, x.View); err != nil {
		return nil, err
	}
	if len(req.Properties) > 0 {
		return [][]string{req.Properties}, nil
	}
	subject, _, err := x.Known(req.Subject, "")
	if err != nil {
		return nil, err
	}
	all, err := x.Properties(subject)
	return slices.Collect(slices.Chunk(all, 1)), err
}

// disagreement is a contest's score, or more than any score if its answers cannot be compared.
func disagreement(c api.Contest) float64 {
	if c.Score == nil {
		return 2
	}
	return *c.Score
}

func contestOf(x *fact.Examiner, req api.CompetingRequest, properties []string) (*api.Contest, error) {
	c := &api.Contest{Rivals: []api.Rival{}}
	for _, name := range properties {
		subject, property, err := x.Known(req.Subject, name)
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
func addRivals(x *fact.Examiner, c *api.Contest, q ledger.Query) error {
	listed, erased := map[string]bool{}, map[record.Key]bool{}
	for s, err := range x.View.Latest(q, x.Trusted) {
		if err != nil {
			return err
		}
		if erased[s.Author] || !x.Trusted(s) {
			continue
		}
		by, err := x.Withdrawer(s.ID, s.Author, q.Bounds)
		if err != nil {
			return err
		}
		if by != nil {
			continue
		}
		if s.Erased() {
			// Its provider is erased with it, so any older record may be one that it replaced.
			erased[s.Author] = true
			c.Notes = append(c.Notes, fmt.Sprintf("%s is erased, so its author's older records are left out", s.Token()))
			continue
		}
		how, err := circumstances(x, s)
		if errors.Is(err, verify.ErrErased) {
			c.Notes = append(c.Notes, fmt.Sprintf("%s rests on an erased record, so it is left out", s.Token()))
			continue
		} else if err != nil {
			return err
		}
		if key := how.Provider + "\x00" + how.Part; !listed[key] {
			listed[key] = true
			c.Rivals = append(c.Rivals, rivalOf(s, how.Provider))
		}
	}
	return nil
}

func rivalOf(s *ledger.Stored, provider string) api.Rival {
	rival := api.Rival{Fact: fact.Describe(s), Provider: provider}
	if o, err := sensing.Parse(s.Record); err == nil && o.Product != nil {
		rival.Definition, rival.Period = o.Product.Definition, o.Product.Period
		rival.Resolution, rival.Range = o.Product.Resolution, o.Product.Range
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
		values = append(values, r.Value)
		first, last = min(first, r.ValidTime), max(last, r.ValidTime)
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
