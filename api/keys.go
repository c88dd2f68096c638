package api

import (
	"errors"
	"slices"

	"github.com/docket/docket/record"
)

// A Right is what a server's caller may do. Each includes those before it.
type Right string

// The rights.
const (
	RightRead  Right = "read"
	RightWrite Right = "write"
	RightAdmin Right = "admin" // may evict others' records, and manage bearers
	RightUser  Right = "user"  // no bearer has it, nor any confined caller
)

var rights = []Right{RightRead, RightWrite, RightAdmin, RightUser}

// Includes reports whether r allows what other does.
func (r Right) Includes(other Right) bool {
	return slices.Index(rights, r) >= slices.Index(rights, other)
}

// Errors of a server's callers.
var (
	ErrBadToken  = errors.New("the bearer token is unknown or revoked")
	ErrForbidden = errors.New("the bearer token does not have the right to do this")
)

// A Bearer is a named caller of a server, who presents a secret.
type Bearer struct {
	Name  string `json:"name"`
	Right Right  `json:"right"`
	// Secret is what a caller presents. It is shown once, and only its hash is stored.
	Secret string `json:"secret,omitempty"`
	// Trust is the line for receivers to accept what the server signs for this bearer.
	Trust string `json:"trust,omitempty"`
	// Members has the trust line of each key that has joined with this bearer's secret.
	Members []string    `json:"members,omitempty"`
	Created record.Time `json:"created"`
	Revoked record.Time `json:"revoked,omitempty"`
}

// An AddBearerRequest names a new bearer.
type AddBearerRequest struct {
	Name  string `json:"name"`
	Right Right  `json:"right"`
}

// A RevokeBearerRequest names a bearer.
type RevokeBearerRequest struct {
	Name string `json:"name"`
}

// A BearersResult lists bearers, without their secrets.
type BearersResult struct {
	Tokens []*Bearer `json:"tokens"`
}

// An EnrolDeviceRequest names a device's key.
type EnrolDeviceRequest struct {
	Key  record.Key `json:"key"`
	Name string     `json:"name,omitempty"`
	// Code and Model, if set, are the only ones that its runs may pin. Each is a
	// source to hash, or "sha256:HEX".
	Code  string `json:"code,omitempty"`
	Model string `json:"model,omitempty"`
}

// A PublishOutputsRequest names a finished run of the author's.
type PublishOutputsRequest struct {
	Run record.Token `json:"run"`
}

// A PublishOutputsResult has a fact for each of the run's outputs, in their order.
type PublishOutputsResult struct {
	Tokens []record.Token `json:"tokens"`
	Facts  []Written      `json:"facts"`
}

// A KeyChange is a rotation or a revocation that was logged.
type KeyChange struct {
	Token record.Token `json:"token"`
	Key   record.Key   `json:"key"`
	// Next is the user's signing key from now on, if that has changed.
	Next record.Key `json:"next,omitzero"`
	// Trust has the lines for receivers who check proofs, and do not sync.
	Trust string   `json:"trust"`
	Notes []string `json:"notes,omitempty"`
}

// A RevokeKeyRequest names a key, and how much of the log it was safe for.
type RevokeKeyRequest struct {
	Key record.Key `json:"key"`
	// LogSize is the cutoff: the log's size before the key may have been stolen. The
	// default is its size now.
	LogSize *int64 `json:"log_size,omitempty"`
	Reason  string `json:"reason,omitempty"`
	// Keep adds the cutoff to the key's earlier revocations, so that its batches in this
	// ledger stay valid as well.
	Keep bool `json:"keep,omitempty"`
}

// A KeyStatus is what the ledger and the user's trust say of one key.
type KeyStatus struct {
	Key  record.Key `json:"key"`
	Name string     `json:"name,omitempty"`
	// Status is "trusted", "rotated", "revoked" or "untrusted".
	Status string `json:"status"`
	// Signing says that it is the key that the user signs with.
	Signing bool `json:"signing,omitempty"`
	Admin   bool `json:"admin,omitempty"`
	// Next are the keys that it has named as its successors.
	Next []record.Key `json:"next,omitempty"`
	// Cutoffs are its revocations, as lines of a trust file.
	Cutoffs []string `json:"cutoffs,omitempty"`
}

// A KeysResult lists the user's key, and each that has signed or is changed in the ledger.
type KeysResult struct {
	Keys []KeyStatus `json:"keys"`
}

// An Identity is what a receiver must trust to accept a sender's records.
type Identity struct {
	Author record.Key `json:"author"`
	Log    string     `json:"log"`   // the ledger's verifier key
	Trust  string     `json:"trust"` // both, and former keys, as lines of a trust file
}

// A WhoamiRequest may give a name, which the receiver's reports then show.
type WhoamiRequest struct {
	Name string `json:"name,omitempty"`
}

// TrustLines are lines of the user's trust file.
type TrustLines struct {
	File  string   `json:"file"`
	Lines []string `json:"lines"`
}

// An AddTrustRequest holds lines of a trust file.
type AddTrustRequest struct {
	Text string `json:"text"`
}

// A JoinRequest names a server. The bearer secret is in its URL, or is the session's.
type JoinRequest struct {
	Server string `json:"server"`
	// DryRun only finds out which lines would be trusted.
	DryRun bool `json:"dry_run,omitempty"`
}

// A JoinResult has the lines that joining adds to the user's trust file.
type JoinResult struct {
	TrustLines
	Server string `json:"server"`
	// Admitted says that the server now takes the records that the user signs.
	Admitted bool     `json:"admitted"`
	Notes    []string `json:"notes,omitempty"`
}

// An AddMemberRequest holds a key that the caller signs with.
type AddMemberRequest struct {
	Key record.Key `json:"key"`
	// Signature is the key's, of "docket join v1", a line feed, the log's verifier key, a line
	// feed, and the SHA-256 of the bearer secret.
	Signature []byte `json:"signature"`
}
