// Package merkle builds the RFC 6962 tree over a batch's ids, in memory, and
// reads inclusion paths. The log's own tree, which lives in the database, is
// golang.org/x/mod/sumdb/tlog's.
package merkle

import (
	"crypto/sha256"
	"errors"

	"golang.org/x/mod/sumdb/tlog"
)

// A Tree holds every level of a tree, from the leaves' hashes up to the root.
type Tree [][]tlog.Hash

// New returns the tree with the given leaves, of which there is at least one.
func New[Leaf ~[32]byte](leaves []Leaf) Tree {
	level := make([]tlog.Hash, len(leaves))
	for i, leaf := range leaves {
		level[i] = LeafHash(leaf)
	}
	tree := Tree{level}
	for len(level) > 1 {
		above := make([]tlog.Hash, (len(level)+1)/2)
		for i := range above {
			above[i] = level[2*i] // a lone last node moves up unchanged
			if 2*i+1 < len(level) {
				above[i] = tlog.NodeHash(level[2*i], level[2*i+1])
			}
		}
		tree = append(tree, above)
		level = above
	}
	return tree
}

// LeafHash is [tlog.RecordHash] for 32 bytes, without an allocation.
func LeafHash[Leaf ~[32]byte](leaf Leaf) tlog.Hash {
	var prefixed [33]byte
	copy(prefixed[1:], leaf[:])
	return sha256.Sum256(prefixed[:])
}

// Root returns the tree's root hash.
func (t Tree) Root() tlog.Hash { return t[len(t)-1][0] }

// Path returns the inclusion path of leaf i.
func (t Tree) Path(i int) Path {
	path := make(Path, 0, (len(t)-1)*tlog.HashSize)
	for _, level := range t {
		if sibling := i ^ 1; sibling < len(level) {
			path = append(path, level[sibling][:]...)
		}
		i /= 2
	}
	return path
}

// A Path is an inclusion path as a proof holds it: the hashes from the leaf's
// sibling upward, joined.
type Path = []byte

// Join returns the Path that holds the given hashes.
func Join(hashes []tlog.Hash) Path {
	var path Path
	for _, h := range hashes {
		path = append(path, h[:]...)
	}
	return path
}

// A Span is the leaves from Lo up to, but without, Hi. Its hash is that of the
// tree with just these leaves, so it is the same in every honest version of a
// log that has them.
type Span struct{ Lo, Hi int64 }

var errPath = errors.New("the inclusion path does not lead to the root")

// Verify returns an error unless path leads from the hash of leaf index to the
// root of a tree of size leaves. If visit is not nil, it is called with the hash
// of each span that the path determines; these are proven only if Verify
// returns nil.
func Verify(path Path, leaf tlog.Hash, index, size int64, root tlog.Hash, visit func(Span, tlog.Hash)) error {
	if index < 0 || index >= size || size > 1<<62 {
		return errPath
	}
	node, span := leaf, Span{index, index + 1}
	// The left siblings alone give the root of the tree as it was just after the
	// leaf was added, and just before.
	var before tlog.Hash
	after, hasBefore := leaf, false
	for width := int64(1); width < size; width *= 2 {
		onRight := index&width != 0
		if !onRight && span.Hi == size {
			continue
		}
		if len(path) < tlog.HashSize {
			return errPath
		}
		sibling := tlog.Hash(path)
		beside := Span{span.Hi, min(span.Hi+width, size)}
		path = path[tlog.HashSize:]
		if onRight {
			beside = Span{span.Lo - width, span.Lo}
		}
		if visit != nil {
			visit(span, node)
			visit(beside, sibling)
			if onRight {
				after = tlog.NodeHash(sibling, after)
				if hasBefore {
					before = tlog.NodeHash(sibling, before)
				} else {
					before = sibling
				}
				hasBefore = true
			}
		}
		if onRight {
			node = tlog.NodeHash(sibling, node)
			span.Lo = beside.Lo
		} else {
			node = tlog.NodeHash(node, sibling)
			span.Hi = beside.Hi
		}
	}
	if len(path) > 0 || node != root {
		return errPath
	}
	if visit != nil {
		visit(span, node)
		visit(Span{0, index + 1}, after)
		if hasBefore {
			visit(Span{0, index}, before)
		}
	}
	return nil
}
