//go:build darwin || freebsd

package fileid

import (
	"fmt"
	"io/fs"

	"golang.org/x/sys/unix"
)

func of(path string) (string, error) {
	var stat unix.Stat_t
	if err := unix.Stat(path, &stat); err != nil {
		return "", &fs.PathError{Op: "stat", Path: path, Err: err}
	}
	return fmt.Sprintf("%d %d.%09d", stat.Ino, stat.Btim.Sec, stat.Btim.Nsec), nil
}
