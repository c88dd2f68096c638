// Package duration reads a length of time as users write it in flags and requests.
package duration

import (
	"errors"
	"strconv"
	"strings"
	"time"
)

// Parse reads a positive duration, which may be in days.
func Parse(text string) (time.Duration, error) {
	if number, inDays := strings.CutSuffix(text, "d"); inDays {
		if days, err := strconv.ParseFloat(number, 64); err == nil {
			text = strconv.FormatFloat(24*days, 'f', -1, 64) + "h"
		}
	}
	if d, err := time.ParseDuration(text); err == nil && d > 0 {
		return d, nil
	}
	return 0, errors.New("write a positive duration, such as 90s, 12h or 7d")
}
