package api

import (
	"crypto/ed25519"
	"time"
)

// Reach is what a receiver allows to be read on the word of a record.
type Reach struct {
	// SourceRoot is the folder that records' files are read from. The default is
	// the folder in which one's own record was observed, else the repository.
	SourceRoot string `json:"source_root,omitempty"`
	// AllowHosts may be contacted, each as HOST or HOST:PORT.
	AllowHosts []string `json:"allow_hosts,omitempty"`
}

// Options configure a [Docket]. The zero Options behave as the command line does.
type Options struct {
	// Ledger is where the records are: a folder, a postgres:// URL, or the URL of a
	// server, whose log is then mirrored in Home. The default is $DOCKET_LEDGER, else
	// a folder in the git directory of Dir's repository, else that of the folder which
	// `docket init` has set up, else one in the user's data folder.
	Ledger string
	// Token is presented to a server. The default is $DOCKET_TOKEN.
	Token string
	// Home holds the signing key and the trust file. The default is $DOCKET_HOME,
	// else a folder in the user's configuration folder.
	Home string
	// Dir is what paths are relative to. The default is the working directory.
	Dir string
	// Key signs. The default is $DOCKET_KEY, else the key in Home, which the first
	// write creates.
	Key ed25519.PrivateKey
	// Agent tells apart agents that share a key. The default is $DOCKET_AGENT.
	Agent string
	// Now is the clock. The default is [time.Now].
	Now func() time.Time
	// Progress, if set, is told how far long work has come.
	Progress func(work string, done, total int64)
}
