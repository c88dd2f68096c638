package source

import (
	"bytes"
	"context"
	"io"
	"path/filepath"
)

// Parts is a source that is read in parts. A regular file may then have any size.
type Parts interface {
	io.ReaderAt
	io.Closer
}

// OpenParts is [Open] for reading in parts.
func OpenParts(ctx context.Context, dir, arg string, within Access) (Parts, Origin, error) {
	if !Local(arg) {
		body, origin, err := Open(ctx, dir, arg, within)
		if err != nil {
			return nil, Origin{}, err
		}
		parts, err := InMemory(body)
		return parts, origin, err
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, Origin{}, err
	}
	file, origin, err := openFile(dir, arg, within)
	switch {
	case err != nil:
		return nil, Origin{}, err
	case origin.Name == Stream:
		parts, err := InMemory(Limit(file))
		return parts, origin, err
	}
	return file, origin, nil
}

// RereadParts is [Access.Reread] for reading in parts.
func (a Access) RereadParts(ctx context.Context, name string) (Parts, error) {
	if !Local(name) {
		data, err := a.Reread(ctx, name)
		return inMemory{bytes.NewReader(data)}, err
	}
	return a.open(filepath.FromSlash(name))
}

// InMemory reads a stream to its end, and closes it.
func InMemory(r io.ReadCloser) (Parts, error) {
	defer r.Close()
	data, err := io.ReadAll(r)
	return inMemory{bytes.NewReader(data)}, err
}

type inMemory struct{ *bytes.Reader }

func (inMemory) Close() error { return nil }
