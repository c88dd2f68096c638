package infer

import (
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/docket/docket/internal/compute/infer/cis2"
)

type weights struct {
	embedding, head projection
	layers          []layer
	finalNorm       []float32
}

type layer struct {
	attentionNorm, mlpNorm    []float32
	query, key, value, output projection
	gate, up, down            projection
}

// A projection is a matrix, with a bias that is nil in most models.
type projection struct {
	matrix *cis2.Matrix
	bias   []float32
}

// A slot is where the tensor of some name belongs: in matrix or in vector.
type slot struct {
	shape    []int
	matrix   **cis2.Matrix
	vector   *[]float32
	optional bool
}

func (w *weights) slots(c config) map[string]slot {
	slots := make(map[string]slot)
	matrix := func(name string, p *projection, rows, columns int) {
		slots[name+".weight"] = slot{shape: []int{rows, columns}, matrix: &p.matrix}
	}
	biased := func(name string, p *projection, rows int) {
		matrix(name, p, rows, c.Hidden)
		slots[name+".bias"] = slot{shape: []int{rows}, vector: &p.bias, optional: true}
	}
	norm := func(name string, gain *[]float32) {
		slots[name+".weight"] = slot{shape: []int{c.Hidden}, vector: gain}
	}

	matrix("model.embed_tokens", &w.embedding, c.Vocabulary, c.Hidden)
	norm("model.norm", &w.finalNorm)
	if !c.Tied {
		matrix("lm_head", &w.head, c.Vocabulary, c.Hidden)
	}
	for i := range w.layers {
		l := &w.layers[i]
		prefix := fmt.Sprintf("model.layers.%d.", i)
		norm(prefix+"input_layernorm", &l.attentionNorm)
		biased(prefix+"self_attn.q_proj", &l.query, c.Hidden)
		biased(prefix+"self_attn.k_proj", &l.key, c.kvWidth())
		biased(prefix+"self_attn.v_proj", &l.value, c.kvWidth())
		matrix(prefix+"self_attn.o_proj", &l.output, c.Hidden, c.Hidden)
		norm(prefix+"post_attention_layernorm", &l.mlpNorm)
		matrix(prefix+"mlp.gate_proj", &l.gate, c.Intermediate, c.Hidden)
		matrix(prefix+"mlp.up_proj", &l.up, c.Intermediate, c.Hidden)
		matrix(prefix+"mlp.down_proj", &l.down, c.Hidden, c.Intermediate)
	}
	return slots
}

// read fills w from a safetensors stream, which it reads once and to the end.
// The matrices are valid only while w is reachable.
func (w *weights) read(r io.Reader, fileSize int64, c config) error {
	tensors, err := readHeader(r, fileSize)
	if err != nil {
		return err
	}
	if c.Layers > len(tensors) {
		return fmt.Errorf("%d tensors are too few for %d layers", len(tensors), c.Layers)
	}
	w.layers = make([]layer, c.Layers)
	slots := w.slots(c)
	if err := checkTensors(tensors, slots); err != nil {
		return err
	}

	words, widest := 0, 0
	for _, t := range tensors {
		if len(t.Shape) == 2 {
			words += cis2.MatrixWords(t.Shape[0], t.Shape[1])
			widest = max(widest, t.Shape[1])
		}
	}
	storage, err := allocate(w, words)
	if err != nil {
		return fmt.Errorf("allocating %d bytes: %w", 4*words, err)
	}
	buffer := make([]byte, 2*cis2.PanelRows*widest)
	for _, t := range tensors {
		if slot := slots[t.name]; slot.vector != nil {
			*slot.vector, err = readVector(r, t.Shape[0])
		} else {
			*slot.matrix = cis2.NewMatrix(t.Shape[0], t.Shape[1], storage)
			storage = storage[cis2.MatrixWords(t.Shape[0], t.Shape[1]):]
			err = readMatrix(r, *slot.matrix, buffer)
		}
		if err != nil {
			return fmt.Errorf("tensor %q: %w", t.name, err)
		}
	}
	if c.Tied {
		w.head = w.embedding
	}
	return nil
}

func checkTensors(tensors []tensor, slots map[string]slot) error {
	unfilled := maps.Clone(slots)
	for _, t := range tensors {
		slot, known := slots[t.name]
		if !known {
			return fmt.Errorf("the tensor %q is not supported: the model that %s describes has no place for it", t.name, ConfigFile)
		}
		if !slices.Equal(t.Shape, slot.shape) {
			return fmt.Errorf("tensor %q has the shape %v, and %s implies %v", t.name, t.Shape, ConfigFile, slot.shape)
		}
		delete(unfilled, t.name)
	}
	for _, name := range slices.Sorted(maps.Keys(unfilled)) {
		if !unfilled[name].optional {
			return fmt.Errorf("the tensor %q is missing", name)
		}
	}
	return nil
}

func readVector(r io.Reader, length int) ([]float32, error) {
	raw := make([]uint16, length)
	if err := binary.Read(r, binary.LittleEndian, raw); err != nil {
		return nil, err
	}
	vector := make([]float32, length)
	for i, bits := range raw {
		vector[i] = cis2.Widen(bits)
	}
	return vector, nil
}

func readMatrix(r io.Reader, m *cis2.Matrix, buffer []byte) error {
	rowBytes := 2 * m.Columns
	for panel := range m.Panels() {
		present := min(cis2.PanelRows, m.Rows-panel*cis2.PanelRows) * rowBytes
		if _, err := io.ReadFull(r, buffer[:present]); err != nil {
			return err
		}
		clear(buffer[present : cis2.PanelRows*rowBytes])
		m.SetPanel(panel, buffer)
	}
	return nil
}
