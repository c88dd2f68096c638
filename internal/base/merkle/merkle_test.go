package merkle

import (
	"bytes"
	"slices"
	"testing"

	"golang.org/x/mod/sumdb/tlog"
)

const largest = 70

func leaves(n int) [][32]byte {
	all := make([][32]byte, n)
	for i := range all {
		all[i] = [32]byte{byte(i), byte(i >> 8), 0xaa}
	}
	return all
}

// reference builds the same tree with package tlog.
func reference(t *testing.T, leaves [][32]byte) (tlog.HashReader, tlog.Hash) {
	var stored []tlog.Hash
	reader := tlog.HashReaderFunc(func(indexes []int64) (hashes []tlog.Hash, _ error) {
		for _, i := range indexes {
			hashes = append(hashes, stored[i])
		}
		return hashes, nil
	})
	for i, leaf := range leaves {
		hashes, err := tlog.StoredHashes(int64(i), leaf[:], reader)
		if err != nil {
			t.Fatal(err)
		}
		stored = append(stored, hashes...)
	}
	root, err := tlog.TreeHash(int64(len(leaves)), reader)
	if err != nil {
		t.Fatal(err)
	}
	return reader, root
}

func TestAgreesWithTlog(t *testing.T) {
	sizes := []int{1023, 1024}
	for size := range largest {
		sizes = append(sizes, size+1)
	}
	for _, size := range sizes {
		all := leaves(size)
		tree := New(all)
		reader, root := reference(t, all)
		if tree.Root() != root {
			t.Fatalf("size %d: the roots differ", size)
		}
		for i, leaf := range all {
			want, err := tlog.ProveRecord(int64(size), int64(i), reader)
			if err != nil || !bytes.Equal(tree.Path(i), Join(want)) {
				t.Fatalf("leaf %d of %d: the paths differ (%v)", i, size, err)
			}
			if err := Verify(tree.Path(i), LeafHash(leaf), int64(i), int64(size), root, nil); err != nil {
				t.Fatalf("leaf %d of %d: %v", i, size, err)
			}
		}
	}
}

// One path fits several sizes, so the test is that both verifiers agree.
func TestOtherPlacesAreJudgedAsTlogDoes(t *testing.T) {
	const size, beyond = 13, 20
	all := leaves(size)
	tree := New(all)
	for i, leaf := range all {
		var proof tlog.RecordProof
		for hash := range slices.Chunk(tree.Path(i), tlog.HashSize) {
			proof = append(proof, tlog.Hash(hash))
		}
		for n := int64(-1); n < beyond; n++ {
			for index := int64(-1); index < beyond; index++ {
				ours := Verify(tree.Path(i), LeafHash(leaf), index, n, tree.Root(), nil)
				if theirs := tlog.CheckRecord(proof, n, tree.Root(), index, LeafHash(leaf)); (ours == nil) != (theirs == nil) {
					t.Fatalf("leaf %d offered as %d of %d: %v, but tlog says %v", i, index, n, ours, theirs)
				}
			}
		}
	}
}

func TestDamagedPathsFail(t *testing.T) {
	for size := 1; size <= largest; size++ {
		all := leaves(size)
		tree := New(all)
		for i, leaf := range all {
			path := tree.Path(i)
			damaged := []Path{slices.Concat(path, []byte{0}), slices.Concat(path, make([]byte, tlog.HashSize))}
			for at := 0; at < len(path); at += tlog.HashSize {
				flipped := slices.Clone(path)
				flipped[at+i%tlog.HashSize] ^= 1
				damaged = append(damaged, flipped, path[:at], path[:at+1])
			}
			for _, path := range damaged {
				if Verify(path, LeafHash(leaf), int64(i), int64(size), tree.Root(), nil) == nil {
					t.Fatalf("leaf %d of %d: the damaged path %x passes", i, size, path)
				}
			}
		}
	}
}

// A wrong span would make an honest log look forked.
func TestSpansHaveTheHashOfTheirLeaves(t *testing.T) {
	for size := 1; size <= 33; size++ {
		all := leaves(size)
		tree := New(all)
		for i, leaf := range all {
			var spans []Span
			err := Verify(tree.Path(i), LeafHash(leaf), int64(i), int64(size), tree.Root(), func(span Span, hash tlog.Hash) {
				if spans = append(spans, span); New(all[span.Lo:span.Hi]).Root() != hash {
					t.Fatalf("leaf %d of %d: span %v has the wrong hash", i, size, span)
				}
			})
			for _, want := range []Span{{0, int64(size)}, {0, int64(i + 1)}, {int64(i), int64(i + 1)}, {0, int64(max(i, 1))}} {
				if err != nil || !slices.Contains(spans, want) {
					t.Fatalf("leaf %d of %d: span %v was not visited (%v)", i, size, want, err)
				}
			}
		}
	}
}
