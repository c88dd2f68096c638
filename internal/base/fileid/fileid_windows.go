package fileid

import (
	"os"
	"strconv"
	"syscall"
)

func of(path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	created := info.Sys().(*syscall.Win32FileAttributeData).CreationTime
	return strconv.FormatInt(created.Nanoseconds(), 10), nil
}
