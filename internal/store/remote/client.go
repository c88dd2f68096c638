// Package remote talks to `docket serve`, and believes nothing that it is sent.
package remote

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/docket/docket/internal/read/source"
	"github.com/docket/docket/verify"
)

// Is reports whether a ledger's address is a server's.
func Is(address string) bool {
	return strings.HasPrefix(address, "http://") || strings.HasPrefix(address, "https://")
}

// A Client calls one server.
type Client struct {
	// URL has no credentials, and no final slash.
	URL   string
	Token string
	http  *http.Client
}

// transport waits for an answer as long as for a transfer, since an audit or an
// eviction takes time in proportion to the server's ledger.
var transport = sync.OnceValue(func() *http.Transport {
	t := source.UserClient().Transport.(*http.Transport).Clone()
	t.ResponseHeaderTimeout = 0
	return t
})

// New returns a client. A token in the address, as in https://TOKEN@host, takes
// the place of the one that is given.
func New(address, token string) (*Client, error) {
	u, err := url.Parse(address)
	if err != nil || !Is(address) || u.Host == "" || u.RawQuery+u.Fragment != "" {
		return nil, errors.New("a server's address is http(s)://HOST[:PORT], with an optional path")
	}
	if u.User != nil {
		password, _ := u.User.Password()
		token, u.User = cmp.Or(password, u.User.Username()), nil
	}
	c := &Client{URL: strings.TrimRight(u.String(), "/"), Token: strings.TrimSpace(token), http: source.UserClient()}
	c.http.Transport = transport()
	c.http.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return c, nil
}

// A StatusError is a server's refusal.
type StatusError struct {
	Status  int    `json:"status"`
	Message string `json:"error"`
	url     string
}

func (e *StatusError) Error() string {
	text := fmt.Sprintf("%s answers %d: %.500s", e.url, e.Status, cmp.Or(e.Message, http.StatusText(e.Status)))
	if e.Status == http.StatusUnauthorized {
		text += "; set DOCKET_TOKEN, or write https://TOKEN@HOST"
	}
	return text
}

// Status returns the HTTP status that an error came with, or 0.
func Status(err error) int {
	if e, ok := errors.AsType[*StatusError](err); ok {
		return e.Status
	}
	return 0
}

// patience is how often a request is sent again to a server that says to wait.
const patience = 5

// open returns the body of a successful answer. A request with a body is a POST.
func (c *Client) open(ctx context.Context, path, contentType string, body []byte) (io.ReadCloser, error) {
	for attempt := 0; ; attempt++ {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.URL+path, bytes.NewReader(body))
		if err != nil {
			return nil, err
		}
		if body != nil {
			request.Method = http.MethodPost
			request.Header.Set("Content-Type", contentType)
		}
		if c.Token != "" {
			request.Header.Set("Authorization", "Bearer "+c.Token)
		}
		response, err := c.http.Do(request)
		if err != nil {
			return nil, err
		}
		if response.StatusCode == http.StatusOK {
			return response.Body, nil
		}
		refusal := &StatusError{url: c.URL}
		_ = json.NewDecoder(io.LimitReader(response.Body, 1<<16)).Decode(refusal) // a proxy's page has no message
		_ = response.Body.Close()
		refusal.Status = response.StatusCode
		wait, _ := strconv.Atoi(response.Header.Get("Retry-After"))
		if refusal.Status != http.StatusTooManyRequests || wait < 1 || wait > patience || attempt == patience {
			return nil, refusal
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(time.Duration(wait) * time.Second):
		}
	}
}

// Get returns what is at a path, which is no larger than a proof can be.
func (c *Client) Get(ctx context.Context, path string) ([]byte, error) {
	return c.fetch(ctx, path, "", nil)
}

func (c *Client) fetch(ctx context.Context, path, contentType string, body []byte) ([]byte, error) {
	answer, err := c.open(ctx, path, contentType, body)
	if err != nil {
		return nil, err
	}
	defer answer.Close()
	data, err := io.ReadAll(http.MaxBytesReader(nil, answer, verify.MaxProofSize*3/2))
	if err != nil {
		return nil, fmt.Errorf("reading the answer of %s: %w", c.URL, err)
	}
	return data, nil
}

// Call runs an operation of the REST API.
func (c *Client) Call(ctx context.Context, operation string, request, result any) error {
	body, err := json.Marshal(request)
	if err != nil {
		return err
	}
	return c.post(ctx, "/v1/"+operation, "application/json", body, result)
}

func (c *Client) post(ctx context.Context, path, contentType string, body []byte, result any) error {
	data, err := c.fetch(ctx, path, contentType, body)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, result); err != nil {
		return fmt.Errorf("%s does not answer as a Docket server does: %w", c.URL, err)
	}
	return nil
}
