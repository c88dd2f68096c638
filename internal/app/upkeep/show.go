package upkeep

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"math"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

func entryOf(s *ledger.Stored) (api.Entry, error) {
	e := api.Entry{
		Token: s.Token(), Kind: s.Kind, Subject: s.Subject, Property: s.Property, Value: s.Value,
		ValidTime: s.Time, SignedAt: s.Signed, Author: s.Author, Agent: s.Agent, Method: s.Method,
		Inputs: s.Inputs, Refs: s.Refs, Supersedes: s.Supersedes, Sources: s.Sources,
		LogSize: s.Pos.Leaf() + 1, ErasedBy: s.Eviction, Withheld: s.Withheld(),
	}
	var body map[string]any
	err := s.DecodeBody(&body)
	if err == nil && body != nil {
		e.Body, err = record.ValueOf(readable(body))
	}
	return e, err
}

// readable turns decoded CBOR into what encoding/json can write.
func readable(v any) any {
	switch v := v.(type) {
	case []byte:
		if len(v) == len(record.ID{}) {
			return record.ID(v)
		}
		return base64.StdEncoding.EncodeToString(v)
	case []any:
		for i := range v {
			v[i] = readable(v[i])
		}
	case map[string]any:
		for key := range v {
			v[key] = readable(v[key])
		}
	case map[any]any:
		named := make(map[string]any, len(v))
		for key := range v {
			named[fmt.Sprint(key)] = readable(v[key])
		}
		return named
	}
	return v
}

// Show returns a record, or its tombstone.
func Show(ctx context.Context, session *core.Session, req api.ShowRequest) (*api.Entry, error) {
	return core.Read(ctx, session, func(v *ledger.View) (*api.Entry, error) {
		s, err := v.Resolve(req.Token)
		if errors.Is(err, verify.ErrErased) {
			s, err = v.Tombstone(req.Token.ID)
		}
		if err != nil {
			return nil, err
		}
		entry, err := entryOf(s)
		return &entry, err
	})
}

// Source returns the retained bytes with a digest, such as one of [api.Entry.Sources].
func Source(ctx context.Context, session *core.Session, digest record.Digest) ([]byte, error) {
	data, err := core.Read(ctx, session, func(v *ledger.View) ([]byte, error) { return v.Source(digest) })
	if err == nil && record.DigestOf(data) != digest {
		err = verify.ErrBadSource
	}
	if err != nil {
		return nil, fmt.Errorf("source %s: %w", digest, err)
	}
	return data, nil
}

// Log lists records in the reverse of the order in which they were logged.
func Log(ctx context.Context, session *core.Session, req api.LogRequest) (*api.LogResult, error) {
	if req.Limit < 0 || req.Before < 0 {
		return nil, errors.New("a limit or a position cannot be negative")
	}
	limit, before := cmp.Or(req.Limit, 20), cmp.Or(req.Before, math.MaxInt64)
	result := &api.LogResult{Records: []api.Entry{}}
	err := session.Read(ctx, func(v *ledger.View) error {
		for s, err := range v.Recent(req.Kind, ledger.Pos(before)) {
			switch {
			case err != nil:
				return err
			case req.Kind != "" && s.Kind != req.Kind:
				continue
			case len(result.Records) == limit:
				result.Next = int64(s.Pos) + 1
				return nil
			}
			entry, err := entryOf(s)
			if err != nil {
				return err
			}
			result.Records = append(result.Records, entry)
		}
		return nil
	})
	if err != nil && !errors.Is(err, ledger.ErrNoLedger) {
		return nil, err
	}
	return result, nil
}
