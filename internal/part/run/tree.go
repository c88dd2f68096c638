package run

import (
	"errors"
	"fmt"
	"strings"

	"github.com/docket/docket/internal/read/worktree"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// TreeOf returns a snapshot as a record states it.
func TreeOf(s *worktree.Snapshot) Tree { return Tree{Digest: s.Digest, Git: s.Tree, Head: s.Head} }

// Selection returns the files that the run's trees cover.
func (c *Checkout) Selection() worktree.Selection {
	return worktree.Selection{Paths: c.Paths, Except: c.Except}
}

// coverage tells the receiver what the sender chose to leave out.
func (c *Checkout) coverage() string {
	var limits string
	if len(c.Paths) > 0 {
		limits += fmt.Sprintf(", as far as %.200q", c.Paths)
	}
	if len(c.Except) > 0 {
		limits += fmt.Sprintf(", leaving out the untracked %.200q", c.Except)
	}
	return limits
}

func (k *Checker) checkout() (repo *worktree.Repo, err error) {
	if k.Dir == "" {
		return nil, worktree.ErrNoRepository
	}
	if k.repo == nil {
		k.repo, err = worktree.Find(k.Context, k.Dir)
	}
	return k.repo, err
}

// snapshot hashes the files of c in a commit or, if rev is "", in the work tree.
func (k *Checker) snapshot(c *Checkout, rev string) (*worktree.Snapshot, error) {
	key := fmt.Sprintf("%q %q %q", rev, c.Paths, c.Except)
	if s, ok := k.trees[key]; ok {
		return s, nil
	}
	repo, err := k.checkout()
	if err != nil {
		return nil, err
	}
	var s *worktree.Snapshot
	if rev == "" {
		s, err = repo.Inspect(k.Context, c.Selection())
	} else {
		s, err = repo.Commit(k.Context, rev, c.Selection())
	}
	if err != nil {
		return nil, err
	}
	if k.trees == nil {
		k.trees = map[string]*worktree.Snapshot{}
	}
	k.trees[key] = s
	return s, nil
}

// RanOn reports whether a run began on exactly the files of a commit.
func (k *Checker) RanOn(r *Run, rev string) (bool, error) {
	if r.Checkout == nil {
		return false, nil
	}
	s, err := k.snapshot(r.Checkout, rev)
	return err == nil && s.Digest == r.Checkout.Before.Digest, err
}

// differences names some files that are not as a run found them, if the
// receiver's repository has the means to tell.
func (k *Checker) differences(c *Checkout, rev string) string {
	s, err := k.snapshot(c, rev)
	if err != nil {
		return ""
	}
	const most = 3
	switch names, err := k.repo.Changed(k.Context, c.Before.Git, s, c.Selection()); {
	case err != nil || len(names) == 0:
		return ""
	case len(names) > most:
		return fmt.Sprintf("; it differs in %.200q and %d more", names[:most], len(names)-most)
	default:
		return fmt.Sprintf("; it differs in %.200q", names)
	}
}

func (k *Checker) bindCommit(r *Run, rev string) verify.Finding {
	if strings.TrimSpace(rev) == "" {
		return verify.Failed("asked for a commit, but named none")
	}
	switch ranOn, err := k.RanOn(r, rev); {
	case err != nil:
		return verify.NotRun("the commit cannot be read: %v", err)
	case !ranOn:
		return verify.Failed("the run began on other files than those of %s (uncommitted edits and untracked files count)%s", rev, k.differences(r.Checkout, rev))
	case r.End.Edited || r.Recorder == Exec && r.End.After == nil:
		return verify.Failed("the run began on %s, but its files did not stay as they were until it ended", rev)
	}
	return verify.Passed("commit %s%s", rev, r.Checkout.coverage())
}

// Standing is the current rung for an end that something else rests on, given a
// way to read its start.
func (k *Checker) Standing(end Link, get func(record.ID) (*record.Record, error)) verify.Currency {
	e, err := ParseEnd(end.ID, end.Record)
	if err != nil {
		return k.standing(nil, err)
	}
	start, err := get(end.Inputs[0])
	if err != nil {
		return k.standing(nil, err)
	}
	r, err := ParseStart(end.Inputs[0], start)
	if err == nil {
		r.End = e
	}
	return k.standing(r, err)
}

func (k *Checker) current(c *verify.Case) verify.Currency { return k.standing(k.run(c)) }

// standing compares the code that a command ran on with the receiver's. Other
// runs are accounts of the past, which no edit outdates.
func (k *Checker) standing(r *Run, err error) verify.Currency {
	switch {
	case err != nil || r.Recorder != Exec:
		return verify.Currency{Status: verify.Unknown, Detail: "there is nothing to consult"}
	case r.Checkout == nil:
		return verify.Currency{Status: verify.Unknown, Detail: "the run recorded no work tree"}
	case r.End.Edited || r.End.After == nil:
		return verify.Currency{Status: verify.Changed, Detail: "files that the command began with did not stay as they were until it ended"}
	}
	before := r.Checkout.Before.Digest
	switch now, err := k.snapshot(r.Checkout, ""); {
	case errors.Is(err, worktree.ErrNoRepository):
		return verify.Currency{Status: verify.Unknown, Detail: "there is no checkout here to compare with"}
	case err != nil:
		// The paths are the sender's, who must not get a pass by making git fail.
		return verify.Currency{Status: verify.Gone, Detail: "the work tree cannot be hashed: " + err.Error()}
	case now.Digest == before || now.Digest == r.End.After.Digest: // which differs only by the files that the command made
		return verify.Currency{Status: verify.Same, Detail: "the work tree is the one that the command ran on" + r.Checkout.coverage()}
	default:
		return verify.Currency{Status: verify.Changed, Then: record.Text("tree " + before.String()), Now: record.Text("tree " + now.Digest.String()),
			Detail: "the work tree is no longer the one that the command ran on" + k.differences(r.Checkout, "")}
	}
}
