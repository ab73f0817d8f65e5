package gitdir

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"fr/gitops"
)

// verdict is what a sync does with one ref.
type verdict int

const (
	// agree means that both sides have the same value.
	agree verdict = iota
	// show gives the container the host's value, and take gives the host the container's.
	show
	take
	// stay leaves the container's own value where it is.
	stay
	// diverge is show, after the container's value has been kept on a new branch.
	diverge
	// wait leaves the ref for a later sync.
	wait
)

// ownership says whether the host takes the container's changes to a ref.
type ownership int

const (
	foreign ownership = iota
	// made is a branch or a tag that the container created, or may create.
	made
	workspaceBranch
)

// refFacts is what decides a ref's verdict.
type refFacts struct {
	name                 string
	agreed, host, inside gitops.RefValue
	owner                ownership
	// headInside and headOnHost mean that the worktree is on this branch, on that side.
	headInside, headOnHost bool
	// hostSwitched means that the host's HEAD has changed since the last sync.
	hostSwitched bool
	// unexplained means that files were deleted by hand: the ref is gone but its reflog is not, or an older, packed value has reappeared.
	unexplained bool
}

func decide(f refFacts, when occasion) verdict {
	hostMoved, deleted := f.host != f.agreed, f.inside == ""
	switch {
	case f.host == f.inside:
		return agree
	case f.inside == f.agreed && f.owner == foreign && f.headInside && !f.headOnHost:
		return wait // the files belong to the commit that the container has
	case f.inside == f.agreed:
		return show
	case deleted && when != betweenCommands:
		return wait
	case deleted && (hostMoved || f.headInside || (f.headOnHost && f.hostSwitched) || (f.unexplained && f.owner != foreign)):
		return show
	case hostMoved && strings.HasPrefix(f.name, remotesPrefix):
		return show
	case f.headOnHost && (hostMoved || f.hostSwitched) && f.owner == foreign:
		return diverge // the user is working on the host's version
	case f.owner == foreign || f.inside.Target() != "" || f.host.Target() != "" || (deleted && f.owner == workspaceBranch):
		return stay
	case hostMoved || f.unexplained:
		return diverge
	}
	return take
}

// nameCheck says which names a container may give to a new branch or tag on the host. It refuses a name that git could confuse with an
// existing ref, also on a disk that ignores case, because the user's commands would then pick the container's commit.
type nameCheck struct {
	// taken has, in lower case, the short name of each ref, the full name of each ref, and each folder above a ref with a final slash.
	taken map[string]bool
	// reserved matches what git reads as an option, a path to another ref or a commit, and what is too long for a file's name.
	reserved, isDate *regexp.Regexp
	// disk is the repository's, and names has the full name of each ref as it is spelled.
	disk  gitops.Spelling
	names []string
}

func newNameCheck(host refs, disk gitops.Spelling) *nameCheck {
	c := &nameCheck{disk: disk, taken: map[string]bool{}, isDate: regexp.MustCompile(`^20[0-9]{6,12}$`), reserved: regexp.MustCompile(
		`^(-|(refs|heads|tags|remotes|worktrees|main-worktree)/)|` +
			`^(((fetch|orig|merge|cherry_pick|revert|rebase|bisect)_)?head|@|[0-9a-f]{7,})$|[^/]{200}`)}
	for name := range host {
		c.add(name)
	}
	return c
}

func (c *nameCheck) add(name string) {
	c.names = append(c.names, name)
	name = strings.ToLower(name)
	c.taken[name], c.taken[shortName(name)] = true, true
	for i := range name {
		if name[i] == '/' {
			c.taken[name[:i+1]] = true
		}
	}
}

func (c *nameCheck) allows(name string) bool {
	isBranchOrTag := strings.HasPrefix(name, headsPrefix) || strings.HasPrefix(name, tagsPrefix)
	if !isBranchOrTag || !gitops.IsRefName(name) || !utf8.ValidString(name) || c.disk.Clash(name, slices.Values(c.names)) != nil {
		return false
	}
	name = strings.ToLower(name)
	short := shortName(name)
	remote, _, _ := strings.Cut(short, "/")
	if c.taken[short] || c.taken[name+"/"] || c.taken[remotesPrefix+remote+"/"] ||
		(c.reserved.MatchString(short) && !c.isDate.MatchString(short)) {
		return false
	}
	for i := range name {
		if name[i] == '/' && c.taken[name[:i]] { // a ref can't also be a folder
			return false
		}
	}
	return true
}
