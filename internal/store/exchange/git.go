package exchange

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"strings"
	"time"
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
	// A pattern, since a name that the remote lacks would be an error.
	_, err := g.git(ctx, "fetch", "--quiet", "--prune", "--no-prune-tags", "--no-tags", "--refmap=", "--no-write-fetch-head",
		"--no-recurse-submodules", "--no-auto-gc", "--", g.Remote, "+"+gitRef+"*:"+g.mirror()+"*")
	if err != nil {
		return "", err
	}
	tip, err := g.git(ctx, "for-each-ref", "--format=%(objectname)", g.mirror())
	g.tip = Mark(tip)
	return g.tip, err
}

// Knows implements [Peer].
func (g *GitRemote) Knows(ctx context.Context, mark Mark) (bool, error) {
	if mark == g.tip || mark == "" || g.tip == "" {
		return mark == g.tip || mark == "", nil
	}
	_, err := g.git(ctx, "merge-base", "--is-ancestor", "--end-of-options", string(mark), string(g.tip))
	return err == nil, ctx.Err()
}

// Since implements [Peer].
func (g *GitRemote) Since(ctx context.Context, mark Mark) Parcels {
	return failing(func(yield func(*Parcel) bool) error {
		if g.tip == mark {
			return nil
		}
		commits, err := g.git(ctx, "rev-list", "--reverse", strings.TrimPrefix(string(mark+".."+g.tip), ".."), "--")
		if err != nil {
			return err
		}
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		cat := g.command(ctx, "cat-file", "--batch=%(objectsize)")
		cat.Stdin = strings.NewReader(strings.ReplaceAll(commits+"\n", "\n", ":parcel\n"))
		out, err := cat.StdoutPipe()
		if err == nil {
			err = cat.Start()
		}
		if err != nil {
			return err
		}
		defer func() { cancel(); _ = cat.Wait() }() // a failure shows as output that is cut short
		blobs := bufio.NewReader(out)
		for commit := range strings.FieldsSeq(commits) {
			parcel, err := readBlob(blobs)
			if err != nil {
				return fmt.Errorf("commit %s of %s: %w", commit, gitRef, err)
			}
			if !yield(parcel) {
				break
			}
		}
		return nil
	})
}

func readBlob(r *bufio.Reader) (*Parcel, error) {
	line, err := r.ReadString('\n')
	if err != nil {
		return nil, err
	}
	size, err := strconv.Atoi(strings.TrimSpace(line))
	if err != nil || size > MaxParcel {
		return nil, fmt.Errorf("it holds no parcel of at most %d bytes", MaxParcel)
	}
	data := make([]byte, size+1) // and a newline
	if _, err := io.ReadFull(r, data); err != nil {
		return nil, err
	}
	return ParseParcel(data[:size])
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
	_, err = g.git(ctx, "push", "--quiet", "--no-verify", "--no-follow-tags", "--recurse-submodules=no",
		"--force-with-lease="+gitRef+":"+string(seen), "--", g.Remote, tip+":"+gitRef)
	if err != nil {
		if now, again := g.Open(ctx, ""); again == nil && now != seen {
			err = errOvertaken
		}
		return "", err
	}
	_, err = g.git(ctx, "update-ref", g.mirror(), tip)
	return Mark(tip), err
}

// commit stores a commit for each parcel, and returns the last, or "" for none.
func (g *GitRemote) commit(ctx context.Context, parent Mark, parcels Parcels) (string, error) {
	script, w := io.Pipe()
	written := make(chan error, 1)
	go func() {
		written <- errors.Join(writeCommits(w, parent, parcels), w.Close())
	}()
	importer := g.command(ctx, "fast-import", "--quiet", "--done")
	importer.Stdin = script
	tip, err := output(importer)
	script.Close()
	if failed := <-written; failed != nil && !errors.Is(failed, io.ErrClosedPipe) {
		return "", failed
	}
	return tip, err
}

// writeCommits writes a script for git fast-import that prints the last commit.
func writeCommits(script io.Writer, parent Mark, parcels Parcels) error {
	const scratch = "refs/docket/scratch" // reset at the end, so it is never written
	w, last := bufio.NewWriter(script), ""
	if parent != "" {
		fmt.Fprintf(w, "reset %s\nfrom %s\n", scratch, parent)
	}
	for parcel, err := range parcels {
		var data []byte
		if err == nil {
			data, err = parcel.Encode()
		}
		if err != nil {
			fmt.Fprint(w, "reset "+scratch+"\ndone\n")
			return errors.Join(err, w.Flush())
		}
		const message = "Add signed batches\n"
		fmt.Fprintf(w, "commit %s\nmark :1\ncommitter Docket <docket@invalid> %d +0000\ndata %d\n%sM 100644 inline parcel\ndata %d\n%s\n",
			scratch, time.Now().Unix(), len(message), message, len(data), data)
		last = "get-mark :1\n"
	}
	fmt.Fprint(w, last+"reset "+scratch+"\ndone\n")
	return w.Flush()
}

func (g *GitRemote) command(ctx context.Context, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, "git", args...)
	command.Dir, command.WaitDelay = g.Dir, time.Second
	return command
}

func (g *GitRemote) git(ctx context.Context, args ...string) (string, error) {
	out, err := output(g.command(ctx, args...))
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	return out, err
}

// output runs git, and makes an error of what it says if it fails.
func output(command *exec.Cmd) (string, error) {
	out, err := command.Output()
	if errors.Is(err, exec.ErrWaitDelay) {
		err = nil // an ssh master or a credential cache outlives it
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("git %s: %.600s", command.Args[1], bytes.Join(bytes.Fields(exit.Stderr), []byte(" ")))
	}
	return string(bytes.TrimSpace(out)), err
}
