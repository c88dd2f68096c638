package team

import (
	"context"
	"fmt"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/internal/part/run"
	"github.com/docket/docket/internal/store/exchange"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
)

// sendPolicy returns what a sync may send: the default, and what the request names.
func sendPolicy(ctx context.Context, session *core.Session, req api.SyncRequest) (*exchange.Policy, error) {
	policy, err := session.SendPolicy()
	if err != nil {
		return nil, err
	}
	policy.NoSources, policy.Asked, policy.Named = req.NoSources, req.Include, map[record.ID]bool{}
	for _, word := range req.Include {
		token, notToken := record.ParseToken(word)
		switch {
		case word == "runs":
			policy.Runs = true
		case word == "sources":
			policy.Sources = true
		case notToken != nil:
			return nil, fmt.Errorf("%.80q cannot be included: name runs, sources or a token", word)
		default:
			if err := session.Read(ctx, func(v *ledger.View) error { return addNamed(v, token, policy.Named) }); err != nil {
				return nil, err
			}
		}
	}
	return policy, nil
}

// addNamed adds a record and all that it rests on. The start of a run stands for all of it.
func addNamed(v *ledger.View, token record.Token, named map[record.ID]bool) error {
	s, err := v.Resolve(token)
	if err != nil {
		return err
	}
	whole, err := run.Records(v, s)
	if err != nil {
		return err
	}
	queue := []record.ID{s.ID}
	for _, part := range whole {
		queue = append(queue, part.ID)
	}
	for ; len(queue) > 0; queue = queue[1:] {
		if named[queue[0]] {
			continue
		}
		named[queue[0]] = true
		switch s, err := v.Get(queue[0]); {
		case err == nil:
			queue = append(queue, s.Inputs...)
		case !ledger.Absent(err):
			return err
		}
	}
	return nil
}

func disclosureOf(m *exchange.Manifest) *api.Disclosure {
	d := &api.Disclosure{Kinds: m.Kinds, Outlines: m.Outlines, Private: m.Private, Sources: []api.ExportedSource{}}
	for _, s := range m.Sources {
		d.Sources = append(d.Sources, api.ExportedSource{Name: s.Name, Digest: s.Digest, Included: s.Sent, Size: s.Size})
	}
	return d
}
