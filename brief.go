package docket

import (
	"context"
	"fmt"
	"time"

	"github.com/docket/docket/internal/part/fact"
	"github.com/docket/docket/verify"
)

// briefers each give a few lines on what an agent should know before it starts,
// or none. They run only with a ledger. The lines go into a model's context, so
// each quotes and shortens the text of records, and takes it only from trusted authors.
func (x *examination) briefers() []func() ([]string, error) {
	return []func() ([]string, error){
		x.briefScopes,
		x.briefStaleFacts,
		x.briefConflicts,
	}
}

// A Briefing is what an agent should know before it starts work.
type Briefing struct {
	Lines []string `json:"lines"`
}

// Brief returns a short briefing. It contacts no host. A part that fails says so
// in a line, and the others are still given.
func (d *Docket) Brief(ctx context.Context) (*Briefing, error) {
	briefing := &Briefing{Lines: []string{}}
	err := d.examine(ctx, CheckOptions{}, func(x *examination) error {
		if x.view == nil {
			return nil
		}
		for _, brief := range x.briefers() {
			lines, err := brief()
			if err != nil {
				lines = append(lines, fmt.Sprintf("A part of this briefing is missing: %.200q", err))
			}
			briefing.Lines = append(briefing.Lines, lines...)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return briefing, nil
}

// A briefing looks at the latest facts only, and lists a few.
const (
	briefedFacts  = 2000
	briefedLines  = 8
	briefPatience = time.Second
)

func (x *examination) briefStaleFacts() (lines []string, _ error) {
	stale, seen, began := 0, 0, time.Now()
	for s, err := range x.view.ScanBack(fact.Kind) {
		if err != nil {
			return nil, err
		}
		if seen++; seen > briefedFacts || time.Since(began) > briefPatience {
			lines = append(lines, fmt.Sprintf("Only the latest %d facts were looked at; `recall` checks any other.", seen-1))
			break
		}
		f := x.recalled(s, true)
		if f.Current.Status != verify.Changed && f.Current.Status != verify.Gone {
			continue
		}
		if stale++; stale <= briefedLines {
			now := "gone"
			if f.Current.Now != "" {
				now = fmt.Sprintf("now %.80s", f.Current.Now)
			} else if f.Current.Status == verify.Changed {
				now = "outdated"
			}
			lines = append(lines, fmt.Sprintf("- %.100q %.100q was %.80s, and is %s (%s)", f.Subject, f.Property, f.Value, now, f.Token))
		}
	}
	if stale == 0 {
		return lines, nil
	}
	return append([]string{fmt.Sprintf("Stale facts (%d): their sources have changed, so observe them again before you rely on them.", stale)}, lines...), nil
}
