package container

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fr/cmd/internal/kube"
	"fr/runner"
	"fr/state"
	"fr/state/safefs"
)

// This file keeps track of a pod's objects, which outlast its repository, its record and its runtime folder.

// PodNote is a file in the fr home from before a workspace's objects are made until they are gone.
type PodNote struct {
	Owner state.Locator `json:"owner"`
	Place state.Cluster `json:"place"`
}

func podNotesFolder(home state.Home) string { return filepath.Join(home.Cache, "pods") }

func (n PodNote) file(home state.Home) string {
	return filepath.Join(podNotesFolder(home), n.Place.Object+".json")
}

func (p Pod) note() PodNote {
	c := p.container
	return PodNote{state.Locator{GitCommonDir: c.Project.Git.CommonDir, Worktree: c.Worktree.MadeAt(), Branch: c.Branch}, p.place}
}

// Keep stores the note.
func (n PodNote) Keep(home state.Home) error { return state.WriteDocument(n.file(home), n, 0o600) }

// Forget deletes the note.
func (n PodNote) Forget(home state.Home) error { return safefs.RemoveFile(n.file(home)) }

// PodNotes returns those that can be read, the newest first, and the errors of the others.
func PodNotes(home state.Home) (notes []PodNote, _ error) {
	entries, failures := os.ReadDir(podNotesFolder(home))
	if errors.Is(failures, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), ".json") { // it is being written
			continue
		}
		if note, err := state.ReadDocument[PodNote](filepath.Join(podNotesFolder(home), entry.Name())); err == nil {
			notes = append(notes, note)
		} else if !errors.Is(err, fs.ErrNotExist) {
			failures = errors.Join(failures, err)
		}
	}
	slices.SortFunc(notes, func(a, b PodNote) int { return safefs.ModTime(b.file(home)).Compare(safefs.ModTime(a.file(home))) })
	return notes, failures
}

// PlaceOf returns that of the pod which a worktree last had, or nil if it has had none.
func PlaceOf(home state.Home, worktree string) *state.Cluster {
	if !hadPod(home.RuntimeOf(state.WorktreeID(worktree))) {
		return nil
	}
	notes, _ := PodNotes(home) // gc reports one that can't be read
	if found := slices.IndexFunc(notes, func(note PodNote) bool { return note.Owner.Worktree == worktree }); found >= 0 {
		return &notes[found].Place
	}
	return nil
}

func hadPod(runtime state.Runtime) bool {
	saved, _ := state.ReadDocument[containerState](runtime.File(stateFile))
	return saved.Pod != nil
}

// Left returns the kinds of which the cluster still has an object.
func (n PodNote) Left(ctx context.Context) ([]kube.Kind, error) {
	client := kube.At(n.Place)
	if now, err := client.Place(ctx); err != nil {
		return nil, err
	} else if now.Server != n.Place.Server {
		return nil, errors.New("the context " + n.Place.Context + " no longer leads to " + n.Place.Server)
	}
	return client.Existing(ctx, n.Place.Object, kube.Set, kube.Claim, kube.Secret)
}

// HowToForget returns the command with which the operator gives up a cluster that is gone for good.
func (n PodNote) HowToForget(home state.Home) string { return runner.Join("rm", n.file(home)) }
