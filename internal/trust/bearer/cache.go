package bearer

import (
	"context"
	"crypto/ed25519"
	"crypto/sha256"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
)

const (
	// Lag is how long a server may go on accepting a revoked secret.
	Lag = time.Second
	// pause is the least time between two readings of the ledger, however many unknown secrets arrive.
	pause = 50 * time.Millisecond
)

// A Cache spares a server a query for each request. The zero Cache is ready for
// concurrent use.
type Cache struct {
	loading sync.Mutex
	last    atomic.Pointer[Snapshot]
}

// A Snapshot is the bearers as they stood at one moment.
type Snapshot struct {
	// Trust has each bearer's trust line.
	Trust string

	read   time.Time
	byHash map[[sha256.Size]byte]*entry
}

// An entry is a bearer, and its key once a caller has presented the secret.
type entry struct {
	*Bearer
	dropped bool
	once    sync.Once
	key     ed25519.PrivateKey
}

// Find returns the bearer of a secret with its key, or nil if it is unknown or revoked.
func (s *Snapshot) Find(secret string) (*Bearer, ed25519.PrivateKey) {
	b := s.byHash[sha256.Sum256([]byte(secret))]
	if b == nil || b.Revoked != 0 || b.dropped {
		return nil, nil
	}
	b.once.Do(func() { b.key = b.Key(secret) })
	return b.Bearer, b.key
}

// Drop disables the bearers whose author key is revoked.
func (s *Snapshot) Drop(revoked func(record.Key) bool) {
	for _, b := range s.byHash {
		b.dropped = revoked(b.Author)
	}
}

// Snapshot returns a snapshot that is no older than [Lag], and that has the secret if it
// was added before the call. It passes each new snapshot to complete before using it.
func (c *Cache) Snapshot(ctx context.Context, l *ledger.Ledger, secret string, complete func(*Snapshot) error) (*Snapshot, error) {
	now := time.Now()
	usable := func(s *Snapshot) bool {
		if s == nil {
			return false
		}
		hasSecret := secret == "" || s.byHash[sha256.Sum256([]byte(secret))] != nil
		return s.read.After(now) || now.Sub(s.read) < Lag && hasSecret
	}
	if s := c.last.Load(); usable(s) {
		return s, nil
	}
	c.loading.Lock()
	defer c.loading.Unlock()
	if s := c.last.Load(); usable(s) {
		return s, nil
	} else if s != nil {
		time.Sleep(time.Until(s.read.Add(pause)))
	}
	s := &Snapshot{read: time.Now(), byHash: map[[sha256.Size]byte]*entry{}}
	err := l.Read(ctx, func(v *ledger.View) error {
		all, err := All(v)
		for _, b := range all {
			s.byHash[b.hash] = &entry{Bearer: b}
			s.Trust += b.Line() + strings.Join(b.MemberLines(), "")
		}
		return err
	})
	if err == nil {
		err = complete(s)
	}
	if err != nil {
		return nil, err
	}
	c.last.Store(s)
	return s, nil
}
