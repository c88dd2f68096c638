package durable

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// A temporary file .docket-DIGITS is in use for as long as its writer holds a lock on
// .docket-DIGITS.lock. The lock is on a file of its own since SQLite locks those that it writes.
const (
	tempPrefix = ".docket-"
	lockSuffix = ".lock"
)

// createTemp returns an open temporary file, and the function that removes it once it is closed.
func createTemp(dir string) (temp *os.File, release func(), err error) {
	lock, err := os.CreateTemp(dir, tempPrefix+"*"+lockSuffix)
	if err != nil {
		return nil, nil, err
	}
	_ = tryLock(lock) // on a disk without locks, RemoveAbandoned gets none either
	name := strings.TrimSuffix(lock.Name(), lockSuffix)
	unlock := func() {
		_ = lock.Close()
		_ = os.Remove(lock.Name())
	}
	if temp, err = os.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600); err != nil {
		unlock()
		return nil, nil, err
	}
	return temp, func() {
		_ = os.Remove(name)
		unlock()
	}, nil
}

// RemoveAbandoned removes the temporary files in a folder whose writers were killed.
// It leaves those of other users, whose locks it may not open.
func RemoveAbandoned(dir string) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil
	}
	for _, entry := range entries {
		name, isLock := strings.CutSuffix(entry.Name(), lockSuffix)
		digits, isTemp := strings.CutPrefix(name, tempPrefix)
		if !isTemp || digits == "" || strings.Trim(digits, "0123456789") != "" || !entry.Type().IsRegular() {
			continue
		}
		if isLock && !olderThan(entry, time.Minute) {
			continue // its writer may be about to lock it
		}
		err = errors.Join(err, removeUnlessLocked(filepath.Join(dir, name)))
	}
	return err
}

func olderThan(entry fs.DirEntry, age time.Duration) bool {
	info, err := entry.Info()
	return err == nil && time.Since(info.ModTime()) > age
}

func removeUnlessLocked(temp string) error {
	if inUse(temp + lockSuffix) {
		return nil
	}
	return errors.Join(os.RemoveAll(temp), os.RemoveAll(temp+lockSuffix))
}

func inUse(lockFile string) bool {
	lock, err := os.OpenFile(lockFile, os.O_RDWR, 0)
	if err != nil {
		return !errors.Is(err, fs.ErrNotExist)
	}
	defer lock.Close()
	return tryLock(lock) != nil
}
