// Package device holds the rule for keys that are enrolled as devices: a fact of
// theirs counts only as the output of one of their runs. It is pure, so that a
// ledger's gate and a receiver's check apply the same rule.
//
// That the run's chain is whole is for the run's own check to show.
package device

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/docket/docket/internal/base/wire"
	"github.com/docket/docket/record"
)

// OutputStep is the type of a step whose output is an [Output].
const OutputStep = "output"

// Pins are hashes of artifacts by name, as a run's start has them.
type Pins map[string]string

// MaySign returns why a device may not sign such a record at all, or nil. Only a
// fact may pass for a subject's property and value.
func MaySign(r *record.Record) error {
	switch r.Kind {
	case "fact", "run-start", "run": // a run's own check holds its property to a recorder's name
		return nil
	case "step", "run-gap":
		if r.Property == "step" {
			return nil
		}
	case "bundle", "eviction", "key":
		if r.Value == "" {
			return nil
		}
	}
	return fmt.Errorf("a device may not sign such a record of kind %s", r.Kind)
}

// An Output is all that a fact says.
type Output struct {
	Subject, Property string
	Time              record.Time
	Value             record.Value
	measure
}

type measure struct {
	Unit       string       `cbor:"unit,omitempty"`
	Sigma      record.Value `cbor:"sigma,omitempty"`
	Checkpoint string       `cbor:"checkpoint,omitempty"`
}

// ParseOutput reads the output of a step.
func ParseOutput(text record.Value) (*Output, error) {
	var members map[string]record.Value
	if text.Decode(&members) != nil {
		return nil, errors.New("its output is not a JSON object that the step holds in full")
	}
	o := &Output{Value: members["value"], measure: measure{Sigma: members["sigma"]}}
	var at record.When
	into := map[string]any{"subject": &o.Subject, "property": &o.Property, "time": &at, "unit": &o.Unit, "checkpoint": &o.Checkpoint}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if name != "value" && name != "sigma" && (into[name] == nil || members[name].Decode(into[name]) != nil) {
			return nil, fmt.Errorf("its output's %.40q is unknown or malformed", name)
		}
	}
	if o.Subject == "" || o.Property == "" || at.IsZero() || o.Value == "" {
		return nil, errors.New("its output needs a subject, a property, a time and a value")
	}
	o.Time = at.First()
	return o, nil
}

// Fact returns the fact that states the output of a step of a finished run.
func (o *Output) Fact(run, step record.ID) (*record.Record, error) {
	r := &record.Record{
		Kind: "fact", Subject: o.Subject, Property: o.Property, Time: o.Time, Value: o.Value,
		Inputs: []record.ID{run}, Refs: []record.ID{step},
	}
	return r, r.SetBody(o.measure)
}

// Admit returns why a device's record does not count, or nil. The run's artifacts
// must include one of the enrolments. No error states a value.
func Admit(r *record.Record, enrolments []Pins, find func(record.ID) (*record.Record, error)) error {
	switch {
	case r.Kind != "fact":
		return MaySign(r)
	case len(r.Inputs) != 1 || len(r.Refs) == 0:
		return errors.New("a device's fact needs the run that put it out, and this one has none; see `docket device publish`")
	}
	own := func(id record.ID, kind record.Kind) (*record.Record, error) {
		found, err := find(id)
		if err != nil || found.Kind != kind || found.Author != r.Author {
			return nil, fmt.Errorf("%s is not at hand as a %s of the same device", id, kind)
		}
		return found, nil
	}
	end, err := own(r.Inputs[0], "run")
	if err != nil {
		return err
	}
	step, err := own(r.Refs[0], "step")
	if err != nil {
		return err
	}
	var body struct {
		N    int    `cbor:"n"`
		Type string `cbor:"type"`
	}
	if wire.Pick(step.Body, &body) != nil || body.Type != OutputStep ||
		body.N < 1 || body.N >= len(end.Inputs) || end.Inputs[body.N] != r.Refs[0] {
		return errors.New("the step that it cites is not an output of its run")
	}
	start, err := own(end.Inputs[0], "run-start")
	if err != nil {
		return err
	}
	if err := pinned(start, enrolments); err != nil {
		return err
	}
	return states(r, step)
}

func pinned(start *record.Record, enrolments []Pins) error {
	var body struct {
		Artifacts Pins `cbor:"artifacts"`
	}
	if wire.Pick(start.Body, &body) != nil || body.Artifacts["code"] == "" || body.Artifacts["model"] == "" {
		return errors.New(`a device's run must pin the artifacts "code" and "model"`)
	}
	var differs string
	for _, pins := range enrolments {
		names := slices.Sorted(maps.Keys(pins))
		i := slices.IndexFunc(names, func(name string) bool { return body.Artifacts[name] != pins[name] })
		if i < 0 {
			return nil
		}
		differs = names[i]
	}
	return fmt.Errorf("its run's %q is not the one that the device was enrolled with", differs)
}

func states(r, step *record.Record) error {
	o, err := ParseOutput(step.Value)
	if err != nil {
		return errors.New("the step that it cites has no well-formed output")
	}
	var stated measure
	switch {
	case r.Subject != o.Subject:
		return errors.New("its run put out a value for another subject")
	case r.Property != o.Property:
		return errors.New("its run put out a value for another property")
	case r.Time != o.Time:
		return errors.New("its run put out a value for another time")
	case r.Value != o.Value:
		return errors.New("its run put out another value")
	case r.DecodeBody(&stated) != nil || stated != o.measure || r.Method != "" || len(r.Sources)+len(r.Supersedes) > 0:
		return errors.New("it says more than its run put out, or has another unit, sigma or checkpoint")
	}
	return nil
}
