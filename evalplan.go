package docket

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"strings"

	"github.com/docket/docket/internal/compute/hub"
	"github.com/docket/docket/internal/compute/infer"
	"github.com/docket/docket/internal/compute/openai"
	"github.com/docket/docket/internal/part/eval"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
)

// The parts of a plan. docs/evaluation.md describes their fields.
type (
	// EvalSettings are what all of a plan's items share.
	EvalSettings = eval.Settings
	// An EvalExample is an exchange that the model is shown before each item.
	EvalExample = eval.Example
	// An EvalModel is the model under evaluation.
	EvalModel = eval.Model
)

// A PlanEvalRequest says what an evaluation is to fix.
type PlanEvalRequest struct {
	// Suite is a CSV or JSON Lines file, a URL, "-" for Input, or builtin:tools-60.
	Suite string    `json:"suite"`
	Input io.Reader `json:"input,omitzero"`
	// Options are those of [Reading], for the suite and the table.
	Options map[string]string `json:"options,omitempty"`

	// Model is a folder or the name of a pulled model. With Endpoint, the base URL
	// of an OpenAI-compatible server, it is that server's name for the model. With
	// Imported, it is the name in the logs that [Docket.ImportEval] will read.
	Model    string `json:"model"`
	Endpoint string `json:"endpoint,omitempty"`
	Imported bool   `json:"imported,omitempty"`

	// Settings override those in SettingsFile, which override the suite's own.
	Settings     EvalSettings `json:"settings,omitzero"`
	SettingsFile string       `json:"settings_file,omitempty"`
	// Table is a file with the columns key and value, for the tool LOOKUP.
	Table string `json:"table,omitempty"`
	// Programs are executable files, by the name of the tool that each one is.
	Programs map[string]string `json:"-"`
}

// An EvalPlan is a plan that has been recorded.
type EvalPlan struct {
	Token    record.Token `json:"token"`
	Suite    string       `json:"suite"`
	Items    int          `json:"items"`
	Model    EvalModel    `json:"model"`
	Settings EvalSettings `json:"settings"`
	Nonce    string       `json:"nonce"`
	Notes    []string     `json:"notes,omitempty"`
}

// PlanEval fixes an evaluation's items, settings, model, tools and scorers under
// a fresh nonce, before anything runs. Every call makes a new plan, and the
// score of each lists the others.
func (d *Docket) PlanEval(ctx context.Context, req PlanEvalRequest) (*EvalPlan, error) {
	switch {
	case d.within != nil:
		return nil, errConfinedModels
	case req.Model == "":
		return nil, errors.New("name the model with --model")
	case req.Imported && req.Endpoint != "":
		return nil, errors.New("a model is hosted at an endpoint or imported from logs, not both")
	}
	plan, err := d.readSuite(ctx, req)
	if err != nil {
		return nil, err
	}

	var model *infer.Model
	store, location := hub.DefaultStore(), d.modelPath(req.Model)
	switch {
	case req.Imported:
		plan.Model = eval.Model{Mode: eval.Imported, Name: req.Model}
	case req.Endpoint != "":
		plan.Model = eval.Model{Mode: eval.Hosted, Name: req.Model, Endpoint: req.Endpoint}
		_, err = openai.New(req.Endpoint, "")
	default:
		if plan.Model.Name = location; filepath.IsAbs(location) {
			plan.Model.Name = filepath.Base(location) // the plan is published, and the path is private
		}
		model, err = store.Open(location, infer.Options{})
	}
	if err != nil {
		return nil, err
	}
	r, err := plan.Draft(model)
	if err != nil {
		return nil, fmt.Errorf("%.200s: %w", req.Suite, err)
	}

	result := &EvalPlan{Suite: plan.Suite, Items: len(plan.Items), Model: plan.Model, Settings: plan.Settings, Nonce: plan.Nonce}
	err = d.write(ctx, func(tx *ledger.Tx, me *ledger.Author) error {
		stored, err := tx.Add(me, r, record.When{})
		if err == nil {
			result.Token = stored.Token()
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if model != nil {
		if err := store.Remember(location, model.Hashes()); err != nil {
			result.Notes = append(result.Notes, "later commands need --model, since its place could not be noted: "+err.Error())
		}
	}
	return result, nil
}

// readSuite returns a plan with the items and settings that a request names.
func (d *Docket) readSuite(ctx context.Context, req PlanEvalRequest) (plan *eval.Plan, err error) {
	plan = &eval.Plan{Suite: req.Suite}
	var data []byte
	if name, builtIn := strings.CutPrefix(req.Suite, "builtin:"); builtIn {
		data, err = eval.BuiltIn(name)
	} else {
		read, origin, readErr := d.readAll(ctx, req.Suite, req.Input)
		data, plan.Suite, err = read, path.Base(origin.Name), readErr
	}
	if err != nil {
		return nil, err
	}
	if plan.Items, plan.Settings, err = eval.ReadSuite(data, req.Options); err != nil {
		return nil, fmt.Errorf("%.200s: %w", req.Suite, err)
	}

	if req.SettingsFile != "" {
		if data, _, err = d.readAll(ctx, req.SettingsFile, req.Input); err != nil {
			return nil, err
		}
		settings, err := eval.ParseSettings(data)
		if err != nil {
			return nil, fmt.Errorf("%.200s: %w", req.SettingsFile, err)
		}
		plan.Settings = eval.Override(plan.Settings, settings)
	}
	if req.Table != "" {
		if data, _, err = d.readAll(ctx, req.Table, req.Input); err != nil {
			return nil, err
		}
		if req.Settings.Table, err = eval.ReadTable(data, req.Options); err != nil {
			return nil, fmt.Errorf("%.200s: %w", req.Table, err)
		}
	}
	plan.Settings = eval.Override(plan.Settings, req.Settings)
	programs, err := eval.FindPrograms(d.dir, req.Programs)
	plan.Settings.Commands = programs.Hashes()
	return plan, err
}
