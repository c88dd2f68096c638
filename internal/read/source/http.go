package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	answerTimeout   = 30 * time.Second // until the response's header
	transferTimeout = 5 * time.Minute  // for everything
)

var transport = sync.OnceValue(func() *http.Transport {
	return &http.Transport{
		Proxy:                 http.ProxyFromEnvironment,
		DialContext:           (&net.Dialer{Timeout: answerTimeout}).DialContext,
		TLSHandshakeTimeout:   answerTimeout,
		ResponseHeaderTimeout: answerTimeout,
		IdleConnTimeout:       time.Minute,
		MaxIdleConnsPerHost:   16,
		ForceAttemptHTTP2:     true,
	}
})

// UserClient returns a client with timeouts that contacts any host. It is for
// URLs that the user typed, never for those in a record.
func UserClient() *http.Client {
	return &http.Client{Transport: transport(), Timeout: transferTimeout}
}

// Client returns a client with timeouts that contacts only a.Hosts. Any other
// request or redirect fails with [ErrNotAllowed] before a name is looked up.
func (a Access) Client() *http.Client {
	if a.Anywhere {
		return UserClient()
	}
	return &http.Client{Transport: allowList(slices.Clone(a.Hosts)), Timeout: transferTimeout}
}

// An allowList is a transport, so that it sees each hop of a redirect.
type allowList []string

func (hosts allowList) RoundTrip(request *http.Request) (*http.Response, error) {
	if hosts.allows(request.URL) {
		return transport().RoundTrip(request)
	}
	if request.Body != nil {
		request.Body.Close()
	}
	return nil, fmt.Errorf("the host %.200q is %w (see --allow-host)", request.URL.Host, ErrNotAllowed)
}

func (hosts allowList) allows(u *url.URL) bool {
	port := u.Port()
	switch {
	case u.Hostname() == "":
		return false
	case port == "" && u.Scheme == "https":
		port = "443"
	case port == "":
		port = "80"
	}
	return slices.ContainsFunc(hosts, func(allowed string) bool {
		host, only, err := net.SplitHostPort(allowed)
		if err != nil {
			host, only = strings.Trim(allowed, "[]"), port
		}
		// Equal lengths keep Unicode folding from matching another name.
		return only == port && len(host) == len(u.Hostname()) && strings.EqualFold(host, u.Hostname())
	})
}

func isURL(name string) bool {
	scheme, _, ok := strings.Cut(name, "://")
	return ok && (strings.EqualFold(scheme, "http") || strings.EqualFold(scheme, "https"))
}

// get fetches a URL, and returns its body and its public name.
func get(ctx context.Context, client *http.Client, address string) (io.ReadCloser, string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil || request.URL.Host == "" {
		return nil, "", errors.New("the URL is malformed") // the parser's error may quote a password
	}
	name := PublicName(request.URL)
	request.Header.Set("User-Agent", "docket")
	response, err := client.Do(request)
	if err != nil {
		if inner, ok := errors.AsType[*url.Error](err); ok {
			err = inner.Err // the outer one quotes the URL with its credentials
		}
		return nil, "", fmt.Errorf("%.200q: %w", name, err)
	}
	switch status := response.StatusCode; {
	case status == http.StatusNotFound || status == http.StatusGone:
		err = fmt.Errorf("%w (HTTP %d)", ErrGone, status)
	case status != http.StatusOK:
		err = fmt.Errorf("HTTP %d %s", status, http.StatusText(status))
	case response.ContentLength > MaxSize:
		err = errTooLarge
	default:
		return Limit(response.Body), name, nil
	}
	response.Body.Close()
	return nil, "", fmt.Errorf("%.200q: %w", name, err)
}

// PublicName returns u as a record or a message may state it: without user,
// password, fragment, or the query parameters that carry credentials.
func PublicName(u *url.URL) string {
	public := *u
	public.User, public.Fragment, public.RawFragment = nil, "", ""
	public.RawQuery = strings.Join(slices.DeleteFunc(strings.Split(u.RawQuery, "&"), isCredential), "&")
	return public.String()
}

func isCredential(parameter string) bool {
	key, _, _ := strings.Cut(strings.ToLower(parameter), "=")
	switch strings.NewReplacer("_", "", "-", "").Replace(key) {
	case "token", "accesstoken", "authtoken", "privatetoken", "apitoken", "apikey", "accesskey",
		"subscriptionkey", "password", "secret", "clientsecret", "sig", "signature", "jwt":
		return true
	}
	return strings.HasPrefix(key, "x-amz-") || strings.HasPrefix(key, "x-goog-")
}
