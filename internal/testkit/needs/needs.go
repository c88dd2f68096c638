// Package needs lets a test say what it needs beyond Go and git. A test whose
// need is not met skips with the reason, or fails where DOCKET_TEST_ALL is set,
// as it is in .ci/run.
package needs

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// Missing ends the test because something it needs is not there.
func Missing(t testing.TB, format string, args ...any) {
	t.Helper()
	if os.Getenv("DOCKET_TEST_ALL") != "" {
		t.Fatalf(format, args...)
	}
	t.Skipf(format, args...)
}

// Shared returns the path of test data in the folder "shared" beside the
// checkout, such as Shared(t, "data/emem").
func Shared(t testing.TB, name string) string {
	t.Helper()
	_, here, _, _ := runtime.Caller(0)
	path := filepath.Join(filepath.Dir(here), "..", "..", "..", "..", "shared", name)
	if _, err := os.Stat(path); err != nil {
		Missing(t, "needs ../shared/%s", name)
	}
	return path
}

// Program returns the path of a program on PATH.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, "needs %s on PATH", name)
	}
	return path
}

// Env returns an environment variable that says where something is.
func Env(t testing.TB, name, what string) string {
	t.Helper()
	value := os.Getenv(name)
	if value == "" {
		Missing(t, "needs %s: set %s", what, name)
	}
	return value
}
