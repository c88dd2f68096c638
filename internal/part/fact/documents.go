package fact

import (
	"errors"

	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/internal/read/selector"
	"github.com/docket/docket/internal/read/source"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// keptBytes bounds the sources that a Checker holds at once, not counting the
// one that it is about to read.
const keptBytes = 256 << 20

// documents are the sources that have been read and parsed.
type documents struct {
	retained map[record.Digest]document
	live     map[liveKey]document
	size     int
}

type liveKey struct{ root, name string }

type document struct {
	*selector.Document
	data   []byte
	digest record.Digest
	err    error
}

func (d *documents) admit(data []byte, digest record.Digest, err error) document {
	if d.retained == nil || d.size > keptBytes {
		*d = documents{retained: map[record.Digest]document{}, live: map[liveKey]document{}}
	}
	if err != nil {
		return document{err: err}
	}
	d.size += len(data)
	return document{Document: selector.NewDocument(data), data: data, digest: digest}
}

// retained returns the sender's copy of a source.
func (x *Examiner) retained(digest record.Digest) document {
	found, ok := x.documents.retained[digest]
	if !ok {
		data, err := x.Evidence.Source(digest)
		if err == nil && record.DigestOf(data) != digest {
			err = verify.ErrBadSource
		}
		found = x.documents.admit(data, digest, err)
		x.documents.retained[digest] = found
	}
	return found
}

var errNoRoot = errors.New("there is no repository or --source-root to read it from")

// live returns a source as the receiver reads it now.
func (x *Examiner) live(place core.Place, name string) document {
	if place.Root == "" && source.Local(name) {
		return document{err: errNoRoot}
	}
	key := liveKey{place.Root, name}
	found, ok := x.documents.live[key]
	if !ok {
		data, err := place.Reread(x.Ctx, name)
		found = x.documents.admit(data, record.DigestOf(data), err)
		x.documents.live[key] = found
	}
	return found
}
