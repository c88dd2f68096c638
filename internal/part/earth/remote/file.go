package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/docket/docket/internal/base/httpclient"
)

var errChanged = errors.New("the file kept changing while it was read")

// WithFile calls read with the file at an address. If the file changes on the
// server meanwhile, it starts again, so that read sees one version only.
func (c *Client) WithFile(ctx context.Context, address string, read func(io.ReaderAt) error) error {
	const starts = 3
	var err error
	for range starts {
		if err = read(&file{ctx: ctx, client: c, address: address}); !errors.Is(err, errChanged) {
			break
		}
		c.recent.forget(address)
	}
	return err
}

// A version is all that tells one state of a file from another.
type version struct {
	etag     string
	modified string // consulted only without an ETag
	size     int64
}

// A part is some bytes of one version of a file.
type part struct {
	address string
	version version
	offset  int64
	data    []byte
}

// holds reports whether p has all that the file has of a range.
func (p *part) holds(offset, length int64) bool {
	end := p.offset + int64(len(p.data))
	return p.offset <= offset && (offset+length <= end || end == p.version.size)
}

type file struct {
	ctx     context.Context
	client  *Client
	address string

	mu   sync.Mutex
	seen *version // by the first read
}

func (f *file) ReadAt(into []byte, offset int64) (int, error) {
	length := int64(len(into))
	p, ok := f.client.recent.find(f.address, offset, length)
	if !ok {
		var err error
		if p, err = f.fetch(offset, length); err != nil {
			return 0, err
		}
		f.client.recent.add(p)
	}
	if f.firstVersion(&p.version) != p.version {
		return 0, errChanged
	}
	n := copy(into, p.data[min(offset-p.offset, int64(len(p.data))):])
	if n < len(into) {
		return n, io.EOF
	}
	return n, nil
}

// firstVersion returns the version that the first read saw. If there was no read
// yet, v becomes that version. With a nil v it only asks.
func (f *file) firstVersion(v *version) version {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.seen == nil {
		f.seen = v
	}
	if f.seen == nil {
		return version{}
	}
	return *f.seen
}

func (f *file) fetch(offset, length int64) (part, error) {
	header := http.Header{
		"Range":           {fmt.Sprintf("bytes=%d-%d", offset, offset+length-1)},
		"Accept-Encoding": {"identity"},
	}
	// If-Match compares strongly, so a weak tag would never match.
	if etag := f.firstVersion(nil).etag; strings.HasPrefix(etag, `"`) {
		header.Set("If-Match", etag)
	}
	got, err := f.client.do(f.ctx, httpclient.Request{URL: f.address, Header: header, Expect: []int{http.StatusPartialContent}})
	status := httpclient.Status(err)
	beyondEnd := status == http.StatusRequestedRangeNotSatisfiable
	switch {
	case errors.Is(err, httpclient.ErrTooLarge):
		return part{}, fmt.Errorf("the server ignores Range, and the file is over the %d MiB that would be read whole: "+
			"download it and read the copy", MaxBody>>20)
	case status == http.StatusPreconditionFailed, beyondEnd && offset < f.firstVersion(nil).size:
		return part{}, errChanged
	case beyondEnd:
		return part{}, io.EOF
	case err != nil:
		return part{}, err
	}
	p := part{address: f.address, version: version{etag: got.Header.Get("ETag")}, data: got.Body}
	if p.version.etag == "" {
		p.version.modified = got.Header.Get("Last-Modified")
	}
	if got.Status == http.StatusOK { // the server ignored the range, and sent the whole file
		p.version.size = int64(len(got.Body))
		return p, nil
	}
	var last int64
	sent := got.Header.Get("Content-Range")
	_, err = fmt.Sscanf(sent, "bytes %d-%d/%d", &p.offset, &last, &p.version.size)
	if err != nil || p.offset != offset || last != min(offset+length, p.version.size)-1 || int64(len(p.data)) != last-offset+1 {
		return part{}, fmt.Errorf("asked for %s, but the server sent %d bytes as %.60q", header.Get("Range"), len(p.data), sent)
	}
	return p, nil
}

// recent holds the parts that were fetched last. Checking many facts reads the
// same headers and blocks again and again.
type recent struct {
	mu    sync.Mutex
	parts []part // oldest first
}

func (r *recent) find(address string, offset, length int64) (part, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, p := range slices.Backward(r.parts) {
		if p.address == address && p.holds(offset, length) {
			return p, true
		}
	}
	return part{}, false
}

func (r *recent) add(p part) {
	const maxParts = 1024
	r.mu.Lock()
	defer r.mu.Unlock()
	r.parts = append(r.parts, p)
	size := 0
	for i, held := range slices.Backward(r.parts) {
		size += len(held.data)
		if size > MaxBody || len(r.parts)-i > maxParts {
			r.parts = slices.Delete(r.parts, 0, i+1)
			return
		}
	}
}

func (r *recent) forget(address string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.parts = slices.DeleteFunc(r.parts, func(p part) bool { return p.address == address })
}
