package handoff

import (
	"context"
	"fmt"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/core"
)

// Brief returns a short briefing.
func Brief(ctx context.Context, session *core.Session) (*api.Briefing, error) {
	return core.Examine(ctx, session, api.CheckOptions{}, func(x *core.Examination) (*api.Briefing, error) {
		briefing := &api.Briefing{Lines: []string{}}
		if x.View == nil {
			return briefing, nil
		}
		for briefer := range core.All[core.Briefer](x) {
			lines, err := briefer.Brief()
			if err != nil {
				lines = append(lines, fmt.Sprintf("A part of this briefing is missing: %.200q", err))
			}
			briefing.Lines = append(briefing.Lines, lines...)
		}
		return briefing, nil
	})
}
