// Package httpclient is how Docket makes HTTP requests: with timeouts, with a
// limit on each answer, and with errors that never quote an address, because an
// address may hold a credential. Callers name what they were fetching.
package httpclient

import (
	"net"
	"net/http"
	"time"
)

const (
	answerTimeout   = 30 * time.Second // to connect, and then until an answer's header
	transferTimeout = 5 * time.Minute  // for a whole request
)

var (
	promptTransport  = newTransport(answerTimeout)
	patientTransport = newTransport(0)
)

func newTransport(headerTimeout time.Duration) *http.Transport {
	return &http.Transport{
		Proxy:                 http.ProxyFromEnvironment,
		DialContext:           (&net.Dialer{Timeout: answerTimeout}).DialContext,
		TLSHandshakeTimeout:   answerTimeout,
		ResponseHeaderTimeout: headerTimeout,
		IdleConnTimeout:       time.Minute,
		MaxIdleConnsPerHost:   16,
		ForceAttemptHTTP2:     true,
	}
}

// New returns a client for servers that should begin to answer promptly.
func New() *http.Client { return &http.Client{Transport: promptTransport, Timeout: transferTimeout} }

// Patient returns a client for a server that may work for long before it answers.
// The timeout is for a whole request, and 0 means none. It follows no redirect
// unless its CheckRedirect is changed.
func Patient(timeout time.Duration) *http.Client {
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &http.Client{Transport: patientTransport, Timeout: timeout, CheckRedirect: stay}
}
