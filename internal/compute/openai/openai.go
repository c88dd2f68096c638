// Package openai asks a model at an OpenAI-compatible endpoint for one reply.
package openai

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/docket/docket/internal/base/httpclient"
)

const (
	timeout     = 10 * time.Minute
	maxResponse = 1 << 20
)

// A completion changes nothing on the server, so it can be asked for again.
var retry = httpclient.Retry{Attempts: 5, Repeatable: true, FirstPause: time.Second, LongestPause: 4 * time.Minute}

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
	body, err := json.Marshal(map[string]any{"model": model, "messages": messages, "temperature": 0, "max_tokens": maxTokens})
	if err != nil {
		return "", err
	}
	request := httpclient.Request{
		URL:    c.endpoint.JoinPath("chat/completions").String(),
		Header: http.Header{"Content-Type": {"application/json"}},
		Token:  c.key, Body: body, Retry: retry,
	}
	answer, err := request.Read(ctx, httpclient.Patient(timeout), maxResponse)
	if refusal, ok := errors.AsType[*httpclient.StatusError](err); ok {
		return "", fmt.Errorf("%s: %w: %.300q", c.endpoint.Host, err, c.withoutKey(refusal.Body))
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", c.endpoint.Host, err)
	}
	return replyIn(answer.Body)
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
