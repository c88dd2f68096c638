package emem_test

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/docket/docket"
	"github.com/docket/docket/internal/part/emem"
	"github.com/docket/docket/internal/testkit/geotifftest"
	"github.com/docket/docket/internal/testkit/prooftest"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// These tests go through the operations of package docket.

var now = time.Date(2026, 11, 1, 0, 0, 0, 0, time.UTC)

func receiver(t *testing.T, now time.Time) (d *docket.Docket, home string) {
	home = t.TempDir()
	d = prooftest.Must(docket.Open(docket.Options{Dir: home, Home: home, Ledger: "ledger", Now: func() time.Time { return now }}))
	t.Cleanup(func() { d.Close() })
	prooftest.Must(d.AddTrust(t.Context(), docket.AddTrustRequest{Text: emem.Operator}))
	return d, home
}

func serve(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

func TestCheckFromAService(t *testing.T) {
	token, _, answers := emem.Publish("", 4100)
	_, _, others := emem.Publish("", 4200)
	d, _ := receiver(t, now)
	honest := serve(t, func(w http.ResponseWriter, r *http.Request) { _, _ = w.Write(answers[r.URL.Path]) })
	ask := func(d *docket.Docket, from string) string {
		r := prooftest.Must(d.CheckEmem(t.Context(), docket.CheckEmemRequest{Tokens: []string{token}, From: from})).Results[0]
		return fmt.Sprint(r.Verdict, " ", r.Reason)
	}
	for _, test := range []struct{ want, detail, got string }{
		{"accepted", "", ask(d, honest.URL+"/")},
		{"undecided hash", "not allowed", ask(d.Confine("", nil), honest.URL)},
		{"undecided hash", "", ask(d, serve(t, http.NotFound).URL)},
		{"undecided hash", "HTTP 503", ask(d, serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }).URL)},
		{"undecided hash", "not allowed", ask(d, serve(t, func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, honest.URL+r.URL.Path, http.StatusFound)
		}).URL)},
		{"undecided signature", "", ask(d, serve(t, func(w http.ResponseWriter, r *http.Request) {
			if data := others[r.URL.Path]; data != nil { // the log's proof of another record
				_, _ = w.Write(data)
			} else {
				_, _ = w.Write(answers[r.URL.Path])
			}
		}).URL)},
	} {
		if !strings.HasPrefix(test.got, test.want) || !strings.Contains(test.got, test.detail) {
			t.Errorf("got %s, want %s (%s)", test.got, test.want, test.detail)
		}
	}
}

// The site wants a token for its files, as Planetary Computer does.
func TestPixelsAreReadAgain(t *testing.T) {
	site := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case strings.HasPrefix(r.URL.Path, "/tokens/"):
			fmt.Fprint(w, `{"token": "sig=s", "msft:expiry": "2999-01-01T00:00:00Z"}`)
		case r.URL.RawQuery != "sig=s":
			w.WriteHeader(http.StatusForbidden)
		default:
			sample := map[bool]float64{true: 4100, false: 1700}[strings.HasSuffix(r.URL.Path, "B08.tif")]
			im := geotifftest.Image{EPSG: 4326, West: 8, North: 48, PixelSize: 0.5, Width: 2, Height: 2, Type: geotifftest.Uint16,
				Pixel: func(int, int) float64 { return sample }}
			http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(im.Bytes()))
		}
	})
	reach := docket.Reach{AllowHosts: []string{site.Listener.Addr().String()}}
	for nir, want := range map[float64]verify.Verdict{4100: verify.Accepted, 2720: verify.Refused} {
		d, home := receiver(t, now)
		catalog := fmt.Appendf(nil, "catalogs: [{name: site, root: %q, tokens: %q}]", site.URL+"/stac", site.URL+"/tokens")
		if err := os.WriteFile(filepath.Join(home, "products.yaml"), catalog, 0o600); err != nil {
			t.Fatal(err)
		}
		_, bundle, _ := emem.Publish(site.URL, nir)
		files, require := []docket.EmemFile{{Data: bundle}}, []verify.Rung{verify.Independent}
		direct := prooftest.Must(d.CheckEmem(t.Context(), docket.CheckEmemRequest{Files: files, Require: require, Reach: reach}))
		tokens := prooftest.Must(d.ImportEmem(t.Context(), docket.ImportEmemRequest{Files: files})).Tokens
		imported := prooftest.Must(d.Check(t.Context(), docket.CheckRequest{Tokens: tokens, CheckOptions: docket.CheckOptions{Require: require, Reach: reach}}))
		audit := prooftest.Must(d.AuditLive(t.Context(), docket.AuditLiveRequest{Reach: reach}))
		if direct.Verdict != want || imported.Verdict != want || audit.Verdict != want {
			t.Errorf("want %s, got\n%+v\n%+v\n%+v", want, direct, imported, audit)
		}
	}
}

func TestImportRefuses(t *testing.T) {
	_, bundle, _ := emem.Publish("", 4100)
	for want, test := range map[string]struct {
		now  time.Time
		data []byte
	}{
		"in the future":       {now.AddDate(-1, 0, 0), bundle},
		"is refused":          {now, bytes.Replace(bundle, []byte("08:00:00Z"), []byte("07:00:00Z"), 1)},
		"malformed emem CBOR": {now, bundle[:len(bundle)-1]},
	} {
		d, _ := receiver(t, test.now)
		_, err := d.ImportEmem(t.Context(), docket.ImportEmemRequest{Files: []docket.EmemFile{{Data: test.data}}})
		if stored := prooftest.Must(d.Log(t.Context(), docket.LogRequest{})).Records; err == nil || !strings.Contains(err.Error(), want) || len(stored) > 0 {
			t.Errorf("want %q, got %v and %d records", want, err, len(stored))
		}
	}
}

func TestAnImporterCannotRestateARecord(t *testing.T) {
	_, bundle, _ := emem.Publish("", 4100)
	var files emem.FileSet
	prooftest.Must(files.Add(bundle))
	const importer = prooftest.Author("importer")
	for want, change := range map[verify.Verdict][]func(*record.Record){
		verify.Accepted: {func(*record.Record) {}},
		verify.Refused: {
			func(r *record.Record) { r.Value = "0.9" },
			func(r *record.Record) { r.Property = "indices.nbr" },
			func(r *record.Record) { r.Time++ },
			func(r *record.Record) { r.Signed-- },
		},
		verify.Undecided: {func(r *record.Record) { r.Inputs = nil }},
	} {
		for i, change := range change {
			encode := func(r *record.Record) []byte {
				r.Version, r.Author = record.Version, importer.Public()
				return prooftest.Must(r.Encode())
			}
			file, r := encode(prooftest.Must(emem.File(bundle))), prooftest.Must(files.Records()[0].Restate())
			r.Inputs = []record.ID{record.IDOf(file)}
			change(r)
			log, batch := prooftest.NewLog("importer"), importer.Sign(file, encode(r))
			trust := importer.Trust() + log.Trust() + emem.Operator
			report := verify.Check(log.Append(batch).Prove(batch), []verify.Question{{Token: prooftest.Token(encode(r))}}, verify.Options{
				Trust:    prooftest.Must(verify.ParseTrust(trust)),
				Checkers: map[record.Kind]verify.Checker{emem.Kind: emem.Checker(emem.Options{Trust: prooftest.Must(verify.ParseTrust(trust))})},
			})
			if report.Verdict != want {
				t.Errorf("%s %d: got %+v", want, i, report.Results[0])
			}
		}
	}
}
