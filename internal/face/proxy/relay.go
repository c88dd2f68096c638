package proxy

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/docket/docket"
)

const (
	// maxLine is the longest message that is recorded. A longer one is passed on
	// as it arrives, and leaves a gap.
	maxLine = 64 << 20
	// slowCall is how long a call may go unanswered before it is written down by
	// itself. A quick call and its result share one step, and so one append; a
	// slow one is on record even if the proxy is killed while it runs.
	slowCall = 200 * time.Millisecond
)

// A relay carries the lines of one session.
type relay struct {
	// record appends a step, and returns its token or "" if it could not.
	record   func(docket.Step) string
	metaOnly bool
	maxLine  int
	slowCall time.Duration

	mu      sync.Mutex // also keeps a call's step ahead of its result's
	pending map[string][]*call
	calls   int
	// listings are the ids of the tools/list requests that await their responses.
	listings map[string]bool
	// closedTools are those whose structured content must stay as it is.
	closedTools map[string]bool
}

func newRelay(record func(docket.Step) string, metaOnly bool) *relay {
	return &relay{
		record: record, metaOnly: metaOnly, maxLine: maxLine, slowCall: slowCall,
		pending: map[string][]*call{}, listings: map[string]bool{}, closedTools: map[string]bool{},
	}
}

// A call is a request that awaits its response.
type call struct {
	number  int
	step    docket.Step
	timer   *time.Timer
	written bool
}

// copyLines copies from one side to the other until the end of the input. Each
// line goes through edit first.
func (r *relay) copyLines(to io.Writer, from io.Reader, edit func(line []byte) []byte) error {
	in := bufio.NewReaderSize(from, 64<<10)
	var line []byte
	tooLong := false
	for {
		piece, readErr := in.ReadSlice('\n')
		line = append(line, piece...)
		unfinished := errors.Is(readErr, bufio.ErrBufferFull)
		if !tooLong && len(line) > r.maxLine {
			tooLong = true
			r.gap(fmt.Sprintf("a message was over the limit of %d bytes", r.maxLine))
		}
		if unfinished && !tooLong {
			continue
		}
		if !tooLong {
			line = edit(line)
		}
		if len(line) > 0 {
			if _, err := to.Write(line); err != nil {
				return err
			}
		}
		line = nil
		tooLong = tooLong && unfinished
		if readErr == io.EOF {
			return nil
		}
		if readErr != nil && !unfinished {
			return readErr
		}
	}
}

func (r *relay) gap(reason string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.record(gapStep("", reason))
}

// fromClient notes the calls in a line.
func (r *relay) fromClient(line []byte) []byte {
	for _, message := range messages(line) {
		var step docket.Step
		switch method := message["method"].text(); method {
		case "tools/call":
			params := message["params"].members()
			step.Name, step.Input = params["name"].text(), bytes.Clone(params["arguments"].json)
		case "resources/read", "prompts/get":
			step.Name, step.Input = method, bytes.Clone(message["params"].json)
		case "tools/list":
			r.awaitListing(message["id"].key())
			continue
		default:
			continue
		}
		r.await(message["id"].key(), step)
	}
	return line
}

func (r *relay) awaitListing(id string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.metaOnly {
		r.listings[id] = true
	}
}

// admitTokens returns what makes the schemas in a list of tools admit a token.
func (r *relay) admitTokens(listing part) (insertions []insertion) {
	_, tools := listing.members()["tools"].children()
	for _, tool := range tools {
		members := tool.members()
		more, admits := schemaInsertions(members["outputSchema"])
		insertions = append(insertions, more...)
		r.closedTools[members["name"].text()] = !admits
	}
	return insertions
}

func (r *relay) await(id string, step docket.Step) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.calls++
	step.Call = strconv.Itoa(r.calls)
	c := &call{number: r.calls, step: step}
	c.timer = time.AfterFunc(r.slowCall, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.writeCall(c)
	})
	r.pending[id] = append(r.pending[id], c)
}

func (r *relay) writeCall(c *call) {
	if !c.written {
		c.written = true
		c.step.Type = "call"
		r.record(c.step)
	}
}

// fromServer records the results in a line, and adds their tokens to it.
func (r *relay) fromServer(line []byte) []byte {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.pending) == 0 && len(r.listings) == 0 {
		return line
	}
	var insertions []insertion
	for _, message := range messages(line) {
		id := message["id"].key()
		// A server's own requests have ids too, which may equal the client's.
		if message["id"].json == nil || message["method"].json != nil {
			continue
		}
		if r.listings[id] {
			delete(r.listings, id)
			insertions = append(insertions, r.admitTokens(message["result"])...)
			continue
		}
		if len(r.pending[id]) == 0 {
			continue
		}
		c := r.pending[id][0]
		r.pending[id] = r.pending[id][1:]
		if len(r.pending[id]) == 0 {
			delete(r.pending, id)
		}
		c.timer.Stop()
		c.written = true

		result := message["result"]
		members := result.members()
		c.step.Type = "result"
		c.step.Status, c.step.Output = "ok", result.json
		switch {
		case result.json == nil:
			c.step.Status, c.step.Output = "error", message["error"].json
		case string(members["isError"].json) == "true":
			c.step.Status = "error"
		case members["resultType"].text() == "input_required":
			c.step.Status = "input_required"
		}
		if token := r.record(c.step); token != "" && result.is('{') {
			insertions = append(insertions, tokenInsertions(result, members, token, r.metaOnly)...)
			if !r.metaOnly && !r.closedTools[c.step.Name] {
				insertions = append(insertions, structuredInsertions(members["structuredContent"], token)...)
			}
		}
	}
	return insert(line, insertions)
}

// close writes down the calls that were never answered, and records no more.
func (r *relay) close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	calls := slices.Concat(slices.Collect(maps.Values(r.pending))...)
	slices.SortFunc(calls, func(a, b *call) int { return cmp.Compare(a.number, b.number) })
	for _, c := range calls {
		c.timer.Stop()
		r.writeCall(c)
	}
	r.record = func(docket.Step) string { return "" }
}
