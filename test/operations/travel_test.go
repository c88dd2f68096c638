package operations

import (
	"bytes"
	"crypto/ed25519"
	"errors"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/docket/docket"
	"github.com/docket/docket/internal/read/source"
	"github.com/docket/docket/internal/store/exchange"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

func gitOutput(t *testing.T, dir, input string, args ...string) string {
	t.Helper()
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Stdin = dir, strings.NewReader(input)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("git %v: %v: %s", args, err, out)
	}
	return string(out)
}

func newRepo(t *testing.T) string {
	dir := t.TempDir()
	gitOutput(t, dir, "", "init", "-q")
	return dir
}

// add hands a peer one parcel.
func add(t *testing.T, peer exchange.Peer, parcel *exchange.Parcel) {
	t.Helper()
	if _, err := peer.Open(t.Context(), ""); err != nil {
		t.Fatal(err)
	}
	_, _, err := peer.Add(t.Context(), func(yield func(*exchange.Parcel, error) bool) { yield(parcel, nil) })
	if err := errors.Join(err, peer.Close()); err != nil {
		t.Fatal(err)
	}
}

func TestOnlyItsAuthorCanWithholdARecordAndOnlyOfARun(t *testing.T) {
	author := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	relay := ed25519.NewKeyFromSeed(bytes.Repeat([]byte{1}, ed25519.SeedSize))
	for name, c := range map[string]struct {
		signer     ed25519.PrivateKey
		kind       record.Kind
		supersedes []record.ID
		otherID    bool
		admitted   bool
	}{
		"by its author":      {signer: author, kind: "step", admitted: true},
		"by a relay":         {signer: relay, kind: "step"},
		"for another record": {signer: author, kind: "step", otherID: true},
		"of a fact":          {signer: author, kind: "fact"},
		"of a correction":    {signer: author, kind: "step", supersedes: []record.ID{{1}}},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			id, key := record.ID{7}, record.Key(author[ed25519.SeedSize:])
			signedFor := id
			if c.otherID {
				signedFor = record.ID{8}
			}
			shown := record.Record{Version: record.Version, Kind: c.kind, Author: key, Supersedes: c.supersedes}
			outline, err := record.SignOutline(c.signer, signedFor, shown)
			if err != nil {
				t.Fatal(err)
			}
			head, err := record.SignBatch(author, []record.ID{id})
			if err != nil {
				t.Fatal(err)
			}
			parcel := &exchange.Parcel{Batches: []*ledger.Batch{{Head: head.Bytes(), IDs: []record.ID{id}, Records: [][]byte{outline}}}}
			pack := &exchange.Pack{Path: filepath.Join(dir, "a.pack")}
			add(t, pack, parcel)
			result, err := replicas(t, dir)[0].Sync(t.Context(), docket.SyncRequest{Peer: pack.Path, Pull: true, Trust: "author " + key.String()})
			if err != nil {
				t.Fatal(err)
			}
			if admitted := result.Received.Outlines == 1; admitted != c.admitted || result.Complete != c.admitted {
				t.Errorf("received %+v, complete %t", result.Received, result.Complete)
			}
		})
	}
}

func TestALargeSourceTravelsInPieces(t *testing.T) {
	const piece = 32 << 20
	remote := newRepo(t)
	repo, _ := source.FindRepo(newRepo(t))
	noise := make([]byte, piece+1<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise) // it cannot fail
	peer := &exchange.GitRemote{Repo: repo, Remote: remote}
	add(t, peer, &exchange.Parcel{Sources: []verify.Retained{{Digest: record.DigestOf(noise), Bytes: noise}}})
	sizes := strings.Fields(gitOutput(t, remote, "", "cat-file", "--batch-all-objects", "--batch-check=%(objectsize)"))
	largest := 0
	for _, text := range sizes {
		size, _ := strconv.Atoi(text)
		largest = max(largest, size)
	}
	if largest != piece {
		t.Errorf("the largest object has %d bytes, want %d", largest, piece)
	}
	if _, err := peer.Open(t.Context(), ""); err != nil {
		t.Fatal(err)
	}
	parcels, err := ledger.Collect(peer.Since(t.Context(), ""))
	if err := errors.Join(err, peer.Close()); err != nil {
		t.Fatal(err)
	}
	if len(parcels) != 1 || !bytes.Equal(parcels[0].Sources[0].Bytes, noise) {
		t.Error("the source did not come back as it was")
	}
}

func TestSyncReadsOnThroughManyCommits(t *testing.T) {
	peer := "git:" + newRepo(t)
	all := replicas(t, newRepo(t), newRepo(t))
	all[0].observe("first")
	all[0].sync(peer)
	all[1].sync(peer)
	const more = 5 // than the first fetch brings
	for i := range more {
		all[0].observe(strconv.Itoa(i))
		all[0].sync(peer)
	}
	if got := all[1].sync(peer); got.Received.Records != more || got.Sent.Records != 0 {
		t.Errorf("received %+v, and sent %+v", got.Received, got.Sent)
	}
}

// The first release kept a copy of each remote's parcels among the user's objects.
func TestEvictRemovesTheParcelsThatTheFirstReleaseKept(t *testing.T) {
	const script = "commit refs/docket/remotes/0123456789abcdef/parcels\ncommitter Docket <docket@invalid> 1 +0000\n" +
		"data 0\nM 100644 inline parcel\ndata 6\nsecret\n"
	for _, packed := range []bool{false, true} {
		repo := newRepo(t)
		gitOutput(t, repo, script, "fast-import", "--quiet")
		if packed {
			gitOutput(t, repo, "", "gc", "-q")
		}
		gitOutput(t, repo, "the user's own, and unreachable", "hash-object", "-w", "--stdin")
		leftover := filepath.Join(repo, ".git", "docket-sync")
		if err := os.Mkdir(leftover, 0o700); err != nil {
			t.Fatal(err)
		}
		r := replicas(t, repo)[0]
		if _, err := r.Evict(t.Context(), docket.EvictRequest{Tokens: []record.Token{r.observe("secret")}}); err != nil {
			t.Fatal(err)
		}
		objects := gitOutput(t, repo, "", "cat-file", "--batch-all-objects", "--batch")
		if strings.Contains(objects, "secret") || !strings.Contains(objects, "the user's own") {
			t.Errorf("packed %t: the objects are %q", packed, objects)
		}
		if _, err := os.Stat(leftover); err == nil {
			t.Error("what a killed sync left is still there")
		}
		gitOutput(t, repo, "", "fsck", "--strict")
		gitOutput(t, repo, "", "gc", "-q")
	}
}
