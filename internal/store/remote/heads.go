package remote

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/docket/docket/internal/base/durable"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

const tileHeight = 8

// tiles reads a server's C2SP tiles, for a [tlog.TileHashReader] to authenticate.
type tiles struct {
	*Client
	ctx context.Context
}

func (tiles) Height() int                     { return tileHeight }
func (tiles) SaveTiles([]tlog.Tile, [][]byte) {}

func (t tiles) ReadTiles(wanted []tlog.Tile) (data [][]byte, err error) {
	data = make([][]byte, len(wanted))
	for i := 0; i < len(wanted) && err == nil; i++ {
		path := strings.NewReplacer("tile/8/data/", "/tile/entries/", "tile/8/", "/tile/").Replace(wanted[i].Path())
		data[i], err = t.Get(t.ctx, path)
	}
	return data, err
}

func (c *Client) hashes(ctx context.Context, of verify.Checkpoint) tlog.HashReader {
	return tlog.TileHashReader(tlog.Tree{N: of.Size, Hash: of.Root}, tiles{c, ctx})
}

// earlier returns the state that a checkpoint's log had at a smaller size, above 0.
func (c *Client) earlier(ctx context.Context, of verify.Checkpoint, size int64) (earlier verify.Checkpoint, err error) {
	earlier = verify.Checkpoint{Origin: of.Origin, Size: size}
	earlier.Root, err = tlog.TreeHash(size, c.hashes(ctx, of))
	return earlier, err
}

// A Memory is the folder in which a client keeps what it has seen of one server.
type Memory string

// Log returns the key that the server first showed, or "".
func (m Memory) Log() (string, error) { return m.read("log") }

func (m Memory) read(name string) (string, error) {
	data, err := os.ReadFile(filepath.Join(string(m), name))
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return string(data), err
}

// Meet returns the key of a server's log, which must be the one that it first showed.
func (m Memory) Meet(ctx context.Context, c *Client) (log string, _ error) {
	state, err := c.state(ctx)
	if err != nil {
		return "", err
	}
	return state.Log, m.pin(c, state.Log)
}

// pin keeps a server's first key, and refuses any other.
func (m Memory) pin(c *Client, log string) error {
	pinned, err := m.Log()
	if err == nil && pinned == "" {
		if err = os.MkdirAll(string(m), 0o700); err == nil {
			err = durable.CreateFile(filepath.Join(string(m), "log"), []byte(log), 0o600)
		}
		if err == nil {
			pinned, err = m.Log()
		}
	}
	if err == nil && pinned != log {
		return &Breach{Reason: fmt.Sprintf("%s now serves another log than before; "+
			"if it was restored from a backup, move away %s, which has the only copy of your private content", c.URL, m)}
	}
	return err
}

// forked keeps two checkpoints of which the second does not extend the first.
func (m Memory) forked(c *Client, before, now string) error {
	file := filepath.Join(string(m), fmt.Sprintf("fork-%.12s.txt", record.DigestOf([]byte(before+now))))
	if err := durable.WriteFile(file, []byte(before+"\n"+now), 0o600); err != nil {
		return err
	}
	return &Breach{Reason: "the log of " + c.URL + " does not extend the one that it showed before", Evidence: file}
}

// Heads verifies what anyone may read of a log: that it extends the checkpoint
// seen last, and that each new leaf is a signed head. It returns the log's size.
func (m Memory) Heads(ctx context.Context, c *Client) (size int64, err error) {
	key, err := c.Get(ctx, "/log-key")
	if err != nil {
		return 0, err
	}
	log := strings.TrimSpace(string(key))
	last, err := m.read("checkpoint") // first, so that another audit cannot get ahead
	if err != nil {
		return 0, err
	}
	signed, err := c.Get(ctx, "/checkpoint")
	if err != nil {
		return 0, err
	}
	now, err := Open(log, string(signed))
	if err == nil {
		err = m.pin(c, log)
	}
	if err != nil {
		return 0, err
	}
	before, _ := Open(log, last) // without one, it starts from nothing
	if before.Size > 0 {
		var shown verify.Checkpoint
		if before.Size <= now.Size {
			shown, err = c.earlier(ctx, now, before.Size)
		}
		if err == nil && shown != before {
			err = m.forked(c, last, string(signed))
		}
	}
	for leaf := before.Size; leaf < now.Size && err == nil; leaf = (leaf>>tileHeight + 1) << tileHeight {
		err = c.verifyHeads(ctx, now, leaf>>tileHeight)
	}
	if err == nil {
		err = durable.WriteFile(filepath.Join(string(m), "checkpoint"), signed, 0o600)
	}
	return now.Size, err
}

// verifyHeads checks that bundle n of the entries is signed heads, under a checkpoint.
func (c *Client) verifyHeads(ctx context.Context, of verify.Checkpoint, n int64) error {
	first := n << tileHeight
	indexes := make([]int64, min(of.Size-first, 1<<tileHeight))
	for i := range indexes {
		indexes[i] = tlog.StoredHashIndex(0, first+int64(i))
	}
	hashes, err := c.hashes(ctx, of).ReadHashes(indexes)
	if err != nil {
		return err
	}
	bundles, err := tiles{c, ctx}.ReadTiles([]tlog.Tile{{H: tileHeight, L: -1, N: n, W: len(indexes)}})
	if err != nil {
		return err
	}
	rest := bundles[0]
	for i, hash := range hashes {
		var head []byte
		if len(rest) >= 2 {
			end := min(2+int(binary.BigEndian.Uint16(rest)), len(rest))
			head, rest = rest[2:end], rest[end:]
		}
		if _, err := record.OpenHead(head); err != nil || tlog.RecordHash(head) != hash {
			return &Breach{Reason: fmt.Sprintf("entry %d of %s is not a signed head under its checkpoint", first+int64(i), c.URL)}
		}
	}
	return nil
}
