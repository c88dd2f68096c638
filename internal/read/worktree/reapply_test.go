package worktree

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

func TestReapplyGivesAnEarlierSnapshotBack(t *testing.T) {
	dir := t.TempDir()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	put := func(text string, names ...string) {
		for _, name := range names {
			check(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
		}
	}
	put("committed", "a", "b", "c", "d e", "f")
	commit := []string{"-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgSign=false", "commit", "-qm", "first"}
	for _, args := range [][]string{{"init", "-q"}, {"add", "."}, commit} {
		check(exec.Command("git", append([]string{"-C", dir}, args...)...).Run())
	}
	repo, err := Find(t.Context(), dir)
	check(err)
	take := func() (*Snapshot, Edits) {
		s, err := repo.Snapshot(t.Context(), Selection{})
		check(err)
		edits, err := repo.Edits(t.Context(), s)
		check(err)
		return s, edits
	}

	put("earlier", "a", "early")
	check(os.Remove(filepath.Join(dir, "b")))
	before, earlierEdits := take()
	put("later", "a", "b", "d e", "late")
	check(os.Remove(filepath.Join(dir, "c")))
	check(os.Remove(filepath.Join(dir, "early")))
	after, laterEdits := take()

	again, err := repo.Reapply(t.Context(), after, laterEdits, earlierEdits)
	check(err)
	if again.Digest != before.Digest {
		t.Errorf("it differs from the earlier snapshot in %q", again.Changed(before))
	}
	if lost, want := again.Lost(after), []string{"a", "c", "d e", "early"}; !slices.Equal(lost, want) {
		t.Errorf("lost %q, want %q", lost, want)
	}
}
