package exchange

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"runtime"

	"github.com/rogpeppe/go-internal/lockedfile"
	"github.com/zeebo/blake3"

	"github.com/docket/docket/internal/base/durable"
)

// A Pack is a file of parcels, as a [Peer]. It is locked from Open until Close.
//
// The file is packMagic, then frames:
//
//	length   4 bytes, of the parcel
//	last     1 byte: 1 if the frame completes a write, else 0
//	check    4 bytes, the CRC-32 of those five
//	parcel
//	chain    32 bytes, the BLAKE3 of the 32 bytes before the frame and of the parcel
//
// A write that was not completed is ignored, and the next one replaces it. A mark
// is an offset, with the chain before it.
type Pack struct {
	Path     string
	ReadOnly bool
	// Incomplete counts the bytes after the last complete write.
	Incomplete int64

	file *lockedfile.File
	end  place
}

const (
	packMagic  = "docket pack 1: signed batches.\r\n" // as long as a chain
	headerSize = 9
	chainSize  = int64(len(packMagic))
)

// A place lies between two frames.
type place struct {
	offset int64
	chain  [chainSize]byte
}

var start = place{chainSize, [chainSize]byte([]byte(packMagic))}

func (p place) mark() Mark { return Mark(fmt.Sprintf("%d %x", p.offset, p.chain)) }

func (p place) after(parcel []byte) place {
	hasher := blake3.New()
	_, _ = hasher.Write(p.chain[:]) // it cannot fail
	_, _ = hasher.Write(parcel)
	return place{p.offset + headerSize + int64(len(parcel)) + chainSize, [chainSize]byte(hasher.Sum(nil))}
}

// Name implements [Peer].
func (p *Pack) Name() string { return p.Path }

// Close implements [Peer].
func (p *Pack) Close() error {
	if p.file == nil {
		return nil
	}
	defer func() { p.file = nil }()
	return p.file.Close()
}

// Open implements [Peer]. It creates the file unless it is to be read only.
func (p *Pack) Open(_ context.Context, hint Mark) (Mark, error) {
	size, err := p.lock()
	if err != nil {
		return "", err
	}
	magic := make([]byte, min(size, chainSize))
	if _, err := p.file.ReadAt(magic, 0); err != nil {
		return "", err
	}
	if !bytes.HasPrefix(start.chain[:], magic) {
		return "", errors.New("it is not a pack file, so it was left alone (a proof is checked, not synced)")
	}
	p.end = start
	if size <= start.offset {
		return p.end.mark(), nil
	}
	if hinted, err := p.placeAt(min(max(hint.Size(), start.offset), size)); err == nil && hinted.mark() == hint {
		p.end = hinted
	}
	end := p.end.offset
	for offset := end; offset+headerSize <= size; {
		length, last, err := p.header(offset)
		if err != nil {
			return "", err
		}
		offset += headerSize + length + chainSize
		if last && offset <= size {
			end = offset
		}
	}
	p.Incomplete = size - end
	p.end, err = p.placeAt(end)
	return p.end.mark(), err
}

// lock opens the file, and returns its size.
func (p *Pack) lock() (int64, error) {
	flags := os.O_RDWR | os.O_CREATE
	if p.ReadOnly {
		flags = os.O_RDONLY
	}
	for {
		err := p.Close()
		if err == nil {
			p.file, err = lockedfile.OpenFile(p.Path, flags, 0o644)
		}
		if err != nil {
			return 0, err
		}
		locked, err := p.file.Stat()
		if err != nil {
			return 0, err
		}
		// Whoever held the lock may have replaced the file.
		if named, err := os.Stat(p.Path); err != nil || os.SameFile(locked, named) {
			return locked.Size(), err
		}
	}
}

func (p *Pack) placeAt(offset int64) (place, error) {
	if offset <= start.offset {
		return start, nil
	}
	at := place{offset: offset}
	_, err := p.file.ReadAt(at.chain[:], offset-chainSize)
	return at, err
}

func (p *Pack) header(offset int64) (length int64, last bool, err error) {
	var h [headerSize]byte
	if _, err := p.file.ReadAt(h[:], offset); err != nil {
		return 0, false, err
	}
	length = int64(binary.BigEndian.Uint32(h[:]))
	if length > MaxParcel || binary.BigEndian.Uint32(h[5:]) != crc32.ChecksumIEEE(h[:5]) {
		return 0, false, damaged(offset)
	}
	return length, h[4] == 1, nil
}

func damaged(offset int64) error {
	return fmt.Errorf("it is damaged after byte %d; remove it, and sync each ledger with it again", offset)
}

// Knows implements [Peer].
func (p *Pack) Knows(_ context.Context, mark Mark) (bool, error) {
	at, err := p.placeAt(min(mark.Size(), p.end.offset))
	return at.mark() == mark, err
}

// Since implements [Peer].
func (p *Pack) Since(ctx context.Context, mark Mark) Parcels {
	return failing(func(yield func(*Parcel) bool) error {
		at, err := p.placeAt(mark.Size())
		if err != nil {
			return err
		}
		for at.offset < p.end.offset && ctx.Err() == nil {
			parcel, next, err := p.frame(at)
			if err != nil || !yield(parcel) {
				return err
			}
			at = next
		}
		return ctx.Err()
	})
}

func (p *Pack) frame(at place) (*Parcel, place, error) {
	length, _, err := p.header(at.offset)
	if err != nil {
		return nil, at, err
	}
	data := make([]byte, length+chainSize)
	if _, err := p.file.ReadAt(data, at.offset+headerSize); err != nil {
		return nil, at, err
	}
	next := at.after(data[:length])
	if !bytes.Equal(next.chain[:], data[length:]) {
		return nil, at, damaged(at.offset)
	}
	parcel, err := ParseParcel(data[:length])
	return parcel, next, err
}

// Add implements [Peer].
func (p *Pack) Add(_ context.Context, parcels Parcels) (Mark, *Tally, error) {
	if p.Incomplete > 0 {
		if err := p.file.Truncate(p.end.offset); err != nil {
			return "", nil, err
		}
	}
	end, err := writeFrames(p.file.File, p.end, parcels)
	if err == nil && end != p.end {
		err = errors.Join(p.file.Sync(), durable.SyncDir(filepath.Dir(p.Path)))
	}
	return end.mark(), nil, err
}

// Replace implements [archive].
func (p *Pack) Replace(_ context.Context, parcels Parcels) (Mark, error) {
	info, err := p.file.Stat()
	if err != nil {
		return "", err
	}
	var end place
	err = durable.Replace(p.Path, info.Mode().Perm(), func(temp string) error {
		file, err := os.OpenFile(temp, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		end, err = writeFrames(file, start, parcels)
		if runtime.GOOS == "windows" {
			err = errors.Join(err, p.Close()) // it cannot replace an open file
		}
		return errors.Join(err, file.Close())
	})
	return end.mark(), err
}

// writeFrames makes one write, from a place on, and returns its end.
func writeFrames(file io.WriterAt, at place, parcels Parcels) (place, error) {
	if at == start {
		if _, err := file.WriteAt(start.chain[:], 0); err != nil {
			return at, err
		}
	}
	w := bufio.NewWriter(io.NewOffsetWriter(file, at.offset))
	var waiting []byte // only the next parcel shows whether this is the last
	put := func(last byte) {
		if waiting != nil {
			header := append(binary.BigEndian.AppendUint32(nil, uint32(len(waiting))), last)
			at = at.after(waiting)
			for _, part := range [][]byte{binary.BigEndian.AppendUint32(header, crc32.ChecksumIEEE(header)), waiting, at.chain[:]} {
				_, _ = w.Write(part) // Flush reports a failure
			}
		}
	}
	for data, err := range Encoded(parcels) {
		if err != nil {
			return at, err
		}
		put(0)
		waiting = data
	}
	put(1)
	return at, w.Flush()
}
