package fact

import (
	"context"
	"fmt"
	"slices"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
)

// A corrections finds the readings that were corrected, for one transaction. A source that
// still says the same is no news, so storing it again would only undo the correction.
type corrections struct {
	ctx     context.Context
	session *core.Session
	view    *ledger.View
	x       *Examiner // made when it is first needed
}

// searchedReadings is how far back in a property's history the last reading of a source is sought.
const searchedReadings = 256

// find returns the last reading of the source that r was read from, if it gave the same and was
// corrected since. With anyLater, a later answer that differs counts as a correction.
func (c *corrections) find(r *record.Record, dir string, at record.When, anyLater bool) (*ledger.Stored, error) {
	if len(r.Sources) != 1 {
		return nil, nil
	}
	q := ledger.Query{Kinds: []record.Kind{Kind, KindAbsence}, Subject: r.Subject, Property: r.Property}
	if !at.IsZero() {
		q.At = record.Instant(at.First())
	}
	last, err := c.lastReading(q, r, dir)
	if last == nil || !agree(last.Record, r) {
		return nil, err
	}
	if c.x == nil {
		x, err := c.session.ExamineIn(c.ctx, c.view, api.CheckOptions{})
		if err != nil {
			return nil, err
		}
		c.x = In(x)
	}
	by, err := c.x.Withdrawer(last.ID, last.Author, ledger.Bounds{})
	if by == nil && err == nil && anyLater {
		by, err = c.x.laterAnswer(last.ID, last.Record, q.Bounds)
		if by != nil && (by.Erased() || agree(by.Record, r)) {
			by = nil
		}
	}
	if by == nil || !c.x.Trusted(last) {
		return nil, err
	}
	return last, nil
}

// lastReading returns the latest record of the same part of the same file, or of a copy of it.
func (c *corrections) lastReading(q ledger.Query, r *record.Record, dir string) (*ledger.Stored, error) {
	now, searched := Summarize(r), 0
	for s, err := range c.view.Latest(q, anyAuthor) {
		searched++
		if err != nil || searched > searchedReadings {
			return nil, err
		}
		then := Summarize(s.Record)
		switch {
		case len(s.Sources) != 1 || then.Select != now.Select:
		case slices.Equal(s.Sources, r.Sources):
			return s, nil
		case then.Source == now.Source:
			if readIn, err := c.view.Dir(s.Pos); readIn == dir || err != nil {
				return s, err
			}
		}
	}
	return nil, nil
}

func correctedNote(token record.Token) string {
	return fmt.Sprintf("the source still gives what %s says, which has been corrected, so nothing is stored; "+
		"to undo the correction, name it with `docket observe --supersedes`", token)
}
