package docket

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/docket/docket/internal/read/source"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/internal/trust/witness"
	"github.com/docket/docket/verify"
)

// ErrNoWitnesses means that there is nobody to ask for a cosignature.
var ErrNoWitnesses = errors.New("no witness line has a URL; `docket witness key --url URL` prints one to add to the trust file")

// A CosignRequest says which witnesses to ask.
type CosignRequest struct {
	// Trust is the text of a trust file, whose witness lines with a URL are used.
	// The default is the user's own.
	Trust string `json:"trust,omitempty"`
}

// A CosignResult says who has cosigned the log at a size.
type CosignResult struct {
	Origin    string        `json:"origin"`
	LogSize   int64         `json:"log_size"`
	Witnesses []Cosignature `json:"witnesses"`
}

// A Cosignature is one witness's answer.
type Cosignature struct {
	Name     string `json:"name"`
	Cosigned bool   `json:"cosigned"`
	// Fork says that it has cosigned a history that this log does not extend.
	Fork   bool   `json:"fork,omitempty"`
	Detail string `json:"detail,omitempty"` // why it has not cosigned
}

// Cosign asks witnesses to cosign the log's latest checkpoint, so that proofs of
// all that it covers pass the witness rung. Writes go on meanwhile. A witness that
// has cosigned that checkpoint already is not asked again.
func (d *Docket) Cosign(ctx context.Context, req CosignRequest) (result *CosignResult, err error) {
	if d.within != nil {
		return nil, errors.New("only the user can ask witnesses")
	}
	if d.server != nil {
		return nil, errOperators
	}
	if req.Trust == "" {
		req.Trust, err = d.home.Trust()
	} else if _, err = verify.ParseTrust(req.Trust); err != nil {
		err = fmt.Errorf("the trust file: %w", err)
	}
	if err != nil {
		return nil, err
	}
	remotes := witness.Remotes(req.Trust)
	if len(remotes) == 0 {
		return nil, ErrNoWitnesses
	}
	l, err := d.ledger(ctx, false)
	if err != nil {
		return nil, err
	}
	result = &CosignResult{Origin: l.Origin(), Witnesses: []Cosignature{}}
	var checkpoint []byte
	err = l.Read(ctx, func(v *ledger.View) (err error) {
		result.LogSize, checkpoint, err = v.Checkpoint()
		return err
	})
	if err != nil {
		return nil, err
	}
	if result.LogSize == 0 {
		return result, nil
	}

	result.Witnesses = make([]Cosignature, len(remotes))
	var asking sync.WaitGroup
	for i, w := range remotes {
		asking.Go(func() {
			err := w.Cosign(ctx, source.UserClient(), l, result.LogSize, checkpoint)
			if result.Witnesses[i] = (Cosignature{Name: w.Name, Cosigned: err == nil, Fork: errors.Is(err, witness.ErrFork)}); err != nil {
				result.Witnesses[i].Detail = err.Error()
			}
		})
	}
	asking.Wait()
	return result, ctx.Err()
}

// KeepCosigned calls [Docket.Cosign] now and after each pause, until ctx is done.
// It tells report of each outcome that differs from the one before.
func (d *Docket) KeepCosigned(ctx context.Context, req CosignRequest, pause time.Duration, report func(*CosignResult, error)) {
	for last := ""; ; {
		result, err := d.Cosign(ctx, req)
		if outcome := fmt.Sprint(result, err); outcome != last && ctx.Err() == nil {
			last = outcome
			report(result, err)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}
