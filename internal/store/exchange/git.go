package exchange

import (
	"bufio"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/docket/docket/internal/read/git"
	"github.com/docket/docket/internal/read/source"
)

// gitRef is where a remote keeps parcels: a line of commits, each with one parcel.
const gitRef = "refs/docket/parcels"

// maxPiece is the most bytes in one file of a commit. GitHub warns of a file over
// 50 MiB, and refuses one over 100 MiB.
const maxPiece = 32 << 20

// pieceNames are the files that a parcel is cut into, as many as it needs.
var pieceNames = [MaxParcel/maxPiece + 1]string{"parcel", "parcel.1", "parcel.2", "parcel.3", "parcel.4", "parcel.5", "parcel.6"}

// A GitRemote is a [Peer] whose marks are commits. It touches no branch, tag, index or
// work tree, here or there. Parcels pass through a [scratch] repository, and never
// enter the user's own.
type GitRemote struct {
	// Repo is the repository whose remotes and credentials are used.
	Repo source.Repo
	// Remote is the name of one of its remotes, a URL or a path.
	Remote string

	scratch *scratch
	tip     Mark     // "" if the remote has no parcels
	commits []string // those that were fetched, from the tip back
	whole   bool     // they reach the first
}

// Name implements [Peer]. It does not repeat a URL, which may hold a password.
func (g *GitRemote) Name() string { return fmt.Sprintf("git:%.8x", sha256.Sum256([]byte(g.Remote))) }

// Close implements [Peer].
func (g *GitRemote) Close() error {
	if g.scratch == nil {
		return nil
	}
	defer func() { g.scratch = nil }()
	return g.scratch.remove()
}

// Open implements [Peer]. It fetches nothing yet.
func (g *GitRemote) Open(ctx context.Context, _ Mark) (_ Mark, err error) {
	if g.scratch == nil {
		if g.scratch, err = newScratch(ctx, g.Repo); err != nil {
			return "", err
		}
	}
	g.commits, g.whole = nil, false
	g.tip, err = g.remoteTip(ctx)
	return g.tip, err
}

func (g *GitRemote) remoteTip(ctx context.Context) (Mark, error) {
	listed, err := g.git().Output(ctx, "ls-remote", "--", g.Remote, gitRef)
	for line := range strings.Lines(listed) {
		if id, name, _ := strings.Cut(strings.TrimSpace(line), "\t"); name == gitRef && git.IsID(id) {
			return Mark(id), err
		}
	}
	return "", err
}

// fetchBackTo fetches the commits from the tip back to a mark, or all if it is not among
// them. It asks for more each time, so the cost is in proportion to what is new.
func (g *GitRemote) fetchBackTo(ctx context.Context, mark Mark) error {
	const everything = 1<<31 - 1 // as git's manual gives it
	for g.tip != "" && !g.whole && !slices.Contains(g.commits, string(mark)) {
		depth := max(4, 8*len(g.commits))
		switch mark {
		case g.tip:
			depth = 1
		case "":
			depth = everything
		}
		_, err := g.git().Output(ctx, "fetch", "--quiet", "--no-tags", "--no-auto-gc", fmt.Sprint("--depth=", depth),
			"--", g.Remote, "+"+gitRef+":"+gitRef)
		if err != nil {
			return err
		}
		listed, err := g.git().Output(ctx, "rev-list", "--first-parent", gitRef, "--")
		if err != nil {
			return err
		}
		g.commits = strings.Fields(listed)
		if len(g.commits) == 0 || Mark(g.commits[0]) != g.tip {
			return errOvertaken
		}
		g.whole = len(g.commits) < depth
	}
	return nil
}

// Knows implements [Peer].
func (g *GitRemote) Knows(ctx context.Context, mark Mark) (bool, error) {
	if mark == g.tip || mark == "" {
		return true, nil
	}
	err := g.fetchBackTo(ctx, mark)
	return slices.Contains(g.commits, string(mark)), err
}

// Since implements [Peer].
func (g *GitRemote) Since(ctx context.Context, mark Mark) Parcels {
	return failing(func(yield func(*Parcel) bool) error {
		if g.tip == mark {
			return nil
		}
		if err := g.fetchBackTo(ctx, mark); err != nil {
			return err
		}
		newer := g.commits
		if i := slices.Index(newer, string(mark)); i >= 0 {
			newer = newer[:i]
		}
		var files []string
		for _, commit := range slices.Backward(newer) {
			for _, name := range pieceNames {
				files = append(files, commit+":"+name)
			}
		}
		var data []byte
		return g.git().ReadObjects(ctx, files, MaxParcel, func(i int, kind string, content []byte) error {
			piece := i % len(pieceNames)
			if kind != "blob" && (piece == 0 || kind != "missing") {
				return fmt.Errorf("%s of %s is not a parcel: it is %s", files[i], gitRef, kind)
			}
			if data = append(data, content...); len(data) > len(pieceNames)*maxPiece {
				return fmt.Errorf("%s of %s is over a parcel's limit of %d bytes", files[i], gitRef, MaxParcel)
			}
			if piece < len(pieceNames)-1 {
				return nil
			}
			parcel, err := ParseParcel(data)
			if err != nil {
				return fmt.Errorf("%s of %s: %w", files[i-piece], gitRef, err)
			}
			data = data[:0]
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
	next, stop := iter.Pull2(parcels)
	defer stop()
	first, err, found := next()
	if err != nil || !found { // with nothing to add, nothing need be fetched
		return g.tip, err
	}
	if parent != "" {
		if err := g.fetchBackTo(ctx, parent); err != nil {
			return "", err
		}
	}
	tip, err := g.commit(ctx, parent, func(yield func(*Parcel, error) bool) {
		for parcel, err, more := first, error(nil), true; more && yield(parcel, err); {
			parcel, err, more = next()
		}
	})
	if err != nil {
		return "", err
	}
	_, err = g.git().Output(ctx, "push", "--quiet", "--force-with-lease="+gitRef+":"+string(g.tip), "--", g.Remote, tip+":"+gitRef)
	if err != nil {
		if now, again := g.remoteTip(ctx); again == nil && now != g.tip {
			err = errOvertaken
		}
		return "", err
	}
	return Mark(tip), nil
}

// commit stores a commit for each parcel, and returns the last.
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
	const ref = "refs/docket/outgoing"
	w := bufio.NewWriter(script)
	if parent != "" {
		fmt.Fprintf(w, "reset %s\nfrom %s\n", ref, parent)
	}
	for data, err := range Encoded(parcels) {
		if err != nil {
			fmt.Fprint(w, "reset "+ref+"\ndone\n")
			return errors.Join(err, w.Flush())
		}
		const message = "Add signed batches\n"
		fmt.Fprintf(w, "commit %s\nmark :1\ncommitter Docket <docket@invalid> %d +0000\ndata %d\n%sdeleteall\n",
			ref, time.Now().Unix(), len(message), message)
		for i, piece := range slices.Collect(slices.Chunk(data, maxPiece)) {
			fmt.Fprintf(w, "M 100644 inline %s\ndata %d\n%s\n", pieceNames[i], len(piece), piece)
		}
	}
	fmt.Fprint(w, "get-mark :1\nreset "+ref+"\ndone\n")
	return w.Flush()
}

func (g *GitRemote) git() git.Runner { return g.scratch.git }
