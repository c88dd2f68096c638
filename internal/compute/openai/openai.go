// Package openai asks a model at an OpenAI-compatible endpoint for one reply.
package openai

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

const (
	timeout     = 10 * time.Minute
	attempts    = 5
	maxPause    = time.Minute
	maxResponse = 1 << 20
)

// A Message is one turn of a conversation.
type Message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

// A Client speaks to one endpoint, and follows no redirect.
type Client struct {
	endpoint *url.URL
	key      string
}

// New returns a Client for a base URL such as http://localhost:8080/v1. The key
// may be empty. The URL must hold no secret, since callers record it.
func New(endpoint, key string) (*Client, error) {
	u, err := url.Parse(endpoint)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || u.RawQuery != "" || u.Fragment != "" {
		return nil, errors.New("an endpoint is a URL such as http://localhost:8080/v1, with no password or query")
	}
	return &Client{u, key}, nil
}

// Complete returns the model's reply at temperature 0. It tries again when the
// server says that it is busy or failing.
func (c *Client) Complete(ctx context.Context, model string, messages []Message, maxTokens int) (string, error) {
	request := map[string]any{"model": model, "messages": messages, "temperature": 0, "max_tokens": maxTokens}
	for attempt := 1; ; attempt++ {
		status, header, body, err := c.post(ctx, request)
		if err != nil {
			return "", err
		}
		if status == http.StatusOK {
			return replyIn(body)
		}
		if attempt == attempts || status != http.StatusTooManyRequests && status < http.StatusInternalServerError {
			return "", fmt.Errorf("%s answered %d %s: %.300q", c.endpoint.Host, status, http.StatusText(status), c.withoutKey(body))
		}
		pause := time.Second << (attempt - 1)
		if seconds, err := strconv.ParseUint(header.Get("Retry-After"), 10, 16); err == nil {
			pause = min(time.Duration(seconds)*time.Second, maxPause)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return "", ctx.Err()
		}
	}
}

func (c *Client) post(ctx context.Context, payload any) (status int, header http.Header, body []byte, err error) {
	if body, err = json.Marshal(payload); err != nil {
		return 0, nil, nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.endpoint.JoinPath("chat/completions").String(), bytes.NewReader(body))
	if err != nil {
		return 0, nil, nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	if c.key != "" {
		request.Header.Set("Authorization", "Bearer "+c.key)
	}
	client := http.Client{Timeout: timeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return 0, nil, nil, err
	}
	defer response.Body.Close()
	if body, err = io.ReadAll(io.LimitReader(response.Body, maxResponse+1)); len(body) > maxResponse {
		err = fmt.Errorf("the answer of %s is over the limit of %d bytes", c.endpoint.Host, maxResponse)
	}
	return response.StatusCode, response.Header, body, err
}

func (c *Client) withoutKey(body []byte) string {
	if c.key == "" {
		return string(body)
	}
	return strings.ReplaceAll(string(body), c.key, "[key]")
}

func replyIn(body []byte) (string, error) {
	var completion struct {
		Choices []struct{ Message *Message }
	}
	if json.Unmarshal(body, &completion) != nil || len(completion.Choices) == 0 || completion.Choices[0].Message == nil {
		return "", fmt.Errorf("the endpoint's answer is not a chat completion: %.100q", body)
	}
	return completion.Choices[0].Message.Content, nil
}
