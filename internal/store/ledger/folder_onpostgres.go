//go:build onpostgres

package ledger

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/docket/docket/internal/base/durable"
)

// Redirected says that this is a build for tests, in which a ledger's folder only
// names a schema on the server at $DOCKET_TEST_POSTGRES. So every test runs
// unchanged against PostgreSQL, with `go test -tags onpostgres`.
const Redirected = true

func openFolder(ctx context.Context, dir string, fill func(*View) error) (*Ledger, error) {
	server := os.Getenv("DOCKET_TEST_POSTGRES")
	pointer := filepath.Join(dir, databaseFile)
	if fill != nil {
		if server == "" {
			return nil, errors.New("this build needs DOCKET_TEST_POSTGRES")
		}
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return nil, err
		}
		if err := durable.CreateFile(pointer, []byte(server+"&search_path=test_"+strings.ToLower(rand.Text())), 0o600); err != nil {
			return nil, err
		}
	}
	location, err := os.ReadFile(pointer)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrNoLedger
	}
	if err != nil {
		return nil, err
	}
	if !IsPostgres(string(location)) {
		return openSQLite(ctx, dir, fill)
	}
	l, err := openPostgres(ctx, string(location), fill)
	if err == nil {
		l.location, err = filepath.Abs(dir)
	}
	return l, err
}
