// Package tiles publishes a ledger's log as https://c2sp.org/tlog-tiles defines
// it, so that stock clients can mirror it and build their own proofs.
package tiles

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/http"
	"strings"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/docket/docket/internal/store/ledger"
)

const height = 8 // a full tile has 256 hashes or entries

// Read returns the log's file at a path, or [fs.ErrNotExist].
func Read(v *ledger.View, path string) ([]byte, error) {
	size, checkpoint, err := v.Cosigned()
	if err != nil || path == "checkpoint" {
		return checkpoint, err
	}
	tile, ok := parsePath(path)
	if !ok || !within(tile, size) {
		return nil, fmt.Errorf("the log's %.80q: %w", path, fs.ErrNotExist)
	}
	if tile.L >= 0 {
		return tlog.ReadTileData(tile, v)
	}
	first := tile.N << height
	heads, err := v.Heads(first, first+int64(tile.W))
	var bundle []byte
	for _, head := range heads {
		bundle = append(binary.BigEndian.AppendUint16(bundle, uint16(len(head))), head...)
	}
	return bundle, err
}

// parsePath rewrites a path to the form of Go's checksum database, which tlog can
// parse. That form also names the height, and says "data" for "entries".
func parsePath(path string) (tlog.Tile, bool) {
	rest, ok := strings.CutPrefix(path, "tile/")
	if !ok || strings.HasPrefix(rest, "data/") {
		return tlog.Tile{}, false
	}
	if index, ok := strings.CutPrefix(rest, "entries/"); ok {
		rest = "data/" + index
	}
	tile, err := tlog.ParseTilePath("tile/8/" + rest)
	return tile, err == nil
}

// within reports whether a log of some size has all that a tile holds.
func within(t tlog.Tile, size int64) bool {
	if t.L >= 64/height {
		return false
	}
	nodes := size >> (height * max(t.L, 0))
	return t.N >= 0 && t.N <= nodes>>height && t.N<<height+int64(t.W) <= nodes
}

// A Log returns the files of a ledger's log, as [Read] does.
type Log interface {
	LogFile(ctx context.Context, path string) ([]byte, error)
}

// Handler serves GET /checkpoint and GET /tile/…, to anyone. Mount it at both.
func Handler(log Log) http.Handler {
	serve := func(contentType, caching string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			data, err := log.LogFile(r.Context(), strings.TrimPrefix(r.URL.Path, "/"))
			w.Header().Set("Cache-Control", "no-store")
			switch {
			case errors.Is(err, fs.ErrNotExist), errors.Is(err, ledger.ErrNoLedger):
				http.NotFound(w, r)
			case err != nil:
				slog.ErrorContext(r.Context(), "reading the log", "error", err)
				http.Error(w, "the log cannot be read just now", http.StatusServiceUnavailable)
			default:
				w.Header().Set("Content-Type", contentType)
				w.Header().Set("Cache-Control", caching)
				_, _ = w.Write(data) // a client that has left cannot be told
			}
		}
	}
	mux := http.NewServeMux()
	mux.Handle("GET /checkpoint", serve("text/plain; charset=utf-8", "no-store"))
	// Tiles are cached for an hour only, since a ledger may be replaced by a restored backup.
	mux.Handle("GET /tile/", serve("application/octet-stream", "public, max-age=3600"))
	return mux
}
