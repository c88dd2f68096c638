package httpapi

import (
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/docket/docket"
)

// checkHost stops a web page that has pointed a name of its own at this address.
func (s *server) checkHost(r *http.Request) error {
	name := strings.TrimSuffix(strings.ToLower((&url.URL{Host: r.Host}).Hostname()), ".")
	named := func(allowed string) bool { return strings.EqualFold(allowed, name) }
	if _, err := netip.ParseAddr(name); err == nil || name == "localhost" || slices.ContainsFunc(s.Names, named) {
		return nil
	}
	return refusal{http.StatusForbidden, fmt.Sprintf("this server is not called %.100q; its operator can add --name", name)}
}

// checkOrigin refuses other web pages, unless the operator has named them.
func (s *server) checkOrigin(w http.ResponseWriter, r *http.Request) error {
	origin := r.Header.Get("Origin")
	if u, err := url.Parse(origin); origin == "" || err == nil && strings.EqualFold(u.Host, r.Host) {
		return nil
	}
	if !slices.Contains(s.Origins, origin) {
		message := fmt.Sprintf("pages of %.100q may not call this server; its operator can add --allow-origin", origin)
		return refusal{http.StatusForbidden, message}
	}
	w.Header().Set("Access-Control-Allow-Origin", origin)
	w.Header().Add("Vary", "Origin")
	if r.Method == http.MethodOptions {
		w.Header().Set("Access-Control-Allow-Headers", "Authorization, Content-Type, Mcp-Protocol-Version, Mcp-Method, Mcp-Name")
		w.WriteHeader(http.StatusNoContent)
	}
	return nil
}

// admit calls serve if the caller has the right, and is within the limits.
func (s *server) admit(w *response, r *http.Request, right docket.Right, serve handler) error {
	if r.ContentLength > s.MaxBody {
		return &http.MaxBytesError{Limit: s.MaxBody}
	}
	ctx, cancel := r.Context(), func() {}
	if r.Pattern != streamRoute {
		ctx, cancel = context.WithTimeout(ctx, s.Timeout)
		deadline, control := time.Now().Add(s.Timeout), http.NewResponseController(w)
		_, _ = control.SetReadDeadline(deadline), control.SetWriteDeadline(deadline.Add(s.Timeout)) // only a test's writer has none
	}
	defer cancel()
	r.Body = http.MaxBytesReader(w.ResponseWriter, r.Body, s.MaxBody)
	r = r.WithContext(ctx)

	var caller *docket.Caller
	var denied error
	if right != public {
		caller, denied = s.authenticate(r, right)
	}
	who, _, _ := net.SplitHostPort(r.RemoteAddr)
	if caller != nil && caller.Name != "" {
		who, w.caller = "token "+caller.Name, caller.Name
	}
	leave, err := s.gate.enter(who)
	if err != nil {
		w.Header().Set("Retry-After", "1")
		return err
	}
	defer leave()
	if denied != nil {
		return denied
	}
	err = serve(w, r, caller)
	network, ok := errors.AsType[net.Error](err)
	slowBody := ok && network.Timeout() && errors.Is(err, errBody)
	if err != nil && (errors.Is(ctx.Err(), context.DeadlineExceeded) || slowBody) {
		return refusal{http.StatusTooManyRequests, fmt.Sprintf("the request is over the time limit of %s", s.Timeout)}
	}
	return err
}

func (s *server) authenticate(r *http.Request, right docket.Right) (*docket.Caller, error) {
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	secret = strings.TrimSpace(secret)
	switch {
	case scheme != "" && (!strings.EqualFold(scheme, "Bearer") || secret == ""):
		return nil, refusal{http.StatusUnauthorized, "write the header as Authorization: Bearer TOKEN"}
	case secret == "" && (!s.PublicRead || right != docket.RightRead):
		return nil, refusal{http.StatusUnauthorized, "this needs a bearer token with the right to " + verb(right)}
	case s.Owner != "":
		if subtle.ConstantTimeCompare([]byte(secret), []byte(s.Owner)) != 1 {
			return nil, docket.ErrBadToken
		}
		return &docket.Caller{Name: "owner", Right: docket.RightAdmin, Docket: s.d}, nil
	}
	caller, err := s.d.Authenticate(r.Context(), secret)
	if err == nil && !caller.Right.Includes(right) {
		err = refusal{http.StatusForbidden, "this needs the right to " + verb(right) + ", and the token may only " + verb(caller.Right)}
	}
	return caller, err
}

func verb(right docket.Right) string {
	if right == docket.RightAdmin {
		return "administer"
	}
	return string(right)
}
