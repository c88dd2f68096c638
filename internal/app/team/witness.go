package team

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/internal/read/source"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/internal/trust/witness"
)

// A Witness cosigns the checkpoints of other people's logs, and never two that
// contradict each other. It is an [http.Handler] for https://c2sp.org/tlog-witness,
// and serves each log that has a line in the user's trust file at that moment.
type Witness struct {
	store   *witness.Store
	handler http.Handler
}

// OpenWitness returns the user's witness, whose key and memory are in the home
// folder.
func OpenWitness(ctx context.Context, session *core.Session) (*Witness, error) {
	if _, err := session.Home.Trust(); err != nil {
		return nil, err
	}
	store, err := witness.Open(ctx, session.Home.WitnessFile())
	if err != nil {
		return nil, err
	}
	return &Witness{store, store.Handler(session.Home.Trust)}, nil
}

func (w *Witness) ServeHTTP(rw http.ResponseWriter, r *http.Request) { w.handler.ServeHTTP(rw, r) }

// Key returns the witness's public key, as a witness line of a trust file has it.
func (w *Witness) Key() string { return w.store.Key }

// Name returns the name in [Witness.Key].
func (w *Witness) Name() string {
	name, _, _ := strings.Cut(w.store.Key, "+")
	return name
}

// Close releases the witness. No request may be running.
func (w *Witness) Close() error { return w.store.Close() }

// Forks returns the evidence that the witness has kept, the oldest first.
func (w *Witness) Forks(ctx context.Context) ([]api.Fork, error) {
	splits, err := w.store.Splits(ctx)
	forks := make([]api.Fork, len(splits))
	for i, split := range splits {
		forks[i] = api.Fork(split)
	}
	return forks, err
}

// Cosign asks witnesses to cosign the log's latest checkpoint, so that proofs of
// all that it covers pass the witness rung.
func Cosign(ctx context.Context, session *core.Session, req api.CosignRequest) (result *api.CosignResult, err error) {
	if session.Server != nil {
		return nil, core.ErrOperators
	}
	policy, err := session.Policy(ctx, req.Trust)
	if err != nil {
		return nil, err
	}
	remotes := witness.Remotes(policy.Text)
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
			result.Witnesses[i] = api.Cosignature{Name: w.Name, Cosigned: err == nil, Fork: errors.Is(err, witness.ErrFork)}
			if err != nil {
				result.Witnesses[i].Detail = err.Error()
			}
		})
	}
	asking.Wait()
	return result, ctx.Err()
}

// KeepCosigned calls cosign now and after each pause, until ctx is done.
// It reports each outcome that differs from the one before.
func KeepCosigned(ctx context.Context, cosign func() (*api.CosignResult, error), pause time.Duration,
	report func(*api.CosignResult, error)) {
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
