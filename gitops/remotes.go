package gitops

import (
	"context"
	"strings"
)

// OriginName is the name of the remote that branches are pushed to.
const OriginName = "origin"

// Remotes is what git's settings say about a repository's remotes.
type Remotes struct {
	// Named has each remote by its name.
	Named map[string]*Remote
	// Tracked has, for each local branch that tracks a branch of one of those remotes, that branch without its Tip.
	Tracked map[string]RemoteBranch
}

// Remotes reads the repository's remotes. If prompts is set, git and ssh may ask for a password on the terminal.
func (r *Repo) Remotes(ctx context.Context, prompts bool) (Remotes, error) {
	settings, err := r.CurrentSettings(ctx)
	remotes := Remotes{Named: map[string]*Remote{}, Tracked: map[string]RemoteBranch{}}
	for _, setting := range settings {
		name, isURL := subsection(setting.Key, "remote", "url")
		// Git fetches from the first URL. It would read a name that starts with a dash as an option.
		if isURL && setting.Value != "" && remotes.Named[name] == nil && !strings.HasPrefix(name, "-") {
			remotes.Named[name] = &Remote{repo: r, name: name, URL: setting.Value, prompts: prompts}
		}
	}
	merges := map[string]string{}
	for _, setting := range settings {
		if branch, isMerge := subsection(setting.Key, "branch", "merge"); isMerge {
			merges[branch] = strings.TrimPrefix(setting.Value, localPrefix)
		}
	}
	for _, setting := range settings {
		if branch, isRemote := subsection(setting.Key, "branch", "remote"); isRemote && remotes.Named[setting.Value] != nil {
			remotes.Tracked[branch] = RemoteBranch{Remote: setting.Value, Name: merges[branch]}
		}
	}
	return remotes, err
}

// subsection returns the middle of a key such as remote.origin.url, if the key has that section and that name.
func subsection(key, section, name string) (string, bool) {
	rest, inSection := strings.CutPrefix(key, section+".")
	middle, named := strings.CutSuffix(rest, "."+name)
	return middle, inSection && named
}

// RemoteBranch is a branch of a remote.
type RemoteBranch struct {
	Remote, Name string
	Tip          OID
}

// String returns the name by which git knows the branch, such as origin/main.
func (b RemoteBranch) String() string { return b.Remote + "/" + b.Name }

// Ref is the full name of the last-fetched copy of the branch.
func (b RemoteBranch) Ref() string { return remotesPrefix + b.String() }
