package home

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"

	"github.com/docket/docket/internal/base/fileid"
	"github.com/docket/docket/verify"
)

// A LastWrite is how the user left one of their ledgers on this machine.
type LastWrite struct {
	Log  verify.Checkpoint `json:"log"`
	Dir  string            `json:"dir"`
	File string            `json:"file"` // the database, as [fileid.Of] gives it
	// Original says that the home folder is the one that this was stored in, and no copy.
	Original bool `json:"-"`
}

type storedWrite struct {
	LastWrite
	Self string `json:"self"` // the file that holds this, as [fileid.Of] gives it
}

// SetLastWrite runs after every commit, so it writes in place and does not wait for
// the disk. It stores nothing if there is no home folder.
func (d Dir) SetLastWrite(w LastWrite) error {
	if err := os.Mkdir(d.path("ledgers"), 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	file, err := os.OpenFile(d.lastWriteFile(w.Log.Origin), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	self, err := fileid.Of(file.Name())
	if err == nil {
		err = json.NewEncoder(file).Encode(storedWrite{w, self})
	}
	return errors.Join(err, file.Close())
}

func (d Dir) lastWriteFile(origin string) string { return d.path("ledgers", fileName(origin)) }

// LastWrite returns what [Dir.SetLastWrite] stored for a log, or nil.
func (d Dir) LastWrite(origin string) *LastWrite { return readLastWrite(d.lastWriteFile(origin)) }

// LastWrites is [Dir.LastWrite] for every log.
func (d Dir) LastWrites() (all []*LastWrite) {
	for _, path := range d.files("ledgers") {
		if w := readLastWrite(path); w != nil {
			all = append(all, w)
		}
	}
	return all
}

// ForgetLastWrite undoes [Dir.SetLastWrite].
func (d Dir) ForgetLastWrite(origin string) error { return os.RemoveAll(d.lastWriteFile(origin)) }

func readLastWrite(path string) *LastWrite {
	// A file that cannot be written may be out of date. Also, a container gets its own copy
	// of a file of its image only when it opens that file for writing.
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil
	}
	defer file.Close()
	var stored storedWrite
	if json.NewDecoder(file).Decode(&stored) != nil { // the end of a longer, earlier text may follow
		return nil
	}
	self, err := fileid.Of(path)
	stored.Original = err == nil && self == stored.Self
	return &stored.LastWrite
}

// AddBackup remembers where a ledger is about to be copied to, so that an eviction can
// remove a partial copy, and name a whole one.
func (d Dir) AddBackup(ledger, file string) error {
	return d.create(file, "backups", fileName(ledger), fileName(file))
}

// Backups returns the files that [Dir.AddBackup] was given for a ledger. They need not exist.
func (d Dir) Backups(ledger string) (files []string) {
	for _, path := range d.files("backups", fileName(ledger)) {
		if file, err := os.ReadFile(path); err == nil {
			files = append(files, string(file))
		}
	}
	return files
}
