package team

import (
	"context"
	"net/http"
	"strings"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/core"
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
