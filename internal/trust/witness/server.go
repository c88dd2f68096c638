package witness

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"net/http"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

// A refusal is an answer other than a cosignature.
type refusal struct {
	status int
	text   string
}

func (r refusal) Error() string { return r.text }

// Handler serves POST /add-checkpoint for the logs that have a line in the trust
// file that policy returns. It calls that for each request.
func (s *Store) Handler(policy func() (string, error)) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /add-checkpoint", func(w http.ResponseWriter, r *http.Request) {
		var lines []byte
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxMessage))
		if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
			err = refusal{http.StatusRequestEntityTooLarge, fmt.Sprintf("the body is over the limit of %d bytes", maxMessage)}
		} else if err != nil {
			err = refusal{http.StatusBadRequest, "the body is cut short"}
		} else {
			lines, err = s.addCheckpoint(r.Context(), body, policy)
		}
		switch refused, ok := errors.AsType[refusal](err); {
		case err == nil:
			_, _ = w.Write(lines) // a client that has left cannot be told
		case !ok:
			slog.ErrorContext(r.Context(), "cannot cosign", "error", err)
			http.Error(w, "the witness cannot cosign just now", http.StatusInternalServerError)
		case refused.status == http.StatusConflict:
			w.Header().Set("Content-Type", sizeType)
			w.WriteHeader(refused.status)
			_, _ = io.WriteString(w, refused.text+"\n")
		default:
			http.Error(w, refused.text, refused.status)
		}
	})
	return mux
}

// A checkpoint is a log's signed head, with its signature verified.
type checkpoint struct {
	origin string
	size   int64
	root   tlog.Hash
	text   string
	signed []byte // by the log alone
}

func (s *Store) addCheckpoint(ctx context.Context, body []byte, policy func() (string, error)) ([]byte, error) {
	r, err := parseRequest(body)
	if err != nil {
		return nil, refusal{http.StatusBadRequest, err.Error()}
	}
	trust, err := policy()
	if err != nil {
		return nil, err
	}
	next, err := openCheckpoint(r.checkpoint, trust)
	if err != nil {
		return nil, err
	}
	if r.old > next.size {
		return nil, refusal{http.StatusBadRequest, "the old size is above the checkpoint's"}
	}
	if err := s.advance(ctx, r, next); err != nil {
		return nil, err
	}
	signed, err := note.Sign(&note.Note{Text: next.text}, s.signer)
	return bytes.TrimPrefix(signed, []byte(next.text+"\n")), err
}

func openCheckpoint(signed []byte, trust string) (s checkpoint, err error) {
	s.origin, _, _ = strings.Cut(string(signed), "\n")
	err = refusal{http.StatusNotFound, "this witness does not know the log"}
	for _, words := range policyLines(trust, "log") {
		verifier, bad := note.NewVerifier(words[0])
		if bad != nil || verifier.Name() != s.origin {
			continue
		}
		opened, bad := note.Open(signed, note.VerifierList(verifier))
		if bad != nil {
			err = refusal{http.StatusForbidden, "the checkpoint does not bear the log's signature"}
			continue
		}
		lines := append(strings.SplitN(opened.Text, "\n", 4), "", "")
		s.size, _ = strconv.ParseInt(lines[1], 10, 64)
		s.root, _ = tlog.ParseHash(lines[2])
		if s.size < 0 || s.size > math.MaxInt64/2 || lines[1] != strconv.FormatInt(s.size, 10) || lines[2] != s.root.String() {
			return s, refusal{http.StatusBadRequest, "a checkpoint is an origin, a size and a base64 root"}
		}
		s.text = opened.Text
		s.signed, err = note.Sign(&note.Note{Text: opened.Text, Sigs: opened.Sigs})
		return s, err
	}
	return s, err
}

// extends reports whether a proof shows that next only adds to last.
func extends(last, next checkpoint, proof tlog.TreeProof) bool {
	if last.size == 0 {
		return len(proof) == 0 && (next.size > 0 || next.root == sha256.Sum256(nil))
	}
	return tlog.CheckTree(proof, next.size, next.root, last.size, last.root) == nil
}
