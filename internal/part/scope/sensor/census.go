package sensor

import (
	"bufio"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
)

// A census finds the first occurrence of each line on each side. A large
// repository has tens of millions of lines, so it sorts their hashes into
// temporary files and holds only one file's in memory at a time.
type census struct {
	dir     string
	files   []*os.File
	writers []*bufio.Writer
	count   int
}

const censusFiles = 64

// An entry is a line's key, and then its index among all lines. The key is its
// side, its length less one, and the start of its hash.
const (
	keySize   = 16
	entrySize = keySize + 8
)

func newCensus() (*census, error) {
	dir, err := os.MkdirTemp("", "docket-anchors-")
	if err != nil {
		return nil, err
	}
	c := &census{dir: dir}
	for i := range censusFiles {
		file, err := os.Create(filepath.Join(dir, strconv.Itoa(i)))
		if err != nil {
			c.discard()
			return nil, err
		}
		c.files = append(c.files, file)
		c.writers = append(c.writers, bufio.NewWriterSize(file, 32<<10))
	}
	return c, nil
}

func (c *census) add(side side, line []byte) {
	hash := sha256.Sum256(line)
	w := c.writers[hash[sha256.Size-1]%censusFiles]
	entry := append(w.AvailableBuffer(), byte(side), byte(len(line)-1))
	entry = append(entry, hash[:keySize-2]...)
	_, _ = w.Write(binary.LittleEndian.AppendUint64(entry, uint64(c.count))) // Flush reports any error
	c.count++
}

// firsts returns the indexes of the first occurrences, and their size on each
// side, counting one LF a line.
func (c *census) firsts() (first bitset, sizes [2]int64, err error) {
	first = make(bitset, ceilDiv(c.count, 64))
	seen := map[[keySize]byte]struct{}{}
	for i, file := range c.files {
		if err := c.writers[i].Flush(); err != nil {
			return nil, sizes, fmt.Errorf("counting lines: %w", err)
		}
		clear(seen)
		entries := bufio.NewReader(io.NewSectionReader(file, 0, int64(c.count)*entrySize))
		for entry := make([]byte, entrySize); ; {
			if _, err := io.ReadFull(entries, entry); errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				return nil, sizes, fmt.Errorf("counting lines: %w", err)
			}
			key := [keySize]byte(entry)
			if _, repeated := seen[key]; !repeated {
				seen[key] = struct{}{}
				first.set(int(binary.LittleEndian.Uint64(entry[keySize:])))
				sizes[key[0]] += int64(key[1]) + 2
			}
		}
	}
	return first, sizes, nil
}

func (c *census) discard() {
	for _, file := range c.files {
		_ = file.Close()
	}
	_ = os.RemoveAll(c.dir)
}

type bitset []uint64

func (b bitset) set(i int)      { b[i/64] |= 1 << (i % 64) }
func (b bitset) has(i int) bool { return i/64 < len(b) && b[i/64]&(1<<(i%64)) != 0 }
