package evidence

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/worktree/ignored"
	"fr/state"
	"fr/state/safefs"
)

// LeaseDir holds the leases. It is in the checkout, because that is the only place that both the host and a container can write.
const LeaseDir = ".fr-leases"

// LeaseIgnore is a .gitignore that ignores all of LeaseDir. No rule of the repository can override it.
const LeaseIgnore = LeaseDir + "/.gitignore"

var runIDPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9._-]{0,99}$`) })

// LeaseStatus is what a command did to a lease.
type LeaseStatus string

// A command either creates a lease or removes it.
const (
	Leased  LeaseStatus = "leased"
	Removed LeaseStatus = "removed"
)

// Lease is a disposable folder for one run's artifacts.
type Lease struct {
	Status       LeaseStatus `json:"status"`
	LeaseRoot    string      `json:"leaseRoot"`
	ArtifactRoot string      `json:"artifactRoot"`
	Disposable   bool        `json:"disposable"`
}

// InLease reports whether a path, relative to a checkout, is under LeaseDir.
func InLease(name string) bool { return strings.EqualFold(ignored.Top(name), LeaseDir) }

// registration returns the path of the file whose existence proves that fr made a lease.
func (s Store) registration(runID string) string {
	return s.PrivateFile(filepath.Join("leases", runID))
}

// HasLease reports whether fr made a lease for that run.
func (s Store) HasLease(runID string) bool {
	present, _ := safefs.Exists(s.registration(runID))
	return present && runIDPattern().MatchString(runID)
}

func (s Store) lease(status LeaseStatus, runID string) Lease {
	root := filepath.Join(s.Checkout, LeaseDir, runID)
	return Lease{Status: status, LeaseRoot: root, ArtifactRoot: filepath.Join(root, "artifacts"), Disposable: true}
}

// Lease returns a run's lease, and creates it if it is missing. An empty runID gets a random one.
func (s Store) Lease(ctx context.Context, runID string) (Lease, error) {
	if runID == "" {
		runID = strings.ToLower(rand.Text()[:10])
	} else if !runIDPattern().MatchString(runID) {
		return Lease{}, refusal.New(refusal.Usage, "the run id %q can't be used as a folder name", runID).
			Then("give --run-id up to 100 letters, digits, dots, hyphens and underscores, with no dot or hyphen first")
	}
	lock, err := state.LockFile(ctx, s.PrivateFile("leases.lock"), "another fr command to change this checkout's leases")
	if err != nil {
		return Lease{}, err
	}
	defer lock.Release()
	root, err := os.OpenRoot(s.Checkout)
	if err != nil {
		return Lease{}, err
	}
	defer root.Close()
	dir, lease := path.Join(LeaseDir, runID), s.lease(Leased, runID)
	if err := refuseLinks(root, LeaseDir, LeaseIgnore, dir, dir+"/artifacts"); err != nil {
		return Lease{}, err
	}
	if _, err := root.Lstat(dir); err == nil && !s.HasLease(runID) {
		return Lease{}, refusal.New(refusal.BadPath, "%s exists, and is not a lease that fr made", lease.LeaseRoot).
			Then("choose another --run-id")
	}
	if err := safefs.WriteFile(s.registration(runID), nil, 0o600); err != nil {
		return Lease{}, err
	}
	if err := root.MkdirAll(dir+"/artifacts", 0o777); err != nil {
		return Lease{}, fmt.Errorf("create the lease %s: %w", lease.LeaseRoot, err)
	}
	if err := root.WriteFile(LeaseIgnore, []byte("*\n"), 0o666); err != nil {
		return Lease{}, fmt.Errorf("write %s in %s: %w", LeaseIgnore, s.Checkout, err)
	}
	return lease, nil
}

// refuseLinks refuses if any of the names is a link or a special file. Writing to a pipe, for example, would hang.
func refuseLinks(root *os.Root, names ...string) error {
	for _, name := range names {
		if info, err := root.Lstat(name); err == nil && !info.IsDir() && !info.Mode().IsRegular() {
			return refusal.New(refusal.PlantedLink,
				"%s is a link or a special file, which fr never puts there", filepath.Join(root.Name(), name)).
				Then("remove it, then run the command again")
		}
	}
	return nil
}

// Release removes a run's lease.
func (s Store) Release(ctx context.Context, runID string) (Lease, error) {
	return s.lease(Removed, runID), s.release(ctx, runID)
}

// ReleaseAll removes the checkout's leases.
func (s Store) ReleaseAll(ctx context.Context) error {
	entries, err := os.ReadDir(s.registration(""))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		err = errors.Join(err, s.release(ctx, entry.Name()))
	}
	return err
}

func (s Store) release(ctx context.Context, runID string) error {
	lock, err := state.LockFile(ctx, s.PrivateFile("leases.lock"), "another fr command to change this checkout's leases")
	if err != nil {
		return err
	}
	defer lock.Release()
	root, err := os.OpenRoot(s.Checkout)
	if errors.Is(err, fs.ErrNotExist) {
		return safefs.RemoveFile(s.registration(runID))
	} else if err != nil {
		return err
	}
	defer root.Close()
	if err := refuseLinks(root, LeaseDir); err != nil {
		return err
	}
	if err := removeAll(root, path.Join(LeaseDir, runID)); err != nil {
		return fmt.Errorf("remove the lease %s in %s: %w", runID, s.Checkout, err)
	}
	if left, _ := fs.ReadDir(root.FS(), LeaseDir); len(left) == 1 && root.Remove(LeaseIgnore) == nil {
		_ = root.Remove(LeaseDir) // if this fails it does no harm, since git does not list an empty folder
	}
	return safefs.RemoveFile(s.registration(runID))
}

// removeAll is like root.RemoveAll, but also removes read-only folders, such as those of Go's module cache.
func removeAll(root *os.Root, dir string) error {
	if err := safefs.CheckNoMounts(filepath.Join(root.Name(), dir)); err != nil {
		return err
	}
	if root.RemoveAll(dir) == nil {
		return nil
	}
	_ = fs.WalkDir(root.FS(), dir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = root.Chmod(name, 0o700) // whatever fails here fails again below
		}
		return nil
	})
	return root.RemoveAll(dir)
}

// isLeased reports whether a name in the checkout belongs to one of its leases.
func (s Store) isLeased(name string) bool {
	rest, under := strings.CutPrefix(name, LeaseDir+"/")
	return name == LeaseIgnore || (under && s.HasLease(ignored.Top(rest)))
}
