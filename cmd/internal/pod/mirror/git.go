package mirror

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"fr/cmd/internal/pod/files"
	"fr/cmd/internal/pod/link"
	"fr/devc"
)

// gitFolder is the gitdir.Remote for a pod.
type gitFolder struct {
	pod  link.Tree
	copy files.Tree
	// knownFile keeps the pod's listing between syncs, and objects is the path of its alternate.
	knownFile, objects string
}

// Pull copies until a new listing shows no change, so that the copy has no ref without its objects.
func (g *gitFolder) Pull(ctx context.Context) error {
	const tries = 8
	known := files.Load[link.Known](g.knownFile)
	defer func(before string) {
		if known.Version != before {
			_ = files.Store(g.knownFile, known) // without it, the next listing is sent whole
		}
	}(known.Version)
	for range tries {
		if unreadable, err := g.pod.Scan(ctx, &known, files.Scope{}); err != nil {
			return err
		} else if len(unreadable) > 0 {
			return fmt.Errorf("the pod's user can't read %s in its git folder", unreadable[0])
		}
		has, err := g.copy.Scan(files.Scope{})
		if err != nil {
			return err
		}
		var changes []files.Change
		for name, entry := range known.Listing.Since(has.Listing) {
			// A sync finds new objects by their times, and git needs that of the index.
			changes = append(changes, files.Change{Name: name, To: entry, Force: true, KeepTime: !strings.HasPrefix(name, "objects/")})
		}
		if len(changes) == 0 {
			return nil
		}
		outcomes, err := g.pod.Fetch(ctx, g.copy, files.Sort(changes))
		if err := errors.Join(err, problemsOf(changes, outcomes)); err != nil {
			return err
		}
	}
	return errors.New("git in the pod keeps changing its folder")
}

func (g *gitFolder) Push(ctx context.Context, name string) error {
	entry, err := g.copy.Describe(name)
	if err != nil {
		return err
	}
	return force(ctx, g.copy, g.pod, files.Listing{name: entry})
}

func (g *gitFolder) Lock(ctx context.Context, name string) (func(), error) {
	return g.pod.Lock(ctx, name)
}

func (g *gitFolder) AddObjects(ctx context.Context, dir string) error {
	objects := files.Tree{Dir: dir, Memory: filepath.Join(dir, "..", "export-scan")}
	all, err := objects.Scan(files.Scope{})
	if err != nil {
		return err
	}
	alternate := g.pod
	alternate.Tree = files.Tree{Dir: g.objects}
	return force(ctx, objects, alternate, all.Listing)
}

// refreshIndexes is that of gitdir.Folder.
func (m Mirror) refreshIndexes(ctx context.Context) {
	const script = `exec git -C "$1" -c core.hooksPath=/dev/null update-index -q --unmerged --ignore-submodules --refresh`
	m.Git.RefreshIndexes(ctx, func() {
		_, _ = devc.Login{Remote: m.Link, User: m.User}.Script(ctx, script, m.Root) // the image may have no git
	})
}

// force gives the pod the entries, whatever it has.
func force(ctx context.Context, from files.Tree, to link.Tree, entries files.Listing) error {
	var changes []files.Change
	for name, entry := range entries {
		changes = append(changes, files.Change{Name: name, To: entry, Force: true, KeepTime: true})
	}
	outcomes, err := to.Deliver(ctx, from, files.Sort(changes))
	requireMade(outcomes)
	return errors.Join(err, problemsOf(changes, outcomes))
}

// requireMade gives a problem to each change that was not made, where no further round would try it.
func requireMade(outcomes []files.Outcome) {
	for i, outcome := range outcomes {
		if outcome.Verdict != files.Made && outcome.Problem == "" {
			outcomes[i].Problem = "something else is in its way"
		}
	}
}

// problemsOf returns the first few failures.
func problemsOf(changes []files.Change, outcomes []files.Outcome) error {
	const most = 3
	var problems []error
	for i, outcome := range outcomes {
		if outcome.Problem != "" && len(problems) < most {
			problems = append(problems, fmt.Errorf("%q: %s", changes[i].Name, outcome.Problem))
		}
	}
	return errors.Join(problems...)
}
