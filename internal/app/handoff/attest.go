package handoff

import (
	"context"
	"crypto/sha256"
	"crypto/x509"
	"encoding/hex"
	"encoding/pem"
	"errors"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/base/intoto"
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/internal/part/run"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

const predicateType = "https://github.com/docket/docket/predicate/v1"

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
	Outcome   string       `json:"outcome,omitempty"`
	Run       *attestedRun `json:"run,omitempty"`
}

type attestedRun struct {
	Recorder  api.RunRecorder   `json:"recorder"`
	Nonce     string            `json:"nonce"`
	Artifacts map[string]string `json:"artifacts,omitempty"`
	Steps     int               `json:"steps"`
	Checkout  *api.RunCheckout  `json:"checkout,omitempty"`
	*api.RunCommand
}

// Attest checks some records, and signs an in-toto statement about them.
func Attest(ctx context.Context, session *core.Session, req api.ExportRequest) (*api.Attestation, error) {
	exported, err := Export(ctx, session, req)
	if err != nil {
		return nil, err
	}
	key, err := session.SigningKey(true)
	if err != nil {
		return nil, err
	}
	var subjects []intoto.Subject
	var records []attested
	err = session.Examine(ctx, api.CheckOptions{}, func(x *core.Examination) error {
		results, _, err := x.Sound(exported.Tokens)
		for i := 0; i < len(results) && err == nil; i++ {
			var a attested
			subjects, a, err = attestRecord(x, subjects, &results[i])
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
	asPEM := pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: public})
	return &api.Attestation{ExportResult: *exported, Envelope: envelope, PublicKey: string(asPEM)}, nil
}

// attestRecord appends a record to the subjects, and the commit too if the record says
// that a command ran on exactly that, whole and unchanged, and succeeded.
func attestRecord(x *core.Examination, subjects []intoto.Subject, result *verify.Result) ([]intoto.Subject, attested, error) {
	r, token := result.Record, result.Token
	verdict, _ := result.Unasked()
	a := attested{token, r.Subject, r.Property, string(r.Value), result.Unit, r.Time, r.Author, string(verdict), string(result.Outcome), nil}
	data, err := r.Encode()
	sum := sha256.Sum256(data)
	subjects = append(subjects, intoto.Subject{Name: token.String(),
		Digest: map[string]string{"sha256": hex.EncodeToString(sum[:]), "blake3": hex.EncodeToString(token.ID[:])}})
	if err != nil || r.Kind != run.EndKind {
		return subjects, a, err
	}
	whole, err := run.Load(x.View, token)
	if err != nil {
		return nil, a, err
	}
	a.Run = &attestedRun{whole.Recorder, whole.Nonce, whole.Artifacts, len(whole.Steps), whole.Checkout, nil}
	if command, err := whole.Command(); err == nil {
		a.Run.RunCommand = &command
		if c := whole.Checkout; c != nil && c.Before.Head != "" && len(c.Paths) == 0 && !whole.End.Edited && result.Outcome == "" {
			if clean, _ := run.In(x).RanOn(whole, c.Before.Head); clean { // another repository lacks the commit
				subjects = append(subjects, intoto.Subject{Name: "source", Digest: map[string]string{"gitCommit": c.Before.Head}})
			}
		}
	}
	return subjects, a, nil
}
