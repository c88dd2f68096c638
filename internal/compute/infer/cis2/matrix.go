package cis2

import "encoding/binary"

// CIS-2 fixes the order of the sum within a row, but rows are independent. So
// each SIMD lane gets a row of its own, and weights are stored to suit:
//
//   - A strip is 16 rows, column by column. A column is 8 words, and word i
//     holds the bfloat16 of row i in its low half and of row i+8 in its high
//     half, so that one shift widens eight rows and one mask the other eight.
//   - A panel is 4 strips, one after another. It is the unit of work.
const (
	// PanelRows is the number of rows in a panel.
	PanelRows = 64

	stripRows     = 16
	stripWords    = stripRows / 2
	tilePositions = 4
)

// Padded rounds a length up to a whole number of panels.
func Padded(n int) int {
	return (n + PanelRows - 1) / PanelRows * PanelRows
}

// A Matrix holds bfloat16 weights. The rows that fill its last panel are zero.
type Matrix struct {
	Rows, Columns int
	words         []uint32
}

// MatrixWords returns the size of the storage that NewMatrix needs.
func MatrixWords(rows, columns int) int {
	return Padded(rows) * columns / 2
}

// NewMatrix returns a matrix kept in storage, which must be zeroed.
func NewMatrix(rows, columns int, storage []uint32) *Matrix {
	return &Matrix{Rows: rows, Columns: columns, words: storage[:MatrixWords(rows, columns)]}
}

// Panels returns the number of panels.
func (m *Matrix) Panels() int { return Padded(m.Rows) / PanelRows }

// strips returns count strips, starting with the one that holds a row.
func (m *Matrix) strips(row, count int) []uint32 {
	size := m.Columns * stripWords
	return m.words[row/stripRows*size:][:count*size]
}

// SetPanel fills a panel from PanelRows rows of little-endian bfloat16.
func (m *Matrix) SetPanel(panel int, rows []byte) {
	rowBytes := 2 * m.Columns
	for first := 0; first < PanelRows; first += stripRows {
		strip := m.strips(panel*PanelRows+first, 1)
		for word := range stripWords {
			low := rows[(first+word)*rowBytes:][:rowBytes]
			high := rows[(first+word+stripWords)*rowBytes:][:rowBytes]
			for i := word; len(low) >= 2 && len(high) >= 2; i += stripWords {
				strip[i] = uint32(binary.LittleEndian.Uint16(low)) | uint32(binary.LittleEndian.Uint16(high))<<16
				low, high = low[2:], high[2:]
			}
		}
	}
}

// Row writes one row to out.
func (m *Matrix) Row(out []float32, row int) {
	strip := m.strips(row, 1)
	shift := row % stripRows / stripWords * 16
	for column := range m.Columns {
		out[column] = Widen(uint16(strip[column*stripWords+row%stripWords] >> shift))
	}
}

// A Batch is one vector for each of several positions. Each vector is followed
// by padding, which kernels may overwrite.
type Batch struct {
	width, stride int
	values        []float32
}

// NewBatch returns a batch of count vectors of the given width.
func NewBatch(count, width int) Batch {
	stride := Padded(width)
	return Batch{width: width, stride: stride, values: make([]float32, count*stride)}
}

// Len returns the number of vectors.
func (b Batch) Len() int { return len(b.values) / b.stride }

// At returns vector i.
func (b Batch) At(i int) []float32 { return b.values[i*b.stride:][:b.width] }

// Slice returns the vectors from first up to but not including end.
func (b Batch) Slice(first, end int) Batch {
	b.values = b.values[first*b.stride : end*b.stride]
	return b
}

// Multiply computes one panel's rows of the product of m with each vector of
// x, and writes them to the same rows of out. Different panels may be
// computed at the same time.
func (k *Kernels) Multiply(out Batch, m *Matrix, panel int, x Batch) {
	if x.width != m.Columns || out.width != m.Rows {
		panic("cis2: the batches do not fit the matrix")
	}
	firstRow := panel * PanelRows
	tiled := x.Len() / tilePositions * tilePositions
	for row := firstRow; row < firstRow+PanelRows; row += stripRows {
		strip := m.strips(row, 1)
		for i := 0; i < tiled; i += tilePositions {
			results := out.Slice(i, i+tilePositions).values[row:]
			k.tile(results, out.stride, strip, x.Slice(i, i+tilePositions).values, x.stride)
		}
	}
	for i := tiled; i < x.Len(); i++ {
		results := out.values[i*out.stride+firstRow:][:PanelRows]
		k.panel(results, m.strips(firstRow, PanelRows/stripRows), x.At(i))
	}
}
