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

func (v Folder) looseBranch() string { return v.real(gitops.LocalRef(v.Branch)) }

func (v Folder) refsStamp() string {
	return fmt.Sprint(stampOf(v.real("packed-refs")), exists(v.looseBranch()))
}

func (v Folder) copyRefs(ctx context.Context, root *os.Root) error {
	var tripwire string
	if exists(v.looseBranch()) {
		settings, err := v.Repo.Settings(ctx)
		if err != nil {
			return err
		}
		digits := 40
		if gitops.Value(settings, "extensions.objectformat") == "sha256" {
			digits = 64
		}
		tripwire = strings.Repeat("f", digits)
	}
	packed, err := os.ReadFile(v.real("packed-refs"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return replace(root, "packed-refs", []byte(sharedRefs(string(packed), gitops.LocalRef(v.Branch), tripwire)), 0o644)
}

// sharedRefs keeps the packed branches, tags and remote branches.
//
// With a tripwire, the own branch is packed as that object, which does not
// exist. The loose ref hides it. Should the host pack that ref away before the
// copy is renewed, git in the container stops with an error, where an outdated
// tip would let it commit onto the wrong parent.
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
		case line[0] == '^' && kept: // what the tag before it points at
			entries[len(entries)-1].lines += line
		default:
			kept = (name != own || tripwire == "") &&
				(strings.HasPrefix(name, "refs/heads/") || strings.HasPrefix(name, "refs/tags/") || strings.HasPrefix(name, "refs/remotes/"))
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
