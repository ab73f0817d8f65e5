package mirror

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"fr/cmd/internal/pod/files"
	"fr/cmd/internal/ui"
	"fr/cmd/internal/worktree/rescue"
)

// This file deals with the pod's work in a submodule or a nested repository, whose git folder fr never writes on the host.

// workedIn returns the git folders of the nested repositories in which the changes make objects or move refs.
func workedIn(changes files.Listing) []string {
	worked := map[string]bool{}
	for name, entry := range changes {
		folder, inGit := gitFolderOf(name)
		rest := strings.TrimPrefix(name, folder)
		isWork := entry.Kind == files.File && (strings.Contains(rest, "/objects/") || strings.Contains(rest, "/refs/"))
		if inGit && isWork && strings.Contains(folder, "/") {
			worked[folder] = true
		}
	}
	return slices.Sorted(maps.Keys(worked))
}

// noteNestedWork tells of the first such work in each repository, since a push from the host would lack it.
func (s *fileSync) noteNestedWork() {
	for _, folder := range s.worked {
		if !slices.Contains(s.saved.Worked, folder) && s.reach != Everything {
			s.Git.Notify("git work in %s stays in the pod, so the host can't push it\n"+
				"next: commit in that repository on the host, which has its files", ui.Printable(path.Dir(folder)))
		}
	}
}

// keepNestedRepositories brings home each nested repository in which the pod has made objects or moved refs. It gets a name that git does
// not follow, since its settings and hooks are the pod's.
func (s *fileSync) keepNestedRepositories(ctx context.Context) error {
	var changes []files.Change
	for name, entry := range s.inPod.Listing {
		folder, _ := gitFolderOf(name)
		copied := path.Dir(folder) + "/" + rescue.PodsGitFolder + strings.TrimPrefix(name, folder)
		if _, nested := gitFolderOf(copied); slices.Contains(s.worked, folder) && !nested {
			changes = append(changes, files.Change{Name: copied, Source: name, To: entry, Force: true})
		}
	}
	outcomes, err := s.pod.Fetch(ctx, s.host, files.Sort(changes))
	requireMade(outcomes)
	for _, folder := range s.worked {
		s.Git.Notify("the pod's copy of the repository in %[1]s has work that the host's lacks; it is in %[1]s/%[2]s",
			ui.Printable(path.Dir(folder)), rescue.PodsGitFolder)
	}
	return errors.Join(err, problemsOf(changes, outcomes))
}
