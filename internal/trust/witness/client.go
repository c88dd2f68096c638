package witness

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	cosignature "github.com/transparency-dev/formats/note"
	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/docket/docket/internal/base/httpclient"
	"github.com/docket/docket/internal/store/ledger"
)

// ErrFork means that a witness has cosigned a history that the log does not extend.
var ErrFork = errors.New("it has cosigned another history of this log")

// timeout is how long one witness may take.
const timeout = 10 * time.Second

// A Remote is a witness that can be asked.
type Remote struct {
	Name     string
	url      string
	verifier note.Verifier
}

// Remotes returns the witnesses that have a URL in a valid trust file.
func Remotes(policy string) (remotes []Remote) {
	for _, words := range policyLines(policy, "witness") {
		if len(words) < 3 || slices.ContainsFunc(remotes, func(r Remote) bool { return r.Name == words[0] }) {
			continue
		}
		// A witness line with a key of another form names an emem witness, which has another protocol.
		if verifier, err := cosignature.NewVerifierForCosignatureV1(words[1]); err == nil {
			remotes = append(remotes, Remote{words[0], strings.TrimSuffix(words[2], "/") + "/add-checkpoint", verifier})
		}
	}
	return remotes
}

// Cosign has the witness cosign a checkpoint of a ledger, and keeps that for
// proofs. No transaction is open while it waits.
func (w Remote) Cosign(ctx context.Context, client *http.Client, l *ledger.Ledger, size int64, checkpoint []byte) error {
	r := request{checkpoint: checkpoint}
	err := l.Read(ctx, func(v *ledger.View) error {
		kept, err := v.Kept()
		for _, k := range kept {
			if _, err := note.Open(k.Signed, note.VerifierList(w.verifier)); err == nil && k.Origin == l.Origin() {
				r.old = k.Size
			}
		}
		return err
	})
	if err != nil || r.old >= size {
		return err
	}
	// Other processes may be moving the witness on at the same time.
	for range 5 {
		if err := l.Read(ctx, func(v *ledger.View) error { return r.prove(v, size) }); err != nil {
			return err
		}
		status, body, err := w.post(ctx, client, r)
		seen, sizeErr := strconv.ParseUint(strings.TrimSuffix(string(body), "\n"), 10, 63)
		switch {
		case err != nil:
			return err
		case status == http.StatusOK:
			return w.keep(ctx, l, size, checkpoint, body)
		case status == http.StatusConflict && sizeErr == nil && int64(seen) != r.old:
			r.old = int64(seen)
		case status == http.StatusConflict && sizeErr == nil, status == http.StatusUnprocessableEntity:
			return fmt.Errorf("%w, at size %d", ErrFork, r.old)
		case status == http.StatusNotFound, status == http.StatusForbidden:
			return fmt.Errorf("it answers %d: it may not know this log; give its operator the line `log %s`", status, l.VerifierKey())
		default:
			return fmt.Errorf("it answers %d: %.100q", status, bytes.TrimSpace(body))
		}
	}
	return errors.New("it keeps naming another size as the last that it cosigned")
}

func (r *request) prove(v *ledger.View, size int64) error {
	now, err := v.Size()
	r.proof = nil
	switch {
	case err != nil:
	case r.old > now:
		err = fmt.Errorf("%w, of size %d, and this one has only %d", ErrFork, r.old, now)
	case r.old > size:
		err = fmt.Errorf("it has moved on to size %d, which another process sent", r.old)
	case r.old > 0:
		r.proof, err = tlog.ProveTree(size, r.old, v)
	}
	return err
}

func (w Remote) post(ctx context.Context, client *http.Client, r request) (status int, body []byte, err error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	answer, err := httpclient.Request{URL: w.url, Body: r.encode()}.Read(ctx, client, maxMessage)
	if refusal, ok := errors.AsType[*httpclient.StatusError](err); ok {
		return refusal.Code, refusal.Body, nil
	}
	return answer.Status, answer.Body, err
}

// keep stores the witness's own signature, and no other line of its answer.
func (w Remote) keep(ctx context.Context, l *ledger.Ledger, size int64, checkpoint, lines []byte) error {
	log, err := note.NewVerifier(l.VerifierKey())
	if err != nil {
		return err
	}
	opened, err := note.Open(slices.Concat(checkpoint, lines), note.VerifierList(log, w.verifier))
	if err != nil || len(opened.Sigs) != 2 {
		return errors.New("its answer is no cosignature by the key in its witness line")
	}
	cosigned, err := note.Sign(&note.Note{Text: opened.Text, Sigs: opened.Sigs})
	if err != nil {
		return err
	}
	return l.Write(ctx, func(tx *ledger.Tx) error { return tx.AddCosigned(size, cosigned) })
}
