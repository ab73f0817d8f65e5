// Package state knows where fr keeps its files, and reads, writes and locks
// them. It starts no process.
package state

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"fr/state/safefs"
)

// ErrNoHome means that fr can't find its folders, because $HOME is unset or relative.
var ErrNoHome = errors.New("HOME is not set to an absolute path")

// Home is one operator's fr folders, as real paths. They may not exist yet.
type Home struct {
	// Cache is ~/.cache/fr.
	Cache string
	// Config is ~/.config/fr.
	Config string
}

// FindHome derives the folders from $HOME.
func FindHome() (Home, error) {
	home := os.Getenv("HOME")
	if !filepath.IsAbs(home) {
		return Home{}, ErrNoHome
	}
	return Home{
		Cache:  safefs.RealPath(filepath.Join(home, ".cache", "fr")),
		Config: safefs.RealPath(filepath.Join(home, ".config", "fr")),
	}, nil
}

// Names returns the home, and then the home by its usual path if that is now a link. Docker knows what was made before the folder was
// moved by that path.
func (h Home) Names() []Home {
	usual := filepath.Join(safefs.RealPath(os.Getenv("HOME")), ".cache", "fr")
	if usual == h.Cache || safefs.RealPath(usual) != h.Cache {
		return []Home{h}
	}
	return []Home{h, {Cache: usual, Config: h.Config}}
}

// Worktrees holds a folder of worktrees for each repository.
func (h Home) Worktrees() string { return safefs.RealPath(filepath.Join(h.Cache, "worktrees")) }

// Secrets holds a folder of env-files for each repository.
func (h Home) Secrets() string { return safefs.RealPath(filepath.Join(h.Config, "secrets")) }

// Sessions holds the session index.
func (h Home) Sessions() string {
	if dir := os.Getenv("FR_SESSIONS_DIR"); dir != "" {
		return dir
	}
	return filepath.Join(h.Cache, "sessions")
}

// ID names this home in Docker, so that one home never removes what another made.
func (h Home) ID() string { return Digest(h.Cache)[:8] }

// maxName leaves room, in a 255-byte file name, for suffixes and for the
// prefixes that image names add.
const maxName = 100

// Slug is the file name for a branch. If that name is taken, HashedSlug is used.
func Slug(branch string) string {
	slug := plainSlug(branch)
	if len(slug) > maxName {
		return HashedSlug(branch)
	}
	return slug
}

// HashedSlug is the file name for a branch whose Slug is taken.
func HashedSlug(branch string) string { return WithHash(plainSlug(branch), branch) }

func plainSlug(branch string) string { return strings.ReplaceAll(branch, "/", "__") }

// WithHash makes name unique to identity by appending a short hash.
func WithHash(name, identity string) string {
	if len(name) > maxName {
		name = strings.ToValidUTF8(name[:maxName], "")
	}
	return name + "-" + Digest(identity)[:8]
}

// Digest is the SHA-256 of text, in hex.
func Digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}
