package durable

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestAWriteRemovesOnlyAbandonedFiles(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{".docket-1", ".docket-2", ".docket-2.lock", ".docket-notes", ".docket-"} {
		if err := os.WriteFile(filepath.Join(dir, name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	err := Replace(filepath.Join(dir, "slow"), 0o600, func(string) error { return WriteFile(filepath.Join(dir, "quick"), nil, 0o600) })
	if err != nil {
		t.Fatalf("a write during which another took place: %v", err)
	}
	entries, err := os.ReadDir(dir)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	if want := []string{".docket-", ".docket-notes", "quick", "slow"}; err != nil || !slices.Equal(names, want) {
		t.Errorf("the folder holds %q, want %q: %v", names, want, err)
	}
}
