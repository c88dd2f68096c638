package hook

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"
	"unicode"

	"github.com/docket/docket/record"
)

// A spool remembers the events that are not stored yet, one file each, in the
// first of its folders that takes one. The name alone says enough, because a
// full disk often has room for an empty file:
//
//	CONVERSATION.EVENT.RANDOM.PID[.busy]
//
// A hook makes its event's file before it tries the ledger, so that even a hook
// that is killed leaves a gap.
type spool []string

const (
	anyConversation = "any" // for an event that could not be read
	busySuffix      = ".busy"
	// After this long, the hook that was busy with a file has died, and its process id may be another's.
	busyTimeout = 3 * timeLimit
)

// A loss is an event that has not been stored. Its file is marked as busy.
type loss struct {
	Event  string      `json:"event"`
	Time   record.Time `json:"time"`
	Reason string      `json:"reason,omitempty"`
	path   string
}

func busyEnding() string { return "." + rand.Text() + "." + strconv.Itoa(os.Getpid()) + busySuffix }

// isBusy reports whether a file belongs to a hook that still runs.
func isBusy(name string) bool {
	name, marked := strings.CutSuffix(name, busySuffix)
	pid, err := strconv.Atoi(name[strings.LastIndexByte(name, '.')+1:])
	if !marked || err != nil {
		return marked
	}
	process, err := os.FindProcess(pid) // on Windows, this fails for one that has ended
	if err != nil {
		return false
	}
	defer func() { _ = process.Release() }()
	// A process that has ended still takes signals until it is waited for, which in a container may be never.
	status, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/status")
	return !errors.Is(process.Signal(syscall.Signal(0)), os.ErrProcessDone) && !strings.Contains(string(status), "\nState:\tZ")
}

func conversationKey(session string) string {
	if session == "" {
		return anyConversation
	}
	return record.DigestOf([]byte(session)).String()[:26]
}

// private reports whether dir is a folder that nobody else can write to.
func private(dir string) bool {
	info, err := os.Lstat(dir)
	return err == nil && info.IsDir() && (info.Mode().Perm()&0o022 == 0 || runtime.GOOS == "windows")
}

// add notes an event. If no folder takes the note, the loss has no path.
func (s spool) add(session, eventName string) loss {
	eventName = strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII || !unicode.IsLetter(r) {
			return -1
		}
		return r
	}, eventName[:min(len(eventName), 40)])
	l := loss{Event: eventName, Time: record.TimeOf(time.Now())}
	for _, dir := range s {
		path := filepath.Join(dir, conversationKey(session)+"."+eventName+busyEnding())
		if os.MkdirAll(dir, 0o700) == nil && private(dir) && os.WriteFile(path, nil, 0o600) == nil {
			l.path = path
			break
		}
	}
	return l
}

// take returns a conversation's losses. Renaming a file keeps two hooks that
// run at once from both recording it.
func (s spool) take(session string) (losses []loss) {
	key := conversationKey(session)
	for _, dir := range s {
		if !private(dir) {
			continue
		}
		entries, _ := os.ReadDir(dir) // what cannot be read now is taken later
		for _, entry := range entries {
			fields := strings.Split(entry.Name(), ".")
			if len(fields) < 3 || fields[0] != key && fields[0] != anyConversation {
				continue
			}
			if l, ok := takeFile(dir, entry, fields[0]+"."+fields[1]); ok {
				l.Event = fields[1]
				losses = append(losses, l)
			}
		}
	}
	return losses
}

func takeFile(dir string, entry fs.DirEntry, prefix string) (loss, bool) {
	info, err := entry.Info()
	if err != nil || !info.Mode().IsRegular() {
		return loss{}, false
	}
	if isBusy(entry.Name()) && time.Since(info.ModTime()) < busyTimeout {
		return loss{}, false
	}
	from := filepath.Join(dir, entry.Name())
	to := filepath.Join(dir, prefix+busyEnding())
	if os.Chtimes(from, time.Time{}, time.Now()) != nil || os.Rename(from, to) != nil {
		return loss{}, false
	}
	reason, _ := os.ReadFile(to) // the reason is optional
	return loss{Time: record.TimeOf(info.ModTime()), Reason: string(reason), path: to}, true
}

// forget removes the note of an event that is now in the ledger.
func (l loss) forget() { _ = os.Remove(l.path) } // at worst, a gap is recorded for it

// release leaves the note for the next hook. If that fails, the note is taken
// once it has been busy for too long.
func (l loss) release() {
	if l.path == "" {
		return
	}
	_ = os.WriteFile(l.path, []byte(l.Reason), 0o600)
	_ = os.Chtimes(l.path, time.Time{}, l.Time.UTC())
	_ = os.Rename(l.path, strings.TrimSuffix(l.path, busySuffix))
}
