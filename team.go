package docket

import (
	"context"
	"io"
	"time"

	"github.com/docket/docket/internal/app"
	"github.com/docket/docket/internal/app/team"
)

// Fetch asks a server for a proof, to be checked as any other. What the server
// lacks is left out, and so is undecided. Name the tokens to the check as well:
// the proof is about whichever the server chose. Also give the check the server as its
// From, since a proof cannot show that a record was replaced or its key revoked.
func (d *Docket) Fetch(ctx context.Context, req FetchRequest) ([]byte, error) {
	return app.Fetch(ctx, d.session, req)
}

// LogState returns the state of the ledger's log.
func (d *Docket) LogState(ctx context.Context) (*LogState, error) {
	return app.LogState(ctx, d.session, struct{}{})
}

// Whoami returns the user's identity, first creating the key and the ledger if need be.
func (d *Docket) Whoami(ctx context.Context, req WhoamiRequest) (*Identity, error) {
	return app.Whoami(ctx, d.session, req)
}

// Trust returns the lines that a check goes by unless it is given others: the
// trust file's, those for the user's own keys and ledgers, and those that the
// ledger's key changes add.
func (d *Docket) Trust(ctx context.Context) (*TrustLines, error) {
	return app.Trust(ctx, d.session, struct{}{})
}

// AddTrust adds lines to the user's trust file, and returns those that are new.
func (d *Docket) AddTrust(ctx context.Context, req AddTrustRequest) (*TrustLines, error) {
	return app.AddTrust(ctx, d.session, req)
}

// Join makes the user a member of a server's team. It adds the authors, admins and logs
// that the server trusts to the user's trust file, and has the server trust the user's key.
func (d *Docket) Join(ctx context.Context, req JoinRequest) (*JoinResult, error) {
	return app.Join(ctx, d.session, req)
}

// TeamTrust returns the lines that a server gives to those who join it.
func (d *Docket) TeamTrust(ctx context.Context) (*TrustLines, error) {
	return app.TeamTrust(ctx, d.session, struct{}{})
}

// AddMember has every server of the ledger trust a key of the caller's, as an author
// with the caller's name. The caller is one that [Docket.Authenticate] returned.
func (d *Docket) AddMember(ctx context.Context, req AddMemberRequest) (*Bearer, error) {
	return app.AddMember(ctx, d.session, req)
}

// AuditServer brings a mirror of a server's log up to date, fetching only what is
// new, and audits it. A log that shows a second history is a problem, and both
// checkpoints are kept.
func (d *Docket) AuditServer(ctx context.Context, req AuditServerRequest) (*ServerAudit, error) {
	return app.AuditServer(ctx, d.session, req)
}

// Keys says which of the ledger's authors are trusted, rotated and revoked.
func (d *Docket) Keys(ctx context.Context) (*KeysResult, error) {
	return app.Keys(ctx, d.session, struct{}{})
}

// RotateKey replaces the signing key in the home folder, and logs the old key's
// word for the new one. Old tokens stay valid, and a ledger that gets the record
// trusts the new key as it did the old.
func (d *Docket) RotateKey(ctx context.Context) (*KeyChange, error) {
	return app.RotateKey(ctx, d.session, struct{}{})
}

// RevokeKey logs that only the key's batches under a cutoff stay valid, whatever
// time the others claim. The key must be the user's own, present or former, unless
// the user is an admin. If it is the key in the home folder, a new one replaces it.
func (d *Docket) RevokeKey(ctx context.Context, req RevokeKeyRequest) (*KeyChange, error) {
	return app.RevokeKey(ctx, d.session, req)
}

// AddBearer makes a bearer with an author key of its own, which only a server that
// is shown its secret can sign with. Unless the caller is remote, that key is added
// to the user's trust file.
func (d *Docket) AddBearer(ctx context.Context, req AddBearerRequest) (*Bearer, error) {
	return app.AddBearer(ctx, d.session, req)
}

// Bearers lists the bearers, revoked ones too.
func (d *Docket) Bearers(ctx context.Context) (*BearersResult, error) {
	return app.Bearers(ctx, d.session, struct{}{})
}

// RevokeBearer ends a bearer, and returns once every server refuses its secret. What
// it wrote stays valid, unless [Docket.RevokeKey] is given its key.
func (d *Docket) RevokeBearer(ctx context.Context, req RevokeBearerRequest) (*Bearer, error) {
	return app.RevokeBearer(ctx, d.session, req)
}

// Sync gives the ledger and a peer each what only the other has, of every kind of
// record, if its author is trusted. It can be repeated, interrupted and done in
// any order. Evictions travel, and what they erase is never stored again. Prompts,
// messages, tool calls, output and untracked sources stay behind unless they are named.
func (d *Docket) Sync(ctx context.Context, req SyncRequest) (*SyncResult, error) {
	return app.Sync(ctx, d.session, req)
}

// Cosign asks witnesses to cosign the log's latest checkpoint, so that proofs of
// all that it covers pass the witness rung. Writes go on meanwhile. A witness that
// has cosigned that checkpoint already is not asked again.
func (d *Docket) Cosign(ctx context.Context, req CosignRequest) (*CosignResult, error) {
	return app.Cosign(ctx, d.session, req)
}

// OpenWitness returns the user's witness, whose key and memory are in the home
// folder. The first call creates them. It needs no ledger.
func (d *Docket) OpenWitness(ctx context.Context) (*Witness, error) {
	return app.OpenWitness(ctx, d.session, struct{}{})
}

// LogFile returns a file of the ledger's log, as https://c2sp.org/tlog-tiles names
// them: "checkpoint", or a tile such as "tile/0/001" or "tile/entries/002.p/17".
// They hold the heads of batches, and nothing of what a record says. The error is
// [io/fs.ErrNotExist] if the log has no such file, or none yet.
func (d *Docket) LogFile(ctx context.Context, path string) ([]byte, error) {
	return app.LogFile(ctx, d.session, path)
}

// ReceiveBatches admits, as a sync does, the batches in a parcel that a client has
// signed for itself.
func (d *Docket) ReceiveBatches(ctx context.Context, parcel []byte) (*Transfer, error) {
	return app.ReceiveBatches(ctx, d.session, parcel)
}

// SendBatches writes the log's batches from one leaf up to another, with their
// sources, as the stream that a client's sync or mirror reads.
func (d *Docket) SendBatches(ctx context.Context, w io.Writer, from, to int64) error {
	_, err := app.SendBatches(ctx, d.session, team.BatchRange{Into: w, From: from, To: to})
	return err
}

// KeepCosigned calls [Docket.Cosign] now and after each pause, until ctx is done.
// It tells report of each outcome that differs from the one before.
func (d *Docket) KeepCosigned(ctx context.Context, req CosignRequest, pause time.Duration, report func(*CosignResult, error)) {
	cosign := func() (*CosignResult, error) { return d.Cosign(ctx, req) }
	team.KeepCosigned(ctx, cosign, pause, report)
}

// A Witness cosigns the checkpoints of other people's logs, and never two that
// contradict each other. It is an [net/http.Handler].
type Witness = team.Witness

// A Caller is whoever presented a bearer's secret to a server.
type Caller struct {
	Name  string
	Right Right
	// Docket signs with the bearer's key, does only what the bearer has the right to,
	// and trusts the keys of all bearers. It is confined as the server's is.
	Docket *Docket
}

// Authenticate returns the caller with a secret, or [ErrBadToken]. The empty secret
// gives a nameless caller who may read: whether to serve one is the server's choice.
func (d *Docket) Authenticate(ctx context.Context, secret string) (*Caller, error) {
	session, err := d.session.Authenticate(ctx, secret)
	if err != nil {
		return nil, err
	}
	return &Caller{Name: session.Caller, Right: session.Right, Docket: &Docket{session}}, nil
}
