package gitops

import (
	"context"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"fr/state/safefs"
)

// Spelling says which different names of refs a repository's disk takes for the same file. Git does not check for that: it
// stores Feature/new in the folder of feature/old, and lets JIRA-1 hide a packed jira-1. The zero value tells all names apart.
type Spelling struct {
	IgnoresCase bool
	// IgnoresNormalisation means that é is the same as e followed by a combining accent.
	IgnoresNormalisation bool
}

// Spelling asks the disk itself, because core.ignoreCase only says where the repository was first made.
func (c Checkout) Spelling() Spelling {
	has := func(name string) bool {
		_, err := os.Lstat(filepath.Join(c.GitDir, name))
		return err == nil
	}
	if has("reftable") { // its refs are not files
		return Spelling{}
	}
	ignoresCase := has("hEaD")
	// A Mac's disks ignore normalisation even if they are case-sensitive.
	return Spelling{IgnoresCase: ignoresCase, IgnoresNormalisation: ignoresCase || runtime.GOOS == "darwin"}
}

// NameClashError reports a ref that the disk would confuse with another.
type NameClashError struct {
	// Ref and Other are full names.
	Ref, Other string
	// Part and OtherPart are their beginnings, up to and including the component that differs. A folder ends in a slash.
	Part, OtherPart string
}

func (e *NameClashError) Error() string {
	short := func(ref string) string {
		return strings.TrimPrefix(strings.TrimPrefix(ref, localPrefix), "refs/remotes/")
	}
	describe := func(part, ref string) string {
		if part == ref {
			return short(ref)
		}
		return short(part) + " in " + short(ref)
	}
	return fmt.Sprintf("this disk can't tell %s from %s, so git would mix the two up and could lose commits",
		describe(e.Part, e.Ref), describe(e.OtherPart, e.Other))
}

// Clash returns the clash of ref with the first of others in alphabetical order that has one, or nil. All are full names.
func (s Spelling) Clash(ref string, others iter.Seq[string]) (clash *NameClashError) {
	if s == (Spelling{}) {
		return nil
	}
	for other := range others {
		part, otherPart := firstDifference(ref, other)
		name, otherName := strings.TrimSuffix(part, "/"), strings.TrimSuffix(otherPart, "/")
		if name != otherName && s.key(name) == s.key(otherName) && (clash == nil || other < clash.Other) {
			clash = &NameClashError{Ref: ref, Other: other, Part: part, OtherPart: otherPart}
		}
	}
	return clash
}

func (s Spelling) key(name string) string {
	if s.IgnoresCase {
		return safefs.Fold(name)
	}
	return safefs.Normalise(name)
}

// firstDifference cuts two names after the first component in which they differ.
func firstDifference(a, b string) (string, string) {
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	cut := func(name string) string {
		if slash := strings.IndexByte(name[same:], '/'); slash >= 0 {
			return name[:same+slash+1]
		}
		return name
	}
	return cut(a), cut(b)
}

// checkSpelling returns a *NameClashError if the disk would confuse a branch with another local one. g runs git in c.
func (c Checkout) checkSpelling(ctx context.Context, g git, branch string) error {
	spelling := c.Spelling()
	if spelling == (Spelling{}) {
		return nil
	}
	out, err := g.run(ctx, "for-each-ref", "--format=%(refname)", localPrefix)
	if err != nil {
		return err
	}
	if clash := spelling.Clash(LocalRef(branch), slices.Values(splitOutput(out, "\n"))); clash != nil {
		return clash
	}
	return nil
}

// clearEmptyFolders removes the empty folders that git has left on the way to a new branch, because the branch would get their spelling.
func (r *Repo) clearEmptyFolders(branch string) {
	top, _, nested := strings.Cut(branch, "/")
	if !nested || r.Store().Spelling() == (Spelling{}) {
		return
	}
	var folders []string
	_ = filepath.WalkDir(filepath.Join(r.CommonDir, LocalRef(top)), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			folders = append(folders, path)
		}
		return nil
	})
	for _, folder := range slices.Backward(folders) {
		_ = syscall.Rmdir(folder) // it fails on a folder that holds a ref
	}
}
