package remote

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/docket/docket/internal/store/exchange"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/internal/trust/keys"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// A Mirror is a local ledger with the very tree of a server's log. Questions are
// answered from it, so a server cannot hide a record without forking its log. A
// write is signed here, sent to the server, and comes back like anyone else's.
type Mirror struct {
	*ledger.Ledger
	// Log is the server's verifier key.
	Log string

	Options
	client       *Client
	memory       Memory
	writeLocally ledger.WriteFunc

	busy      sync.Mutex
	refreshed time.Time          // when it last asked the server
	dirs      map[string]string  // where the batches that are on their way back were read, by head
	private   []*exchange.Parcel // those batches and their sources in full, if the server did not get it all
}

// fresh is how long one answer of the server serves. An operation reads many times.
const fresh = 100 * time.Millisecond

// Options are what a mirror needs of its user.
type Options struct {
	Terms ledger.Terms
	// Trust returns the text that says who may evict the records of others.
	Trust func() (string, error)
	// Policy returns what of a write may go to the server. The rest stays in the mirror.
	Policy   func() (*exchange.Policy, error)
	Progress func(done, total int64)
	// RemoveCopies is for [ledger.Ledger.OnScrub].
	RemoveCopies func(context.Context, *ledger.Ledger) error
}

// OpenMirror brings the mirror in a folder up to date.
func OpenMirror(ctx context.Context, c *Client, memory Memory, o Options) (*Mirror, error) {
	log, err := memory.Meet(ctx, c)
	if err != nil {
		return nil, err
	}
	l, err := ledger.OpenMirror(ctx, string(memory), o.Terms)
	if err != nil {
		return nil, err
	}
	m := &Mirror{Ledger: l, Log: log, client: c, memory: memory, Options: o, dirs: map[string]string{}}
	m.writeLocally = l.Divert(m.write)
	l.OnScrub(o.RemoveCopies)
	if err := m.Refresh(ctx); err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return m, nil
}

// Refresh fetches what is new, unless that has just been done or is being done.
func (m *Mirror) Refresh(ctx context.Context) error {
	if !m.busy.TryLock() {
		return nil
	}
	defer m.busy.Unlock()
	if time.Since(m.refreshed) < fresh {
		return nil
	}
	if err := m.refresh(ctx); err != nil {
		return err
	}
	m.TryScrub(ctx)
	return nil
}

func (m *Mirror) refresh(ctx context.Context) error {
	err := m.writeLocally(ctx, func(tx *ledger.Tx) error {
		if err := m.catchUp(ctx, tx); err != nil {
			return err
		}
		return m.keepPrivate(tx)
	})
	if err != nil {
		return err
	}
	m.private = nil
	m.refreshed = time.Now()
	return nil
}

// errSent undoes a write here, once the server has it.
var errSent = errors.New("sent")

func (m *Mirror) write(ctx context.Context, write func(*ledger.Tx) error) error {
	m.busy.Lock()
	defer m.busy.Unlock()
	// The mirror stays locked meanwhile, so processes that share it take turns.
	err := m.writeLocally(ctx, func(tx *ledger.Tx) error {
		if err := m.catchUp(ctx, tx); err != nil {
			return err
		}
		from, err := tx.Size()
		if err != nil {
			return err
		}
		if err := errors.Join(write(tx), tx.Flush()); err != nil {
			return err
		}
		to, err := tx.Size()
		if err != nil || to == from {
			return err
		}
		return m.send(ctx, tx, from, to)
	})
	if !errors.Is(err, errSent) {
		return err
	}
	// The server's word is not enough: the batches must be under its checkpoint.
	defer clear(m.dirs)
	if err := m.refresh(ctx); err != nil {
		return fmt.Errorf("the server took the write, but that could not be confirmed: %w", err)
	}
	return m.Read(ctx, func(v *ledger.View) error {
		for head := range m.dirs {
			first := record.ID([]byte(head[:len(record.ID{})]))
			if held, err := v.Holds([]byte(head[len(first):]), first); !held {
				return errors.Join(&Breach{Reason: m.client.URL + " said that it took the write, but its log does not hold it"}, err)
			}
		}
		return nil
	})
}

// name identifies a batch by the id of its first record, followed by its head.
func name(b *ledger.Batch) string { return string(b.IDs[0][:]) + string(b.Head) }

func (m *Mirror) send(ctx context.Context, tx *ledger.Tx, from, to int64) (err error) {
	policy, err := m.Policy()
	if err != nil {
		return err
	}
	feed := &exchange.Feed{Trust: new(verify.Trust), From: from, To: to, Policy: policy, Manifest: new(exchange.Manifest)}
	leaf := from
	feed.Wanted = func(b *ledger.Batch) bool {
		dir, dirErr := tx.Dir(ledger.FirstPos(leaf))
		err = errors.Join(err, dirErr)
		m.dirs[name(b)] = dir
		leaf++
		b.Logs = without(b.Logs, m.Origin()) // this state of the mirror is about to be undone
		return true
	}
	taken, sendErr := m.client.submit(ctx, feed.In(ctx, tx.View))
	if err = errors.Join(err, sendErr); err == nil {
		taken.Add(&feed.Refused)
	}
	if err == nil && len(taken.Refused) == 0 {
		if err = m.setAside(ctx, tx, feed); err == nil {
			return errSent
		}
	}
	clear(m.dirs)
	if err != nil {
		return err
	}
	return m.client.notAdmitted(taken.Refused[0])
}

func (c *Client) notAdmitted(r exchange.Refusal) error {
	if strings.Contains(r.Reason, "not a trusted author") {
		return fmt.Errorf("%s did not admit it: %.300s; %s", c.URL, r.Reason, JoinAdvice(c.URL))
	}
	return fmt.Errorf("%s did not admit it: %.300s", c.URL, r.Reason)
}

func without(logs []verify.Inclusion, origin string) []verify.Inclusion {
	return slices.DeleteFunc(logs, func(in verify.Inclusion) bool { return bytes.HasPrefix(in.Checkpoint, []byte(origin+"\n")) })
}

// catchUp appends what the server has beyond the mirror. It fails, so that nothing
// is kept, unless the result is the tree that the server has signed and every
// record in it is there or evicted.
func (m *Mirror) catchUp(ctx context.Context, tx *ledger.Tx) error {
	absent := map[record.ID]record.Key{} // the records that came without their bytes, and their authors
	for {
		size, err := tx.Size()
		if err != nil {
			return err
		}
		state, err := m.client.state(ctx)
		if err == nil {
			err = m.memory.pin(m.client, state.Log)
		}
		if err == nil && state.latest.Size > size {
			err = m.copy(ctx, tx, size, state.latest, absent)
		}
		if err == nil {
			err = m.adopt(ctx, tx, state)
		}
		if err == nil {
			err = m.fetchCompleted(ctx, tx, state.Completions, size)
		}
		var stillForgotten []ledger.Place
		if err == nil {
			stillForgotten, err = m.fetchForgotten(ctx, tx)
		}
		if err != nil {
			return err
		}
		for _, place := range stillForgotten {
			absent[place.ID] = place.Author
		}
		var missing error
		maps.DeleteFunc(absent, func(id record.ID, author record.Key) bool {
			err := tx.CheckErased(id, author)
			if err != nil {
				missing = err
			}
			return err == nil
		})
		// An eviction may have been logged while the batches were on their way.
		switch {
		case missing == nil || !errors.Is(missing, verify.ErrNotFound):
			return missing
		case state.latest.Size == size:
			return &Breach{Reason: fmt.Sprintf("%s withholds a record: %v", m.client.URL, missing)}
		}
	}
}

func (m *Mirror) copy(ctx context.Context, tx *ledger.Tx, size int64, to verify.Checkpoint, absent map[record.ID]record.Key) error {
	for parcel, err := range m.client.parcels(ctx, size, to.Size) {
		if err != nil {
			return err
		}
		size += int64(len(parcel.Batches))
		if size > to.Size {
			return &Breach{Reason: m.client.URL + " sent more batches than its log has"}
		}
		for _, b := range parcel.Batches {
			b.Logs = without(b.Logs, to.Origin)
			missing, err := m.copyBatch(tx, b)
			if err != nil {
				return err
			}
			for _, id := range missing {
				absent[id] = b.Author()
			}
		}
		if _, err := parcel.Attach(tx); err != nil {
			return err
		}
		m.Progress(size, to.Size)
	}
	if size < to.Size {
		return &Breach{Reason: fmt.Sprintf("%s withholds batches: it sent %d of %d", m.client.URL, size, to.Size)}
	}
	return nil
}

func (m *Mirror) copyBatch(tx *ledger.Tx, b *ledger.Batch) ([]record.ID, error) {
	if !b.Intact() {
		return nil, &Breach{Reason: m.client.URL + " sent a batch that is not as its author signed it"}
	}
	if err := tx.ReadFrom(m.dirs[name(b)]); err != nil {
		return nil, err
	}
	absent, err := tx.Copy(b, false)
	if !errors.Is(err, ledger.ErrNotAdmin) {
		return absent, err
	}
	text, err := m.Trust()
	if err == nil {
		err = tx.Flush()
	}
	var trust *verify.Trust
	if err == nil {
		trust, err = verify.ParseTrust(text)
	}
	if err == nil {
		trust, _, err = keys.Apply(tx.View, trust, text)
	}
	if err != nil {
		return nil, err
	}
	if !trust.Has("admin", b.Author()) {
		return nil, &Breach{Reason: fmt.Sprintf(
			"in the log of %s, %s has evicted another's record; if that key may, add `admin %[2]s` to your trust file, "+
				"as `docket trust join %[1]s` does",
			m.client.URL, b.Author())}
	}
	return tx.Copy(b, true)
}

// adopt compares the server's checkpoint with the mirror's tree, and keeps the
// server's checkpoints for the mirror's proofs.
func (m *Mirror) adopt(ctx context.Context, tx *ledger.Tx, state opened) error {
	before, err := tx.Kept()
	if err != nil {
		return err
	}
	size, err := tx.Size()
	if err != nil {
		return err
	}
	own, err := tx.CheckpointAt(size)
	if err != nil {
		return err
	}
	own.Origin = state.latest.Origin
	if own != state.latest {
		return m.explainMismatch(ctx, before, state)
	}
	kept := []ledger.Kept{{Origin: own.Origin, Size: size, Signed: []byte(state.Checkpoint)}}
	for _, signed := range state.Earlier {
		// Nothing rests on these unchecked: a receiver verifies what a proof carries.
		k := ledger.Kept{Signed: []byte(signed)}
		if _, err := fmt.Sscanf(signed, "%s\n%d\n", &k.Origin, &k.Size); err == nil && k.Size <= size && k.Origin != m.Origin() {
			kept = append(kept, k)
		}
	}
	same := func(k ledger.Kept) bool {
		return slices.ContainsFunc(before, func(b ledger.Kept) bool { return bytes.Equal(b.Signed, k.Signed) })
	}
	if len(kept) == len(before) && len(slices.DeleteFunc(slices.Clone(kept), same)) == 0 {
		return nil
	}
	return tx.KeepOnly(kept)
}

// explainMismatch says why the mirror's tree is not the server's: the server has
// shown a second history, or it sent other batches than its log has.
func (m *Mirror) explainMismatch(ctx context.Context, before []ledger.Kept, state opened) error {
	var last verify.Checkpoint
	var signed string
	for _, k := range before {
		if c, err := Open(m.Log, string(k.Signed)); err == nil && c.Size >= last.Size {
			last, signed = c, string(k.Signed)
		}
	}
	if last.Size > 0 && last.Size < state.latest.Size {
		if shown, _ := m.client.earlier(ctx, state.latest, last.Size); shown == last {
			signed = ""
		}
	}
	if last.Size == 0 || signed == "" {
		return &Breach{Reason: "the batches that " + m.client.URL + " sent are not the ones under its checkpoint"}
	}
	return m.memory.forked(m.client, signed, state.Checkpoint)
}
