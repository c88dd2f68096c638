package claims

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/docket/docket/record"
)

// imported is what a body has if its operation came from a StateFuse log. A decision's
// body has nothing else.
type imported struct {
	Import *struct {
		Op   string      `cbor:"op"`
		Name string      `cbor:"name,omitempty"`
		Line string      `cbor:"line"`
		Time record.Time `cbor:"time"`
	} `cbor:"import,omitempty"`
}

func (*imported) Check(*record.Record) error { return nil }

type retraction struct {
	imported
	Validity
	Namespace string                  `cbor:"namespace,omitempty"` // present if it matches within a window
	Context   map[string]record.Value `cbor:"context,omitempty"`
	Names     []string                `cbor:"names,omitempty"`
	Handle    string                  `cbor:"handle,omitempty"`
	Successor string                  `cbor:"successor,omitempty"`
	Reason    string                  `cbor:"reason,omitempty"`
	Evidence  []string                `cbor:"evidence,omitempty"`
}

func (t *retraction) Check(r *record.Record) error {
	named := slices.ContainsFunc(t.Names, func(ref string) bool { return strings.HasPrefix(ref, "name:") })
	switch {
	case t.Namespace == "" && t.Handle == "" && len(r.Supersedes) == 0 && !named:
		return errors.New("the retraction has no target")
	case t.Handle != "" && t.Import == nil:
		return errors.New("only an imported retraction may target a handle")
	case t.Namespace == "":
		return nil
	case t.Until == nil:
		return errors.New("a retraction's window needs an end; to refuse a value for good, ban it")
	}
	return cmp.Or(checkKey(t.Namespace, r), CheckContext(t.Context), t.check())
}

type ban struct {
	Namespace string                  `cbor:"namespace"`
	Context   map[string]record.Value `cbor:"context,omitempty"`
	Reason    string                  `cbor:"reason,omitempty"`
}

func (b *ban) Check(r *record.Record) error {
	return cmp.Or(checkKey(b.Namespace, r), CheckContext(b.Context))
}

type resolution struct {
	imported
	Validity
	Namespace  string   `cbor:"namespace,omitempty"`
	Type       string   `cbor:"type,omitempty"`
	Detector   string   `cbor:"detector,omitempty"`
	Conflict   string   `cbor:"conflict,omitempty"`
	Observed   string   `cbor:"observed"`
	Scope      string   `cbor:"scope,omitempty"`
	Rules      string   `cbor:"rules,omitempty"`
	Reason     string   `cbor:"reason,omitempty"`
	Evidence   []string `cbor:"evidence,omitempty"`
	Outcome    string   `cbor:"outcome,omitempty"`
	Selected   []string `cbor:"selected,omitempty"`
	Rejected   []string `cbor:"rejected,omitempty"`
	Retained   []string `cbor:"retained,omitempty"`
	Status     string   `cbor:"status,omitempty"`
	Resolution string   `cbor:"resolution,omitempty"`
}

func (u *resolution) Check(r *record.Record) error {
	if u.Import == nil {
		if err := checkKey(u.Namespace, r); err != nil {
			return err
		}
	}
	return cmp.Or(u.check(), u.checkOutcome())
}

func (u *resolution) checkOutcome() error {
	listed := slices.Sorted(slices.Values(slices.Concat(u.Selected, u.Rejected, u.Retained)))
	if all := len(listed); len(slices.Compact(listed)) < all {
		return errors.New("the resolution lists a claim twice")
	}
	switch u.Outcome {
	case "":
		if !slices.Contains([]string{"open", "deferred", "resolved", "reopened", "invalidated"}, u.Status) {
			return fmt.Errorf("%.40q is not a status", u.Status)
		}
		return nil
	case "select":
	case "replace", "merge":
		if len(u.Selected) != 1 {
			return fmt.Errorf("the outcome %s selects exactly one claim", u.Outcome)
		}
	case "preserve", "abstain":
		if len(u.Selected)+len(u.Rejected) > 0 {
			return fmt.Errorf("the outcome %s selects and rejects nothing", u.Outcome)
		}
	default:
		return fmt.Errorf("%.40q is not an outcome", u.Outcome)
	}
	if u.Status != "" {
		return errors.New("a resolution has an outcome or a status, not both")
	}
	return nil
}

type evidence struct {
	imported
	Pointer string `cbor:"pointer,omitempty"`
	Source  string `cbor:"source,omitempty"`
}

func (*evidence) Check(r *record.Record) error { return checkObject("labels", r.Value) }

type source struct {
	imported
	Type string `cbor:"type"`
}

func (*source) Check(r *record.Record) error { return checkObject("labels", r.Value) }

type derivation struct {
	imported
	Rule   string   `cbor:"rule,omitempty"`
	Inputs []string `cbor:"inputs,omitempty"`
}
