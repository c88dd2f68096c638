package worktree

import (
	"errors"
	"os/exec"
	"strings"
	"testing"

	"github.com/docket/docket/internal/testkit/needs"
)

func shell(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.Command(needs.Program(t, "sh"), "-ec", script)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "GIT_CONFIG_GLOBAL=/dev/null", "GIT_AUTHOR_NAME=t", "GIT_AUTHOR_EMAIL=t@example.com",
		"GIT_COMMITTER_NAME=t", "GIT_COMMITTER_EMAIL=t@example.com")
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func checkout(t *testing.T) *Repo {
	t.Helper()
	dir := t.TempDir()
	shell(t, dir, `git init -q; mkdir src docs; echo a >src/a; echo d >docs/d; echo '*.log' >.gitignore; git add .; git commit -qm one`)
	repo, err := Find(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	return repo
}

func snapshot(t *testing.T, repo *Repo, selection Selection, keep bool) *Snapshot {
	t.Helper()
	s, err := repo.Snapshot(t.Context(), selection, keep)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestWhatChangesTheDigest(t *testing.T) {
	src := Selection{Paths: []string{"src"}}
	for _, c := range []struct {
		script        string
		selection     Selection
		changes, kept bool
	}{
		{"touch src/a", Selection{}, false, true},
		{"echo x >build.log", Selection{}, false, true},
		{"echo x >run.docket", Selection{}, false, true},
		{"echo x >out", Selection{Except: []string{"out"}}, false, true},
		{"echo x >src/a", Selection{Except: []string{"src/a"}}, true, false},
		{"echo b >src/a", Selection{}, true, false},
		{"rm src/a", Selection{}, true, false},
		{"rm src/a; mkdir src/a; echo x >src/a/b", Selection{}, true, false},
		{"chmod +x src/a", Selection{}, true, false},
		{"echo x >'src/odd\n*name'", Selection{}, true, true},
		{"echo b >src/a; git add src/a; echo a >src/a", Selection{}, false, true},
		{"git update-index --assume-unchanged src/a; echo b >src/a", Selection{}, true, false},
		{"git update-index --skip-worktree src/a; echo b >src/a", Selection{}, true, false},
		{"git update-index --skip-worktree src/a; rm src/a", Selection{}, true, false},
		{"git sparse-checkout set src", Selection{}, false, true},
		{"echo x >docs/d; echo x >docs/new", src, false, true},
		{"echo x >src/new", src, true, true},
	} {
		t.Run(c.script, func(t *testing.T) {
			t.Parallel()
			repo := checkout(t)
			committed, err := repo.Commit(t.Context(), "HEAD", c.selection)
			if err != nil {
				t.Fatal(err)
			}
			shell(t, repo.Root, c.script)
			now := snapshot(t, repo, c.selection, false)
			if changes, kept := now.Digest != committed.Digest, committed.Keeps(now); changes != c.changes || kept != c.kept {
				t.Errorf("changes = %v and kept = %v, want %v and %v", changes, kept, c.changes, c.kept)
			}
		})
	}
}

func TestEditsEqualTheCommitMadeOfThem(t *testing.T) {
	repo := checkout(t)
	shell(t, repo.Root, "echo b >src/a; echo n >src/new")
	const state = "git status --porcelain; git count-objects"
	before := shell(t, repo.Root, state)
	snapshot(t, repo, Selection{}, false)
	if after := shell(t, repo.Root, state); after != before {
		t.Errorf("the repository changed from\n%s to\n%s", before, after)
	}
	edited := snapshot(t, repo, Selection{}, true)
	if got := shell(t, repo.Root, "git diff --name-only HEAD "+edited.Tree); got != "src/a\nsrc/new\n" {
		t.Errorf("the kept tree differs in %q", got)
	}
	shell(t, repo.Root, "git add .; git commit -qm two")
	committed, err := repo.Commit(t.Context(), "HEAD", Selection{})
	if err != nil || committed.Digest != edited.Digest || committed.Tree != edited.Tree {
		t.Errorf("got %+v, %v; want %+v", committed, err, edited)
	}
	if _, err := repo.Commit(t.Context(), "--all", Selection{}); err == nil || !strings.Contains(err.Error(), "not a commit") {
		t.Errorf("got %v", err)
	}
}

func TestEditsInASubmoduleCount(t *testing.T) {
	repo := checkout(t)
	shell(t, repo.Root, "git init -q sub; cd sub; echo s >s; git add s; git commit -qm s")
	clean := snapshot(t, repo, Selection{}, false)
	shell(t, repo.Root, "echo t >sub/s")
	if edited := snapshot(t, repo, Selection{}, false); edited.Digest == clean.Digest || clean.Keeps(edited) {
		t.Error("the edit was missed")
	}
}

func TestBeforeTheFirstCommitAndOutside(t *testing.T) {
	dir := t.TempDir()
	if _, err := Find(t.Context(), dir); !errors.Is(err, ErrNoRepository) {
		t.Fatalf("got %v", err)
	}
	shell(t, dir, "git init -q; mkdir src; echo a >src/a")
	repo, err := Find(t.Context(), dir+"/src")
	if err != nil || repo.Dir != "src" {
		t.Fatalf("got %+v, %v", repo, err)
	}
	if s := snapshot(t, repo, Selection{}, false); len(s.entries) != 1 || s.Head != "" {
		t.Errorf("got %+v", s)
	}
}
