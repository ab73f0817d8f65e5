package secrets

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"

	"fr/state"
)

// ownerFile is the file in a folder of secrets that records which repository the folder belongs to.
const ownerFile = ".repository.json"

// Owner identifies a repository, so that another repository with the same name does not get its secrets.
type Owner struct {
	Name string `json:"-"`
	// Origin is the origin URL in a form that is the same for every clone, or "" if the repository has no origin.
	Origin string `json:"origin"`
	Path   string `json:"path"`
}

// NewOwner describes the repository with that name, origin URL and path.
func NewOwner(name, originURL, path string) Owner {
	return Owner{Name: name, Origin: canonicalOrigin(originURL, path), Path: path}
}

// canonicalOrigin removes the parts of an origin URL that differ between clones: the protocol, user, password and port.
func canonicalOrigin(origin, repoPath string) string {
	scpLike := regexp.MustCompile(`^(?:[^/]*@)?([^/:]+):(.*)$`)
	if parsed, err := url.Parse(origin); err == nil && strings.Contains(origin, "://") {
		origin = strings.ToLower(parsed.Hostname()) + parsed.Path
	} else if _, rest, isURL := strings.Cut(origin, "://"); isURL {
		origin = rest[strings.LastIndex(rest, "@")+1:]
	} else if parts := scpLike.FindStringSubmatch(origin); parts != nil {
		origin = strings.ToLower(parts[1]) + "/" + strings.TrimPrefix(parts[2], "/")
	} else if origin != "" && !filepath.IsAbs(origin) {
		origin = filepath.Join(repoPath, origin)
	}
	return strings.TrimSuffix(strings.TrimRight(origin, "/"), ".git")
}

// matches reports whether a stored owner is this repository. It compares paths unless both have an origin, because the
// repository may have gained or lost its origin since it was stored.
func (o Owner) matches(stored Owner) bool {
	if o.Origin != "" && stored.Origin != "" {
		return o.Origin == stored.Origin
	}
	return o.Path == stored.Path
}

// Folder is the folder of one repository's env-files.
type Folder string

// File is the env-file of a profile.
func (f Folder) File(profile string) string { return filepath.Join(string(f), profile+".env") }

// Find returns the repository's folder of secrets or, if it has none yet, the folder that Claim would give it.
func Find(home state.Home, owner Owner) (Folder, error) {
	var free string
	for _, name := range []string{
		owner.Name,
		state.WithHash(owner.Name, cmp.Or(owner.Origin, owner.Path)),
		state.WithHash(owner.Name, owner.Path),
	} {
		dir := filepath.Join(home.Secrets(), name)
		stored, err := state.ReadDocument[Owner](filepath.Join(dir, ownerFile))
		switch {
		case errors.Is(err, fs.ErrNotExist):
			free = cmp.Or(free, dir)
		case err != nil:
			return "", err
		case owner.matches(stored):
			return Folder(dir), nil
		}
	}
	lastResort := filepath.Join(home.Secrets(), state.WithHash(owner.Name, owner.Origin+" "+owner.Path))
	return Folder(cmp.Or(free, lastResort)), nil
}

// Claim returns the folder that Find does, and records the repository as its owner.
func Claim(ctx context.Context, home state.Home, owner Owner) (Folder, error) {
	lock, err := state.LockFile(ctx, filepath.Join(home.Cache, "locks", "secrets"), "another fr command to reserve a folder for secrets")
	if err != nil {
		return "", err
	}
	defer lock.Release()
	folder, err := Find(home, owner)
	if err != nil {
		return "", err
	}
	path := filepath.Join(string(folder), ownerFile)
	if stored, err := state.ReadDocument[Owner](path); err == nil && (stored.Origin != "" || owner.Origin == "") {
		return folder, nil
	}
	return folder, state.WriteDocument(path, owner, 0o600)
}
