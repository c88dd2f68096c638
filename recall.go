package docket

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/docket/docket/internal/part/fact"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// Bounds narrow a question by the two clocks and by position in the log.
type Bounds struct {
	// At must cover the valid time: one instant, or a UTC day.
	At record.When `json:"at,omitzero"`
	// AsOf is the latest valid time.
	AsOf record.When `json:"as_of,omitzero"`
	// KnownAt is the latest signing time, which an author can backdate.
	KnownAt record.When `json:"known_at,omitzero"`
	// LogSize admits only the log's first batches. Such an answer never changes,
	// except to "erased".
	LogSize *int64 `json:"log_size,omitempty"`
}

// in validates the bounds against a ledger, and returns the log size they mean.
func (b Bounds) in(v *ledger.View) (int64, error) {
	size, err := v.Size()
	switch {
	case err != nil:
		return 0, err
	case !b.At.IsZero() && !b.AsOf.IsZero() && b.At.First() > b.AsOf.Last():
		return 0, fmt.Errorf("the time %s lies beyond the as-of bound %s", b.At, b.AsOf)
	case b.LogSize == nil:
		return size, nil
	case *b.LogSize < 0 || *b.LogSize > size:
		return 0, fmt.Errorf("the log has never had size %d: its size is %d", *b.LogSize, size)
	}
	return *b.LogSize, nil
}

// A RecallRequest asks for a subject's latest values.
type RecallRequest struct {
	Subject string `json:"subject"`
	// Property is the one to recall. The default is each that the subject has.
	Property string `json:"property,omitempty"`
	Bounds
	// History asks for every record within the bounds, oldest first.
	History bool `json:"history,omitempty"`
	// Limit, unless it is zero, keeps only the latest so many of each property's history.
	Limit int `json:"limit,omitempty"`
	// Author is a key, its name in the trust file, or an agent's label.
	Author string `json:"author,omitempty"`
	// Source is the name of the source that the value was read from.
	Source string `json:"source,omitempty"`
	// Receipt asks for the log's signature on the question and its answer.
	Receipt bool `json:"receipt,omitempty"`
	Reach
}

// A RecallResult is what the ledger holds about a subject.
type RecallResult struct {
	Facts []Fact `json:"facts"`
	// Erased are answers that were evicted. An older value does not stand in for them.
	Erased []Erased `json:"erased,omitempty"`
	// LogSize asks the same question again, whatever is written meanwhile.
	LogSize int64 `json:"log_size"`
	// Receipt is for [Docket.AuditReceipt].
	Receipt string `json:"receipt,omitempty"`
}

// Erased is what is left of an evicted answer.
type Erased struct {
	Token record.Token `json:"token"`
	// Property is empty if it was not asked for, and no record names it any more.
	Property  string       `json:"property,omitempty"`
	ValidTime record.Time  `json:"valid_time"`
	SignedAt  record.Time  `json:"signed_at"`
	Eviction  record.Token `json:"eviction"`
}

// Recall returns the latest record of each property, by valid time, then signing
// time, then id. Unless the question is about the past, it also reads each local
// source again and says whether the value still holds.
func (d *Docket) Recall(ctx context.Context, req RecallRequest) (*RecallResult, error) {
	if req.Subject == "" {
		return nil, errors.New("name the subject to recall")
	}
	if req.Limit < 0 {
		return nil, errors.New("a limit cannot be negative")
	}
	result := &RecallResult{Facts: []Fact{}}
	err := d.examine(ctx, CheckOptions{Reach: req.Reach}, func(x *examination) (err error) {
		if x.view == nil && req.Receipt {
			return fmt.Errorf("%w at %s to sign a receipt", ErrNoLedger, d.location)
		}
		if x.view == nil {
			return nil
		}
		if result.LogSize, err = req.in(x.view); err != nil {
			return err
		}
		if req.Subject, req.Property, err = x.known(req.Subject, req.Property); err != nil {
			return err
		}
		if err = x.recall(req, result); err == nil && req.Receipt {
			result.Receipt, err = x.signReceipt(req, result)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return result, nil
}

func (x *examination) recall(req RecallRequest, result *RecallResult) error {
	properties := []string{req.Property}
	if req.Property == "" {
		var err error
		if properties, err = x.properties(req.Subject); err != nil {
			return err
		}
	}
	bounds, keep := ledger.Bounds(req.Bounds), x.provenance(req)
	for _, property := range properties {
		answers, err := x.answers(fact.Query(req.Subject, property, bounds), req, keep)
		if err != nil {
			return err
		}
		for _, s := range answers {
			if s.Erased() {
				result.Erased = append(result.Erased, erasedOf(s, property))
			} else {
				result.Facts = append(result.Facts, x.recalled(s, req.Bounds == Bounds{}))
			}
		}
	}
	if req.Property != "" {
		return nil
	}
	nameless, err := x.view.Tombstones(req.Subject, properties...)
	for _, s := range nameless {
		if slices.Contains(fact.Kinds, s.Kind) && bounds.Admits(s) && keep(s) {
			result.Erased = append(result.Erased, erasedOf(s, ""))
		}
	}
	return err
}

func (x *examination) properties(subject string) (all []string, err error) {
	for _, kind := range fact.Kinds {
		some, err := ledger.Collect(x.view.Properties(kind, subject))
		if err != nil {
			return nil, err
		}
		all = append(all, some...)
	}
	slices.Sort(all)
	return slices.Compact(all), nil
}

func (x *examination) answers(q ledger.Query, req RecallRequest, keep func(*ledger.Stored) bool) ([]*ledger.Stored, error) {
	if req.History {
		var all []*ledger.Stored
		for s, err := range x.view.History(q) {
			if err != nil {
				return nil, err
			}
			if !keep(s) {
				continue
			}
			if all = append(all, s); len(all) == req.Limit {
				break
			}
		}
		slices.Reverse(all)
		return all, nil
	}
	answer, err := x.facts.Answer(q, keep)
	if answer == nil {
		return nil, err
	}
	return []*ledger.Stored{answer}, err
}

// provenance returns the request's filter. A tombstone has no source or agent
// left, so it passes any filter that its record might have.
func (x *examination) provenance(req RecallRequest) func(*ledger.Stored) bool {
	isKey := new(record.Key).UnmarshalText([]byte(req.Author)) == nil
	return func(s *ledger.Stored) bool {
		name, _ := x.trust.Author(s.Author)
		byAuthor := req.Author == "" || strings.EqualFold(req.Author, s.Author.String()) ||
			!isKey && (req.Author == name || req.Author == s.Agent || s.Erased())
		return byAuthor && (req.Source == "" || s.Erased() || fact.Summarize(s.Record).Source == sourceName(req.Source))
	}
}

// recalled returns a record with how it stands, if the question is about now.
func (x *examination) recalled(s *ledger.Stored, aboutNow bool) Fact {
	f := factOf(s)
	switch f.Untrusted = !x.facts.Trusted(s) || x.untrustedImport(s.Record); {
	case f.Untrusted:
		// Only a trusted author's text may cause a file to be read.
		f.Current = verify.Currency{Status: verify.Unknown, Detail: "its author is not trusted"}
	case aboutNow:
		f.Current = x.facts.Standing(s.ID, s.Record)
	default:
		f.Current = verify.Currency{Status: verify.Unknown, Detail: "the question is about the past"}
	}
	return f
}

func erasedOf(s *ledger.Stored, property string) Erased {
	return Erased{Token: s.Token(), Property: property, ValidTime: s.Time, SignedAt: s.Signed, Eviction: *s.Eviction}
}
