package run

import (
	"errors"
	"fmt"
	"strings"

	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// An Output names recorded bytes as the source of a fact: "RUN" or "RUN#stderr"
// for what a command printed, and "STEP" for a step's output as JSON.
type Output struct {
	Token  record.Token
	Stderr bool
}

// ParseOutput reads the name of an output.
func ParseOutput(name string) (o Output, err error) {
	token, stream, _ := strings.Cut(name, "#")
	if o.Stderr = stream == "stderr"; !o.Stderr && stream != "stdout" && stream != "" {
		return o, fmt.Errorf("%.40q is not a stream: write #stdout or #stderr", stream)
	}
	o.Token, err = record.ParseToken(token)
	return o, err
}

func (o Output) String() string {
	if o.Stderr {
		return o.Token.String() + "#stderr"
	}
	return o.Token.String()
}

// Content returns the output, given a way to read records.
func (o Output) Content(get func(record.ID) (*record.Record, error)) (Content, error) {
	id := o.Token.ID
	r, err := get(id)
	if err != nil {
		return Content{}, err
	}
	if r.Kind != o.Token.Kind {
		return Content{}, fmt.Errorf("%s is a %s, not a %s", id, r.Kind, o.Token.Kind)
	}
	if r.Kind == EndKind && r.Property == string(Exec) && len(r.Inputs) == 2 {
		id = r.Inputs[1]
		if r, err = get(id); err != nil {
			return Content{}, err
		}
	}
	if r.Kind != StepKind {
		return Content{}, errors.New("only a step, or the run of a command, has an output to read")
	}
	switch step, err := ParseStep(id, r); {
	case err != nil:
		return Content{}, err
	case o.Stderr:
		return step.Streams["stderr"], nil
	case step.Type == CommandStep && step.Streams != nil:
		return step.Streams["stdout"], nil
	default:
		return step.Output, nil
	}
}

// Printed passes if a fact that names an output as its source rests on that
// record, and was read from those very bytes.
func Printed(fact *verify.Case, name string, digest record.Digest) verify.Finding {
	o, err := ParseOutput(name)
	if err != nil {
		return verify.Failed("the source is neither a run nor a step")
	}
	input := fact.Input(o.Token.ID)
	if input == nil {
		return verify.Failed("the record does not rest on the run that it names as its source")
	}
	content, err := o.Content(func(id record.ID) (*record.Record, error) {
		c := input
		if id != input.ID {
			c = input.Input(id)
		}
		if c == nil || c.Record == nil {
			return nil, fmt.Errorf("record %s: %w", id, verify.ErrNotFound)
		}
		return c.Record, nil
	})
	switch {
	case errors.Is(err, verify.ErrNotFound):
		return verify.NotRun("%v", err)
	case err != nil:
		return unreadable(err)
	case content.Retained() && *content.Digest == digest, content.Value != "" && record.DigestOf([]byte(content.Value)) == digest:
		return verify.Passed("the bytes are that output")
	}
	return verify.Failed("the bytes that the record names are not the output of that run")
}
