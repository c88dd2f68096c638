package exchange

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/lockedfile"

	"github.com/docket/docket/internal/read/git"
	"github.com/docket/docket/internal/read/source"
)

// A scratch is a bare repository that lasts for one sync. So no parcel outlives an
// eviction on this machine, and a push that fails leaves nothing behind. It has a fixed
// place, where the next sync or eviction finds one that a killed sync has left.
type scratch struct {
	git    git.Runner
	dir    string
	unlock func()
}

func scratchDir(repo source.Repo) string { return filepath.Join(repo.CommonDir, "docket-sync") }

// lockScratch waits until no other sync uses the place, and removes every parcel in the clone.
func lockScratch(ctx context.Context, repo source.Repo) (*scratch, error) {
	s := &scratch{dir: scratchDir(repo)}
	var err error
	if s.unlock, err = lockedfile.MutexAt(s.dir + ".lock").Lock(); err != nil {
		return nil, err
	}
	if err := errors.Join(os.RemoveAll(s.dir), removeKeptParcels(ctx, repo)); err != nil {
		s.unlock()
		return nil, err
	}
	return s, nil
}

func (s *scratch) remove() error {
	defer s.unlock()
	return os.RemoveAll(s.dir)
}

// ForgetParcels removes the parcels that a clone holds: those of a sync that was
// killed, and those that the first release kept among its objects.
func ForgetParcels(ctx context.Context, repo source.Repo) error {
	if repo.Root == "" {
		return nil
	}
	if _, err := os.Stat(scratchDir(repo)); errors.Is(err, fs.ErrNotExist) {
		return removeKeptParcels(ctx, repo)
	}
	s, err := lockScratch(ctx, repo)
	if err != nil {
		return err
	}
	return s.remove()
}

func newScratch(ctx context.Context, repo source.Repo) (*scratch, error) {
	s, err := lockScratch(ctx, repo)
	if err != nil {
		return nil, err
	}
	if err := s.create(ctx, git.Runner{Dir: repo.Root}); err != nil {
		return nil, errors.Join(err, s.remove())
	}
	return s, nil
}

// reachesRemotes matches the settings that say where a remote is, and how to log in to it.
var reachesRemotes = regexp.MustCompile(`^(remote\..*\.(url|pushurl|proxy|proxyauthmethod|uploadpack|receivepack|vcs)|` +
	`(url|http|credential|protocol|ssh)\..*|core\.(sshcommand|askpass|gitproxy))(\n|$)`)

// create makes the repository, and lends it the user's ways of reaching remotes.
func (s *scratch) create(ctx context.Context, user git.Runner) error {
	format, err := user.Output(ctx, "rev-parse", "--show-object-format")
	if err != nil {
		return err
	}
	if _, err := user.Output(ctx, "init", "--quiet", "--bare", "--template=", "--object-format="+format, "--", s.dir); err != nil {
		return err
	}
	// It runs in the user's folder, which a remote's path may be relative to.
	s.git = git.Runner{Dir: user.Dir, Network: true}.WithEnv("GIT_DIR=" + s.dir)
	wanted, err := user.List(ctx, "config", "--list", "-z")
	if err != nil {
		return err
	}
	inherited, err := s.git.List(ctx, "config", "--list", "-z")
	if err != nil {
		return err
	}
	for _, setting := range wanted {
		if i := slices.Index(inherited, setting); i >= 0 {
			inherited = slices.Delete(inherited, i, i+1) // twice would be two headers, or two URLs
		} else if reachesRemotes.MatchString(setting) {
			key, value, hasValue := strings.Cut(setting, "\n")
			if !hasValue {
				value = "true"
			}
			s.git = s.git.WithSetting(key, value)
		}
	}
	return nil
}

// removeKeptParcels removes the copies of remotes' parcels that the first release kept
// under refs/docket/remotes, with those of its failed pushes. Nothing else is removed.
func removeKeptParcels(ctx context.Context, repo source.Repo) error {
	user := git.Runner{Dir: repo.Root}
	deletions, err := user.Output(ctx, "for-each-ref", "--format=delete %(refname)", "refs/docket/remotes")
	if deletions == "" || err != nil {
		return err
	}
	blobs, err := keptParcels(ctx, user)
	if err != nil {
		return err
	}
	if _, err := user.WithInput(strings.NewReader(deletions+"\n")).Output(ctx, "update-ref", "--stdin"); err != nil {
		return err
	}
	if err := removeLoose(repo, blobs); err != nil || len(blobs) == 0 {
		return err
	}
	left, err := user.WithInput(strings.NewReader(strings.Join(blobs, "\n")+"\n")).Output(ctx, "cat-file", "--batch-check")
	if !strings.Contains(left, " blob ") {
		return err
	}
	// This takes unreachable objects out of packs, and deletes none.
	if _, err := user.Output(ctx, "repack", "--quiet", "-A", "-d", "-l"); err != nil {
		return err
	}
	return removeLoose(repo, blobs)
}

// keptParcels returns the files of Docket's commits that no ref of the user's leads to.
func keptParcels(ctx context.Context, user git.Runner) (blobs []string, _ error) {
	// A fault elsewhere in the repository makes fsck fail, and is no reason to stop.
	var dangling strings.Builder
	_ = user.Stream(ctx, func(out io.Reader) error {
		listed, err := io.ReadAll(out)
		for line := range strings.Lines(string(listed)) {
			if id, ok := strings.CutPrefix(line, "dangling commit "); ok {
				dangling.WriteString(id)
			}
		}
		return err
	}, "fsck", "--connectivity-only", "--no-progress")
	listed, err := user.WithInput(strings.NewReader(dangling.String())).Output(ctx, "rev-list", "--objects",
		"--committer=^Docket <docket@invalid>", "--stdin", "--glob=refs/docket/remotes", "--not", "--exclude=refs/docket/remotes/*", "--all")
	for line := range strings.SplitSeq(listed, "\n") {
		if id, path, _ := strings.Cut(line, " "); path == "parcel" {
			blobs = append(blobs, id)
		}
	}
	return blobs, err
}

func removeLoose(repo source.Repo, ids []string) error {
	for _, id := range ids {
		if err := os.RemoveAll(filepath.Join(repo.CommonDir, "objects", id[:2], id[2:])); err != nil {
			return err
		}
	}
	return nil
}
