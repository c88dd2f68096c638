package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/docket/docket"
	"github.com/docket/docket/record"
)

// deriveEach is "derive --each BUNDLE PROPERTY [NAME=PROPERTY|NAME=TOKEN]...".
func (a *app) deriveEach(ctx context.Context, d *docket.Docket, req docket.DeriveEachRequest, args []string) (err error) {
	if req.Property = args[0]; strings.Contains(req.Property, "=") {
		return errors.New("name the property to derive, before the inputs")
	}
	req.Names = map[string]string{}
	var tokens []string
	given := map[string]bool{}
	for _, arg := range args[1:] {
		name, meaning, ok := strings.Cut(arg, "=")
		_, notToken := record.ParseToken(meaning)
		switch {
		case !ok:
			return fmt.Errorf("%.100q is not an input: write NAME=PROPERTY or NAME=TOKEN. The bundle gives the subjects", arg)
		case given[name]:
			return fmt.Errorf("two inputs are named %.100q", name)
		case notToken == nil || strings.HasPrefix(meaning, "docket:"):
			tokens = append(tokens, arg)
		default:
			req.Names[name] = meaning
		}
		given[name] = true
	}
	if req.Inputs, err = namedTokens(tokens); err != nil {
		return err
	}
	result, err := d.DeriveEach(ctx, req)
	if err != nil {
		return err
	}
	if n := len(result.Skipped); n > 0 {
		first := result.Skipped[0]
		result.Notes = append(result.Notes, fmt.Sprintf("skipped %s, first %s: %s", count(n, "subject"), first.Subject, first.Reason))
	}
	return a.bundled(result, &result.Bundle)
}
