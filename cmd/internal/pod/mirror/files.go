package mirror

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sourcegraph/conc"

	"fr/cmd/internal/pod/files"
	"fr/cmd/internal/pod/link"
	"fr/cmd/internal/ui"
	"fr/cmd/internal/worktree/rescue"
	"fr/state/safefs"
)

// ledger is what fr remembers of the files between syncs. If it is lost, nothing is deleted, and of a file that differs both versions stay.
type ledger struct {
	// Agreed has each entry as it was when the two sides last had the same.
	Agreed files.Listing
	// PodVersion names the pod's last listing, and PodDiffers has its differences from Agreed.
	PodVersion string
	PodDiffers files.Listing
	Wanted     wanted
	// Also has further names to ask the pod for, although its rules may ignore them.
	Also []string
	// Worked has the git folders of the nested repositories in which the pod has work of its own.
	Worked []string
}

// fileSync is the state of one sync of the worktree's files.
type fileSync struct {
	Mirror
	reach   Reach
	host    files.Tree
	pod     link.Tree
	saved   ledger
	agreed  files.Listing
	wanted  wanted
	also    []string
	worked  []string
	onHost  files.Listing
	inPod   link.Known
	changed bool
	// problems keep some files from being carried, but not the rest.
	problems []error
}

func (m Mirror) newFileSync(reach Reach) *fileSync {
	skip := []string{".git"}
	if m.Bare == "" {
		skip = append(skip, m.Mounted...)
	}
	s := &fileSync{
		Mirror: m, reach: reach, saved: files.Load[ledger](m.file(ledgerName)),
		host: files.Tree{Dir: m.Git.Worktree.Dir, Memory: m.file(scanName), Skip: skip, Excludes: m.Git.Dir() + excludesInGit},
		pod: m.inPod(files.Tree{
			Dir: cmp.Or(m.Bare, m.Root), Memory: link.OwnFolder + "/scan", Skip: skip,
			Excludes: m.Git.Worktree.Repo.CommonDir + excludesInGit,
		}),
	}
	s.agreed, s.wanted, s.also, s.worked = s.saved.Agreed, s.saved.Wanted, s.saved.Also, s.saved.Worked
	if s.agreed == nil {
		s.agreed = files.Listing{}
	}
	s.inPod = link.Known{Version: s.saved.PodVersion, Listing: maps.Clone(s.agreed)}
	for name, entry := range s.saved.PodDiffers {
		s.inPod.Listing.Set(name, entry)
	}
	return s
}

// scan lists both sides at once. Each is asked for all that they share, so that a name which is missing has really been deleted.
func (s *fileSync) scan(ctx context.Context) error {
	scope := files.Scope{Also: slices.Concat(slices.Collect(maps.Keys(s.agreed)), s.wanted.names(), s.also)}
	var scanning conc.WaitGroup
	var onHost files.Scanned
	var hostErr error
	scanning.Go(func() { onHost, hostErr = s.host.Scan(scope) })
	podScope := scope
	if s.reach == Everything {
		podScope.Ignored, podScope.Tools = true, rescue.ToolFolders()
	}
	unreadable, err := s.pod.Scan(ctx, &s.inPod, podScope)
	scanning.Wait()
	s.onHost, s.problems = onHost.Listing, nil
	if present, unknown := safefs.Exists(filepath.Join(s.host.Dir, ".git")); !present && unknown == nil {
		clear(s.agreed) // what takes its place has deleted nothing
		return errors.Join(ErrNoWorktree, s.forget())
	} else if err = cmp.Or(err, hostErr); err != nil {
		return err
	}
	if len(unreadable) > 0 {
		s.problems = append(s.problems, fmt.Errorf("the pod's user can't read %s", ui.ShortList(unreadable)))
		s.inPod.Version = ""
	}
	s.takeAsUnchanged(s.inPod.Listing, unreadable)
	s.takeAsUnchanged(s.onHost, onHost.Unreadable)
	return nil
}

// takeAsUnchanged fills in what one side can't read. If the other has changed that, the write fails and says why.
func (s *fileSync) takeAsUnchanged(side files.Listing, unreadable []string) {
	for _, name := range unreadable {
		for known, entry := range s.agreed {
			if files.IsUnder(name, known) {
				side[known] = entry
			}
		}
	}
}

// finish carries the files, once scan has run, and stores the ledger.
func (s *fileSync) finish(ctx context.Context, now wanted) (err error) {
	const rounds = 4
	again := slices.ContainsFunc(now.names(), func(name string) bool {
		return s.agreed[name].Kind == files.Absent && !slices.Contains(s.wanted.names(), name)
	})
	s.changed, s.wanted = now.IndexStamp != s.wanted.IndexStamp || !slices.Equal(now.names(), s.wanted.names()), now
	missed := map[string]int{}
	for round := 0; err == nil && round < rounds && (again || round == 0); round++ {
		if again {
			err = s.scan(ctx)
		}
		if err == nil {
			again, err = s.carry(ctx)
		}
		for _, name := range s.also {
			missed[name]++
		}
	}
	// A busy program always has some file that has just changed, and that can wait unless this is the last sync.
	stuck := slices.DeleteFunc(slices.Clone(s.also), func(name string) bool { return missed[name] < rounds && s.reach != Everything })
	if err == nil && again && len(stuck) > 0 {
		err = errors.New("some files keep changing, or something else is in their way: " + ui.ShortList(stuck))
	} else if err == nil && s.reach == Everything {
		err = s.keepNestedRepositories(ctx)
	}
	s.noteNestedWork()
	if s.changed || s.inPod.Version != s.saved.PodVersion || !slices.Equal(s.worked, s.saved.Worked) {
		next := ledger{s.agreed, s.inPod.Version, s.inPod.Listing.Since(s.agreed), now, s.also, s.worked}
		err = errors.Join(err, files.Store(s.file(ledgerName), next))
	}
	return errors.Join(append(s.problems, err)...)
}

// carry is one round. It reports whether another has something to do.
func (s *fileSync) carry(ctx context.Context) (again bool, _ error) {
	out, home, clashes := s.plan()
	home, unlisted, taken := s.lookBeforeMaking(home)
	s.also = nil
	if clashes = append(clashes, taken...); len(clashes) > 0 {
		return true, s.moveAside(ctx, clashes)
	}
	s.also = unlisted
	var carrying conc.WaitGroup
	var delivered []files.Outcome
	var deliverErr error
	carrying.Go(func() { delivered, deliverErr = s.pod.Deliver(ctx, s.host, out) })
	fetched, err := s.pod.Fetch(ctx, s.host, home)
	carrying.Wait()
	clashes = append(s.settle(out, delivered), s.settle(home, fetched)...)
	if err = cmp.Or(err, deliverErr); err != nil {
		return false, err
	}
	return len(clashes)+len(s.also) > 0, s.moveAside(ctx, clashes)
}

// plan returns the changes for the pod and for the host, and the names that both have changed.
func (s *fileSync) plan() (out, home []files.Change, clashes []string) {
	names, isFirst := s.onHost.Since(s.agreed), len(s.agreed) == 0
	changedInPod := s.inPod.Listing.Since(s.agreed)
	maps.Copy(names, changedInPod)
	for _, folder := range workedIn(changedInPod) {
		if _, changed := changedInPod[folder+"/index"]; changed { // with the host's, its next commit would undo that work
			delete(names, folder+"/index")
		}
	}
	for name := range names {
		agreed, host, pod := s.agreed[name], s.onHost[name], s.inPod.Listing[name]
		if s.staysOut(name, pod) {
			continue
		} else if _, inGit := gitFolderOf(name); inGit && agreed.Kind == files.Absent && host.Kind == files.Absent {
			host, _ = s.host.Describe(name) // the host may have that repository among its ignored files
		}
		switch decide(name, agreed, host, pod) {
		case agree:
			s.agreed.Set(name, host)
			s.changed = true
		case toPod: // the first copies keep their times, so that the index fits them
			out = append(out, files.Change{Name: name, From: pod, To: host, KeepTime: isFirst})
		case toHost:
			home = append(home, files.Change{Name: name, From: host, To: pod})
		case keepBoth:
			clashes = append(clashes, name)
		case leave:
		}
	}
	if len(changedInPod) > 0 || len(s.worked) > 0 { // once the host's changes are delivered, the listing is out of date
		s.worked = workedIn(s.inPod.Listing.Since(s.agreed))
	}
	return files.Sort(out), files.Sort(home), clashes
}

// staysOut reports whether a name is a volume's, or would be hidden by one. What the pod had there before the volume is still carried.
func (s *fileSync) staysOut(name string, pod files.Entry) bool {
	return slices.ContainsFunc(s.Mounted, func(top string) bool {
		return name == top || (files.IsUnder(top, name) && pod.Kind == files.Absent)
	})
}

// lookBeforeMaking holds back each new name at which the host has something that it did not list. That may be an ignored file, which the
// next scan lists if it is asked to. If it was asked, the name is taken: by a pipe, or by another spelling on a disk that ignores case.
func (s *fileSync) lookBeforeMaking(home []files.Change) (rest []files.Change, unlisted, taken []string) {
	asked := map[string]bool{}
	for _, name := range s.also {
		asked[name] = true
	}
	for _, c := range home {
		var there files.Entry
		if c.From.Kind == files.Absent {
			there, _ = s.host.Describe(c.Name) // a write would fail too, and say why
		}
		switch {
		case there.Kind == files.Absent:
			rest = append(rest, c)
		case asked[c.Name]:
			taken = append(taken, c.Name)
		default:
			unlisted = append(unlisted, c.Name)
		}
	}
	return rest, unlisted, taken
}

// settle notes the changes that were made. It returns the names at which one side has a file, and the other a folder with something in it.
func (s *fileSync) settle(changes []files.Change, outcomes []files.Outcome) (clashes []string) {
	var revived []string
	for i, outcome := range outcomes {
		switch c := changes[i]; {
		case outcome.Verdict == files.Made:
			if was := s.agreed[c.Name]; c.From.Kind == files.Absent && was.Kind != files.Absent && c.To.Kind != files.Folder {
				revived = append(revived, c.Name)
			}
			s.agreed.Set(c.Name, outcome.Entry)
			s.changed = true
		case outcome.Verdict == files.Outdated:
			s.also = append(s.also, c.Name)
		case outcome.Verdict == files.Blocked && c.To.Kind != files.Absent: // otherwise the folder goes once it is empty
			clashes = append(clashes, c.Name)
		}
	}
	if len(revived) > 0 {
		s.Git.Notify("one side changed %s, and the other deleted it; the changed version is kept", ui.ShortList(revived))
	}
	s.problems = append(s.problems, problemsOf(changes, outcomes))
	return clashes
}

// moveAside renames the pod's version of each name. The next round then carries both like any new file.
func (s *fileSync) moveAside(ctx context.Context, names []string) error {
	var moved []string
	for _, name := range slices.Sorted(slices.Values(names)) {
		hasMoved := slices.ContainsFunc(moved, func(outer string) bool { return files.IsUnder(outer, name) })
		if _, inGit := gitFolderOf(name); inGit || hasMoved {
			continue
		}
		moved = append(moved, name)
		const longestBase = 240
		base := path.Base(name)
		base = fmt.Sprintf("%s.pod-%s", base[:min(len(base), longestBase)], strings.ToLower(rand.Text()[:6]))
		aside := path.Join(path.Dir(name), base)
		s.also, s.changed = append(s.also, aside), true
		maps.DeleteFunc(s.agreed, func(known string, _ files.Entry) bool { return files.IsUnder(name, known) })
		for known := range s.inPod.Listing {
			if files.IsUnder(name, known) {
				s.also = append(s.also, aside+strings.TrimPrefix(known, name))
			}
		}
		if err := s.pod.Rename(ctx, name, base); err != nil {
			return err
		}
		s.Git.Notify("both the host and the pod changed %s, which now has the host's version\nthe pod's is %s\n"+
			"next: take what you need from that, and delete it", ui.Printable(name), ui.Printable(aside))
	}
	return nil
}
