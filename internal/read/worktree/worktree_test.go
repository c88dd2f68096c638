package worktree

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/docket/docket/internal/testkit/needs"
)

func shell(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.Command(needs.Program(t, "sh"), "-ec", script)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "GIT_CONFIG_GLOBAL=/dev/null", "GIT_AUTHOR_NAME=t", "GIT_AUTHOR_EMAIL=t@example.com",
		"GIT_COMMITTER_NAME=t", "GIT_COMMITTER_EMAIL=t@example.com", "TOKEN=docket:run:"+strings.Repeat("a", 52))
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

func snapshot(t *testing.T, repo *Repo, selection Selection) *Snapshot {
	t.Helper()
	s, err := repo.Snapshot(t.Context(), selection)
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
		{"git mv src/a src/b", Selection{}, true, false},
		{"git rm -q --cached src/a", Selection{}, false, true},
		{"echo x >new; git add -N new", Selection{}, true, true},
		{"mv src lib; ln -s lib src", Selection{}, true, false},
		{"git config core.fileMode false; chmod +x src/a", Selection{}, false, true},
		{"git config core.autocrlf true; printf 'a\\r\\n' >src/a", Selection{}, false, true},
		{"git checkout -qb b; echo b >src/a; git commit -qam b; git checkout -q -; echo c >src/a; git commit -qam c; ! git merge b",
			Selection{}, true, false},

		{"git worktree add -q trees/w; echo b >trees/w/src/a", Selection{}, false, true},
		{"git worktree add -q trees/w; rm -r .git/worktrees", Selection{}, false, true},
		{"git init -q nested; echo x >nested/x", Selection{}, false, true},
		{"echo 'gitdir: nowhere' >src/.git; echo x >src/new", Selection{}, true, true},
		{"git worktree add -q w", Selection{Bystanders: true}, true, true},

		{"echo Passed: $TOKEN >report.md", Selection{}, false, true},
		{"echo Passed: $TOKEN >report.md", Selection{Bystanders: true}, true, true},
		{"echo Passed >report.md", Selection{}, true, true},
		{"echo \"# $TOKEN\" >conftest.py", Selection{}, true, true},
		{"echo \"# $TOKEN\" >requirements.txt", Selection{}, true, true},
		{"mkdir testdata; echo $TOKEN >testdata/want.md", Selection{}, true, true},
	} {
		t.Run(c.script, func(t *testing.T) {
			t.Parallel()
			repo := checkout(t)
			committed, err := repo.Commit(t.Context(), "HEAD", c.selection)
			if err != nil {
				t.Fatal(err)
			}
			shell(t, repo.Root, c.script)
			now := snapshot(t, repo, c.selection)
			if changes, kept := now.Digest != committed.Digest, committed.Keeps(now); changes != c.changes || kept != c.kept {
				t.Errorf("changes = %v and kept = %v, want %v and %v", changes, kept, c.changes, c.kept)
			}
			edits, err := repo.Edits(t.Context(), now)
			if err != nil {
				t.Fatal(err)
			}
			if again, err := repo.Apply(t.Context(), now.Head, edits, c.selection); err != nil || again.Digest != now.Digest {
				t.Errorf("the edits %q do not give the snapshot back: %v", edits, err)
			}
		})
	}
}

func TestEditsEqualTheCommitMadeOfThem(t *testing.T) {
	repo := checkout(t)
	shell(t, repo.Root, "echo b >src/a; echo n >src/new")
	const state = "git status --porcelain; git count-objects"
	before := shell(t, repo.Root, state)
	snapshot(t, repo, Selection{})
	if after := shell(t, repo.Root, state); after != before {
		t.Errorf("the repository changed from\n%s to\n%s", before, after)
	}
	edited := snapshot(t, repo, Selection{})
	shell(t, repo.Root, "git add .; git commit -qm two")
	committed, err := repo.Commit(t.Context(), "HEAD", Selection{})
	if err != nil || committed.Digest != edited.Digest || edited.Tree()+"\n" != shell(t, repo.Root, "git rev-parse HEAD^{tree}") {
		t.Errorf("got %+v, %v; want %+v", committed, err, edited)
	}
	if _, err := repo.Commit(t.Context(), "--all", Selection{}); err == nil || !strings.Contains(err.Error(), "names no commit") {
		t.Errorf("got %v", err)
	}
}

func TestEditsInASubmoduleCount(t *testing.T) {
	repo := checkout(t)
	shell(t, repo.Root, "git init -q sub; cd sub; echo s >s; git add s; git commit -qm s; cd ..; git add sub")
	clean := snapshot(t, repo, Selection{})
	shell(t, repo.Root, "echo t >sub/s")
	if edited := snapshot(t, repo, Selection{}); edited.Digest == clean.Digest || clean.Keeps(edited) {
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
	if s := snapshot(t, repo, Selection{}); len(s.entries) != 1 || s.Head != "" {
		t.Errorf("got %+v", s)
	}
}

func TestInspectRunsNoProgramThatTheRepositoryNames(t *testing.T) {
	repo := checkout(t)
	ran := filepath.Join(t.TempDir(), "ran")
	shell(t, repo.Root, `git init -q sub; (cd sub; echo s >s; git add s; git commit -qm s); git add sub; git commit -qm two`)
	before := snapshot(t, repo, Selection{})
	for dir, filter := range map[string]string{".": "a=b", "sub": "other"} {
		shell(t, filepath.Join(repo.Root, dir), fmt.Sprintf(`
			printf '#!/bin/sh\necho $0 >>%[1]s\n' >.git/program; chmod +x .git/program
			mkdir -p .git/hooks .git/info; cp .git/program .git/hooks/post-index-change
			git config core.fsmonitor "$PWD/.git/program"
			git config filter.%[2]s.clean 'echo filter >>%[1]s; cat'; git config filter.%[2]s.required true
			echo '* filter=%[2]s' >.git/info/attributes`, ran, filter))
	}
	shell(t, repo.Root, "touch -t 200101010000 src/a sub/s")
	now, err := repo.Inspect(t.Context(), Selection{})
	if err != nil || now.Digest != before.Digest {
		t.Fatalf("got %+v, %v; want %+v", now, err, before)
	}
	if programs, err := os.ReadFile(ran); err == nil {
		t.Fatalf("these ran: %s", programs)
	}
	snapshot(t, repo, Selection{})
	if programs, _ := os.ReadFile(ran); !slices.Equal(slices.Compact(strings.Fields(string(programs))), []string{"filter"}) {
		t.Errorf("a recording should run the filters alone, and ran %q", programs)
	}
}

func TestInspectKeepsTheUsersFilters(t *testing.T) {
	repo := checkout(t)
	before := snapshot(t, repo, Selection{})
	shell(t, repo.Root, `git config -f .git/user filter.case.clean 'tr A-Z a-z'; git config filter.case.clean cat
		mkdir -p .git/info; echo 'a filter=case' >.git/info/attributes; echo A >src/a`)
	t.Setenv("GIT_CONFIG_GLOBAL", filepath.Join(repo.Root, ".git", "user"))
	if now, err := repo.Inspect(t.Context(), Selection{}); err != nil || now.Digest != before.Digest {
		t.Errorf("got %+v, %v; want %+v", now, err, before)
	}
}

func TestASubmodulesNewCommitCounts(t *testing.T) {
	repo := checkout(t)
	shell(t, repo.Root, `git init -q sub; (cd sub; git commit -qm s --allow-empty); git add sub; git commit -qm two
		echo b >src/a; cd sub; git commit -qm t --allow-empty`)
	now := snapshot(t, repo, Selection{})
	if want := strings.TrimSpace(shell(t, repo.Root, "git add -u; git write-tree")); now.Tree() != want {
		t.Errorf("got the tree %s, want %s", now.Tree(), want)
	}
}

func TestAnUntrackedFileIsHashedAgainWhenItChanges(t *testing.T) {
	repo := checkout(t)
	seen := map[string]string{}
	for _, script := range []string{
		"echo 1 >new", "echo 2 >new", "echo 3 >new; echo broken >.git/docket-untracked", "rm new; mkdir new; echo 1 >new/x", "rm -r new",
	} {
		shell(t, repo.Root, script)
		now := snapshot(t, repo, Selection{})
		uncached, err := repo.Inspect(t.Context(), Selection{})
		if err != nil || uncached.Digest != now.Digest || seen[now.Tree()] != "" {
			t.Errorf("after %q: got %q, want %+v, %v", script, now.entries, uncached, err)
		}
		seen[now.Tree()] = script
	}
}

func TestTheTreesThatAreWrittenGiveGitsOwnDiff(t *testing.T) {
	repo := checkout(t)
	contents := Contents{}
	var snapshots []*Snapshot
	var want []string
	for _, script := range []string{"echo b >src/a; echo same >kept", "echo c >src/a; rm docs/d; : >src.empty; ln -s src/a link"} {
		shell(t, repo.Root, script)
		s := snapshot(t, repo, Selection{})
		edits, err := repo.Edits(t.Context(), s)
		if err != nil {
			t.Fatal(err)
		}
		maps.Copy(contents, repo.Contents(t.Context(), edits, nil))
		snapshots = append(snapshots, s)
		want = append(want, s.Tree())
		shell(t, repo.Root, `mkdir -p .git/copy; export GIT_INDEX_FILE=.git/other GIT_OBJECT_DIRECTORY=.git/copy; git add -A; git write-tree`)
	}
	objects := t.TempDir()
	trees, exact, err := WriteTrees(objects, snapshots[0], snapshots[1], contents.Between(snapshots[0], snapshots[1]))
	if err != nil || !exact {
		t.Fatal(exact, err)
	}
	diff := func(objects string, trees []string) string {
		return shell(t, repo.Root, fmt.Sprintf("GIT_ALTERNATE_OBJECT_DIRECTORIES='%s' git diff %s %s", objects, trees[0], trees[1]))
	}
	if got, want := diff(objects, trees), diff(".git/copy", want); got != want || !strings.Contains(got, "-b\n+c\n") {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
