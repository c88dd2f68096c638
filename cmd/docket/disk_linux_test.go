package main

import (
	"crypto/rand"
	"encoding/hex"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/internal/testkit/needs"
)

// onSmallDisk runs a test with the ledger on a disk of 2 MiB. To mount that, it
// starts the test again in namespaces of its own.
func onSmallDisk(t *testing.T, test func(u *user, disk string)) {
	if ledger.Redirected {
		t.Skip("the disk would not be PostgreSQL's")
	}
	const inside = "DOCKET_TEST_NAMESPACE"
	if os.Getenv(inside) == "" {
		t.Parallel()
		cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), inside+"=1")
		cmd.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
		}
		switch output, err := cmd.CombinedOutput(); {
		case cmd.ProcessState == nil || cmd.ProcessState.ExitCode() == cannotMount:
			needs.Missing(t, "needs user namespaces, to mount a small disk: %v", err)
		case err != nil:
			t.Fatalf("%s", output)
		}
		return
	}
	u, disk := newUser(t), t.TempDir()
	if syscall.Mount("tmpfs", disk, "tmpfs", 0, "size=2m") != nil {
		os.Exit(cannotMount)
	}
	defer func() { u.must(syscall.Unmount(disk, 0)) }()
	u.ledger = filepath.Join(disk, "ledger")
	test(u, disk)
}

const cannotMount = 77

// fill leaves about room bytes free on a disk, and returns the file that it wrote.
func (u *user) fill(disk string, room int64) string {
	filler := filepath.Join(disk, "filler")
	if err := os.WriteFile(filler, make([]byte, 3<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
		u.Fatalf("the disk did not fill: %v", err)
	}
	info, err := os.Stat(filler)
	u.must(err)
	u.must(os.Truncate(filler, info.Size()-room))
	return filler
}

func TestAFullDisk(t *testing.T) {
	onSmallDisk(t, func(u *user, disk string) {
		filler := u.fill(disk, 0)
		u.fails("disk is full", u.command("docket", "record", "a", "b", "1"))
		u.must(os.Remove(filler))
		tokens := []string{u.docket(0, "record", "a", "b", "1")}

		// The disk fills at each stage of a write in turn, until there is room for it.
		noise := make([]byte, 100<<10)
		_, _ = rand.Read(noise)
		u.write("big.txt", "first\n"+hex.EncodeToString(noise))
		for room := int64(0); len(tokens) == 1; room += 16 << 10 {
			u.fill(disk, room)
			observe := func() *exec.Cmd { return u.command("docket", "observe", "big.txt", "--select", "lines:1") }
			if got := u.run(observe()); got.status == 0 {
				tokens = append(tokens, got.stdout)
			} else {
				u.fails("full", observe())
			}
			u.holds(tokens...)
		}

		u.fill(disk, 0)
		u.fails("no space", u.command("docket", "export", tokens[0], "-o", filepath.Join(disk, "a.docket")))
		u.fails("full", u.command("docket", "evict", tokens[0]))
		u.must(os.Remove(filler))
		u.holds(tokens...)
	})
}

func TestAReadOnlyDisk(t *testing.T) {
	onSmallDisk(t, func(u *user, disk string) {
		token := u.docket(0, "record", "a", "b", "1")
		u.must(syscall.Mount("", disk, "", syscall.MS_REMOUNT|syscall.MS_RDONLY, ""))
		u.fails("read-only", u.command("docket", "record", "a", "b", "2"))
		u.fails("read-only", u.command("docket", "record", "a", "b", "2", "--ledger", filepath.Join(disk, "new")))
		u.fails("read-only", u.command("docket", "evict", token))
		u.holds(token)
		u.docket(0, "export", token, "-o", "a.docket")
	})
}

func TestATokenThatCannotBePrintedIsAnError(t *testing.T) {
	u := newUser(t)
	u.fails("writing the output", u.command("sh", "-c", "docket record a b 1 >/dev/full"))
}
