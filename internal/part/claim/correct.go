package claim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/internal/part/claim/merge"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

func matchOf(m *api.ClaimMatch) (merge.Match, error) {
	value, valueErr := normalValue("value", m.Value)
	context, contextErr := normalContext(m.Context)
	match := merge.Match{Key: merge.Key(m.ClaimKey), Value: value, Context: context}
	_, err := merge.Encode(&merge.Ban{Match: match})
	return match, cmp.Or(valueErr, contextErr, err)
}

// Retract withdraws claims for good, although anyone may say the same again.
func Retract(ctx context.Context, session *core.Session, req api.RetractRequest) (*api.Correction, error) {
	window, err := intervalOf(req.Validity)
	switch {
	case err != nil:
		return nil, err
	case (req.Matching == nil) == (len(req.Tokens) == 0):
		return nil, errors.New("name either the tokens to retract, or what the claims say")
	case req.Matching == nil && window != merge.Always():
		return nil, errors.New("a window of time is for retracting by what claims say: a token is retracted whole")
	}
	return write(ctx, session, api.Viewpoint{AnyTime: true}, func(w *writer) (_ *api.Correction, err error) {
		t, result := &merge.Retraction{Reason: req.Reason, Evidence: claimRefs(req.Evidence)}, new(api.Correction)
		if req.Matching == nil {
			result.Withdrawn, result.Notes, err = w.targets(req.Tokens, req.Repeats)
		} else {
			err = w.retractMatching(t, req.Matching, window, result)
		}
		if err != nil {
			return nil, err
		}
		if t.Match == nil {
			t.Targets = claimRefs(result.Withdrawn)
		}
		if t, err = Put(w.tx, w.me, t); err != nil {
			return nil, err
		}
		result.Token = t.Token()
		return result, nil
	})
}

// retractMatching finds what a retraction by value withdraws, and gives it its window if it has one.
func (w *writer) retractMatching(t *merge.Retraction, described *api.ClaimMatch, window merge.Interval, result *api.Correction) error {
	match, err := matchOf(described)
	if err != nil {
		return err
	}
	if window != merge.Always() {
		t.Match, t.Window = &match, window
	}
	var longer int
	matches, err := w.matching(match, func(c *merge.Claim) bool {
		hit := t.Match == nil || t.Hits(c, merge.Query{})
		if !hit && c.Valid.Meets(window) {
			longer++
		}
		return hit
	})
	if err != nil {
		return err
	}
	result.Withdrawn, result.Notes = w.retractable(matches)
	switch me := w.me.Public(); {
	case len(result.Withdrawn) == 0 && len(matches) > 0, !w.rights().MayRetract(me, me):
		return w.forbidden("retract those claims")
	case len(matches) == 0 && t.Match == nil:
		return fmt.Errorf("a standing claim that matches was %w", verify.ErrNotFound)
	case longer > 0:
		result.Notes = append(result.Notes, fmt.Sprintf("matching claims that hold for longer (%d) still stand outside the window", longer))
	}
	return nil
}

// targets returns the operations that tokens name, which the writer must be
// retractable to withdraw. The notes say what they leave standing.
func (w *writer) targets(tokens []record.Token, repeats bool) (targets []record.Token, notes []string, _ error) {
	named := map[record.ID]bool{}
	for _, token := range tokens {
		named[token.ID] = true
	}
	var others []*merge.Entry
	for _, token := range tokens {
		op, err := w.op(token)
		if err != nil {
			return nil, nil, err
		}
		h := merge.HeaderOf(op)
		switch op := op.(type) {
		case *merge.Claim:
			e, _, err := w.entry(op)
			if err != nil {
				return nil, nil, err
			}
			for _, repeat := range e.WithRepeats().Claims {
				if !named[repeat.Record] {
					named[repeat.Record] = true
					others = append(others, repeat)
				}
			}
		case *merge.Ban, *merge.Ruling, *merge.Decision:
		default:
			return nil, nil, fmt.Errorf("%s cannot be retracted: only a claim, ban, resolution or decision can. "+
				"To undo a retraction, make the claim again", h.Token())
		}
		if !w.rights().MayWithdraw(w.me.Public(), h.Token().Kind, h.Author) {
			return nil, nil, w.forbidden("retract " + h.Token().String())
		}
		targets = append(targets, h.Token())
	}
	switch {
	case repeats:
		entitled, notes := w.retractable(others)
		return append(targets, entitled...), notes, nil
	case len(others) > 0:
		notes = append(notes, fmt.Sprintf("other claims say the same (%d), and still stand; --repeats takes them too", len(others)))
	}
	return targets, notes, nil
}

// matching returns the unretracted claims that match, and that keep accepts.
func (w *writer) matching(match merge.Match, keep func(*merge.Claim) bool) ([]*merge.Entry, error) {
	view, err := w.viewOfKey(match.Key)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(view.Entries), func(e *merge.Entry) bool {
		return e.State == merge.Retracted || !w.engine.Matches(match, e.Claim) || !keep(e.Claim)
	}), nil
}

// retractable returns those of the claims that the writer may retract, and a note on the rest.
func (w *writer) retractable(claims []*merge.Entry) (tokens []record.Token, notes []string) {
	tokens = []record.Token{}
	for _, e := range claims {
		if w.rights().MayRetract(w.me.Public(), e.Author) {
			tokens = append(tokens, e.Token())
		}
	}
	if left := len(claims) - len(tokens); left > 0 {
		notes = append(notes, fmt.Sprintf("claims that the contract does not let you retract (%d) still stand", left))
	}
	return tokens, notes
}

// Ban records a ban.
func Ban(ctx context.Context, session *core.Session, req api.BanRequest) (*api.Correction, error) {
	match, err := matchOf(&req.ClaimMatch)
	if err != nil {
		return nil, err
	}
	return write(ctx, session, api.Viewpoint{AnyTime: true}, func(w *writer) (*api.Correction, error) {
		if !w.rights().MayBan(w.me.Public()) {
			return nil, w.forbidden("ban")
		}
		matches, err := w.matching(match, func(*merge.Claim) bool { return true })
		if err != nil {
			return nil, err
		}
		ban, err := Put(w.tx, w.me, &merge.Ban{Match: match, Reason: req.Reason})
		if err != nil {
			return nil, err
		}
		result := &api.Correction{Token: ban.Token(), Withdrawn: []record.Token{}}
		for _, e := range matches {
			result.Withdrawn = append(result.Withdrawn, e.Token())
		}
		return result, nil
	})
}
