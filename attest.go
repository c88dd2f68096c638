package docket

import (
	"context"
	"crypto/sha256"
	"crypto/x509"
	"encoding/hex"
	"encoding/json"
	"encoding/pem"
	"errors"

	"github.com/docket/docket/internal/base/intoto"
	"github.com/docket/docket/internal/part/run"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

const predicateType = "https://github.com/docket/docket/predicate/v1"

// An Attestation is a proof in the form of a signed in-toto statement.
type Attestation struct {
	ExportResult
	// Envelope is the statement in its DSSE envelope. The proof is in its predicate.
	Envelope json.RawMessage `json:"envelope,omitempty"`
	// PublicKey is the signer's, as PEM. A receiver must get it by another way.
	PublicKey string `json:"public_key"`
}

// An attested is a record as the predicate states it.
type attested struct {
	Token    record.Token `json:"token"`
	Subject  string       `json:"subject,omitempty"`
	Property string       `json:"property,omitempty"`
	// Value is JSON text in a string, because in-toto reads every number as a float.
	Value     string       `json:"valueJson,omitempty"`
	Unit      string       `json:"unit,omitempty"`
	ValidTime record.Time  `json:"validTime"`
	Author    record.Key   `json:"author"`
	Verdict   string       `json:"verdict"`
	Run       *attestedRun `json:"run,omitempty"`
}

type attestedRun struct {
	Recorder  run.Recorder      `json:"recorder"`
	Nonce     string            `json:"nonce"`
	Artifacts map[string]string `json:"artifacts,omitempty"`
	Steps     int               `json:"steps"`
	Checkout  *run.Checkout     `json:"checkout,omitempty"`
	*run.Command
}

// Attest checks some records, and signs an in-toto statement about them. A
// record that is refused or undecided is an error.
func (d *Docket) Attest(ctx context.Context, req ExportRequest) (*Attestation, error) {
	exported, err := d.Export(ctx, req)
	if err != nil {
		return nil, err
	}
	key, err := d.signingKey(true)
	if err != nil {
		return nil, err
	}
	var subjects []intoto.Subject
	var records []attested
	err = d.examine(ctx, CheckOptions{}, func(x *examination) error {
		results, _, err := x.sound(exported.Tokens)
		for i := 0; i < len(results) && err == nil; i++ {
			var a attested
			subjects, a, err = x.attest(subjects, &results[i])
			records = append(records, a)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	envelope, err := intoto.Sign(key, subjects, predicateType, map[string]any{"records": records, "proof": exported.Proof})
	public, keyErr := x509.MarshalPKIXPublicKey(key.Public())
	if err := errors.Join(err, keyErr); err != nil {
		return nil, err
	}
	exported.Proof, exported.Size = nil, len(envelope)
	return &Attestation{*exported, envelope, string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: public}))}, nil
}

// attest appends a record to the subjects, and the commit too if the record says
// that a command ran on exactly that, whole and unchanged.
func (x *examination) attest(subjects []intoto.Subject, result *verify.Result) ([]intoto.Subject, attested, error) {
	r, token := result.Record, result.Token
	a := attested{token, r.Subject, r.Property, string(r.Value), result.Unit, r.Time, r.Author, string(result.Verdict), nil}
	data, err := r.Encode()
	sum := sha256.Sum256(data)
	subjects = append(subjects, intoto.Subject{Name: token.String(),
		Digest: map[string]string{"sha256": hex.EncodeToString(sum[:]), "blake3": hex.EncodeToString(token.ID[:])}})
	if err != nil || r.Kind != run.EndKind {
		return subjects, a, err
	}
	whole, err := run.Load(x.view, token)
	if err != nil {
		return nil, a, err
	}
	a.Run = &attestedRun{whole.Recorder, whole.Nonce, whole.Artifacts, len(whole.Steps), whole.Checkout, nil}
	if command, err := whole.Command(); err == nil {
		a.Run.Command = &command
		if c := whole.Checkout; c != nil && c.Before.Head != "" && len(c.Paths) == 0 && !whole.End.Edited {
			if clean, _ := x.runs.RanOn(whole, c.Before.Head); clean { // another repository lacks the commit
				subjects = append(subjects, intoto.Subject{Name: "source", Digest: map[string]string{"gitCommit": c.Before.Head}})
			}
		}
	}
	return subjects, a, nil
}
