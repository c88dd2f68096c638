package api

import (
	"errors"

	"github.com/docket/docket/record"
)

// A BackupRequest names the file to create.
type BackupRequest struct {
	File string `json:"file"`
}

// A BackupResult says which state of the log a backup holds.
type BackupResult struct {
	File    string `json:"file"`
	Origin  string `json:"origin"`
	LogSize int64  `json:"log_size"`
}

// A RestoreRequest names a file that Docket.Backup wrote.
type RestoreRequest struct {
	File string `json:"file"`
	// Takeover keeps the log's origin and key. It is the user's word that the original
	// is gone, and wrote nothing after the backup: otherwise the log has two
	// histories, and whoever sees both refuses it for good.
	Takeover bool `json:"takeover,omitempty"`
}

// A RestoreResult describes the new ledger.
type RestoreResult struct {
	Ledger string `json:"ledger"`
	// Log is the verifier key that receivers must trust to accept later records.
	Log   string       `json:"log"`
	Audit *AuditResult `json:"audit"`
}

// A Briefing is what an agent should know before it starts work.
type Briefing struct {
	Lines []string `json:"lines"`
}

// ErrSharedSource means that an eviction would leave the value in a retained
// source that other records cite, and the request did not say what to do with it.
var ErrSharedSource = errors.New("its source still holds the value, and other records cite that source")

// An EvictRequest erases records.
type EvictRequest struct {
	Tokens []record.Token `json:"tokens"`
	// DropSource erases a shared source too, so that the other records that cite it
	// lose their retained copy. KeepSource leaves it, with the value in it.
	DropSource bool `json:"drop_source,omitempty"`
	KeepSource bool `json:"keep_source,omitempty"`
	// Reason is stored for good, so it must not repeat what is erased.
	Reason string `json:"reason,omitempty"`
}

// An EvictResult names the record that logs each eviction.
type EvictResult struct {
	Token  record.Token   `json:"token"` // the first of Tokens
	Tokens []record.Token `json:"tokens"`
	Notes  []string       `json:"notes,omitempty"`
}

// Info says where things are, and what the ledger holds.
type Info struct {
	Ledger string     `json:"ledger"`
	Home   string     `json:"home"`
	Author record.Key `json:"author,omitzero"` // zero until there is a key

	// The rest is empty until there is a ledger.
	Origin     string                `json:"origin,omitempty"`
	Log        string                `json:"log,omitempty"` // its verifier key
	LogSize    int64                 `json:"log_size"`      // in batches
	Checkpoint string                `json:"checkpoint,omitempty"`
	Records    int64                 `json:"records"`
	Kinds      map[record.Kind]int64 `json:"kinds,omitempty"`

	Sources               int64 `json:"sources"`
	SourceBytes           int64 `json:"source_bytes"`
	SourceBytesCompressed int64 `json:"source_bytes_compressed"`
}

// An Entry is a record of any kind as the ledger holds it. Only Docket.Check
// verifies it.
type Entry struct {
	Token     record.Token `json:"token"`
	Kind      record.Kind  `json:"kind"`
	Subject   string       `json:"subject,omitempty"`
	Property  string       `json:"property,omitempty"`
	Value     record.Value `json:"value,omitempty"`
	ValidTime record.Time  `json:"valid_time"`
	SignedAt  record.Time  `json:"signed_at"`
	Author    record.Key   `json:"author"`
	Agent     string       `json:"agent,omitempty"`
	Method    string       `json:"method,omitempty"`

	Inputs     []record.ID     `json:"inputs,omitempty"`
	Refs       []record.ID     `json:"refs,omitempty"`
	Supersedes []record.ID     `json:"supersedes,omitempty"`
	Sources    []record.Digest `json:"sources,omitempty"`
	// Body holds the kind's own fields. Hashes and keys in it are in base32, and
	// other bytes in base64.
	Body record.Value `json:"body,omitempty"`

	// LogSize is the size that the log reached with this record.
	LogSize int64 `json:"log_size"`
	// Withheld says that this is only an outline: its author has not sent the content.
	Withheld bool `json:"withheld,omitempty"`
	// ErasedBy is the eviction, if only a tombstone is left.
	ErasedBy *record.Token `json:"erased_by,omitempty"`
}

// A ShowRequest names a record.
type ShowRequest struct {
	Token record.Token `json:"token"`
}

// A LogRequest asks for the latest records.
type LogRequest struct {
	// Limit is how many to return. The default is 20.
	Limit int         `json:"limit,omitempty"`
	Kind  record.Kind `json:"kind,omitempty"`
	// Before is the Next of an earlier result.
	Before int64 `json:"before,omitempty"`
}

// A LogResult lists records, the latest first.
type LogResult struct {
	Records []Entry `json:"records"`
	// Next, unless it is zero, continues the list.
	Next int64 `json:"next,omitempty"`
}
