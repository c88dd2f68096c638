package httpapi

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/docket/docket"
	"github.com/docket/docket/internal/store/exchange"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/internal/store/remote"
	"github.com/docket/docket/internal/trust/receipt"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// These tests play an operator who lies, and who holds the log's key.

func say(t *testing.T, d *docket.Docket, value record.Value) record.Token {
	return must(d.Record(t.Context(), docket.RecordRequest{Statement: docket.Statement{Subject: "gate", Property: "open"}, Value: value})).Token
}

// intercept has one path answered by a function, which may ask the honest server.
func (s *site) intercept(path string, answer func(w http.ResponseWriter, honest func() []byte)) {
	honest := s.handler.Load().(http.HandlerFunc)
	s.handler.Store(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method+" "+r.URL.Path != path {
			honest(w, r)
			return
		}
		answer(w, func() []byte {
			recorder := httptest.NewRecorder()
			honest(recorder, r)
			return recorder.Body.Bytes()
		})
	}))
}

func (s *site) problems(auditor *docket.Docket) string {
	return strings.Join(must(auditor.AuditServer(s.Context(), docket.AuditServerRequest{From: s.URL})).Problems, "\n")
}

func TestASecondHistoryIsRefusedAndKept(t *testing.T) {
	for _, c := range []struct{ withToken, growth int }{{1, 0}, {1, 1}, {1, 300}, {0, 0}, {0, 1}, {0, 300}} {
		s := newSite(t, func(o *Options) { o.Rate = 0 })
		say(t, s.d, "1")
		backup := must(s.d.Backup(t.Context(), docket.BackupRequest{File: "backup.db"})).File
		say(t, s.d, "2")
		auditor := user(t, docket.Options{Token: strings.Repeat(s.token, c.withToken)})
		if problems := s.problems(auditor); problems != "" {
			t.Fatal(problems)
		}
		seen := must(s.d.LogState(t.Context())).Checkpoint

		fork := user(t, docket.Options{})
		must(fork.Restore(t.Context(), docket.RestoreRequest{File: backup, Takeover: true}))
		for range c.growth {
			say(t, fork, "3")
		}
		s.handler.Store(handlerOf(t, fork, nil))
		_, file, found := strings.Cut(s.problems(auditor), "both checkpoints are in ")
		if !found {
			t.Fatalf("%+v: %s", c, s.problems(auditor))
		}
		if kept := string(must(os.ReadFile(file))); kept != seen+"\n"+must(fork.LogState(t.Context())).Checkpoint {
			t.Errorf("%+v: kept %s", c, kept)
		}
		if problems := s.problems(user(t, docket.Options{Token: strings.Repeat(s.token, c.withToken)})); problems != "" {
			t.Errorf("each history is sound by itself: %s", problems)
		}
	}
}

func TestAMirrorTakesNothingButTheLog(t *testing.T) {
	for want, alter := range map[string]func(*exchange.Parcel){
		"withholds a record":    func(p *exchange.Parcel) { p.Batches[1].Records[0] = nil },
		"withholds batches":     func(p *exchange.Parcel) { p.Batches = p.Batches[:1] },
		"more batches":          func(p *exchange.Parcel) { p.Batches = append(p.Batches, p.Batches[0]) },
		"not the ones under":    func(p *exchange.Parcel) { slices.Reverse(p.Batches) },
		"not as its author":     func(p *exchange.Parcel) { p.Batches[1].Records[0] = p.Batches[0].Records[0] },
		"control, left as sent": nil,
	} {
		s := newSite(t, nil)
		say(t, s.d, "true")
		latest := say(t, s.d, "false")
		s.intercept("GET /v1/batches", func(w http.ResponseWriter, honest func() []byte) {
			stream := honest()
			if len(stream) > 4 && alter != nil {
				parcel := must(exchange.ParseParcel(stream[4 : len(stream)-4]))
				alter(parcel)
				_ = remote.WriteParcels(w, func(yield func(*exchange.Parcel, error) bool) { yield(parcel, nil) })
				return
			}
			_, _ = w.Write(stream)
		})
		answer, err := user(t, docket.Options{Ledger: s.URL, Token: s.token}).Recall(t.Context(), docket.RecallRequest{Subject: "gate"})
		if alter == nil && (err != nil || answer.Facts[0].Token != latest) || alter != nil && !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: %+v, %v", want, answer, err)
		}
	}
}

func TestAWriteThatTheServerDropsGivesNoToken(t *testing.T) {
	s := newSite(t, nil)
	s.intercept("POST /v1/batches", func(w http.ResponseWriter, _ func() []byte) { fmt.Fprint(w, `{"batches":1,"records":1}`) })
	client := user(t, docket.Options{Ledger: s.URL, Token: s.token})
	_, err := client.Record(t.Context(), docket.RecordRequest{Statement: docket.Statement{Subject: "a", Property: "b"}, Value: "1"})
	if _, ok := errors.AsType[*remote.Breach](err); !ok {
		t.Error(err)
	}
}

func TestAnOperatorCannotEvictUnasked(t *testing.T) {
	s := newSite(t, nil)
	token := say(t, s.d, "true")
	s.expect(200, "/v1/evict", fmt.Sprintf(`{"tokens":[%q]}`, token))
	auditor := user(t, docket.Options{Token: s.token})
	problems := s.problems(auditor)
	line := must(s.d.Bearers(t.Context())).Tokens[0].Trust
	if !strings.Contains(problems, strings.TrimSuffix(line, " root\n")) {
		t.Fatal(problems)
	}
	must(auditor.AddTrust(t.Context(), docket.AddTrustRequest{Text: line}))
	if problems := s.problems(auditor); problems != "" {
		t.Error(problems)
	}
}

func TestAHiddenRecordIsCaughtByTheLogsOwnSignature(t *testing.T) {
	s := newSite(t, nil)
	old, latest := say(t, s.d, "true"), say(t, s.d, "false")
	honest := must(s.d.Recall(t.Context(), docket.RecallRequest{Subject: "gate", Property: "open", Receipt: true})).Receipt
	answered := time.Now()
	time.Sleep(time.Millisecond)
	say(t, s.d, "true") // what comes later changes nothing

	l := must(ledger.Open(t.Context(), filepath.Join(must(s.d.Info(t.Context())).Home, "ledger"), false, nil))
	defer l.Close()
	signed := func(change func(*receipt.Receipt)) (text string) {
		r := must(receipt.Open(honest, l.VerifierKey()))
		change(r)
		if err := l.Read(t.Context(), func(v *ledger.View) error { text = string(must(v.Sign(r.Text()))); return nil }); err != nil {
			t.Fatal(err)
		}
		return text
	}
	first := must(receipt.Open(must(s.d.Recall(t.Context(), docket.RecallRequest{
		Subject: "gate", Bounds: docket.Bounds{LogSize: new(int64(1))}, Receipt: true,
	})).Receipt, l.VerifierKey()))
	fromOldState := func(r *receipt.Receipt) {
		r.Log, r.Tokens, r.Time = first.Log, first.Tokens, answered.Format(time.RFC3339Nano)
	}
	auditor := user(t, docket.Options{Token: s.token})
	for _, c := range []struct {
		receipt string
		want    verify.Verdict
		hidden  []record.Token
	}{
		{honest, verify.Accepted, nil},
		{strings.ReplaceAll(honest, "\n", "\r\n"), verify.Accepted, nil},
		{signed(func(r *receipt.Receipt) { r.Tokens = []record.Token{old} }), verify.Refused, []record.Token{latest}},
		{signed(func(r *receipt.Receipt) { r.Tokens = nil }), verify.Refused, []record.Token{latest}},
		{signed(func(r *receipt.Receipt) { r.Log.Root[0]++ }), verify.Refused, nil},
		{signed(func(r *receipt.Receipt) { r.Log.Size = 9 }), verify.Refused, nil},
		{signed(fromOldState), verify.Undecided, []record.Token{latest}},
		{signed(func(r *receipt.Receipt) { fromOldState(r); r.Question = `{"subject":"gate","log_size":1}` }), verify.Accepted, nil},
		{strings.Replace(honest, latest.String(), old.String(), 1), verify.Refused, nil},
	} {
		audit := must(auditor.AuditReceipt(t.Context(), docket.AuditReceiptRequest{Receipt: c.receipt, From: s.URL}))
		if audit.Verdict != c.want || !slices.Equal(audit.Hidden, c.hidden) {
			t.Errorf("%s: %+v", c.receipt, audit)
		}
	}
}

func TestAnAuditorWithOtherAdminsAccusesNobody(t *testing.T) {
	s := newSite(t, nil)
	s.expect(200, "/v1/record", fmt.Sprintf(`{"subject":"door","property":"open","value":1,"supersedes":[%q]}`, say(t, s.d, "true")))
	var answer docket.RecallResult
	if err := json.Unmarshal([]byte(s.expect(200, "/v1/recall", `{"subject":"gate","receipt":true}`)), &answer); err != nil {
		t.Fatal(err)
	}
	auditor := user(t, docket.Options{Token: s.token})
	for _, want := range []verify.Verdict{verify.Undecided, verify.Accepted} {
		if audit := must(auditor.AuditReceipt(t.Context(), docket.AuditReceiptRequest{Receipt: answer.Receipt, From: s.URL})); audit.Verdict != want {
			t.Errorf("%+v, want %s", audit, want)
		}
		must(auditor.AddTrust(t.Context(), docket.AddTrustRequest{Text: must(s.d.Bearers(t.Context())).Tokens[0].Trust}))
	}
}

func TestAClientRefusesTheReceiptForAnotherQuestion(t *testing.T) {
	s := newSite(t, nil)
	say(t, s.d, "true")
	other := s.expect(200, "/v1/recall", `{"subject":"door","log_size":1,"receipt":true}`)
	s.intercept("POST /v1/recall", func(w http.ResponseWriter, _ func() []byte) { fmt.Fprint(w, other) })
	client := user(t, docket.Options{Ledger: s.URL, Token: s.token})
	must(client.Recall(t.Context(), docket.RecallRequest{Subject: "door", Receipt: true}))
	_, err := client.Recall(t.Context(), docket.RecallRequest{Subject: "gate", Receipt: true})
	if _, ok := errors.AsType[*remote.Breach](err); !ok {
		t.Error(err)
	}
	if got, want := must(client.Info(t.Context())).Checkpoint, must(s.d.Info(t.Context())).Checkpoint; got != want {
		t.Errorf("the client shows the checkpoint %q, not the server's %q", got, want)
	}
}

func TestClientsWriteAtOnceAndFetchOnlyWhatIsNew(t *testing.T) {
	s := newSite(t, func(o *Options) { o.Rate = 0 })
	var mu sync.Mutex
	var fetched int
	s.intercept("GET /v1/batches", func(w http.ResponseWriter, honest func() []byte) {
		stream := honest()
		mu.Lock()
		defer mu.Unlock()
		fetched += len(must(exchange.ParseParcel(bytes.Clone(stream[4 : len(stream)-4]))).Batches)
		_, _ = w.Write(stream)
	})
	const clients, each = 3, 10
	var writers sync.WaitGroup
	for range clients {
		client := user(t, docket.Options{Ledger: s.URL, Token: s.token})
		must(s.d.AddTrust(t.Context(), docket.AddTrustRequest{Text: must(client.Whoami(t.Context(), docket.WhoamiRequest{})).Trust}))
		for range each {
			writers.Go(func() {
				if report := must(client.Check(t.Context(), docket.CheckRequest{Tokens: []record.Token{say(t, client, "1")}})); report.Results[0].Record == nil {
					t.Errorf("%+v", report)
				}
			})
		}
	}
	writers.Wait()
	if audit := must(s.d.Audit(t.Context())); !audit.OK || audit.Records != clients*each || fetched > 2*clients*clients*each {
		t.Errorf("%+v, after fetching %d batches", audit, fetched)
	}
}
