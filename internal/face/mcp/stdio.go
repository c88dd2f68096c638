package mcp

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"sync"
	"time"

	json "github.com/go-json-experiment/json/v1"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// drainTimeout is how long calls may take to finish once the input has ended.
const drainTimeout = 10 * time.Second

// ServeStdio serves one client until its input ends.
func ServeStdio(ctx context.Context, server *sdk.Server, in io.Reader, out io.Writer) error {
	requests, feed := io.Pipe()
	s := &stdio{out: out, pending: map[jsonrpc.ID]bool{}, answered: make(chan struct{}, 1)}
	go func() {
		err := s.feed(feed, in)
		s.drain()
		feed.CloseWithError(err)
	}()
	return server.Run(ctx, &sdk.IOTransport{Reader: requests, Writer: s})
}

// A stdio stands between a client and the SDK's transport, which ends the session
// at a line that it cannot read, and drops the answers that are still due when
// the input ends.
type stdio struct {
	out      io.Writer
	mu       sync.Mutex
	pending  map[jsonrpc.ID]bool
	answered chan struct{}
}

func (s *stdio) feed(to io.Writer, in io.Reader) error {
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, sdk.DefaultMaxLineLength-1)
	for lines.Scan() {
		line := bytes.TrimSpace(lines.Bytes())
		var err error
		switch message, malformed := jsonrpc.DecodeMessage(line); {
		case len(line) == 0:
		case !json.Valid(line):
			err = s.refuse(jsonrpc.CodeParseError, "the line is not JSON")
		case malformed != nil && line[0] != '[': // the SDK reads batches
			err = s.refuse(jsonrpc.CodeInvalidRequest, "the line is not a JSON-RPC 2.0 message")
		default:
			if call, ok := message.(*jsonrpc.Request); ok && call.IsCall() && call.Method != "subscriptions/listen" {
				s.mu.Lock()
				s.pending[call.ID] = true
				s.mu.Unlock()
			}
			_, err = fmt.Fprintf(to, "%s\n", line)
		}
		if err != nil {
			return err
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("reading a message of at most %d MiB: %w", sdk.DefaultMaxLineLength>>20, err)
	}
	return nil
}

func (s *stdio) refuse(code int, why string) error {
	_, err := fmt.Fprintf(s, `{"jsonrpc":"2.0","id":null,"error":{"code":%d,"message":%q}}`+"\n", code, why)
	return err
}

// Write takes one whole message.
func (s *stdio) Write(line []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	message, _ := jsonrpc.DecodeMessage(line)
	if response, ok := message.(*jsonrpc.Response); ok {
		delete(s.pending, response.ID)
		select {
		case s.answered <- struct{}{}:
		default:
		}
	}
	return s.out.Write(line)
}

func (*stdio) Close() error { return nil }

// drain waits for the answers that are due.
func (s *stdio) drain() {
	for timeout := time.After(drainTimeout); ; {
		s.mu.Lock()
		due := len(s.pending)
		s.mu.Unlock()
		if due == 0 {
			return
		}
		select {
		case <-s.answered:
		case <-timeout:
			return
		}
	}
}
