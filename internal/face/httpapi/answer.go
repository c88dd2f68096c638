package httpapi

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	strict "github.com/go-json-experiment/json"

	"github.com/docket/docket"
	"github.com/docket/docket/internal/base/duration"
	"github.com/docket/docket/internal/read/source"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/verify"
)

// A refusal is an error with its HTTP status, and the body of every failure.
type refusal struct {
	Status  int    `json:"status"`
	Message string `json:"error"`
}

func (r refusal) Error() string { return r.Message }

// refusalOf is the one place where errors become statuses. An operation's errors
// are about its request, unless they are known to be the ledger's.
func refusalOf(err error) refusal {
	if r, ok := errors.AsType[refusal](err); ok {
		return r
	}
	if large, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return refusal{http.StatusRequestEntityTooLarge, fmt.Sprintf("the request is over the limit of %d bytes", large.Limit)}
	}
	status := http.StatusBadRequest
	switch {
	case ledger.Failed(err):
		return refusal{http.StatusServiceUnavailable, "the ledger's database failed; a write may or may not have been stored"}
	case errors.Is(err, docket.ErrBadToken):
		status = http.StatusUnauthorized
	case errors.Is(err, docket.ErrForbidden), errors.Is(err, source.ErrNotAllowed):
		status = http.StatusForbidden
	case errors.Is(err, verify.ErrErased):
		status = http.StatusGone
	case errors.Is(err, verify.ErrNotFound):
		status = http.StatusNotFound
	}
	return refusal{status, err.Error()}
}

func refuse(w http.ResponseWriter, err error) {
	r := refusalOf(err)
	if r.Status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	w.Header().Set("Content-Type", jsonType)
	w.WriteHeader(r.Status)
	_ = json.NewEncoder(w).Encode(r) // a client that has left cannot be told
}

// reply writes the JSON that the command line prints with --json.
func reply(w http.ResponseWriter, result any) error {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(result)
	return send(w, jsonType, encoded.Bytes(), err)
}

// send writes data, unless getting it failed.
func send(w http.ResponseWriter, contentType string, data []byte, err error) error {
	if err == nil {
		w.Header().Set("Content-Type", contentType)
		w.Header().Set("Content-Length", strconv.Itoa(len(data)))
		_, _ = w.Write(data) // a client that has left cannot be told
	}
	return err
}

var errBody = errors.New("reading the request")

func readBody(r *http.Request) ([]byte, error) {
	data, err := io.ReadAll(r.Body)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errBody, err)
	}
	return data, nil
}

// decode refuses unknown and repeated names: a misspelt question that was passed
// over would make a check easier.
func decode(r *http.Request, request any) error {
	data, err := readBody(r)
	if err != nil || len(bytes.TrimSpace(data)) == 0 {
		return err
	}
	err = strict.Unmarshal(data, request, strict.RejectUnknownMembers(true), strict.WithUnmarshalers(unmarshalers()))
	if bad, ok := errors.AsType[*strict.SemanticError](err); ok {
		switch {
		case errors.Is(err, strict.ErrUnknownName):
			return fmt.Errorf("the request has no field %.100q", bad.JSONPointer)
		case bad.Err != nil:
			return fmt.Errorf("%.100s: %w", bad.JSONPointer, bad.Err)
		}
		return fmt.Errorf("the request's %.100q has the wrong type; see /openapi.json", bad.JSONPointer)
	}
	if err != nil {
		return fmt.Errorf("the request is not JSON: %w", err)
	}
	switch request.(type) {
	case *docket.CheckRequest, *docket.CheckTextRequest, *docket.CheckTableRequest, *docket.CheckEmemRequest:
		return refuseBlanks(data)
	}
	return nil
}

// refuseBlanks keeps an empty variable in a caller's program from making a check
// easier: Go would take it for a field that was left out.
func refuseBlanks(data []byte) error {
	type names struct{ Subject, Property, Trust *string }
	var given struct {
		names
		Question names
	}
	if err := json.Unmarshal(data, &given); err != nil {
		return err
	}
	for _, n := range []names{given.names, given.Question} {
		for field, text := range map[string]*string{"subject": n.Subject, "property": n.Property, "trust": n.Trust} {
			if text != nil && *text == "" {
				return fmt.Errorf("the request's %s is empty: give one, or leave the field out", field)
			}
		}
	}
	return nil
}

var unmarshalers = sync.OnceValue(func() *strict.Unmarshalers {
	return strict.JoinUnmarshalers(strict.UnmarshalFunc(length), strict.UnmarshalFunc(input))
})

// input reads the content of the source "-".
func input(data []byte, into *io.Reader) error {
	var text string
	var binary struct {
		Base64 []byte `json:"base64"`
	}
	switch {
	case strict.Unmarshal(data, &text) == nil:
		*into = strings.NewReader(text)
	case strict.Unmarshal(data, &binary, strict.RejectUnknownMembers(true)) == nil:
		*into = bytes.NewReader(binary.Base64)
	default:
		return errors.New(`write an input as text, or as {"base64": "…"}`)
	}
	return nil
}

func length(data []byte, into *time.Duration) (err error) {
	var text string
	if json.Unmarshal(data, &text) != nil {
		return errors.New(`write a duration as text, such as "90s", "12h" or "7d"`)
	}
	*into, err = duration.Parse(text)
	return err
}
