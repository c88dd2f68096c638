package scope

import (
	"bytes"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/docket/docket/internal/part/scope/gitrepo"
	"github.com/docket/docket/internal/part/scope/patch"
	"github.com/docket/docket/internal/part/scope/sensor"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

var errNoCheckout = errors.New("there is no checkout here")

func (k *Checker) checkout() (repo *gitrepo.Repo, err error) {
	if k.repo == nil && k.Dir != "" {
		k.repo, _ = gitrepo.Open(k.Context, k.Dir)
	}
	if k.repo == nil {
		return nil, errNoCheckout
	}
	return k.repo, nil
}

// withObjects calls compare if the receiver's checkout has the objects.
func (k *Checker) withObjects(ids []string, compare func(*gitrepo.Objects) verify.Finding) verify.Finding {
	repo, err := k.checkout()
	if err != nil {
		return verify.NotRun("%v to hold it against", err)
	}
	objects, err := repo.Objects()
	if err != nil {
		return verify.NotRun("%v", err)
	}
	defer objects.Close()
	if has, _ := objects.Has(k.Context, ids...); !has {
		return verify.NotRun("the checkout lacks %s", strings.Join(ids, " or "))
	}
	return compare(objects)
}

func independent(detail string) verify.Finding {
	return verify.Finding{Status: verify.Pass, Detail: "independent: " + detail, Independent: true}
}

func (k *Checker) anchorsOf(c *verify.Case) verify.Finding {
	if _, done := k.anchors[c.ID]; !done {
		k.anchors[c.ID] = k.anchorsFromGit(c)
	}
	return k.anchors[c.ID]
}

// anchorsFromGit makes the anchors again, since an author who chose them freely
// could make any work look in scope.
func (k *Checker) anchorsFromGit(c *verify.Case) verify.Finding {
	s, err := parseDeclaration(entryOfCase(c), c.Record)
	if err != nil || k.lanes[c.ID] == nil {
		return verify.NotRun("its anchors cannot be read")
	}
	return k.withObjects([]string{s.AnchoredAt}, func(objects *gitrepo.Objects) verify.Finding {
		listing, err := objects.List(k.Context, s.AnchoredAt, sensor.MaxFile)
		if err != nil {
			return verify.NotRun("%v", err)
		}
		anchors, err := s.takeAnchors(k.Context, listing)
		if errors.Is(err, sensor.ErrEmptyLane) || errors.Is(err, sensor.ErrNoBackground) {
			return verify.Failed("commit %s gives no anchors for this scope", short(s.AnchoredAt))
		} else if err != nil {
			return verify.NotRun("%v", err)
		}
		want, errWant := encodeAnchors(anchors)
		have, errHave := unseal(recordsOf(c.Inputs))
		if errWant != nil || errHave != nil || !bytes.Equal(want, have) {
			return verify.Failed("the sealed anchors are not those of commit %s", short(s.AnchoredAt))
		}
		return independent("the sealed anchors are those of commit " + short(s.AnchoredAt))
	})
}

func (k *Checker) diffFromGit(c *verify.Case) verify.Finding {
	r, err := k.open(c)
	if err != nil {
		return verify.NotRun("its sealed diff cannot be read")
	}
	return k.withObjects(r.objects(), func(objects *gitrepo.Objects) verify.Finding {
		// A failure outranks a skip, so that a missing object cannot hide a lie.
		findings := []verify.Finding{k.sameDiff(objects, r), k.sameUnit(objects, r), k.anchorsOf(c.Inputs[0])}
		for _, status := range []verify.Status{verify.Fail, verify.Skipped} {
			if i := slices.IndexFunc(findings, func(f verify.Finding) bool { return f.Status == status }); i >= 0 {
				return findings[i]
			}
		}
		return independent("git gives the sealed diff for " + short(r.Unit()) + ", and the scope's anchors")
	})
}

func (k *Checker) sameDiff(objects *gitrepo.Objects, r redone) verify.Finding {
	diff, err := objects.Diff(k.Context, r.objects()...)
	switch {
	case err != nil && !errors.Is(err, gitrepo.ErrTooLarge):
		return verify.NotRun("%v", err)
	case bytes.Equal(diff, r.diff):
		return verify.Passed("the same bytes")
	}
	// Another version of git may lay out the same change differently.
	if outcome, err := r.judge(diff); err == nil && outcome.Verdict == r.Verdict && maps.Equal(netChange(diff), netChange(r.diff)) {
		return verify.NotRun("this git lays out the same change in another diff than the sealed one, with the same verdict")
	}
	return verify.Failed("the sealed diff is not that of %s", short(r.Unit()))
}

// netChange counts how many more of each line a diff leaves than it found, and
// holds an entry for each path that it touches.
func netChange(diff []byte) map[edit]int {
	files, _ := patch.Parse(string(diff))
	net := map[edit]int{}
	for i := range files {
		for _, path := range files[i].Paths() {
			net[edit{path: path, op: patch.Context}] = 1
		}
		for _, line := range files[i].Lines {
			switch key := (edit{path: files[i].Path(), text: line.Text}); line.Op {
			case patch.Added:
				net[key]++
			case patch.Removed:
				net[key]--
			}
		}
	}
	maps.DeleteFunc(net, func(_ edit, n int) bool { return n == 0 })
	return net
}

// sameUnit checks what the placement says of its commit or run, and that the
// commit came after the scope.
func (k *Checker) sameUnit(objects *gitrepo.Objects, r redone) verify.Finding {
	if r.Run != "" {
		token, _ := record.ParseToken(r.Run)
		var run Run
		err := k.Own(func(v *ledger.View, _ Trust) (err error) {
			run, err = k.Runs.Find(v, token)
			return err
		})
		switch {
		case err != nil:
			return verify.NotRun("git gives the sealed diff for its trees, but the run cannot be read: %v", err)
		case run.Token == record.Token{}:
			return verify.NotRun("git gives the sealed diff for its trees, but there is no ledger to show that they are the run's")
		case !slices.Equal(r.Trees, []string{run.Before, run.After}):
			return verify.Failed("the run began or ended with other trees than those that were placed")
		case run.Partial:
			return verify.Failed("the run watched only some paths, so its trees may lack some of its work")
		}
		return verify.Passed("the same trees")
	}
	base := r.version.Base
	commits, err := objects.Commits(k.Context, []string{r.Commit, base})
	if err != nil {
		return verify.NotRun("%v", err)
	}
	if c, ok := commits[r.Commit]; !ok || !slices.Equal(c.Parents, r.Parents) || recordedMessage(c.Message) != r.Message {
		return verify.Failed("%s is not a commit with the recorded parents and message", short(r.Commit))
	}
	switch earlier, err := k.repo.Reaches(k.Context, base, r.Commit); {
	case err != nil:
		return verify.NotRun("the commit cannot be shown to follow the scope's base: %v", err)
	case earlier:
		return verify.Failed("the commit existed before the scope that it was placed in")
	}
	return verify.Passed("the same commit")
}
