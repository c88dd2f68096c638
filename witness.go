package docket

import (
	"context"
	"errors"
	"net/http"
	"strings"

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
// folder. The first call creates them. It needs no ledger.
func (d *Docket) OpenWitness(ctx context.Context) (*Witness, error) {
	if d.within != nil {
		return nil, errors.New("only the user can run a witness")
	}
	if _, err := d.home.Trust(); err != nil {
		return nil, err
	}
	store, err := witness.Open(ctx, d.home.WitnessFile())
	if err != nil {
		return nil, err
	}
	return &Witness{store, store.Handler(d.home.Trust)}, nil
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

// A Fork is a checkpoint that a witness refused, and the last one that it had
// cosigned. Both bear the log's signature.
type Fork struct {
	Origin string `json:"origin"`
	// Proven says that they have one size and two roots, which convinces anyone.
	// Otherwise the proof that came with Offered failed, and anyone could have sent
	// that: ask the log for a consistency proof between the two.
	Proven   bool   `json:"proven"`
	Cosigned string `json:"cosigned"`
	Offered  string `json:"offered"`
}

// Forks returns the evidence that the witness has kept, the oldest first.
func (w *Witness) Forks(ctx context.Context) ([]Fork, error) {
	splits, err := w.store.Splits(ctx)
	forks := make([]Fork, len(splits))
	for i, split := range splits {
		forks[i] = Fork(split)
	}
	return forks, err
}
