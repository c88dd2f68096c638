package sensor

import (
	"encoding/binary"
	"math/bits"
)

// minMatch is DEFLATE's shortest match.
const minMatch = 3

// A dictionary finds matches in one anchor. It is small enough for the CPU's
// cache, and is loaded with one anchor after another.
//
// It chains together the positions that start with the same three bytes, and
// those that start with the same five. The first chain finds a short match at
// once, and the second keeps the search for a long one away from the hundreds
// of places where a common three bytes stand.
type dictionary struct {
	size        int
	text        [window + slack]byte
	short, long chains
}

const (
	window    = 1 << 15
	longMatch = 5
	hashBits  = 14

	// slack lets eight bytes be loaded at once from any position.
	slack = maxLine + 8
)

// chains link positions, counted from 1, to the previous one of the same hash.
type chains struct {
	last     [1 << hashBits]uint16
	previous [window]uint16
}

func hashOf(word uint64, length int) uint64 {
	return word << (64 - 8*length) * 0x9e3779b97f4a7c15 >> (64 - hashBits)
}

func (d *dictionary) load(anchor []byte) {
	d.size = copy(d.text[:MaxAnchor], anchor)
	// No line holds an LF, so no match runs past the end.
	for i := range 8 {
		d.text[d.size+i] = '\n'
	}
	clear(d.short.last[:])
	clear(d.long.last[:])
	for i := range d.size {
		i &= window - 1 // spares the bounds checks
		word := binary.LittleEndian.Uint64(d.text[i:])
		short, long := hashOf(word, minMatch), hashOf(word, longMatch)
		d.short.previous[i], d.short.last[short] = d.short.last[short], uint16(i+1)
		d.long.previous[i], d.long.last[long] = d.long.last[long], uint16(i+1)
	}
}

// A query is a line, followed by eight bytes that it does not own.
type query struct {
	bytes []byte
	size  int
}

func newQuery(line string) query {
	return query{append([]byte(line), make([]byte, 8)...), len(line)}
}

// match returns the length of the longest match for the line from start on, and
// where its last occurrence begins. The length is 0 if there is none.
func (d *dictionary) match(q query, start int) (length, position int) {
	rest, limit := q.bytes[start:], q.size-start
	if limit < minMatch {
		return 0, 0
	}
	word := binary.LittleEndian.Uint64(rest)
	if limit >= longMatch {
		length = longMatch - 1
		for next := d.long.last[hashOf(word, longMatch)]; next != 0 && length < limit; {
			at := int(next-1) & (window - 1)
			if d.text[at+length] == rest[length] {
				if n := d.common(at, rest, limit); n > length {
					length, position = n, at
				}
			}
			next = d.long.previous[at]
		}
		if length >= longMatch {
			return length, position
		}
	}
	length, limit = minMatch-1, min(limit, longMatch-1)
	for next := d.short.last[hashOf(word, minMatch)]; next != 0 && length < limit; {
		at := int(next-1) & (window - 1)
		differ := binary.LittleEndian.Uint64(d.text[at:]) ^ word
		if n := min(bits.TrailingZeros64(differ)/8, limit); n > length {
			length, position = n, at
		}
		next = d.short.previous[at]
	}
	if length < minMatch {
		return 0, 0
	}
	return length, position
}

// common counts the bytes, up to limit, that rest shares with the text at at.
func (d *dictionary) common(at int, rest []byte, limit int) int {
	for n := 0; n < limit; n += 8 {
		differ := binary.LittleEndian.Uint64(d.text[at+n:]) ^ binary.LittleEndian.Uint64(rest[n:])
		if differ != 0 {
			return min(n+bits.TrailingZeros64(differ)/8, limit)
		}
	}
	return limit
}

// cost returns the size in bits of a line under DEFLATE's fixed codes, with the
// anchor as preset dictionary, taking the longest match at each step.
func (d *dictionary) cost(q query) int {
	total := 0
	for i := 0; i < q.size; {
		length, position := d.match(q, i)
		if length == 0 {
			total += literalBits(q.bytes[i])
			i++
			continue
		}
		total += lengthBits(length) + distanceBits(d.size-position+i)
		i += length
	}
	return total
}

// The sizes below are those of RFC 1951, sections 3.2.5 and 3.2.6, with their
// extra bits.

func literalBits(c byte) int {
	if c < 144 {
		return 8
	}
	return 9
}

func lengthBits(length int) int {
	extra := max(bits.Len(uint(length-minMatch))-3, 0)
	if length < 115 {
		return 7 + extra
	}
	return 8 + extra
}

func distanceBits(distance int) int { return 5 + max(bits.Len(uint(distance-1))-2, 0) }
