package keys

import (
	"crypto/ed25519"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/internal/testkit/prooftest"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

func author() *ledger.Author {
	_, key, _ := ed25519.GenerateKey(nil)
	return &ledger.Author{Key: key, Now: time.Now}
}

type signedChange struct {
	by *ledger.Author
	Change
}

// applied returns a trust as a ledger with some changes leaves it.
func applied(t *testing.T, text string, changes ...signedChange) string {
	text, err := apply(t, text, changes...)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func apply(t *testing.T, text string, changes ...signedChange) (string, error) {
	l, err := ledger.Open(t.Context(), t.TempDir(), true, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	err = l.Write(t.Context(), func(tx *ledger.Tx) error {
		for _, c := range changes {
			r, err := c.Record()
			if err == nil {
				_, err = tx.Add(c.by, r, record.When{})
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		err = l.Read(t.Context(), func(v *ledger.View) (err error) {
			var added string
			_, added, err = Apply(v, prooftest.Must(verify.ParseTrust(text)), text)
			text += added
			return err
		})
	}
	return text, err
}

func TestASuccessorMustConsent(t *testing.T) {
	device, other := author(), author()
	text := "device " + device.Public().String() + " sensor\n"
	replayed := Rotate(author().Public(), other.Key)
	replayed.Key = device.Public()
	for _, c := range []struct {
		Change
		counts bool
	}{
		{Rotate(device.Public(), other.Key), true},
		{Change{Key: device.Public(), Next: other.Public()}, false},
		{replayed, false},
	} {
		if got := applied(t, text, signedChange{device, c.Change}); strings.Contains(got, "device "+other.Public().String()) != c.counts {
			t.Errorf("%+v gives %s", c, got)
		}
	}
}

func TestACycleOfRotationsAddsEachLineOnce(t *testing.T) {
	a, b := author(), author()
	var changes []signedChange
	for range 5 {
		changes = append(changes, signedChange{a, Rotate(a.Public(), b.Key)}, signedChange{b, Rotate(b.Public(), a.Key)})
	}
	if got := applied(t, "\nauthor "+a.Public().String()+" alice\n", changes...); strings.Count(got, "alice") != 2 {
		t.Error(got)
	}
}

func TestManyChangesOfOneKey(t *testing.T) {
	first := author()
	text := "author " + first.Public().String() + " alice\n"
	var revocations, chain, fan []signedChange
	for i, last := 0, first; i < 300; i++ {
		next := author()
		revocations = append(revocations, signedChange{first, Change{Key: first.Public(), Cutoff: &verify.Checkpoint{Origin: "log", Size: int64(i + 1)}}})
		chain, last = append(chain, signedChange{last, Rotate(last.Public(), next.Key)}), next
		fan = append(fan, signedChange{first, Rotate(first.Public(), next.Key)})
	}
	reversed := slices.Clone(chain)
	slices.Reverse(reversed)
	for name, changes := range map[string][]signedChange{"chain": chain, "reversed chain": reversed, "fan": fan} {
		if got := strings.Count(applied(t, text, changes...), "alice"); got != len(changes)+1 {
			t.Errorf("a %s of %d rotations gives %d keys", name, len(changes), got)
		}
	}
	if got := applied(t, text+revocations[0].Line()+"\n", fan...); strings.Count(got, "alice") != 1 {
		t.Errorf("a revoked line leaves %d keys", strings.Count(got, "alice"))
	}
	if got := applied(t, text, revocations...); strings.Count(got, "revoked") != maxCutoffs+1 || !strings.Contains(got, " log 0 ") {
		t.Error(got)
	}
}

func TestOnlyItsHeirOrAnAdminExtendsARevocation(t *testing.T) {
	revoked, heir, admin, other := author(), author(), author(), author()
	text := "admin " + admin.Public().String() + "\n"
	for _, a := range []*ledger.Author{revoked, heir, other} {
		text += "author " + a.Public().String() + "\n"
	}
	for by, counts := range map[*ledger.Author]bool{heir: true, admin: true, other: false, revoked: false} {
		l := prooftest.Must(ledger.Open(t.Context(), t.TempDir(), true, nil))
		err := l.Write(t.Context(), func(tx *ledger.Tx) error {
			revocation := Change{Key: revoked.Public(), Cutoff: &verify.Checkpoint{Origin: "one"}, Terms: Terms{Heir: heir.Public()}}
			if err := revocation.Seal(tx.Sign); err != nil {
				return err
			}
			id := prooftest.Must(tx.Add(revoked, prooftest.Must(revocation.Record()), record.When{})).ID
			extension := Change{Key: revoked.Public(), Cutoff: &verify.Checkpoint{Origin: "two", Size: 5}, Extends: id}
			prooftest.Must(tx.Add(by, prooftest.Must(extension.Record()), record.When{}))
			if err := tx.Flush(); err != nil {
				return err
			}
			_, added, err := Apply(tx.View, prooftest.Must(verify.ParseTrust(text)), text)
			if !strings.Contains(added, " one 0 ") || strings.Contains(added, " two 5 ") != counts {
				t.Errorf("an extension by %s gives %s", by.Public(), added)
			}
			return err
		})
		if err := errors.Join(err, l.Close()); err != nil {
			t.Fatal(err)
		}
	}
}

func TestAChainOfRotationsIsAdmittedAtOnce(t *testing.T) {
	first := author()
	var batches []*ledger.Batch
	sign := func(by *ledger.Author, r *record.Record) *ledger.Batch {
		r.Version, r.Author = record.Version, by.Public()
		data := prooftest.Must(r.Encode())
		ids := []record.ID{record.IDOf(data)}
		b := &ledger.Batch{Head: prooftest.Must(record.SignBatch(by.Key, ids)).Bytes(), IDs: ids, Records: [][]byte{data}}
		batches = slices.Insert(batches, 0, b)
		return b
	}
	last := first
	for range 20 {
		next := author()
		sign(last, prooftest.Must(Rotate(last.Public(), next.Key).Record()))
		last = next
	}
	stranger := author()
	waiting := []*ledger.Batch{
		sign(last, &record.Record{Kind: "fact", Subject: "s", Property: "p", Value: "1"}),
		sign(stranger, prooftest.Must(Rotate(stranger.Public(), author().Key).Record())),
	}
	trustFor := prooftest.Must(Admitting(batches, prooftest.Must(verify.ParseTrust("author "+first.Public().String()))))
	for i, b := range batches {
		if _, found := b.Signature(trustFor(b)); (found.Status == verify.Pass) == slices.Contains(waiting, b) {
			t.Errorf("batch %d: %s", i, found.Detail)
		}
	}
}
