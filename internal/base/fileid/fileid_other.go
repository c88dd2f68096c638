//go:build !linux && !darwin && !freebsd && !windows

package fileid

import (
	"fmt"
	"os"
	"syscall"
)

func of(path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	return fmt.Sprint(info.Sys().(*syscall.Stat_t).Ino), nil
}
