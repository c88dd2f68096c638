package infer

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
)

// maxHeaderBytes is the limit of the safetensors library itself.
const maxHeaderBytes = 100_000_000

// A tensor is an entry in the header of a safetensors file.
type tensor struct {
	name    string
	Type    string   `json:"dtype"`
	Shape   []int    `json:"shape"`
	Offsets [2]int64 `json:"data_offsets"`
}

// readHeader reads the header of a safetensors file of the given size, and
// returns its tensors in the order of their data. It checks that they are
// bfloat16 and fill the rest of the file exactly, so that the size of the file
// bounds every allocation made for them.
func readHeader(r io.Reader, fileSize int64) ([]tensor, error) {
	var length uint64
	err := binary.Read(r, binary.LittleEndian, &length)
	dataSize := fileSize - 8 - int64(length)
	if err != nil || length > maxHeaderBytes || dataSize < 0 {
		return nil, errors.New("not a safetensors file (a Git LFS pointer, or a download cut short?)")
	}
	header := make([]byte, length)
	if _, err := io.ReadFull(r, header); err != nil {
		return nil, err
	}
	var entries map[string]json.RawMessage
	if err := json.Unmarshal(header, &entries); err != nil {
		return nil, fmt.Errorf("header: %w", err)
	}
	delete(entries, "__metadata__")

	tensors := make([]tensor, 0, len(entries))
	for name, entry := range entries {
		t := tensor{name: name}
		if err := json.Unmarshal(entry, &t); err != nil {
			return nil, fmt.Errorf("tensor %q: %w", name, err)
		}
		tensors = append(tensors, t)
	}
	slices.SortFunc(tensors, func(a, b tensor) int {
		return cmp.Or(cmp.Compare(a.Offsets[0], b.Offsets[0]), cmp.Compare(a.name, b.name))
	})

	var end int64
	for _, t := range tensors {
		if t.Type != "BF16" {
			return nil, fmt.Errorf("dtype %q is not supported (tensor %q); only BF16 is", t.Type, t.name)
		}
		size, ok := t.size()
		if !ok {
			return nil, fmt.Errorf("the shape %v is not supported (tensor %q)", t.Shape, t.name)
		}
		if t.Offsets != [2]int64{end, end + size} {
			return nil, fmt.Errorf("tensor %q: data_offsets are %v, not [%d %d]", t.name, t.Offsets, end, end+size)
		}
		end += size
	}
	if end > dataSize {
		return nil, fmt.Errorf("the file is cut short: it holds %d of the %d bytes of data that its header describes", dataSize, end)
	}
	if end < dataSize {
		return nil, fmt.Errorf("the header describes %d bytes of data, and the file holds %d", end, dataSize)
	}
	return tensors, nil
}

// size returns the number of bytes in a vector or a matrix.
func (t tensor) size() (size int64, ok bool) {
	size = 2
	for _, length := range t.Shape {
		if length < 1 || length > maxDimension {
			return 0, false
		}
		size *= int64(length)
	}
	return size, len(t.Shape) == 1 || len(t.Shape) == 2
}
