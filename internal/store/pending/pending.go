// Package pending keeps signed batches in files until their ledger can be written.
//
// The files lie where others can read and write, so each is one parcel, sealed with AES-256-GCM under
// a key that is derived from its author's. What does not open with that key is never parsed.
package pending

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/ed25519"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/docket/docket/internal/base/durable"
	"github.com/docket/docket/internal/store/exchange"
)

// Folders are the places where one ledger's parcels may wait, the best first.
type Folders []string

const (
	suffix     = ".sealed"
	ignoreFile = ".gitignore"
)

func sealer(key ed25519.PrivateKey) (cipher.AEAD, error) {
	secret, err := hkdf.Key(sha256.New, key.Seed(), nil, "docket pending parcel 1", 32)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(secret)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

// Add stores a parcel in the first folder that takes it.
func (folders Folders) Add(key ed25519.PrivateKey, parcel *exchange.Parcel) error {
	data, err := parcel.Encode()
	if err != nil {
		return err
	}
	aead, err := sealer(key)
	if err != nil {
		return err
	}
	name := fmt.Sprintf("%020d-%s%s", time.Now().UnixNano(), rand.Text(), suffix)
	sealed := aead.Seal(nil, nil, data, []byte(name))
	var failures []error
	for _, dir := range folders {
		err := prepare(dir)
		if err == nil {
			err = durable.WriteFile(filepath.Join(dir, name), sealed, 0o600)
		}
		if err == nil {
			return nil
		}
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}

// prepare makes a folder that git ignores.
func prepare(dir string) error {
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	if !isFolder(dir) {
		return fmt.Errorf("%s is not a folder", dir)
	}
	return durable.WriteFile(filepath.Join(dir, ignoreFile), []byte("*\n"), 0o600)
}

// isFolder is false for a link, which a repository could point anywhere.
func isFolder(dir string) bool {
	info, err := os.Lstat(dir)
	return err == nil && info.IsDir()
}

// A File is the path of a sealed parcel.
type File string

// Files lists the folders' files, the oldest first.
func (folders Folders) Files() (files []File) {
	for _, dir := range folders {
		if !isFolder(dir) {
			continue
		}
		entries, _ := os.ReadDir(dir) // one that cannot be read is another user's
		for _, entry := range entries {
			if entry.Type().IsRegular() && strings.HasSuffix(entry.Name(), suffix) {
				files = append(files, File(filepath.Join(dir, entry.Name())))
			}
		}
	}
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.name(), b.name()) })
	return files
}

func (f File) name() string { return filepath.Base(string(f)) }

// Open returns the file's parcel. That is nil if none of the keys sealed it, or if the file is gone.
func (f File) Open(keys []ed25519.PrivateKey) (*exchange.Parcel, error) {
	var sealed []byte
	if info, err := os.Lstat(string(f)); err == nil && info.Size() <= exchange.MaxParcel {
		sealed, _ = os.ReadFile(string(f)) // one that cannot be read is another user's
	}
	for _, key := range keys {
		aead, err := sealer(key)
		if err != nil {
			return nil, err
		}
		if data, err := aead.Open(nil, nil, sealed, []byte(f.name())); err == nil {
			return exchange.ParseParcel(data)
		}
	}
	return nil, nil
}

// Remove deletes the file, and its folder if it was the last. A file that stays does no harm,
// since a ledger admits a batch once, and never what it has erased.
func (f File) Remove() {
	_ = os.Remove(string(f))
	dir := filepath.Dir(string(f))
	if left, _ := os.ReadDir(dir); len(left) == 1 && left[0].Name() == ignoreFile {
		_ = os.Remove(filepath.Join(dir, ignoreFile))
		if err := os.Remove(dir); errors.Is(err, fs.ErrExist) {
			_ = prepare(dir) // another file has just come
		}
	}
}
