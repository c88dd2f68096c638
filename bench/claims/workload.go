package main

import (
	"crypto/ed25519"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"time"

	json "github.com/go-json-experiment/json/v1"
	"github.com/docket/docket/bench/internal/measure"
	"github.com/docket/docket/internal/part/claim"
	"github.com/docket/docket/internal/part/claim/merge"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
)

// A workload hands each of its operations to write, which returns its Ref.
type workload func(write func(merge.Op) merge.Ref)

func keyOf(n int) merge.Key {
	predicate := []string{"region", "owner", "state", "image"}[n%4]
	return merge.Key{Namespace: "fleet", Subject: fmt.Sprintf("host-%d", n/4), Predicate: predicate}
}

func newClaim(key merge.Key, value string) *merge.Claim {
	return &merge.Claim{Key: key, Value: record.Text(value), Kind: merge.Fact, Valid: merge.Always(), Confidence: 0.8}
}

// mixed is 80% claims, 15% evidence and 5% retractions. A key has four claims on
// average, one claim in ten dissents, and each cites a piece of evidence.
func mixed(operations int) workload {
	return func(write func(merge.Op) merge.Ref) {
		random := rand.New(rand.NewPCG(1, 2))
		var claims, evidence []merge.Ref
		for i := range operations {
			switch {
			case i%20 < 3:
				evidence = append(evidence, write(&merge.Evidence{Pointer: fmt.Sprintf("report-%d", i)}))
			case i%20 == 19:
				write(&merge.Retraction{Targets: []merge.Ref{claims[random.IntN(len(claims))]}})
			default:
				key := random.IntN(operations / 5)
				value := key % 97
				if random.IntN(10) == 0 {
					value += 1 + random.IntN(3)
				}
				c := newClaim(keyOf(key), fmt.Sprintf("v%d", value))
				c.Evidence = []merge.Ref{evidence[random.IntN(len(evidence))]}
				claims = append(claims, write(c))
			}
		}
	}
}

// disputed is one key whose claims all disagree.
func disputed(claims int) workload {
	return func(write func(merge.Op) merge.Ref) {
		for i := range claims {
			write(newClaim(keyOf(0), fmt.Sprintf("v%d", i)))
		}
	}
}

// writeStateFuse writes the same operations as a StateFuse log.
func (w workload) writeStateFuse(out io.Writer) {
	type object = map[string]any
	encoder := json.NewEncoder(out)
	n := 0
	w(func(op merge.Op) merge.Ref {
		n++
		id := merge.Ref(fmt.Sprint("id-", n))
		when := (1775520000_000000 + record.Time(n)*1000).String()
		line := object{"op_id": fmt.Sprint("op-", n), "replica_id": "bench", "timestamp": when}
		switch op := op.(type) {
		case *merge.Evidence:
			maps.Copy(line, object{
				"op_type": "EvidenceAdded", "evidence": object{"evidence_id": id, "pointer": op.Pointer, "metadata": object{}},
			})
		case *merge.Retraction:
			maps.Copy(line, object{
				"op_type": "ClaimRetracted", "target_claim_id": op.Targets[0], "reason": "wrong", "evidence_ids": []string{},
			})
		case *merge.Claim:
			line["op_type"] = "ClaimAdded"
			line["claim"] = object{
				"claim_id": id, "key": object{"namespace": op.Key.Namespace, "subject": op.Key.Subject, "predicate": op.Key.Predicate},
				"value": op.Value, "confidence": op.Confidence, "timestamp": when,
				"evidence_ids": append([]merge.Ref{}, op.Evidence...), "provenance": object{},
			}
		}
		measure.Check(encoder.Encode(line))
		return id
	})
}

// inMemory returns the operations as a set.
func (w workload) inMemory() *merge.Ops {
	ops := new(merge.Ops)
	w(func(op merge.Op) merge.Ref {
		r := measure.Must(merge.Encode(op))
		r.Version = record.Version
		r.Signed = record.Time(ops.Len())
		data := measure.Must(r.Encode())
		ops.Add(record.IDOf(data), measure.Must(record.Parse(data)))
		return merge.RefOf(record.IDOf(data))
	})
	return ops
}

// store writes the operations to a new ledger, in full batches.
func (w workload) store(dir string, key ed25519.PrivateKey) {
	l := measure.Must(ledger.Open(ctx, dir, true, merge.Terms))
	author := &ledger.Author{Key: key, Now: time.Now}
	measure.Check(l.Write(ctx, func(tx *ledger.Tx) error {
		w(func(op merge.Op) merge.Ref { return merge.HeaderOf(measure.Must(claim.Put(tx, author, op))).Ref })
		return nil
	}))
	measure.Check(l.Close())
}
