package fact

import (
	"fmt"
	"time"

	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/verify"
)

// Brief lists the latest facts whose sources have changed.
func (x *Examiner) Brief() (lines []string, _ error) {
	stale, seen, began := 0, 0, time.Now()
	for s, err := range x.View.ScanBack(Kind) {
		if err != nil {
			return nil, err
		}
		seen++
		if seen > core.BriefedFacts || time.Since(began) > core.BriefPatience {
			lines = append(lines, fmt.Sprintf("Only the latest %d facts were looked at; `recall` checks any other.", seen-1))
			break
		}
		f := x.recalled(s, true)
		if f.Current.Status != verify.Changed && f.Current.Status != verify.Gone {
			continue
		}
		stale++
		if stale <= core.BriefedLines {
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
	heading := fmt.Sprintf("Stale facts (%d): their sources have changed, so observe them again before you rely on them.", stale)
	return append([]string{heading}, lines...), nil
}
