package gitdir

import (
	"errors"
	"maps"
	"os"
	"strings"

	"fr/gitops"
)

// This file serves a container that shares the real objects and branches, as the first release's do, until it has been migrated.

// sharingName is a folder that only such a container has, in the runtime folder.
const sharingName = "git-fixed"

// sharingTips returns the commits of such a container's own refs.
func (f Folder) sharingTips() ([]gitops.Tip, error) {
	inside, err := openLocal(f.Dir(), true)
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = inside.Close() }()
	found, err := readPrivateRefs(inside, "")
	maps.DeleteFunc(found.values, func(name string, _ gitops.RefValue) bool { return isShared(name) })
	return privateTips(found.values, found.stash), err
}

// RefreshShared gives such a container the host's packed refs. While the workspace's branch is loose, its packed value names no object, so
// that git fails rather than commit on an old parent if the host packs it meanwhile.
func (f Folder) RefreshShared() {
	text, _ := os.ReadFile(f.realPath("packed-refs")) // it may not exist
	packed, _ := parseRefs(string(text))
	maps.DeleteFunc(packed, func(name string, _ gitops.RefValue) bool { return !isShared(name) })
	if loose, err := os.ReadFile(f.realPath(gitops.LocalRef(f.Branch))); err == nil {
		packed.set(gitops.LocalRef(f.Branch), gitops.RefValue(strings.Repeat("f", len(gitops.ParseRefValue(string(loose)).ID()))))
	}
	if inside, err := openLocal(f.Dir(), true); err == nil {
		_ = errors.Join(inside.Write("packed-refs", File{Data: packed.format()}), inside.Close()) // git reports what it then lacks
	}
}

// inheritShared lets such a container go on with the branch that it is on, and with its history of switches.
func (r *run) inheritShared() error {
	if !exists(r.file(sharingName)) || r.host == nil {
		return nil
	}
	if ref := r.hostState.head().Target(); ref != "" && ref != gitops.LocalRef(r.Branch) {
		r.ledger.Made[ref] = true
	}
	log, err := readFile(r.host, "logs/HEAD")
	return errors.Join(err, r.inside.Write(r.own("logs/HEAD"), log),
		r.inside.Remove("packed-refs.new"), r.inside.Remove("fr-host")) // its mount points
}
