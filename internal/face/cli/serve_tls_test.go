package cli

import (
	"bufio"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestServeSpeaksOnlyTLSWithACertificate(t *testing.T) {
	check := func(err error) {
		if t.Helper(); err != nil {
			t.Fatal(err)
		}
	}
	lender := httptest.NewTLSServer(nil) // of a certificate for loopback, and a client that trusts it
	defer lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	dir := t.TempDir()
	check(errors.Join(err,
		os.WriteFile(filepath.Join(dir, "cert.pem"), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}), 0o600),
		os.WriteFile(filepath.Join(dir, "key.pem"), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600)))
	docket := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), "docket", args...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "DOCKET_HOME="+filepath.Join(dir, "home"), "DOCKET_LEDGER=")
		return cmd
	}

	serve := docket("serve", "--listen", "127.0.0.1:0", "--tls-cert", "cert.pem", "--tls-key", "key.pem")
	out, err := serve.StdoutPipe()
	check(errors.Join(err, serve.Start()))
	t.Cleanup(func() { _ = serve.Wait() }) // the test's context has ended it
	line, err := bufio.NewReader(out).ReadString('\n')
	check(err)
	url := strings.TrimSpace(line)

	for url, want := range map[string]int{url: http.StatusOK, strings.Replace(url, "https:", "http:", 1): http.StatusBadRequest} {
		response, err := lender.Client().Get(url + "/checkpoint")
		check(err)
		if check(response.Body.Close()); response.StatusCode != want {
			t.Errorf("%s answers %d", url, response.StatusCode)
		}
	}
	if said, err := docket("audit", "--from", url).CombinedOutput(); err == nil || !strings.Contains(string(said), "certificate") {
		t.Errorf("a client believed a certificate that nobody vouches for: %s", said)
	}
}
