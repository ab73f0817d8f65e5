package state

import (
	"os"
	"path/filepath"

	"fr/state/safefs"
)

// MarkerName is the file, at the top of a checkout, that says it is isolated.
const MarkerName = ".fr-isolation"

// Marker is the content of that file.
type Marker struct {
	Toplevel string `json:"toplevel"`
	Branch   string `json:"branch"`
	// Mode says only who made the checkout: it is "worktree" whenever fr did. Target is the workspace's mode.
	Mode      Mode      `json:"mode"`
	Target    Mode      `json:"target"`
	CreatedAt Timestamp `json:"created_at"`
}

// NewMarker returns the marker for a checkout in that mode.
func NewMarker(toplevel, branch string, mode Mode, createdAt Timestamp) Marker {
	marker := Marker{Toplevel: toplevel, Branch: branch, Mode: mode, Target: mode, CreatedAt: createdAt}
	if mode.OwnsWorktree() {
		marker.Mode = ModeHost
	}
	return marker
}

// IsExternal reports whether someone other than fr made the checkout, and the container around it.
func (m Marker) IsExternal() bool { return m.Mode == ModeExternal }

// ReadMarker reads a checkout's marker, valid or not.
func ReadMarker(toplevel string) (Marker, error) {
	return ReadDocument[Marker](filepath.Join(toplevel, MarkerName))
}

// Write puts the marker in the checkout that it names.
func (m Marker) Write() error {
	return WriteDocument(filepath.Join(m.Toplevel, MarkerName), m, 0o644)
}

// Place is what a marker's validity depends on.
type Place struct {
	// Toplevel is the real path of the checkout that holds the marker.
	Toplevel    string
	Linked      bool
	InContainer bool
}

// ValidIn reports whether the marker proves that the checkout around it is isolated. A marker
// that was copied or committed does not, and neither does one in a base checkout on the host.
func (m Marker) ValidIn(place Place) bool {
	if !filepath.IsAbs(m.Toplevel) || safefs.RealPath(m.Toplevel) != place.Toplevel {
		return false
	}
	return place.Linked || (m.IsExternal() && place.InContainer)
}

// InContainer reports whether fr runs in a Docker, Podman or Kubernetes container.
func InContainer() bool {
	for _, sign := range []string{"/.dockerenv", "/run/.containerenv"} {
		if _, err := os.Stat(sign); err == nil {
			return true
		}
	}
	return os.Getenv("KUBERNETES_SERVICE_HOST") != ""
}
