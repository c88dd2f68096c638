package docket

import (
	"cmp"
	"context"
	"errors"

	"github.com/docket/docket/internal/part/run"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
)

// A Run is a start, its steps and its end, as the ledger holds them. Only
// [Docket.Check] verifies it. Its fields are listed in docs/runs.md.
type Run = run.Run

// A ShowRunRequest asks for the run that Run is any token of.
type ShowRunRequest struct {
	Run record.Token `json:"run"`
}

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

// ShowRun returns a whole run.
func (d *Docket) ShowRun(ctx context.Context, req ShowRunRequest) (result *ShowRunResult, err error) {
	err = d.read(ctx, func(v *ledger.View) error {
		r, err := run.Load(v, req.Run)
		if err == nil {
			result = &ShowRunResult{Token: r.Token(), Run: r, Gaps: r.Gaps(), Unanswered: r.Unanswered()}
		}
		return err
	})
	return result, err
}

// A RunsRequest asks for the latest runs. Empty fields do not narrow it.
type RunsRequest struct {
	Item     string `json:"item,omitempty"`
	Recorder string `json:"recorder,omitempty"`
	// Commit admits the runs that began on exactly its files, even before it was made.
	Commit string `json:"commit,omitempty"`
	Offset int    `json:"offset,omitempty"`
	Limit  int    `json:"limit,omitempty"` // 50 by default
}

// A RunSummary is a run without its steps.
type RunSummary struct {
	// Token is the end's, or the start's while there is no end.
	Token    record.Token `json:"token"`
	Start    record.Token `json:"start"`
	Item     string       `json:"item"`
	Recorder string       `json:"recorder"`
	Agent    string       `json:"agent,omitempty"`
	Time     record.Time  `json:"time"`
	Steps    int          `json:"steps"`
	Ended    bool         `json:"ended"`
	Result   record.Value `json:"result,omitempty"`
}

// A RunsResult holds runs, the latest first.
type RunsResult struct {
	Runs []RunSummary `json:"runs"`
	More bool         `json:"more,omitempty"`
}

// Runs lists runs, ended or not, without verifying them.
func (d *Docket) Runs(ctx context.Context, req RunsRequest) (*RunsResult, error) {
	if req.Offset < 0 || req.Limit < 0 {
		return nil, errors.New("the offset and the limit cannot be negative")
	}
	result := &RunsResult{Runs: []RunSummary{}}
	err := d.examine(ctx, CheckOptions{}, func(x *examination) error {
		if req.Commit != "" {
			if _, err := x.runs.RanOn(&run.Run{Start: run.Start{Checkout: new(run.Checkout)}}, req.Commit); err != nil {
				return err // which would otherwise read as "no runs"
			}
		}
		if x.view == nil {
			return nil
		}
		return x.listRuns(req, result)
	})
	if err != nil {
		return nil, err
	}
	return result, nil
}

func (x *examination) listRuns(req RunsRequest, result *RunsResult) error {
	for s, err := range x.view.ScanBack(run.StartKind) {
		if err != nil {
			return err
		}
		r, err := run.ParseStart(s.ID, s.Record)
		if err != nil || cmp.Or(req.Item, r.Item) != r.Item || cmp.Or(req.Recorder, s.Property) != s.Property {
			continue // `docket log` lists the starts that this version cannot read
		}
		if req.Commit != "" {
			if ranOn, _ := x.runs.RanOn(r, req.Commit); !ranOn { // the commit can be read, so the run's paths cannot
				continue
			}
		}
		if req.Offset--; req.Offset >= 0 {
			continue
		}
		if result.More = len(result.Runs) == cmp.Or(req.Limit, 50); result.More {
			break
		}
		steps, err := r.Count(x.view)
		if err := errors.Join(err, r.LoadEnd(x.view)); err != nil {
			return err
		}
		summary := RunSummary{r.Token(), r.ID, r.Item, s.Property, r.Agent, r.Time, steps, r.End != nil, ""}
		if r.End != nil {
			summary.Result = r.End.Result
		}
		result.Runs = append(result.Runs, summary)
	}
	return nil
}
