package launch

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"fr/integration/testrepo"
	"fr/state/safefs"
)

func TestWhatAHarnessSavesInAnOverlayReachesTheUsersFolder(t *testing.T) {
	root := safefs.RealPath(t.TempDir())
	user, overlay := filepath.Join(root, ".gemini"), filepath.Join(root, "overlay")
	own := filepath.Join(overlay, ".gemini")
	save := func(path, text string, age time.Duration) { // by a rename, as Gemini does
		testrepo.Must(t, safefs.WriteFile(path, []byte(text), 0o600))
		testrepo.Must(t, os.Chtimes(path, time.Time{}, time.Now().Add(-age)))
	}
	for _, name := range []string{"replaced", "raced", "untouched", "unlinked", "oauth_creds.json"} {
		save(filepath.Join(user, name), "old", time.Hour)
	}
	testrepo.Must(t, makeOverlay(overlay, user))
	for _, name := range []string{"replaced", "raced", "added", "tmp/chat", "extensions/new/file", "extensions/fr/file"} {
		save(filepath.Join(own, name), "saved", time.Minute)
	}
	save(filepath.Join(user, "raced"), "later", 0)
	for _, name := range []string{"unlinked", "oauth_creds.json"} {
		testrepo.Must(t, os.Remove(filepath.Join(own, name)))
	}
	testrepo.Must(t, returnSaved(overlay))
	testrepo.Must(t, os.RemoveAll(overlay))
	for name, want := range map[string]string{
		"replaced": "saved", "raced": "later", "untouched": "old", "added": "saved", "tmp/chat": "saved",
		"extensions/new/file": "saved", "extensions/fr/file": "", "unlinked": "old", "oauth_creds.json": "",
	} {
		if got, _ := os.ReadFile(filepath.Join(user, name)); string(got) != want {
			t.Errorf("%s has %q, want %q", name, got, want)
		}
	}
}
