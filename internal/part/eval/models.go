package eval

import (
	"errors"
	"fmt"

	"github.com/docket/docket/internal/compute/hub"
	"github.com/docket/docket/internal/compute/infer"
)

// Models finds the user's own copy of a plan's model. A plan only chooses among
// the user's models, by hash: it never names a path.
type Models struct {
	// Named are folders, or names in Store. If there are any, no other is used.
	Named []string
	Store hub.Store

	// The last answer, since a model is too large to keep several and too slow to
	// look for twice.
	sought infer.Hashes
	model  *infer.Model
	err    error
}

// Engine returns the model of a Local plan, ready to speak.
func (m *Models) Engine(p *Plan) (*Engine, error) {
	if hashes := p.Model.hashes(); hashes != m.sought || m.model == nil && m.err == nil {
		m.sought, m.model = hashes, nil
		m.model, m.err = m.find(p.Model)
	}
	if m.err != nil {
		return nil, m.err
	}
	return newEngine(p, m.model)
}

func (m *Models) find(want Model) (*infer.Model, error) {
	if len(m.Named) == 0 {
		model, err := m.Store.Find(want.Name, want.hashes(), infer.Options{})
		if errors.Is(err, hub.ErrNotHere) {
			err = fmt.Errorf("%w: the plan pins %.100q; pull it, or name its folder with --model", err, want.Name)
		}
		return model, err
	}
	for _, name := range m.Named {
		if model, err := m.Store.Open(name, infer.Options{}); err != nil || model.Hashes() == want.hashes() {
			return model, err
		}
	}
	return nil, fmt.Errorf("the model given is not the plan's, %.100q: the SHA-256 of its weights, tokenizer or configuration differs", want.Name)
}
