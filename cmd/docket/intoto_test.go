package main

import (
	"encoding/base64"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	attestation "github.com/in-toto/attestation/go/v1"
	"github.com/secure-systems-lab/go-securesystemslib/dsse"
	"github.com/secure-systems-lab/go-securesystemslib/signerverifier"
	"google.golang.org/protobuf/encoding/protojson"
)

// attested exports the run of a command, and reads it with in-toto's libraries
// and the key that export prints.
func (u *user) attested(command ...string) *attestation.Statement {
	u.Helper()
	token := u.run(u.command("docket", append([]string{"exec"}, command...)...)).stderr
	file := filepath.Join(u.TempDir(), "statement.json")
	var exported struct {
		PublicKey string `json:"public_key"`
	}
	u.must(json.Unmarshal([]byte(u.docket(0, "export", token, "--format", "in-toto", "-o", file, "--json")), &exported))
	key, err := signerverifier.LoadKey([]byte(exported.PublicKey))
	u.must(err)
	signer, err := signerverifier.NewED25519SignerVerifierFromSSLibKey(key)
	u.must(err)
	verifier, err := dsse.NewEnvelopeVerifier(signer)
	u.must(err)

	data, err := os.ReadFile(file)
	u.must(err)
	var envelope dsse.Envelope
	u.must(json.Unmarshal(data, &envelope))
	_, err = verifier.Verify(u.Context(), &envelope)
	u.must(err)
	payload, err := envelope.DecodeB64Payload()
	u.must(err)
	statement := new(attestation.Statement)
	u.must(protojson.Unmarshal(payload, statement))
	u.must(statement.Validate())
	return statement
}

func TestInTotoNamesACommitOnlyIfTheCommandRanOnIt(t *testing.T) {
	u := newUser(t)
	u.write("code", "1")
	u.must(u.command("git", "init", "-q").Run())
	u.must(u.command("git", "add", "code").Run())
	u.must(u.command("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "-qm", "first").Run())
	head := u.run(u.command("git", "rev-parse", "HEAD")).stdout

	clean := u.attested("git", "status")
	if len(clean.Subject) != 2 || !strings.HasPrefix(clean.Subject[0].Name, "docket:run:") || clean.Subject[1].Digest["gitCommit"] != head {
		t.Errorf("the subjects are %v", clean.Subject)
	}
	proof, err := base64.StdEncoding.DecodeString(clean.Predicate.Fields["proof"].GetStringValue())
	u.must(err)
	u.write("run.docket", string(proof))
	u.docket(0, "check", "run.docket", "--command", "git status", "--exit-code", "0", "--commit", head)
	u.must(os.Remove(filepath.Join(u.dir, "run.docket")))

	failed := u.attested("git", "diff", "--quiet", "--no-index", "code", ".git/HEAD")
	stated := failed.Predicate.Fields["records"].GetListValue().Values[0].GetStructValue().AsMap()
	if len(failed.Subject) != 1 || stated["verdict"] != "refused" || stated["outcome"] != "failed" {
		t.Errorf("for a command that failed, the subjects are %v, and the record is %v", failed.Subject, stated)
	}

	u.write("code", "2")
	if edited := u.attested("git", "status"); len(edited.Subject) != 1 {
		t.Errorf("with an uncommitted edit, the subjects are %v", edited.Subject)
	}
}
