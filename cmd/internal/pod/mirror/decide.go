package mirror

import (
	"path"
	"strings"

	"fr/cmd/internal/pod/files"
	"fr/state/safefs"
)

// verdict is what to do about one name.
type verdict int

const (
	agree verdict = iota
	toPod
	toHost
	// keepBoth gives the pod's version another name.
	keepBoth
	// leave lets the two differ.
	leave
)

// decide compares each side with what the two last agreed on. A change wins over a deletion.
func decide(name string, agreed, host, pod files.Entry) verdict {
	_, inGit := gitFolderOf(name)
	switch {
	case host == pod:
		return agree
	case inGit && host != agreed && (pod == agreed || path.Base(name) == "index"): // a mere `git status` rewrites an index
		return toPod
	case inGit:
		return leave
	case pod == agreed:
		return toPod
	case host == agreed || host.Kind == files.Absent:
		return toHost
	case pod.Kind == files.Absent:
		return toPod
	}
	return keepBoth
}

// gitFolderOf returns the outermost .git that a name is in or is, in any spelling that some disk would take for that.
func gitFolderOf(name string) (string, bool) {
	if strings.Count(name, ".")+strings.Count(name, "~") == 0 {
		return "", false
	}
	end := 0
	for part := range strings.SplitSeq(name, "/") {
		end += len(part) + 1
		visible := strings.Map(func(r rune) rune { // HFS+ passes over these
			if (r >= 0x200c && r <= 0x206f) || r == 0xfeff {
				return -1
			}
			return r
		}, part)
		if folded := safefs.Fold(strings.TrimRight(visible, ". ")); folded == ".git" || folded == "git~1" {
			return name[:end-1], true
		}
	}
	return "", false
}
