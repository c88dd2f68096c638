package run

import (
	"cmp"
	"context"
	"errors"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
)

// A ShowRunResult is a run, and what stands out in it.
type ShowRunResult struct {
	// Token is the end's, or the start's while there is no end.
	Token record.Token `json:"token"`
	*Run
	// Gaps counts the steps that stand for lost events.
	Gaps int `json:"gaps"`
	// Unanswered are the numbers of calls with no result: denied, cancelled or running.
	Unanswered []int `json:"unanswered,omitempty"`
}

// Show returns a whole run.
func Show(ctx context.Context, session *core.Session, req api.ShowRunRequest) (result *ShowRunResult, err error) {
	err = session.Read(ctx, func(v *ledger.View) error {
		r, err := Load(v, req.Run)
		if err == nil {
			result = &ShowRunResult{Token: r.Token(), Run: r, Gaps: r.Gaps(), Unanswered: r.Unanswered()}
		}
		return err
	})
	return result, err
}

// List lists runs, ended or not, without verifying them.
func List(ctx context.Context, session *core.Session, req api.RunsRequest) (*api.RunsResult, error) {
	if req.Offset < 0 || req.Limit < 0 {
		return nil, errors.New("the offset and the limit cannot be negative")
	}
	result := &api.RunsResult{Runs: []api.RunSummary{}}
	err := session.Examine(ctx, api.CheckOptions{}, func(examination *core.Examination) error {
		x := In(examination)
		if req.Commit != "" {
			if _, err := x.Checker().RanOn(&Run{Start: Start{Checkout: new(Checkout)}}, req.Commit); err != nil {
				return err // which would otherwise read as "no runs"
			}
		}
		if x.View == nil {
			return nil
		}
		return x.listRuns(req, result)
	})
	if err != nil {
		return nil, err
	}
	return result, nil
}

func (x *Examiner) listRuns(req api.RunsRequest, result *api.RunsResult) error {
	for s, err := range x.View.ScanBack(StartKind) {
		if err != nil {
			return err
		}
		r, err := ParseStart(s.ID, s.Record)
		if err != nil || cmp.Or(req.Item, r.Item) != r.Item || cmp.Or(req.Recorder, s.Property) != s.Property {
			continue // `docket log` lists the starts that this version cannot read
		}
		if req.Commit != "" {
			if ranOn, _ := x.Checker().RanOn(r, req.Commit); !ranOn { // the commit can be read, so the run's paths cannot
				continue
			}
		}
		if req.Offset--; req.Offset >= 0 {
			continue
		}
		if result.More = len(result.Runs) == cmp.Or(req.Limit, 50); result.More {
			break
		}
		steps, err := r.Count(x.View)
		if err := errors.Join(err, r.LoadEnd(x.View)); err != nil {
			return err
		}
		summary := api.RunSummary{r.Token(), r.ID, r.Item, s.Property, r.Agent, r.Time, steps, r.End != nil, ""}
		if r.End != nil {
			summary.Result = r.End.Result
		}
		result.Runs = append(result.Runs, summary)
	}
	return nil
}
