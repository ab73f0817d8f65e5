package gitdir

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"fr/gitops"
)

func (f Folder) looseBranch() string { return f.realPath(gitops.LocalRef(f.Branch)) }

func (f Folder) refsStamp() string {
	return fmt.Sprint(stampOf(f.realPath("packed-refs")), exists(f.looseBranch()))
}

// copyRefs rewrites the container's packed-refs from the real one. See sharedRefs for the tripwire.
func (f Folder) copyRefs(ctx context.Context, root *os.Root) error {
	var tripwire string
	if exists(f.looseBranch()) {
		settings, err := f.Repo.Settings(ctx)
		if err != nil {
			return err
		}
		digits := 40
		if gitops.Value(settings, "extensions.objectformat") == "sha256" {
			digits = 64
		}
		tripwire = strings.Repeat("f", digits)
	}
	packed, err := os.ReadFile(f.realPath("packed-refs"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return replace(root, "packed-refs", []byte(sharedRefs(string(packed), gitops.LocalRef(f.Branch), tripwire)), 0o644)
}

// sharedRefs filters the text of packed-refs down to branches, tags and remote-tracking branches.
//
// A tripwire is the id of an object that does not exist. If one is given, it becomes the packed value of own, the
// workspace's branch. The loose ref normally hides that value. If the host packs the loose ref before this copy is
// refreshed, git in the container fails with an error. With an outdated tip, it would instead commit onto the wrong
// parent.
func sharedRefs(packed, own, tripwire string) string {
	type entry struct{ name, lines string }
	header := "# pack-refs with: sorted \n"
	var entries []entry
	kept := false
	for line := range strings.Lines(packed) {
		_, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		switch {
		case line[0] == '#':
			header = line
		case line[0] == '^' && kept: // the peeled value of the tag on the previous line
			entries[len(entries)-1].lines += line
		default:
			kept = (name != own || tripwire == "") &&
				(strings.HasPrefix(name, "refs/heads/") || strings.HasPrefix(name, "refs/tags/") ||
					strings.HasPrefix(name, "refs/remotes/"))
			if kept {
				entries = append(entries, entry{name, line})
			}
		}
	}
	if tripwire != "" {
		entries = append(entries, entry{own, tripwire + " " + own + "\n"})
	}
	slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.name, b.name) })
	var text strings.Builder
	text.WriteString(header)
	for _, e := range entries {
		text.WriteString(e.lines)
	}
	return text.String()
}
