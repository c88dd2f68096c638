package keys

import (
	"crypto/ed25519"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/docket/docket/internal/store/ledger"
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
			text, err = Apply(v, text)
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

func TestOneKeyCannotSwellATrust(t *testing.T) {
	first := author()
	text := "author " + first.Public().String() + " alice\n"
	var revocations, chain, fan []signedChange
	for i, last := 0, first; i < maxSuccessors+10; i++ {
		next := author()
		revocations = append(revocations, signedChange{first, Change{Key: first.Public(), Cutoff: &verify.Checkpoint{Origin: "log", Size: int64(i + 1)}}})
		chain, last = append(chain, signedChange{last, Rotate(last.Public(), next.Key)}), next
		fan = append(fan, signedChange{first, Rotate(first.Public(), next.Key)})
	}
	for name, changes := range map[string][]signedChange{"chain": chain, "fan": fan} {
		if _, err := apply(t, text, changes...); !strings.Contains(fmt.Sprint(err), "rotations follow from key "+first.Public().String()) {
			t.Errorf("a %s of rotations gives %v", name, err)
		}
	}
	if got := applied(t, text+revocations[0].Line()+"\n", fan...); strings.Count(got, "alice") != 1 {
		t.Errorf("a revoked line leaves %d keys", strings.Count(got, "alice"))
	}
	if got := applied(t, text+"author "+chain[100].by.Public().String()+" later\n", chain...); !strings.Contains(got, chain[len(chain)-1].Next.String()) {
		t.Error("naming a later key does not lead to the last")
	}
	if got := applied(t, text, revocations...); strings.Count(got, "revoked") != maxCutoffs+1 || !strings.Contains(got, " log 0 ") {
		t.Error(got)
	}
}
