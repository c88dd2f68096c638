package eval

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/compute/hub"
	"github.com/docket/docket/internal/compute/infer"
	"github.com/docket/docket/internal/compute/openai"
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/internal/read/source"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
)

// PlanEval fixes an evaluation's items, settings, model, tools and scorers under
// a fresh nonce, before anything runs.
func PlanEval(ctx context.Context, session *core.Session, req api.PlanEvalRequest) (*api.EvalPlan, error) {
	switch {
	case req.Model == "":
		return nil, errors.New("name the model with --model")
	case req.Imported && req.Endpoint != "":
		return nil, errors.New("a model is hosted at an endpoint or imported from logs, not both")
	}
	plan, err := requestedPlan(ctx, session, req)
	if err != nil {
		return nil, err
	}

	var model *infer.Model
	store, location := hub.DefaultStore(), modelPath(session, req.Model)
	switch {
	case req.Imported:
		plan.Model = api.EvalModel{Mode: api.ModelImported, Name: req.Model}
	case req.Endpoint != "":
		plan.Model = api.EvalModel{Mode: api.ModelHosted, Name: req.Model, Endpoint: req.Endpoint}
		_, err = openai.New(req.Endpoint, "")
	default:
		plan.Model.Name = location
		if filepath.IsAbs(location) {
			plan.Model.Name = filepath.Base(location) // the plan is published, and the path is private
		}
		model, err = store.Open(location, infer.Options{})
	}
	if err != nil {
		return nil, err
	}
	r, err := plan.draft(model)
	if err != nil {
		return nil, fmt.Errorf("%.200s: %w", req.Suite, err)
	}

	stored, err := core.Write(ctx, session, func(tx *ledger.Tx, me *ledger.Author) (*ledger.Stored, error) {
		return tx.Add(me, r, record.When{})
	})
	if err != nil {
		return nil, err
	}
	result := &api.EvalPlan{
		Token: stored.Token(), Suite: plan.Suite, Items: len(plan.Items), Model: plan.Model, Settings: plan.Settings, Nonce: plan.Nonce,
	}
	if model != nil {
		if err := store.Remember(location, model.Hashes()); err != nil {
			result.Notes = append(result.Notes, "later commands need --model, since its place could not be noted: "+err.Error())
		}
	}
	return result, nil
}

// requestedPlan returns a plan with the items and settings that a request names.
func requestedPlan(ctx context.Context, session *core.Session, req api.PlanEvalRequest) (plan *Plan, err error) {
	plan = &Plan{Suite: req.Suite}
	var data []byte
	if name, builtIn := strings.CutPrefix(req.Suite, "builtin:"); builtIn {
		data, err = builtInSuite(name)
	} else {
		var origin source.Origin
		data, origin, err = session.ReadAll(ctx, req.Suite, req.Input)
		plan.Suite = path.Base(origin.Name)
	}
	if err != nil {
		return nil, err
	}
	if plan.Items, plan.Settings, err = readSuite(data, req.Options); err != nil {
		return nil, fmt.Errorf("%.200s: %w", req.Suite, err)
	}

	if req.SettingsFile != "" {
		if data, _, err = session.ReadAll(ctx, req.SettingsFile, req.Input); err != nil {
			return nil, err
		}
		settings, err := parseSettings(data)
		if err != nil {
			return nil, fmt.Errorf("%.200s: %w", req.SettingsFile, err)
		}
		plan.Settings = override(plan.Settings, settings)
	}
	if req.Table != "" {
		if data, _, err = session.ReadAll(ctx, req.Table, req.Input); err != nil {
			return nil, err
		}
		if req.Settings.Table, err = readTable(data, req.Options); err != nil {
			return nil, fmt.Errorf("%.200s: %w", req.Table, err)
		}
	}
	plan.Settings = override(plan.Settings, req.Settings)
	programs, err := findPrograms(session.Dir, req.Programs)
	plan.Settings.Commands = programs.Hashes()
	return plan, err
}

// draft completes the plan with defaults and a fresh nonce, and returns it as a
// record that is ready to sign. The model is nil unless it is to be local; then
// the plan pins it, and every prompt must fit it.
func (p *Plan) draft(model *infer.Model) (*record.Record, error) {
	p.Nonce = strings.ToLower(rand.Text())
	p.completeSettings()
	if model != nil {
		p.Model = localModel(p.Model.Name, model.Hashes())
		p.Settings.Plain = p.Settings.Plain || !model.IsChat()
		if !p.Settings.Plain {
			p.Settings.System = cmp.Or(p.Settings.System, model.DefaultSystem())
		}
	}
	if err := p.validate(); err != nil {
		return nil, err
	}
	r := &record.Record{Kind: PlanKind, Method: Method, Subject: p.subject(), Property: p.property()}
	if err := r.SetBody(p); err != nil {
		return nil, err
	}
	if len(r.Body) > record.MaxSize {
		return nil, errTooLarge
	}
	if model == nil {
		return r, nil
	}
	engine, err := newEngine(p, model)
	if err != nil {
		return nil, err
	}
	for i := range p.Items {
		if err := engine.fits(&p.Items[i]); err != nil {
			return nil, fmt.Errorf("item %q: %w", p.Items[i].ID, err)
		}
	}
	return r, nil
}
