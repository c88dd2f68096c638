//go:build !onpostgres

package ledger

import "context"

// Redirected says that this is a build for tests: see folder_onpostgres.go.
const Redirected = false

func openFolder(ctx context.Context, dir string, fill func(*View) error) (*Ledger, error) {
	return openSQLite(ctx, dir, fill)
}
