package team

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/internal/read/source"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/internal/trust/witness"
	"github.com/docket/docket/verify"
)

// Cosign asks witnesses to cosign the log's latest checkpoint, so that proofs of
// all that it covers pass the witness rung.
func Cosign(ctx context.Context, session *core.Session, req api.CosignRequest) (result *api.CosignResult, err error) {
	if session.Server != nil {
		return nil, core.ErrOperators
	}
	if req.Trust == "" {
		req.Trust, err = session.Home.Trust()
	} else if _, err = verify.ParseTrust(req.Trust); err != nil {
		err = fmt.Errorf("the trust file: %w", err)
	}
	if err != nil {
		return nil, err
	}
	remotes := witness.Remotes(req.Trust)
	if len(remotes) == 0 {
		return nil, api.ErrNoWitnesses
	}
	l, err := session.Ledger(ctx, false)
	if err != nil {
		return nil, err
	}
	result = &api.CosignResult{Origin: l.Origin(), Witnesses: []api.Cosignature{}}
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

	result.Witnesses = make([]api.Cosignature, len(remotes))
	var asking sync.WaitGroup
	for i, w := range remotes {
		asking.Go(func() {
			err := w.Cosign(ctx, source.UserClient(), l, result.LogSize, checkpoint)
			if result.Witnesses[i] = (api.Cosignature{Name: w.Name, Cosigned: err == nil, Fork: errors.Is(err, witness.ErrFork)}); err != nil {
				result.Witnesses[i].Detail = err.Error()
			}
		})
	}
	asking.Wait()
	return result, ctx.Err()
}

// KeepCosigned calls cosign now and after each pause, until ctx is done.
func KeepCosigned(ctx context.Context, cosign func() (*api.CosignResult, error), pause time.Duration, report func(*api.CosignResult, error)) {
	for last := ""; ; {
		result, err := cosign()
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
