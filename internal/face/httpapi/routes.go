package httpapi

import (
	"errors"
	"net/http"
	"reflect"
	"strconv"
	"time"

	"github.com/docket/docket"
	"github.com/docket/docket/internal/store/remote"
	"github.com/docket/docket/record"
)

// A route is a part of the API that is not JSON in and JSON out.
type route struct {
	method, path, summary string
	right                 docket.Right
	query                 []string
	takes, gives          string       // media types
	result                reflect.Type // if it gives JSON
	serve                 handler
}

const (
	bytesType = "application/octet-stream"
	// streamRoute takes as long as the log is large, so only each write has a deadline.
	streamRoute = "GET /v1/batches"
)

func routes() []route {
	return []route{
		{method: "GET", path: "/v1/records/{token}", summary: "Show a record as it is stored", right: docket.RightRead,
			gives: jsonType, result: reflect.TypeFor[docket.Entry](), serve: getRecord},
		{method: "GET", path: "/v1/proofs/{token}", summary: "Download a record's proof; with_sources=true adds its sources",
			right: docket.RightRead, query: []string{"with_sources"}, gives: bytesType, serve: getProof},
		{method: "GET", path: "/v1/sources/{digest}", summary: "Download retained source bytes", right: docket.RightRead,
			gives: bytesType, serve: getSource},
		{method: "GET", path: "/v1/batches", summary: "Stream the batches from one leaf up to another", right: docket.RightRead,
			query: []string{"from", "to"}, gives: remote.ParcelType, serve: getBatches},
		{method: "POST", path: "/v1/batches", summary: "Hand over batches that the caller has signed", right: docket.RightWrite,
			takes: remote.ParcelType, gives: jsonType, result: reflect.TypeFor[docket.Transfer](), serve: postBatches},
	}
}

func getRecord(w http.ResponseWriter, r *http.Request, caller *docket.Caller) error {
	token, err := record.ParseToken(r.PathValue("token"))
	if err != nil {
		return err
	}
	entry, err := caller.Docket.Show(r.Context(), docket.ShowRequest{Token: token})
	if err != nil {
		return err
	}
	return reply(w, entry)
}

func getProof(w http.ResponseWriter, r *http.Request, caller *docket.Caller) error {
	token, err := record.ParseToken(r.PathValue("token"))
	if err != nil {
		return err
	}
	req := docket.ExportRequest{Tokens: []record.Token{token}, WithSources: r.URL.Query().Get("with_sources") == "true"}
	result, err := caller.Docket.Export(r.Context(), req)
	if err != nil {
		return err
	}
	return send(w, bytesType, result.Proof, nil)
}

func getSource(w http.ResponseWriter, r *http.Request, caller *docket.Caller) error {
	var digest record.Digest
	if err := digest.UnmarshalText([]byte(r.PathValue("digest"))); err != nil {
		return err
	}
	data, err := caller.Docket.Source(r.Context(), digest)
	return send(w, bytesType, data, err)
}

func getBatches(w http.ResponseWriter, r *http.Request, caller *docket.Caller) error {
	from, badFrom := strconv.ParseInt(r.URL.Query().Get("from"), 10, 64)
	to, badTo := strconv.ParseInt(r.URL.Query().Get("to"), 10, 64)
	if badFrom != nil || badTo != nil {
		return errors.New("from and to are whole numbers")
	}
	w.Header().Set("Content-Type", remote.ParcelType)
	return caller.Docket.SendBatches(r.Context(), paced{w}, from, to)
}

// paced gives each write of a stream its own deadline.
type paced struct{ http.ResponseWriter }

func (p paced) Write(data []byte) (int, error) {
	_ = http.NewResponseController(p.ResponseWriter).SetWriteDeadline(time.Now().Add(5 * time.Minute)) // only a test's writer has none
	return p.ResponseWriter.Write(data)
}

func postBatches(w http.ResponseWriter, r *http.Request, caller *docket.Caller) error {
	parcel, err := readBody(r)
	if err != nil {
		return err
	}
	taken, err := caller.Docket.ReceiveBatches(r.Context(), parcel)
	if err != nil {
		return err
	}
	return reply(w, taken)
}
