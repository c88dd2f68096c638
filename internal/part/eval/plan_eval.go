package eval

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
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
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
	// Imported, it is the name in the logs that Docket.ImportEval will read.
	Model    string `json:"model"`
	Endpoint string `json:"endpoint,omitempty"`
	Imported bool   `json:"imported,omitempty"`

	// Settings override those in SettingsFile, which override the suite's own.
	Settings     Settings `json:"settings,omitzero"`
	SettingsFile string   `json:"settings_file,omitempty"`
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
	Model    Model        `json:"model"`
	Settings Settings     `json:"settings"`
	Nonce    string       `json:"nonce"`
	Notes    []string     `json:"notes,omitempty"`
}

// PlanEval fixes an evaluation's items, settings, model, tools and scorers under
// a fresh nonce, before anything runs.
func PlanEval(ctx context.Context, session *core.Session, req PlanEvalRequest) (*EvalPlan, error) {
	switch {
	case req.Model == "":
		return nil, errors.New("name the model with --model")
	case req.Imported && req.Endpoint != "":
		return nil, errors.New("a model is hosted at an endpoint or imported from logs, not both")
	}
	plan, err := readSuite(ctx, session, req)
	if err != nil {
		return nil, err
	}

	var model *infer.Model
	store, location := hub.DefaultStore(), modelPath(session, req.Model)
	switch {
	case req.Imported:
		plan.Model = Model{Mode: Imported, Name: req.Model}
	case req.Endpoint != "":
		plan.Model = Model{Mode: Hosted, Name: req.Model, Endpoint: req.Endpoint}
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
	err = session.Write(ctx, func(tx *ledger.Tx, me *ledger.Author) error {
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
func readSuite(ctx context.Context, session *core.Session, req PlanEvalRequest) (plan *Plan, err error) {
	plan = &Plan{Suite: req.Suite}
	var data []byte
	if name, builtIn := strings.CutPrefix(req.Suite, "builtin:"); builtIn {
		data, err = BuiltIn(name)
	} else {
		read, origin, readErr := session.ReadAll(ctx, req.Suite, req.Input)
		data, plan.Suite, err = read, path.Base(origin.Name), readErr
	}
	if err != nil {
		return nil, err
	}
	if plan.Items, plan.Settings, err = ReadSuite(data, req.Options); err != nil {
		return nil, fmt.Errorf("%.200s: %w", req.Suite, err)
	}

	if req.SettingsFile != "" {
		if data, _, err = session.ReadAll(ctx, req.SettingsFile, req.Input); err != nil {
			return nil, err
		}
		settings, err := ParseSettings(data)
		if err != nil {
			return nil, fmt.Errorf("%.200s: %w", req.SettingsFile, err)
		}
		plan.Settings = Override(plan.Settings, settings)
	}
	if req.Table != "" {
		if data, _, err = session.ReadAll(ctx, req.Table, req.Input); err != nil {
			return nil, err
		}
		if req.Settings.Table, err = ReadTable(data, req.Options); err != nil {
			return nil, fmt.Errorf("%.200s: %w", req.Table, err)
		}
	}
	plan.Settings = Override(plan.Settings, req.Settings)
	programs, err := FindPrograms(session.Dir, req.Programs)
	plan.Settings.Commands = programs.Hashes()
	return plan, err
}
