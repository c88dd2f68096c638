package bearer

import (
	"context"
	"crypto/ed25519"
	"crypto/sha256"
	"sync"
	"sync/atomic"
	"time"

	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
)

const (
	// Lag is how long a server may go on accepting a revoked token.
	Lag = time.Second
	// pause is the least time between two readings, however many unknown tokens arrive.
	pause = 50 * time.Millisecond
)

// A Cache spares a server a query for each request. The zero Cache is ready for
// concurrent use.
type Cache struct {
	loading sync.Mutex
	last    atomic.Pointer[Roll]
}

// A Roll is the tokens as they stood at one moment.
type Roll struct {
	// Trust has the line of each.
	Trust string

	read   time.Time
	byHash map[[sha256.Size]byte]*unlockable
}

type unlockable struct {
	*Bearer
	dropped bool
	once    sync.Once
	key     ed25519.PrivateKey
}

// Find returns the bearer of a secret with its key, or nil if it is unknown or revoked.
func (r *Roll) Find(secret string) (*Bearer, ed25519.PrivateKey) {
	b := r.byHash[sha256.Sum256([]byte(secret))]
	if b == nil || b.Revoked != 0 || b.dropped {
		return nil, nil
	}
	b.once.Do(func() { b.key = b.Key(secret) })
	return b.Bearer, b.key
}

// Drop ends the tokens whose author key is revoked.
func (r *Roll) Drop(revoked func(record.Key) bool) {
	for _, b := range r.byHash {
		b.dropped = revoked(b.Author)
	}
}

// Roll returns a roll that is no older than [Lag], and that has the secret if it
// was added before the call. It has each roll that it reads completed first.
func (c *Cache) Roll(ctx context.Context, l *ledger.Ledger, secret string, complete func(*Roll) error) (*Roll, error) {
	now := time.Now()
	serves := func(r *Roll) bool {
		return r != nil && (r.read.After(now) || now.Sub(r.read) < Lag && (secret == "" || r.byHash[sha256.Sum256([]byte(secret))] != nil))
	}
	if r := c.last.Load(); serves(r) {
		return r, nil
	}
	c.loading.Lock()
	defer c.loading.Unlock()
	if r := c.last.Load(); serves(r) {
		return r, nil
	} else if r != nil {
		time.Sleep(time.Until(r.read.Add(pause)))
	}
	r := &Roll{read: time.Now(), byHash: map[[sha256.Size]byte]*unlockable{}}
	err := l.Read(ctx, func(v *ledger.View) error {
		all, err := All(v)
		for _, b := range all {
			r.byHash[b.hash] = &unlockable{Bearer: b}
			r.Trust += b.Line()
		}
		return err
	})
	if err == nil {
		err = complete(r)
	}
	if err != nil {
		return nil, err
	}
	c.last.Store(r)
	return r, nil
}
