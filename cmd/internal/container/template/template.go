// Package template stores copies of a workspace that is set up: its files, its containers' own changes, and its volumes. A warm start
// and a fork both begin from one. A template's folder is made first and removed last, and names all that the engine holds for it.
package template

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"fr/cmd/internal/container/image"
	"fr/cmd/internal/network"
	"fr/cmd/internal/worktree/clone"
	"fr/devc"
	"fr/gitops"
	"fr/state"
	"fr/state/safefs"
)

// Use is what a template is for.
type Use string

// A Warm template serves any workspace with its key. One for a Fork serves the forks of one command.
const (
	Warm Use = "warm"
	Fork Use = "fork"
)

// Template describes one copy.
type Template struct {
	ID  string `json:"id"`
	Use Use    `json:"use"`
	// Whole is set once all of it is on the disk. Nothing starts from a template without it.
	Whole bool `json:"whole"`
	// Unfit says why the setup for this key can't be kept. Such a template holds nothing, and only saves others from waiting for one.
	Unfit string `json:"unfit,omitempty"`
	// Key is empty for a fork.
	Key Key `json:"key"`

	RepoRoot     string `json:"repo_root"`
	GitCommonDir string `json:"git_common_dir"`
	Profile      string `json:"profile"`
	// Engine is the zero value for a workspace without a container.
	Engine    devc.Engine `json:"engine"`
	Commit    gitops.OID  `json:"commit"`
	CreatedAt time.Time   `json:"created_at"`
	// Worktree and Root are where the original's files were, on the host and in its container.
	Worktree string `json:"worktree"`
	Root     string `json:"root"`
	// Images maps each Compose service, or "" for a single container, to the image of its changes.
	Images  map[string]string `json:"images"`
	Volumes []Volume          `json:"volumes"`
	// StopSignals has, by the same names, the signal that stops each container, since an image may not have kept that.
	StopSignals map[string]string `json:"stop_signals"`
	// ClosedNetwork means that the original's network was closed.
	ClosedNetwork bool `json:"closed_network"`
	// OwnClosed and OwnHosts are the network policy that a fork's source had for itself alone.
	OwnClosed bool         `json:"own_closed,omitempty"`
	OwnHosts  network.List `json:"own_hosts,omitempty"`
	// Unreviewed means that an agent had run inside a fork's source since the last approval.
	Unreviewed bool `json:"unreviewed,omitempty"`
	// Bytes is the size of the files, the changes and the volumes together, as if none shared a block.
	Bytes int64 `json:"bytes"`

	dir string
}

// Volume is the copy of one of the original's volumes.
type Volume struct {
	Name string `json:"name"`
	// Pattern is the original's name, with a placeholder for the part that was its workspace's. It is "" for an anonymous volume, which is
	// known by its Service and its Target.
	Pattern string `json:"pattern"`
	Service string `json:"service"`
	Target  string `json:"target"`
}

const (
	manifestName = "template.json"
	usedName     = "used"
)

// Files is the folder with the worktree's files.
func (t Template) Files() string { return filepath.Join(t.dir, "files") }

// PrivateGit is the folder with the hooks and the config of the container's git folder.
func (t Template) PrivateGit() string { return filepath.Join(t.dir, "git") }

// Index is the folder with the index and the sparse checkout of a fork.
func (t Template) Index() string { return filepath.Join(t.dir, "index") }

// Prefix starts the names of its images and volumes.
func (t Template) Prefix() string { return image.TemplatePrefix + t.ID }

// LastUsed is when a workspace last started from it, or it was made.
func (t Template) LastUsed() time.Time { return safefs.ModTime(filepath.Join(t.dir, usedName)) }

// MarkUsed keeps gc from it for a while.
func (t Template) MarkUsed() error { return safefs.Touch(filepath.Join(t.dir, usedName)) }

func (t Template) write() error {
	return state.WriteDocument(filepath.Join(t.dir, manifestName), t, 0o600)
}

// Store is the templates of one fr home.
type Store struct{ Home state.Home }

// Lock takes the lock of a template's key, or of a fork's template. Whoever makes, removes or begins to use one holds it.
func (s Store) Lock(ctx context.Context, id string) (*state.Lock, error) {
	return state.LockFile(ctx, s.lockFile(id), "another fr to finish the setup that this workspace can start from")
}

// TryLock is Lock, but returns nil if the lock is taken.
func (s Store) TryLock(id string) (*state.Lock, error) { return state.TryAcquire(s.lockFile(id)) }

func (s Store) lockFile(id string) string {
	key, _, _ := strings.Cut(id, "-")
	return filepath.Join(s.Home.Cache, "locks", "template-"+key)
}

// NewID returns the id for a template with that key, or for a fork's if the key is empty. No two builds have the same, so that the name of
// an image that is in use never moves to another.
func NewID(key Key) string {
	random := strings.ToLower(rand.Text())
	if len(key) == 0 {
		return random[:16] + "-fork"
	}
	return key.Digest() + "-" + random[:8]
}

// Begin makes the folder of a template that has an ID, and notes it as unfinished.
func (s Store) Begin(t Template) (Template, error) {
	t.dir, t.CreatedAt = image.TemplateFolder(s.Home, t.ID), time.Now().UTC()
	return t, errors.Join(t.write(), t.MarkUsed())
}

// Settle makes a template whole, or removes it if failure, the result of filling it, is not nil. One that is to last is first written to
// the disk, so that a power cut can't leave it whole in name only.
func (t *Template) Settle(ctx context.Context, failure error) error {
	if failure == nil && t.Use == Warm {
		failure = clone.Flush(t.dir)
	}
	if t.Whole = failure == nil; t.Whole {
		failure = t.write()
	}
	if failure != nil && t.dir != "" {
		t.Whole = false
		_ = t.Remove(context.WithoutCancel(ctx)) // gc removes what this can't
	}
	return failure
}

// Get returns a template, whole or not.
func (s Store) Get(id string) (Template, error) {
	dir := image.TemplateFolder(s.Home, id)
	t, err := state.ReadDocument[Template](filepath.Join(dir, manifestName))
	if _, damaged := errors.AsType[*state.CorruptError](err); damaged || errors.Is(err, fs.ErrNotExist) {
		t, err = Template{}, nil
	}
	t.ID, t.dir = id, dir
	return t, err
}

// List returns all templates, the newest first. It leaves out those of a newer fr.
func (s Store) List() (all []Template) {
	entries, _ := os.ReadDir(image.TemplateFolder(s.Home, "")) // there may never have been any
	for _, entry := range entries {
		if t, err := s.Get(entry.Name()); err == nil && entry.IsDir() {
			all = append(all, t)
		}
	}
	slices.SortFunc(all, func(a, b Template) int { return b.CreatedAt.Compare(a.CreatedAt) })
	return all
}

// IsIntact reports whether a template is whole, and the engine still has its images and volumes. `docker system prune` removes those.
func (t Template) IsIntact(ctx context.Context) (bool, error) {
	if present, err := safefs.Exists(t.Files()); !t.Whole || !present {
		return false, err
	}
	for _, name := range t.Images {
		if found, err := t.Engine.InspectImage(ctx, name); found == nil {
			return false, err
		}
	}
	if len(t.Volumes) == 0 {
		return true, nil
	}
	present, err := t.Engine.VolumesNamed(ctx, t.Prefix()+"_")
	return !slices.ContainsFunc(t.Volumes, func(v Volume) bool { return !slices.Contains(present, v.Name) }), err
}

// Remove removes a template. An image that a container uses stays until gc finds it unused. The caller holds the template's lock.
func (t Template) Remove(ctx context.Context) error {
	if t.Whole {
		t.Whole = false
		if err := t.write(); err != nil && safefs.RemoveTree(t.Files()) != nil { // on a full disk, to lack its files says the same
			return err
		}
	}
	if t.Engine != (devc.Engine{}) && t.Unfit == "" {
		volumes, err := t.Engine.VolumesNamed(ctx, t.Prefix()+"_")
		if err := errors.Join(err, t.Engine.RemoveVolumes(ctx, volumes...)); err != nil {
			return err
		}
		images, _ := t.Engine.ImagesNamed(ctx, t.Prefix())
		for _, found := range images {
			if inUse, err := t.Engine.ImageInUse(ctx, found.ID); !inUse && err == nil {
				_ = t.Engine.RemoveImages(ctx, found.Reference()) // gc tries again
			}
		}
	}
	return safefs.RemoveTree(t.dir)
}
