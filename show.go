package docket

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"math"

	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// An Entry is a record of any kind as the ledger holds it. Only [Docket.Check]
// verifies it.
type Entry struct {
	Token     record.Token `json:"token"`
	Kind      record.Kind  `json:"kind"`
	Subject   string       `json:"subject,omitempty"`
	Property  string       `json:"property,omitempty"`
	Value     record.Value `json:"value,omitempty"`
	ValidTime record.Time  `json:"valid_time"`
	SignedAt  record.Time  `json:"signed_at"`
	Author    record.Key   `json:"author"`
	Agent     string       `json:"agent,omitempty"`
	Method    string       `json:"method,omitempty"`

	Inputs     []record.ID     `json:"inputs,omitempty"`
	Refs       []record.ID     `json:"refs,omitempty"`
	Supersedes []record.ID     `json:"supersedes,omitempty"`
	Sources    []record.Digest `json:"sources,omitempty"`
	// Body holds the kind's own fields. Hashes and keys in it are in base32, and
	// other bytes in base64.
	Body record.Value `json:"body,omitempty"`

	// LogSize is the size that the log reached with this record.
	LogSize int64 `json:"log_size"`
	// ErasedBy is the eviction, if only a tombstone is left.
	ErasedBy *record.Token `json:"erased_by,omitempty"`
}

func entryOf(s *ledger.Stored) (Entry, error) {
	e := Entry{
		Token: s.Token(), Kind: s.Kind, Subject: s.Subject, Property: s.Property, Value: s.Value,
		ValidTime: s.Time, SignedAt: s.Signed, Author: s.Author, Agent: s.Agent, Method: s.Method,
		Inputs: s.Inputs, Refs: s.Refs, Supersedes: s.Supersedes, Sources: s.Sources,
		LogSize: s.Pos.Leaf() + 1, ErasedBy: s.Eviction,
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

// A ShowRequest names a record.
type ShowRequest struct {
	Token record.Token `json:"token"`
}

// Show returns a record, or its tombstone.
func (d *Docket) Show(ctx context.Context, req ShowRequest) (*Entry, error) {
	var entry Entry
	err := d.read(ctx, func(v *ledger.View) error {
		s, err := v.Resolve(req.Token)
		if errors.Is(err, verify.ErrErased) {
			s, err = v.Tombstone(req.Token.ID)
		}
		if err == nil {
			entry, err = entryOf(s)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return &entry, nil
}

// Source returns the retained bytes with a digest, such as one of [Entry.Sources].
func (d *Docket) Source(ctx context.Context, digest record.Digest) (data []byte, err error) {
	err = d.read(ctx, func(v *ledger.View) (err error) {
		if data, err = v.Source(digest); err == nil && record.DigestOf(data) != digest {
			return verify.ErrBadSource
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("source %s: %w", digest, err)
	}
	return data, nil
}

// A LogRequest asks for the latest records.
type LogRequest struct {
	// Limit is how many to return. The default is 20.
	Limit int         `json:"limit,omitempty"`
	Kind  record.Kind `json:"kind,omitempty"`
	// Before is the Next of an earlier result.
	Before int64 `json:"before,omitempty"`
}

// A LogResult lists records, the latest first.
type LogResult struct {
	Records []Entry `json:"records"`
	// Next, unless it is zero, continues the list.
	Next int64 `json:"next,omitempty"`
}

// Log lists records in the reverse of the order in which they were logged.
func (d *Docket) Log(ctx context.Context, req LogRequest) (*LogResult, error) {
	if req.Limit < 0 || req.Before < 0 {
		return nil, errors.New("a limit or a position cannot be negative")
	}
	if req.Limit == 0 {
		req.Limit = 20
	}
	if req.Before == 0 {
		req.Before = math.MaxInt64
	}
	result := &LogResult{Records: []Entry{}}
	err := d.read(ctx, func(v *ledger.View) error {
		for s, err := range v.Recent(req.Kind, ledger.Pos(req.Before)) {
			switch {
			case err != nil:
				return err
			case req.Kind != "" && s.Kind != req.Kind:
				continue
			case len(result.Records) == req.Limit:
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
	if err != nil && !errors.Is(err, ErrNoLedger) {
		return nil, err
	}
	return result, nil
}
