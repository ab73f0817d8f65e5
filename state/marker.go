package state

import (
	"os"
	"path/filepath"

	"fr/state/safefs"
)

// MarkerName is the file, at the top of a checkout, that says it is isolated.
const MarkerName = ".fr-isolation"

// MarkerMode is who isolated a checkout.
type MarkerMode string

// fr made the checkout, or whoever prepared the surrounding container did.
const (
	MarkerWorktree MarkerMode = "worktree"
	MarkerExternal MarkerMode = "external"
)

// Marker is the content of that file.
type Marker struct {
	Toplevel  string     `json:"toplevel"`
	Branch    string     `json:"branch"`
	Mode      MarkerMode `json:"mode"`
	Target    Target     `json:"target"`
	CreatedAt Timestamp  `json:"created_at"`
}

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

// ValidIn reports whether the marker vouches for the checkout it lies in. A
// marker that was copied or committed does not, nor one left in a host's clone.
func (m Marker) ValidIn(place Place) bool {
	if !filepath.IsAbs(m.Toplevel) || safefs.RealPath(m.Toplevel) != place.Toplevel {
		return false
	}
	return place.Linked || (m.Mode == MarkerExternal && place.InContainer)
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
