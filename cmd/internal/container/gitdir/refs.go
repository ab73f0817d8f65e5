package gitdir

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"fr/gitops"
)

const (
	headsPrefix   = "refs/heads/"
	tagsPrefix    = "refs/tags/"
	remotesPrefix = "refs/remotes/"
	stashRef      = "refs/stash"
	stashLog      = "logs/" + stashRef
)

// sharedPrefixes are those of the host's refs that the container sees.
var sharedPrefixes = []string{headsPrefix, tagsPrefix, remotesPrefix}

func isShared(name string) bool {
	return slices.ContainsFunc(sharedPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// shortName returns a ref's name as people type it.
func shortName(name string) string {
	if parts := strings.SplitN(name, "/", 3); isShared(name) {
		return parts[2]
	}
	return name
}

// refs maps the full names of refs to their values.
type refs map[string]gitops.RefValue

// parseRefs reads the format of packed-refs, and reports whether every line made sense.
func parseRefs(text string) (_ refs, sound bool) {
	parsed, sound := make(refs, strings.Count(text, "\n")), true
	for line := range strings.Lines(text) {
		if line[0] == '#' || line[0] == '^' {
			continue
		}
		space := strings.LastIndexByte(line, ' ')
		name, value := strings.TrimSuffix(line[space+1:], "\n"), gitops.ParseRefValue(line[:max(space, 0)])
		if value == "" || !strings.HasPrefix(name, "refs/") || !strings.HasSuffix(line, "\n") {
			sound = false
		} else {
			parsed[name] = value
		}
	}
	return parsed, sound
}

// format writes the format of packed-refs.
func (r refs) format() string {
	var text strings.Builder
	text.WriteString("# pack-refs with: sorted \n")
	for _, name := range slices.Sorted(maps.Keys(r)) {
		for _, piece := range []string{string(r[name]), " ", name, "\n"} {
			text.WriteString(piece)
		}
	}
	return text.String()
}

// set deletes the ref for the zero value.
func (r refs) set(name string, value gitops.RefValue) {
	r[name] = value
	if value == "" {
		delete(r, name)
	}
}

// privateRefs is the refs of a private git folder. They are always files, whatever the repository uses, so that any git can read them.
type privateRefs struct {
	// values also has the HEAD of each further worktree that is detached, as worktrees/NAME/HEAD.
	values refs
	loose  map[string]bool
	// stash is the stash's reflog.
	stash string
	// packed is the content of packed-refs, and packedAt when it was written.
	packed   refs
	packedAt time.Time
	// unreadable names the files that make no sense.
	unreadable []string
}

// readPrivateRefs reads the loose refs first, as git does, and so misses none while git packs them. own is the folder of the worktree
// whose HEAD is carried.
func readPrivateRefs(from fs.FS, own string) (privateRefs, error) {
	loose, err := readFiles(from, ".", "refs")
	if err != nil {
		return privateRefs{}, err
	}
	packed, err := readFile(from, "packed-refs")
	if err != nil {
		return privateRefs{}, err
	}
	stash, err := readUpTo(from, stashLog, 2<<20) // the ledger holds a copy
	values, sound := parseRefs(packed.Data)
	p := privateRefs{values: maps.Clone(values), loose: map[string]bool{}, packed: values, packedAt: packed.Modified, stash: stash.Data}
	if !sound || packed.Data == "" {
		p.unreadable = append(p.unreadable, "packed-refs")
	}
	for name, text := range loose {
		if value := gitops.ParseRefValue(text); value == "" {
			p.unreadable = append(p.unreadable, name)
			delete(p.values, name)
		} else {
			p.values[name], p.loose[name] = value, true
		}
	}
	heads, _ := fs.Glob(from, "worktrees/*/HEAD") // the pattern is well formed
	for _, name := range heads {
		if head, _ := readFile(from, name); path.Dir(name) != own && gitops.ParseRefValue(head.Data).ID() != "" {
			p.values[name] = gitops.ParseRefValue(head.Data)
		}
	}
	return p, err
}

// privateTips returns the commits of the refs that stay in the container, and of its stash. Remote-tracking branches are left out, because
// they hold what was fetched, not work.
func privateTips(inside refs, stash string) []gitops.Tip {
	var tips []gitops.Tip
	for _, entry := range parseReflog(stash) {
		tips = append(tips, gitops.Tip{Name: "stash", ID: entry.To})
	}
	for _, name := range slices.Sorted(maps.Keys(inside)) {
		tip := gitops.Tip{Name: "container-ref", ID: inside[name].ID()}
		if name == stashRef {
			tip.Name = "stash"
		} else if strings.HasPrefix(name, "worktrees/") {
			tip.Name = "container-worktree"
		}
		if tip.ID != "" && !strings.HasPrefix(name, remotesPrefix) {
			tips = append(tips, tip)
		}
	}
	return tips
}
