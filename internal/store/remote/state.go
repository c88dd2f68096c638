package remote

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/verify"
)

// A State is a log as its server describes it.
type State struct {
	// Log is its verifier key.
	Log        string `json:"log"`
	Checkpoint string `json:"checkpoint"`
	// Earlier are the checkpoints that its proofs also carry.
	Earlier []string `json:"earlier"`
	// Completions are its batches that have gained content since they were logged.
	Completions ledger.Completions `json:"completions"`
}

// An opened state has a checkpoint that its key has signed.
type opened struct {
	State
	latest verify.Checkpoint
}

func (c *Client) state(ctx context.Context) (s opened, err error) {
	if err = c.Call(ctx, "log/state", struct{}{}, &s.State); err != nil {
		return s, err
	}
	if s.latest, err = Open(s.Log, s.Checkpoint); err != nil {
		return s, fmt.Errorf("the checkpoint of %s: %w", c.URL, err)
	}
	return s, nil
}

// Open returns a checkpoint if a log's key has signed it.
func Open(log, signed string) (verify.Checkpoint, error) {
	trust, err := verify.ParseTrust("log " + log)
	if err != nil || strings.ContainsAny(log, " \t\r\n") {
		return verify.Checkpoint{}, errors.New("the log's key is malformed")
	}
	return trust.OpenCheckpoint([]byte(signed))
}

// A Breach is something that a server did, which an honest one never does.
type Breach struct {
	Reason string
	// Evidence is the file that holds the two checkpoints, if it showed two histories.
	Evidence string
}

func (b *Breach) Error() string {
	if b.Evidence == "" {
		return b.Reason
	}
	return b.Reason + "; both checkpoints are in " + b.Evidence
}
