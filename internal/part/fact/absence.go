package fact

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/docket/docket/internal/read/selector"
	"github.com/docket/docket/record"
)

// KindAbsence says "looked, and nothing is there". It has a [Body] with a reason,
// and no value. It answers a question as a fact does, so an older value does not.
const KindAbsence record.Kind = "absence"

// NoMatch is the reason of an absence that a reader found: the source is
// readable, and the selector matches nothing in it.
const NoMatch = "no_match"

// Reasons are those that an author may assert. None of them is "could not look".
var Reasons = []string{"not_found", "nodata", "outside", "screened", "not_applicable"}

// Lacks returns [selector.ErrNoMatch] only if a selector matches nothing both with
// the options and without. Otherwise a signer could make anything vanish, by
// naming the wrong delimiter or encoding.
func Lacks(d *selector.Document, s selector.Selector, options selector.Options) (record.Value, error) {
	value, _, err := d.Select(s, options)
	if errors.Is(err, selector.ErrNoMatch) && len(options) > 0 {
		if found, _, plainErr := d.Select(s, nil); plainErr == nil {
			return found, nil
		}
	}
	return value, err
}

// CheckReason returns an error unless an author may assert the reason.
func CheckReason(reason string) error {
	if !slices.Contains(Reasons, reason) {
		return fmt.Errorf("%.40q is not a reason for an absence: choose from %s. If you could not look, record nothing",
			reason, strings.Join(Reasons, ", "))
	}
	return nil
}
