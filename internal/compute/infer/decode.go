package infer

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/docket/docket/internal/compute/infer/cis2"
)

// ErrTooLong reports a request that does not fit in the model's positions.
var ErrTooLong = errors.New("too long for the model")

// A Request asks for the greedy continuation of a prompt.
type Request struct {
	Prompt []uint32
	// Limit is the number of tokens to generate, unless Stop ends it sooner.
	Limit int
	// Stop, if set, is asked after each token whether the output is complete.
	Stop func(output []uint32) bool
	// Observe, if set, sees each token with the logits that it was picked from,
	// which it must not keep.
	Observe func(logits []float32, token uint32)
}

// Generate returns the tokens that follow a prompt. It reuses the cached work of
// the previous request as far as the two begin alike, which changes no bit.
func (m *Model) Generate(ctx context.Context, request Request) ([]uint32, error) {
	return m.decode(ctx, request, nil, false)
}

// Replay is Generate for a caller who has been told the output. Knowing the
// tokens lets it compute many positions in one pass over the weights.
//
// It returns what the model really gives, up to and including the first token
// that claimed does not have. So the result equals claimed only if Generate
// would have returned claimed.
func (m *Model) Replay(ctx context.Context, request Request, claimed []uint32) ([]uint32, error) {
	return m.decode(ctx, request, claimed, true)
}

// Forget empties the attention cache, so that the next request starts cold.
func (m *Model) Forget() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.tokens = m.tokens[:0]
}

func (m *Model) decode(ctx context.Context, request Request, claimed []uint32, replaying bool) ([]uint32, error) {
	if err := m.checkRequest(request); err != nil {
		return nil, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()

	// The last prompt token always runs, because its logits are not cached.
	prompt := request.Prompt
	m.tokens = m.tokens[:commonPrefix(m.tokens, prompt[:len(prompt)-1])]
	known := slices.Concat(prompt, m.runnable(claimed, request.Limit))
	var output []uint32
	for {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		end := min(len(m.tokens)+batchSize, len(known))
		batch := known[len(m.tokens):end]
		logits := m.advance(batch, min(max(end-len(prompt)+1, 0), len(batch)))

		for i := range logits.Len() {
			token, err := pick(logits.At(i))
			if err != nil {
				return nil, err
			}
			if request.Observe != nil {
				request.Observe(logits.At(i), token)
			}
			asClaimed := len(output) < len(claimed) && claimed[len(output)] == token
			output = append(output, token)
			stopped := request.Stop != nil && request.Stop(output)
			if stopped || len(output) == request.Limit || (replaying && !asClaimed) {
				return output, nil
			}
			if len(known) < len(prompt)+len(output) {
				known = append(known, token)
			}
		}
	}
}

func (m *Model) checkRequest(request Request) error {
	switch {
	case len(request.Prompt) == 0:
		return errors.New("the prompt has no tokens")
	case request.Limit < 1:
		return errors.New("the number of tokens to generate must be at least 1")
	case request.Limit > m.config.Positions-len(request.Prompt):
		return fmt.Errorf("%w: %d prompt tokens and %d to generate exceed its %d positions",
			ErrTooLong, len(request.Prompt), request.Limit, m.config.Positions)
	}
	if i := slices.IndexFunc(request.Prompt, m.unknown); i >= 0 {
		return fmt.Errorf("the token id %d is outside the vocabulary of %d", request.Prompt[i], m.config.Vocabulary)
	}
	return nil
}

func (m *Model) unknown(token uint32) bool { return int64(token) >= int64(m.config.Vocabulary) }

// runnable returns the claimed tokens that are worth running ahead: not the
// last, which should have no successor, nor any that the model cannot give.
func (m *Model) runnable(claimed []uint32, limit int) []uint32 {
	claimed = claimed[:max(min(len(claimed), limit)-1, 0)]
	if i := slices.IndexFunc(claimed, m.unknown); i >= 0 {
		return claimed[:i]
	}
	return claimed
}

// pick returns the greedy choice. The bits of a NaN differ between processors,
// so logits that are not finite have no digest.
func pick(logits []float32) (uint32, error) {
	for id, logit := range logits {
		if !cis2.Finite(logit) {
			return 0, fmt.Errorf("the logit of token %d is %v: the weights are damaged", id, logit)
		}
	}
	return uint32(cis2.Argmax(logits)), nil
}

func commonPrefix(a, b []uint32) int {
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}
