package exchange

import (
	"bufio"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/docket/docket/internal/read/git"
)

// gitRef is where a remote keeps parcels: a line of commits, each with one file.
const gitRef = "refs/docket/parcels"

// A GitRemote is a [Peer] whose marks are commits. It touches no branch, tag,
// index or work tree, here or there.
type GitRemote struct {
	// Dir is in the repository whose remotes and credentials are used.
	Dir string
	// Remote is the name of one of its remotes, a URL or a path.
	Remote string

	tip Mark // "" if the remote has no parcels
}

// Name implements [Peer]. It does not repeat a URL, which may hold a password.
func (g *GitRemote) Name() string { return fmt.Sprintf("git:%.8x", sha256.Sum256([]byte(g.Remote))) }

// mirror is the local copy of gitRef.
func (g *GitRemote) mirror() string {
	return "refs/docket/remotes/" + strings.TrimPrefix(g.Name(), "git:") + "/parcels"
}

// Close implements [Peer].
func (g *GitRemote) Close() error { return nil }

// Open implements [Peer].
func (g *GitRemote) Open(ctx context.Context, _ Mark) (Mark, error) {
	// The refspec is a pattern, because fetching a name that the remote lacks is an error.
	_, err := g.git().Output(ctx, "fetch", "--quiet", "--prune", "--no-prune-tags", "--no-tags", "--refmap=", "--no-write-fetch-head",
		"--no-recurse-submodules", "--no-auto-gc", "--", g.Remote, "+"+gitRef+"*:"+g.mirror()+"*")
	if err != nil {
		return "", err
	}
	tip, err := g.git().Output(ctx, "for-each-ref", "--format=%(objectname)", g.mirror())
	g.tip = Mark(tip)
	return g.tip, err
}

// Knows implements [Peer].
func (g *GitRemote) Knows(ctx context.Context, mark Mark) (bool, error) {
	if mark == g.tip || mark == "" || g.tip == "" {
		return mark == g.tip || mark == "", nil
	}
	known, _ := g.git().Reaches(ctx, string(g.tip), string(mark)) // it fails if the repository lacks the mark
	return known, ctx.Err()
}

// Since implements [Peer].
func (g *GitRemote) Since(ctx context.Context, mark Mark) Parcels {
	return failing(func(yield func(*Parcel) bool) error {
		if g.tip == mark {
			return nil
		}
		commits, err := g.git().Output(ctx, "rev-list", "--reverse", strings.TrimPrefix(string(mark+".."+g.tip), ".."), "--")
		if err != nil {
			return err
		}
		var files []string
		for commit := range strings.FieldsSeq(commits) {
			files = append(files, commit+":parcel")
		}
		return g.git().ReadObjects(ctx, files, MaxParcel, func(i int, kind string, content []byte) error {
			if kind != "blob" {
				return fmt.Errorf("%s of %s is not a parcel: it is %s", files[i], gitRef, kind)
			}
			parcel, err := ParseParcel(content)
			if err != nil {
				return fmt.Errorf("%s of %s: %w", files[i], gitRef, err)
			}
			if !yield(parcel) {
				return errors.New("no more parcels are wanted") // it ends git, and failing drops it
			}
			return nil
		})
	})
}

// Add implements [Peer].
func (g *GitRemote) Add(ctx context.Context, parcels Parcels) (Mark, *Tally, error) {
	tip, err := g.publish(ctx, g.tip, parcels)
	return tip, nil, err
}

// Replace implements [archive].
func (g *GitRemote) Replace(ctx context.Context, parcels Parcels) (Mark, error) {
	return g.publish(ctx, "", parcels)
}

// publish moves the remote's ref to new commits on a parent, if it is still where
// Open saw it.
func (g *GitRemote) publish(ctx context.Context, parent Mark, parcels Parcels) (Mark, error) {
	seen := g.tip
	tip, err := g.commit(ctx, parent, parcels)
	if err != nil || tip == "" {
		return seen, err
	}
	// A pre-push hook is about code, and may itself sync.
	_, err = g.git().Output(ctx, "push", "--quiet", "--no-verify", "--no-follow-tags", "--recurse-submodules=no",
		"--force-with-lease="+gitRef+":"+string(seen), "--", g.Remote, tip+":"+gitRef)
	if err != nil {
		if now, again := g.Open(ctx, ""); again == nil && now != seen {
			err = errOvertaken
		}
		return "", err
	}
	_, err = g.git().Output(ctx, "update-ref", g.mirror(), tip)
	return Mark(tip), err
}

// commit stores a commit for each parcel, and returns the last, or "" for none.
func (g *GitRemote) commit(ctx context.Context, parent Mark, parcels Parcels) (string, error) {
	script, w := io.Pipe()
	written := make(chan error, 1)
	go func() {
		written <- errors.Join(writeCommits(w, parent, parcels), w.Close())
	}()
	tip, err := g.git().WithInput(script).Output(ctx, "fast-import", "--quiet", "--done")
	script.Close()
	if failed := <-written; failed != nil && !errors.Is(failed, io.ErrClosedPipe) {
		return "", failed
	}
	return tip, err
}

// writeCommits writes a script for git fast-import that prints the last commit.
func writeCommits(script io.Writer, parent Mark, parcels Parcels) error {
	const scratch = "refs/docket/scratch" // reset at the end, so it is never written
	w := bufio.NewWriter(script)
	printLast := ""
	if parent != "" {
		fmt.Fprintf(w, "reset %s\nfrom %s\n", scratch, parent)
	}
	for data, err := range Encoded(parcels) {
		if err != nil {
			fmt.Fprint(w, "reset "+scratch+"\ndone\n")
			return errors.Join(err, w.Flush())
		}
		const message = "Add signed batches\n"
		fmt.Fprintf(w, "commit %s\nmark :1\ncommitter Docket <docket@invalid> %d +0000\ndata %d\n%sM 100644 inline parcel\ndata %d\n%s\n",
			scratch, time.Now().Unix(), len(message), message, len(data), data)
		printLast = "get-mark :1\n"
	}
	fmt.Fprint(w, printLast+"reset "+scratch+"\ndone\n")
	return w.Flush()
}

func (g *GitRemote) git() git.Runner { return git.Runner{Dir: g.Dir, Network: true} }
