// Package httpapi offers Docket's operations over HTTP: as REST, as MCP, and as a
// C2SP log. A handler parses a request, calls one operation, and writes the result.
package httpapi

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/docket/docket"
	"github.com/docket/docket/internal/face/mcp"
	"github.com/docket/docket/internal/face/web"
	"github.com/docket/docket/internal/store/tiles"
)

// Options are the operator's choices.
type Options struct {
	// Root is the folder whose files a call may read, and Hosts those that it may
	// contact. By default there are none.
	Root  string
	Hosts []string
	// Names are what the Host header may say, beside localhost and IP addresses.
	Names []string
	// Origins are the other web pages that may call the server.
	Origins []string
	// PublicRead lets callers without a token read.
	PublicRead bool
	// Owner, if set, is a secret whose holder acts as the user who started the server.
	Owner string
	Limits
	Version string
	Log     *slog.Logger
}

type server struct {
	Options
	d       *docket.Docket // confined
	mux     *http.ServeMux
	gate    *gate
	metrics *metrics
}

// public is the right of a route that needs no token.
const public docket.Right = ""

// New returns the handler of a whole server. It creates the ledger if need be.
func New(ctx context.Context, d *docket.Docket, o Options) (http.Handler, error) {
	s := &server{Options: o, d: d.Confine(o.Root, o.Hosts), mux: http.NewServeMux(), gate: newGate(o.Limits)}
	if o.Owner == "" {
		if _, err := s.d.Authenticate(ctx, ""); err != nil {
			return nil, err
		}
	} else if _, err := d.Whoami(ctx, docket.WhoamiRequest{}); err != nil {
		return nil, err
	}
	s.metrics = newMetrics(s.d)

	log := tiles.Handler(s.d)
	s.handle("GET /checkpoint", public, plain(log))
	s.handle("GET /tile/", public, plain(log))
	s.handle("GET /log-key", public, s.logKey)
	s.handle("GET /healthz", public, s.health)
	for _, path := range web.Paths() {
		s.handle("GET "+path, public, plain(web.Handler()))
	}
	description := sync.OnceValues(func() ([]byte, error) { return describe(o.Version) })
	s.handle("GET /openapi.json", public, func(w http.ResponseWriter, _ *http.Request, _ *docket.Caller) error {
		data, err := description()
		return send(w, jsonType, data, err)
	})
	s.handle("GET /metrics", docket.RightRead, plain(s.metrics.handler))
	s.handle("/mcp", docket.RightRead, s.mcpHandler())
	for _, route := range routes() {
		s.handle(route.method+" "+route.path, route.right, route.serve)
	}
	for _, op := range operations() {
		s.handle("POST /v1/"+op.Name, op.Right, serveOperation(op))
	}
	s.handle("/v1/", docket.RightRead, s.unknown)
	return s, nil
}

// A handler answers a caller who has the right to ask. On a public route the
// caller is nil.
type handler func(http.ResponseWriter, *http.Request, *docket.Caller) error

func plain(h http.Handler) handler {
	return func(w http.ResponseWriter, r *http.Request, _ *docket.Caller) error {
		h.ServeHTTP(w, r)
		return nil
	}
}

func (s *server) unknown(w http.ResponseWriter, r *http.Request, _ *docket.Caller) error {
	for _, method := range []string{http.MethodPost, http.MethodGet} {
		other := *r
		other.Method = method
		if _, pattern := s.mux.Handler(&other); pattern != "/v1/" {
			w.Header().Set("Allow", method)
			return refusal{http.StatusMethodNotAllowed, "use " + method}
		}
	}
	return refusal{http.StatusNotFound, "there is no such operation; /openapi.json lists them"}
}

func (s *server) logKey(w http.ResponseWriter, r *http.Request, _ *docket.Caller) error {
	state, err := s.d.LogState(r.Context())
	if err != nil {
		return err
	}
	return send(w, "text/plain; charset=utf-8", []byte(state.Log+"\n"), nil)
}

func (s *server) health(w http.ResponseWriter, r *http.Request, _ *docket.Caller) error {
	ctx, cancel := context.WithTimeout(r.Context(), 2*time.Second)
	defer cancel()
	if _, err := s.d.LogFile(ctx, "checkpoint"); err != nil {
		return errors.Join(refusal{http.StatusServiceUnavailable, "the ledger cannot be read"}, err)
	}
	return reply(w, map[string]string{"status": "ok"})
}

type callerKey struct{}

// mcpHandler keeps no sessions, so any of several servers can take any call.
func (s *server) mcpHandler() handler {
	h := sdk.NewStreamableHTTPHandler(func(r *http.Request) *sdk.Server {
		caller, _ := r.Context().Value(callerKey{}).(*docket.Caller)
		return mcp.NewServer(caller.Docket, mcp.Options{
			Root: s.Root, Hosts: s.Hosts, ReadOnly: !caller.Right.Includes(docket.RightWrite), Version: s.Version,
		})
	}, &sdk.StreamableHTTPOptions{Stateless: true, JSONResponse: true, DisableLocalhostProtection: true}) // see checkHost
	return func(w http.ResponseWriter, r *http.Request, caller *docket.Caller) error {
		h.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), callerKey{}, caller)))
		return nil
	}
}

// handle mounts a handler behind its right and the limits.
func (s *server) handle(pattern string, right docket.Right, serve handler) {
	s.mux.HandleFunc(pattern, func(rw http.ResponseWriter, r *http.Request) {
		w := rw.(*response) // as ServeHTTP made it
		w.route = pattern
		w.err = s.admit(w, r, right, serve)
	})
}

// A response remembers what the log and the metrics say of a request.
type response struct {
	http.ResponseWriter
	status        int
	route, caller string
	err           error
}

func (w *response) WriteHeader(status int) {
	w.status = status
	w.ResponseWriter.WriteHeader(status)
}

func (w *response) Write(data []byte) (int, error) {
	if w.status == 0 {
		w.status = http.StatusOK
	}
	return w.ResponseWriter.Write(data)
}

func (w *response) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (s *server) ServeHTTP(rw http.ResponseWriter, r *http.Request) {
	w, began := &response{ResponseWriter: rw, route: "other"}, time.Now()
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	defer func() {
		if cause := recover(); cause != nil {
			w.err = errors.Join(refusal{http.StatusInternalServerError, "internal error"}, fmt.Errorf("panic: %v", cause))
		}
		if w.err != nil && w.status == 0 {
			refuse(w, w.err)
		}
		s.record(r, w, time.Since(began))
	}()
	if w.err = errors.Join(s.checkHost(r), s.checkOrigin(w, r)); w.err == nil && w.status == 0 {
		s.mux.ServeHTTP(w, r)
	}
}

// record logs a request without its content. The cause of a caller's own mistake
// may quote what they sent, so only they are told it.
func (s *server) record(r *http.Request, w *response, took time.Duration) {
	s.metrics.observe(w.route, w.status, took)
	level := slog.LevelInfo
	attrs := []slog.Attr{
		slog.String("route", w.route), slog.Int("status", w.status), slog.String("caller", w.caller),
		slog.String("remote", r.RemoteAddr), slog.Float64("ms", float64(took.Microseconds())/1000),
	}
	if w.err != nil && (w.status >= 500 || w.status < 400) {
		level, attrs = slog.LevelError, append(attrs, slog.String("error", w.err.Error()))
	}
	s.Log.LogAttrs(r.Context(), level, "request", attrs...)
}
