package infer

import "github.com/docket/docket/internal/compute/infer/cis2"

// batchSize is how many known positions share one pass over the weights.
const batchSize = 64

// state is what a model keeps between requests.
type state struct {
	tokens  []uint32       // those whose keys and values are cached
	caches  [][]cis2.Cache // by layer, then by key/value head
	scratch [][]float32    // for attention, by head
	buffers activations
	logits  cis2.Batch
}

// activations are the vectors of the positions in one pass.
type activations struct {
	residual, normed, angles, update cis2.Batch
	query, key, value, attended      cis2.Batch
	gate, up, gated                  cis2.Batch
}

func newState(c config) state {
	caches := make([][]cis2.Cache, c.Layers)
	for i := range caches {
		caches[i] = make([]cis2.Cache, c.KVHeads)
	}
	batch := func(width int) cis2.Batch { return cis2.NewBatch(batchSize, width) }
	return state{
		caches:  caches,
		scratch: make([][]float32, c.Heads),
		logits:  batch(c.Vocabulary),
		buffers: activations{
			residual: batch(c.Hidden), normed: batch(c.Hidden), angles: batch(c.HeadSize), update: batch(c.Hidden),
			query: batch(c.Hidden), key: batch(c.kvWidth()), value: batch(c.kvWidth()), attended: batch(c.Hidden),
			gate: batch(c.Intermediate), up: batch(c.Intermediate), gated: batch(c.Intermediate),
		},
	}
}

// first returns the activations of the first count positions.
func (a activations) first(count int) *activations {
	for _, batch := range []*cis2.Batch{
		&a.residual, &a.normed, &a.angles, &a.update,
		&a.query, &a.key, &a.value, &a.attended,
		&a.gate, &a.up, &a.gated,
	} {
		*batch = batch.Slice(0, count)
	}
	return &a
}

// advance runs up to batchSize more tokens through the model, and returns the
// logits that follow each of the last wanted ones.
func (m *Model) advance(tokens []uint32, wanted int) cis2.Batch {
	a := m.buffers.first(len(tokens))
	start := len(m.tokens)
	for i, token := range tokens {
		m.weights.embedding.matrix.Row(a.residual.At(i), int(token))
		cis2.Angles(a.angles.At(i), m.frequencies, start+i)
	}
	for i := range m.weights.layers {
		m.attention(a, &m.weights.layers[i], m.caches[i], start)
		m.feedForward(a, &m.weights.layers[i])
	}
	m.tokens = append(m.tokens, tokens...)

	logits := m.logits.Slice(0, wanted)
	if wanted > 0 {
		normed := a.normed.Slice(0, wanted)
		m.norm(normed, a.residual.Slice(len(tokens)-wanted, len(tokens)), m.weights.finalNorm)
		m.workers.each(m.weights.head.matrix.Panels(), func(panel int) {
			m.project(logits, m.weights.head, panel, normed)
		})
	}
	return logits
}

func (m *Model) attention(a *activations, l *layer, caches []cis2.Cache, start int) {
	m.norm(a.normed, a.residual, l.attentionNorm)
	queryPanels, keyPanels := l.query.matrix.Panels(), l.key.matrix.Panels()
	m.workers.each(queryPanels+2*keyPanels, func(panel int) {
		switch {
		case panel < queryPanels:
			m.project(a.query, l.query, panel, a.normed)
		case panel < queryPanels+keyPanels:
			m.project(a.key, l.key, panel-queryPanels, a.normed)
		default:
			m.project(a.value, l.value, panel-queryPanels-keyPanels, a.normed)
		}
	})

	count, size := a.residual.Len(), m.config.HeadSize
	head := func(vectors cis2.Batch, i, head int) []float32 { return vectors.At(i)[head*size:][:size] }
	m.workers.each(len(caches), func(h int) {
		for i := range count {
			cis2.Rotate(head(a.key, i, h), a.angles.At(i))
			caches[h].Set(start+i, head(a.key, i, h), head(a.value, i, h))
		}
	})
	m.workers.each(m.config.Heads, func(h int) {
		if needed := cis2.AttendScratch(start + count); len(m.scratch[h]) < needed {
			m.scratch[h] = make([]float32, 2*needed)
		}
		cache := &caches[h/(m.config.Heads/len(caches))]
		for i := range count {
			cis2.Rotate(head(a.query, i, h), a.angles.At(i))
			m.kernels.Attend(head(a.attended, i, h), head(a.query, i, h), cache, start+i+1, m.scratch[h])
		}
	})
	m.addToResidual(a, l.output, a.attended)
}

func (m *Model) feedForward(a *activations, l *layer) {
	m.norm(a.normed, a.residual, l.mlpNorm)
	m.workers.each(l.gate.matrix.Panels(), func(panel int) {
		m.project(a.gate, l.gate, panel, a.normed)
		m.project(a.up, l.up, panel, a.normed)
		for i := range a.gated.Len() {
			m.kernels.Gate(rowsOf(panel, a.gated.At(i)), rowsOf(panel, a.gate.At(i)), rowsOf(panel, a.up.At(i)))
		}
	})
	m.addToResidual(a, l.down, a.gated)
}

func (m *Model) norm(out, x cis2.Batch, gain []float32) {
	m.workers.each(x.Len(), func(i int) {
		cis2.Norm(out.At(i), x.At(i), gain, float32(m.config.Epsilon))
	})
}

func (m *Model) addToResidual(a *activations, p projection, x cis2.Batch) {
	m.workers.each(p.matrix.Panels(), func(panel int) {
		m.project(a.update, p, panel, x)
		for i := range x.Len() {
			cis2.Add(rowsOf(panel, a.residual.At(i)), rowsOf(panel, a.update.At(i)))
		}
	})
}

// project computes one panel of a projection, for every position.
func (m *Model) project(out cis2.Batch, p projection, panel int, x cis2.Batch) {
	m.kernels.Multiply(out, p.matrix, panel, x)
	if p.bias != nil {
		for i := range out.Len() {
			cis2.Add(rowsOf(panel, out.At(i)), rowsOf(panel, p.bias))
		}
	}
}

// rowsOf returns the part of a vector that a panel computes.
func rowsOf(panel int, vector []float32) []float32 {
	return vector[panel*cis2.PanelRows : min((panel+1)*cis2.PanelRows, len(vector))]
}
