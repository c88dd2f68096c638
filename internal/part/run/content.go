package run

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"

	"github.com/docket/docket/internal/base/redact"
	"github.com/docket/docket/internal/read/source"
	"github.com/docket/docket/record"
)

// Content is a prompt, an input or an output, in one of three forms: the value
// itself, the digest of retained bytes, or a salted hash. The zero Content means
// that there is none.
type Content struct {
	Value record.Value `cbor:"value,omitempty" json:"value,omitempty"`
	// Digest is the hash of Salt and then the bytes, which are retained as a source
	// if there is no Salt.
	Digest *record.Digest `cbor:"digest,omitempty" json:"digest,omitempty"`
	Salt   []byte         `cbor:"salt,omitempty" json:"salt,omitempty"`
	// Size is the length of retained bytes, and Cut the length of what was left
	// out of their middle.
	Size int64 `cbor:"size,omitempty" json:"size,omitempty"`
	Cut  int64 `cbor:"cut,omitempty" json:"cut,omitempty"`
}

const saltSize = 16

// IsZero reports whether there is no content.
func (c Content) IsZero() bool { return c.Value == "" && c.Digest == nil }

// Retained reports whether the content is in a source.
func (c Content) Retained() bool { return c.Digest != nil && c.Salt == nil }

// Holds reports whether the content is v, in whichever form it was kept.
func (c Content) Holds(v record.Value) bool {
	if c.Digest == nil {
		return v != "" && c.Value.Equal(v)
	}
	return *c.Digest == record.DigestOf(slices.Concat(c.Salt, []byte(v)))
}

// Bytes returns the content, given a way to read retained bytes.
func (c Content) Bytes(read func(record.Digest) ([]byte, error)) ([]byte, error) {
	switch {
	case c.Retained():
		return read(*c.Digest)
	case c.Digest != nil:
		return nil, errors.New("the run keeps only a salted hash of it")
	case c.Value == "":
		return nil, errors.New("none was recorded")
	}
	return []byte(c.Value), nil
}

func (c Content) validate() error {
	// With a salt of any length, the start of the content could pass for salt.
	if c.Salt != nil && (len(c.Salt) != saltSize || c.Digest == nil) || c.Value != "" && c.Digest != nil {
		return errors.New("its content is in none of the three forms")
	}
	if c.Value == "" {
		return nil
	}
	if normal, err := record.ParseValue([]byte(c.Value)); err != nil || normal != c.Value {
		return errors.New("its content is not JSON in normal form")
	}
	return nil
}

func retained(contents ...Content) (digests []record.Digest) {
	for _, c := range contents {
		if c.Retained() && !slices.Contains(digests, *c.Digest) {
			digests = append(digests, *c.Digest)
		}
	}
	return digests
}

// How much content a record holds. More goes into a source, which is compressed,
// stored once, and left out of a proof unless it is asked for.
const (
	maxInline     = 16 << 10
	maxReplayable = 1 << 20 // a replay needs all of it in every proof
)

// A Packer turns what a recorder saw into the content of one record. It redacts
// first, so no secret is hashed or stored.
type Packer struct {
	redactor *redact.Redactor // nil for a run that is replayed, which a mark would change
	hashed   bool
	sources  [][]byte
	err      error
}

// NewPacker returns a Packer for a record of the run that start opens. The
// secrets in the environment are redacted as well as those that rules find.
func NewPacker(start Start, environ []string) *Packer {
	p := &Packer{hashed: start.Hashed}
	if start.Replay == "" {
		p.redactor = redact.New(environ)
	}
	return p
}

// Err returns the first error in packing.
func (p *Packer) Err() error { return p.err }

// Redacted returns the rules that have found a secret so far.
func (p *Packer) Redacted() []string {
	if p.redactor == nil {
		return nil
	}
	return p.redactor.Found()
}

// Label redacts a short text that is stored as it is, even in a hashed run.
func (p *Packer) Label(text string) string {
	if p.redactor != nil {
		text = p.redactor.Text(text)
	}
	return string(bytes.ToValidUTF8([]byte(text), []byte("\uFFFD")))
}

// Clean returns JSON without its secrets, or nothing for nothing.
func (p *Packer) Clean(json []byte) []byte {
	if p.redactor == nil || len(json) == 0 {
		return json
	}
	clean, err := p.redactor.JSON(json)
	if err != nil {
		p.fail(fmt.Errorf("not a JSON value: %w", err))
	}
	return clean
}

// JSON packs a JSON value, or nothing.
func (p *Packer) JSON(json []byte) Content { return p.keepJSON(p.Clean(json)) }

// Text packs a string, or nothing for the empty one.
func (p *Packer) Text(text string) Content {
	if text == "" {
		return Content{}
	}
	return p.keepJSON([]byte(record.Text(p.Label(text))))
}

// stream packs what a command printed, less cut bytes from its middle.
func (p *Packer) stream(output string, cut int64) Content {
	content := p.keep([]byte(p.redactor.Text(output)))
	content.Cut = cut
	return content
}

func (p *Packer) keepJSON(json []byte) Content {
	if len(json) == 0 {
		return Content{}
	}
	limit := maxInline
	if p.redactor == nil {
		limit = maxReplayable
	}
	// What is too deep or too odd to be a value is still kept, as bytes.
	value, err := record.ParseValue(json)
	switch {
	case err == nil && len(value) <= limit && !p.hashed:
		return Content{Value: value}
	case p.redactor == nil:
		p.fail(errors.Join(err, fmt.Errorf("a replayable step holds a JSON value of up to %d bytes", limit)))
	case err == nil:
		json = []byte(value)
	}
	return p.keep(json)
}

func (p *Packer) keep(data []byte) Content {
	if p.hashed {
		salt := make([]byte, saltSize)
		_, _ = rand.Read(salt) // it cannot fail
		return Content{Salt: salt, Digest: new(record.DigestOf(slices.Concat(salt, data)))}
	}
	if len(data) > source.MaxSize {
		p.fail(fmt.Errorf("content of %d bytes is over the limit of %d", len(data), source.MaxSize))
	}
	p.sources = append(p.sources, data)
	return Content{Digest: new(record.DigestOf(data)), Size: int64(len(data))}
}

func (p *Packer) fail(err error) {
	if p.err == nil {
		p.err = err
	}
}
