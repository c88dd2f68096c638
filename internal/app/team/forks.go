package team

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/internal/trust/home"
)

// searchedNote says for which logs, and up to which leaf, a sync has looked for forks.
const searchedNote = "forks searched"

// forksAfterSync describes each trusted log that is known to have forked. It reads only
// the batches that no earlier sync has searched for those logs.
func forksAfterSync(ctx context.Context, session *core.Session, l *ledger.Ledger, given api.TrustText) (forks []string, _ error) {
	trust, err := session.Policy(ctx, given)
	if err != nil {
		return nil, err
	}
	logs := sha256.New()
	for _, line := range home.TrustLines(trust.Text) {
		if strings.HasPrefix(line, "log") {
			logs.Write([]byte(line))
		}
	}
	format := fmt.Sprintf("%x %%d", logs.Sum(nil))

	var from, size int64
	err = l.Read(ctx, func(v *ledger.View) error {
		note, err := v.Note(searchedNote)
		if err != nil {
			return err
		}
		_, _ = fmt.Sscanf(note, format, &from) // the note for other logs leaves it at 0
		if size, err = v.Size(); err != nil {
			return err
		}
		forks, err = session.FindForks(v, trust, from)
		return err
	})
	if err != nil || from == size {
		return forks, err
	}
	return forks, l.Write(ctx, func(tx *ledger.Tx) error { return tx.SetNote(searchedNote, fmt.Sprintf(format, size)) })
}
