package docket

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/docket/docket/internal/part/fact"
	"github.com/docket/docket/internal/read/source"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
)

// Confine returns a Docket for requests that the user did not type, such as an
// agent's or a remote caller's. It reads only files under root, or none if root
// is empty, and contacts only the given hosts (HOST or HOST:PORT). No request can
// widen that. It shares its ledger with d.
func (d *Docket) Confine(root string, hosts []string) *Docket {
	confined := *d
	if root != "" {
		root = d.path(root)
	}
	confined.within = &source.Access{Root: root, Hosts: slices.Clone(hosts), Private: d.private()}
	return &confined
}

// Root returns the top of the repository that d works in, or else its folder.
func (d *Docket) Root() string { return cmp.Or(d.repo.Root, d.dir) }

// private returns the folders that no record and no agent may have read.
func (d *Docket) private() []string { return []string{string(d.home), d.location} }

// open is the one way to a file, URL or git revision that a request names. The
// name "-" is the request's own input.
func (d *Docket) open(ctx context.Context, name string, input io.Reader) (io.ReadCloser, source.Origin, error) {
	if name == source.Stream && input != nil {
		return source.Limit(interruptible(ctx, input)), source.Origin{Name: source.Stream}, nil
	}
	return source.Open(ctx, d.dir, name, d.access())
}

// interruptible returns r as a reader that stops waiting when ctx is done.
func interruptible(ctx context.Context, r io.Reader) io.ReadCloser {
	out, in := io.Pipe()
	stop := context.AfterFunc(ctx, func() { in.CloseWithError(ctx.Err()) })
	go func() {
		defer stop()
		_, err := io.Copy(in, r)
		in.CloseWithError(err)
	}()
	return out
}

// readAll is open for a source that is needed whole.
func (d *Docket) readAll(ctx context.Context, name string, input io.Reader) ([]byte, source.Origin, error) {
	r, origin, err := d.open(ctx, name, input)
	if err != nil {
		return nil, origin, err
	}
	defer r.Close()
	data, err := io.ReadAll(r)
	if err != nil {
		return nil, origin, fmt.Errorf("reading %.200q: %w", origin.Name, err)
	}
	return data, origin, nil
}

// inOwnRepo reports whether the ledger is that of the repository d works in.
func (d *Docket) inOwnRepo() bool { return d.repo.Root != "" && d.location == ledgerOf(d.repo) }

// dirNote returns the folder to note beside records that were read from origin.
// A repository's own files need none: whichever work tree asks reads its own.
func (d *Docket) dirNote(origin source.Origin) string {
	if d.inOwnRepo() && origin.Dir == d.repo.Root {
		return ""
	}
	return origin.Dir
}

// Reach is what a receiver allows to be read on the word of a record.
type Reach struct {
	// SourceRoot is the folder that records' files are read from. The default is
	// the folder in which one's own record was observed, else the repository.
	SourceRoot string `json:"source_root,omitempty"`
	// AllowHosts may be contacted, each as HOST or HOST:PORT.
	AllowHosts []string `json:"allow_hosts,omitempty"`
}

// place returns what may be read for a record that this ledger did not observe.
func (d *Docket) place(reach Reach) (fact.Place, error) {
	if d.within != nil {
		if reach.SourceRoot != "" || len(reach.AllowHosts) > 0 {
			return fact.Place{}, errors.New("the source root and the allowed hosts are set by whoever started Docket, not by a request")
		}
		return fact.Place{Access: *d.within}, nil
	}
	place := fact.Place{Access: source.Access{Root: d.repo.Root, Hosts: reach.AllowHosts, Private: d.private()}}
	if reach.SourceRoot != "" {
		place.Root, place.Expected = d.path(reach.SourceRoot), true
		if info, err := os.Stat(place.Root); err != nil || !info.IsDir() {
			return place, fmt.Errorf("the source root %.200q is not a folder", reach.SourceRoot)
		}
	}
	return place, nil
}

// locator returns the function that says where each record of a ledger may be
// read. The ledger's note of a folder is followed only for the user's own records.
func (d *Docket) locator(v *ledger.View, general fact.Place, me record.Key) func(record.ID, *record.Record) fact.Place {
	return func(id record.ID, r *record.Record) fact.Place {
		if v == nil || general.Expected {
			return general
		}
		place := general
		switch dir, err := v.DirOf(id); {
		case err != nil || dir == "" || r.Author != me:
			place.Expected = dir == "" && d.inOwnRepo() && place.Root == d.repo.Root
		case d.within != nil && !holds(d.within.Root, dir):
			place.Root = ""
		default:
			place.Root, place.Expected = dir, true
		}
		return place
	}
}

// holds reports whether dir is root or lies below it.
func holds(root, dir string) bool {
	root, err := filepath.EvalSymlinks(root)
	if err != nil || !filepath.IsAbs(root) {
		return false
	}
	relative, err := filepath.Rel(root, dir)
	return err == nil && filepath.IsLocal(relative)
}

func (d *Docket) access() source.Access {
	if d.within == nil {
		return source.Access{Anywhere: true}
	}
	return *d.within
}
