package emem

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/internal/part/fact"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// ImportEmem keeps emem's records byte for byte, with their cell as the subject,
// their band as the property and emem's signing time.
func ImportEmem(ctx context.Context, session *core.Session, req api.ImportEmemRequest) (*api.ImportEmemResult, error) {
	supplied, tokens, err := readEmem(req.Files)
	if err != nil {
		return nil, err
	}
	records := supplied.Records()
	for _, r := range records {
		tokens = append(tokens, r.Token())
	}
	for _, r := range supplied.Check(tokens, verify.Question{}, checkOptions{AnyKey: true}) {
		if r.Verdict == verify.Refused {
			return nil, fmt.Errorf("nothing is stored, since %s is refused at %s", r.Token, r.Reason)
		}
	}
	if len(records) == 0 {
		return nil, errors.New("the files hold no record; import a receipt or a log proof together with its record")
	}
	evidence := supplied.supportingFiles()
	result, err := core.Write(ctx, session, func(tx *ledger.Tx, me *ledger.Author) (*api.ImportEmemResult, error) {
		result := new(api.ImportEmemResult)
		im := &importer{tx, me, map[string]record.ID{}}
		for _, r := range records {
			s, existing, err := im.store(r, evidence[r.Token().ID])
			if err != nil {
				return nil, fmt.Errorf("%s: %w", r.Token(), err)
			}
			result.Tokens = append(result.Tokens, s.Token())
			result.Records = append(result.Records, api.ImportedEmem{Fact: fact.Describe(s), Emem: r.Token().String(), Existing: existing})
		}
		return result, nil
	})
	if err != nil {
		return nil, err
	}
	return core.Examine(ctx, session, api.CheckOptions{}, func(x *examiner) (*api.ImportEmemResult, error) {
		for i, r := range x.CheckTokens(result.Tokens...) {
			result.Records[i].Verdict, result.Records[i].Reason = r.Verdict, r.Reason
		}
		return result, nil
	})
}

// An importer adds emem's records and files to a transaction.
type importer struct {
	tx    *ledger.Tx
	me    *ledger.Author
	files map[string]record.ID // by subject, which is a hash
}

// store adds a record, unless the author has it with all of these files. A copy
// that brings more evidence supersedes the earlier one, and inherits its files.
func (im *importer) store(original *Record, files [][]byte) (_ *ledger.Stored, existing bool, err error) {
	r, err := original.Restate()
	if err != nil {
		return nil, false, err
	}
	// It would hide the versions that emem signs until then.
	if r.Signed > record.TimeOf(im.me.Now()) {
		return nil, false, fmt.Errorf("it says that it was signed at %s, which is in the future", r.Signed)
	}
	earlier, err := im.find(r, ledger.Bounds{At: record.Instant(r.Time), KnownAt: record.Instant(r.Signed)})
	if err != nil {
		return nil, false, err
	}
	if earlier != nil {
		if corrections, err := im.tx.Superseding(earlier.ID); len(corrections) > 0 || err != nil {
			return earlier, true, err
		}
		r.Supersedes = []record.ID{earlier.ID}
		r.Inputs = slices.DeleteFunc(slices.Clone(earlier.Inputs), func(id record.ID) bool {
			_, err := im.tx.Get(id)
			return errors.Is(err, verify.ErrErased)
		})
	}
	for _, data := range files {
		id, err := im.file(data)
		if err != nil {
			return nil, false, err
		}
		if !slices.Contains(r.Inputs, id) {
			r.Inputs = append(r.Inputs, id)
		}
	}
	if earlier != nil && slices.Equal(earlier.Inputs, r.Inputs) {
		return earlier, true, nil
	}
	s, err := im.tx.AddCopy(im.me, r)
	return s, false, err
}

func (im *importer) file(data []byte) (record.ID, error) {
	r, err := fileRecord(data)
	if id, kept := im.files[r.Subject]; kept || err != nil {
		return id, err
	}
	s, err := im.find(r, ledger.Bounds{})
	if s == nil && err == nil {
		s, err = im.tx.Add(im.me, r, record.When{})
	}
	if err != nil {
		return record.ID{}, err
	}
	im.files[r.Subject] = s.ID
	return s.ID, nil
}

// find returns the author's record with r's body that no fuller copy supersedes, or nil. One that was
// corrected is found too, since storing it again would undo the correction.
func (im *importer) find(r *record.Record, bounds ledger.Bounds) (*ledger.Stored, error) {
	q := ledger.Query{Kinds: []record.Kind{r.Kind}, Subject: r.Subject, Property: r.Property, Bounds: bounds, Author: new(im.me.Public())}
	for s, err := range im.tx.History(q) {
		if err != nil {
			return nil, err
		}
		if !bytes.Equal(s.Body, r.Body) {
			continue
		}
		isCopy := func(later *ledger.Stored) bool { return later.Kind == r.Kind && later.Author == s.Author }
		if later, err := im.tx.Superseding(s.ID); !slices.ContainsFunc(later, isCopy) || err != nil {
			return s, err
		}
	}
	return nil, nil
}
