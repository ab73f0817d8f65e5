package review

import (
	"encoding/json"
	"os"
	"slices"
	"strings"

	"fr/state"
	"fr/state/safefs"
)

const (
	// memoryFile is in the workspace's runtime folder.
	memoryFile = "review.json"
	// rules is part of every key. Change it with any change that could give another result.
	rules = "3"
)

// memory is the last results for one workspace. Each has a key, which is a digest of all that it was computed from, so none can be stale.
type memory struct {
	Version  int                  `json:"version"`
	Position remembered[position] `json:"position"`
	Landed   remembered[landing]  `json:"landed"`
	Change   remembered[change]   `json:"change"`
	// Overlaps has the files that conflict, or none, by the key of a pair of workspaces. It holds only the pairs of the last listing.
	Overlaps map[string][]string `json:"overlaps"`
}

type remembered[T any] struct {
	Key   string `json:"key"`
	Value T      `json:"value"`
}

// recall returns the zero memory if the file is absent, damaged, or from a later release.
func recall(runtime state.Runtime) memory {
	stored, err := state.ReadLargeDocument[memory](runtime.File(memoryFile))
	if err != nil {
		return memory{}
	}
	return stored
}

// store ignores a failure, which only costs time later. It does not make the runtime folder, since `down` may just have removed it.
func (m memory) store(runtime state.Runtime) {
	root, err := os.OpenRoot(string(runtime))
	if err != nil {
		return
	}
	defer root.Close()
	m.Version = state.Version
	if data, err := json.Marshal(m); err == nil {
		_ = safefs.File{Data: data, Mode: 0o600, SkipSync: true}.WriteIn(root, memoryFile)
	}
}

// storable returns paths as they are after a trip through JSON, so that remembered and fresh ones compare equal.
func storable(paths []string) []string {
	valid := make([]string, len(paths))
	for i, name := range paths {
		valid[i] = strings.ToValidUTF8(name, "\uFFFD")
	}
	slices.Sort(valid)
	return slices.Compact(valid)
}
