// Package remote fetches from the servers that hold Earth data: JSON answers,
// and parts of large files by HTTP ranges. It waits out throttling, and never
// mixes the bytes of two versions of a file.
package remote

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"sync"
	"time"
)

// MaxBody is the most bytes that are taken from one answer.
const MaxBody = 64 << 20

const (
	attempts       = 5
	firstPause     = 250 * time.Millisecond
	longestPause   = time.Minute
	requestTimeout = 2 * time.Minute
)

// A Client is safe for concurrent use. It remembers the ranges that it read
// last, so it should not outlive one job.
type Client struct {
	// HTTP makes the requests, and decides which hosts may be contacted.
	HTTP *http.Client
	// Pause, if set, replaces waiting between attempts.
	Pause func(context.Context, time.Duration) error

	recent recent
	failed sync.Map // the error of each address that was given up on
}

// A StatusError is an answer that is neither data nor worth another attempt.
type StatusError struct{ Code int }

func (e *StatusError) Error() string {
	return fmt.Sprintf("the server answered %d %s", e.Code, http.StatusText(e.Code))
}

var errTooLarge = fmt.Errorf("the answer is over the limit of %d MiB", MaxBody>>20)

type answer struct {
	status int
	header http.Header
	body   []byte
}

// JSON returns the body of a successful answer. A request body is sent as JSON.
func (c *Client) JSON(ctx context.Context, method, address string, body []byte) ([]byte, error) {
	header := http.Header{"Accept": {"application/geo+json, application/json"}}
	if body != nil {
		header.Set("Content-Type", "application/json")
	}
	got, err := c.do(ctx, method, address, header, body)
	if err == nil && got.status != http.StatusOK {
		err = &StatusError{got.status}
	}
	return got.body, err
}

// do makes a request, and again after a growing pause while the server is
// throttling, failing or breaking off its answer.
// An address that is given up on is not tried again, or a check of a thousand
// facts would wait for it a thousand times.
func (c *Client) do(ctx context.Context, method, address string, header http.Header, body []byte) (answer, error) {
	if err, ok := c.failed.Load(address); ok {
		return answer{}, err.(error)
	}
	got, err := c.retry(ctx, method, address, header, body)
	if err != nil && ctx.Err() == nil {
		c.failed.Store(address, err)
	}
	return got, err
}

func (c *Client) retry(ctx context.Context, method, address string, header http.Header, body []byte) (answer, error) {
	pause := firstPause
	for attempt := 1; ; attempt++ {
		got, err := c.once(ctx, method, address, header, body)
		passing := errors.Is(err, io.ErrUnexpectedEOF) || got.status == http.StatusTooManyRequests || got.status >= 500
		if !passing {
			return got, err
		}
		if err == nil {
			err = &StatusError{got.status}
		}
		wait := max(pause, retryAfter(got.header))
		switch {
		case attempt == attempts:
			return answer{}, fmt.Errorf("%w, in each of %d attempts", err, attempts)
		case wait > longestPause:
			return answer{}, fmt.Errorf("%w, and asks to wait for %s", err, wait.Round(time.Second))
		}
		if err := c.pause(ctx, wait); err != nil {
			return answer{}, err
		}
		pause *= 2
	}
}

func (c *Client) once(ctx context.Context, method, address string, header http.Header, body []byte) (answer, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return answer{}, withoutAddress(err)
	}
	request.Header = header.Clone()
	response, err := c.HTTP.Do(request)
	if err != nil {
		return answer{}, withoutAddress(err)
	}
	defer response.Body.Close()
	got := answer{status: response.StatusCode, header: response.Header}
	switch {
	case got.status != http.StatusOK && got.status != http.StatusPartialContent:
		return got, nil
	case response.ContentLength > MaxBody:
		return got, errTooLarge
	}
	if got.body, err = io.ReadAll(io.LimitReader(response.Body, MaxBody+1)); len(got.body) > MaxBody {
		return got, errTooLarge
	}
	return got, err
}

// withoutAddress keeps a signed address, whose query is a credential, out of
// messages. Callers name what they were fetching.
func withoutAddress(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return wrapped.Err
	}
	return err
}

func retryAfter(header http.Header) time.Duration {
	text := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(text, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if date, err := http.ParseTime(text); err == nil {
		return time.Until(date)
	}
	return 0
}

func (c *Client) pause(ctx context.Context, wait time.Duration) error {
	if c.Pause != nil {
		return c.Pause(ctx, wait)
	}
	select {
	case <-time.After(wait):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
