package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"golang.org/x/sys/unix"

	"fr/cmd/internal/config"
	"fr/cmd/internal/recovery"
)

func checkMode(_ context.Context, s facts) []Check {
	if s.modeErr != nil {
		return []Check{missed("mode", Failed, s.modeErr, "")}
	}
	return []Check{passed("mode", "%s", s.mode)}
}

func checkFolders(_ context.Context, s facts) []Check {
	for _, dir := range []string{s.Home.Cache, s.Home.Config} {
		if err := writable(dir); err != nil {
			return []Check{missed("folders", Failed, err, "make it a folder that you can write, or set HOME to another place")}
		}
	}
	return []Check{passed("folders", "%s, %s", s.Home.Cache, s.Home.Config)}
}

// writable checks a folder, or the one in which it would be made.
func writable(dir string) error {
	err := unix.Access(dir+"/.", unix.W_OK|unix.X_OK)
	if errors.Is(err, fs.ErrNotExist) && dir != filepath.Dir(dir) {
		return writable(filepath.Dir(dir))
	} else if err != nil {
		return fmt.Errorf("%s: %w", dir, err)
	}
	return nil
}

func checkSettings(ctx context.Context, s facts) []Check {
	const name, fix = "settings", "make the file readable"
	all, err := config.LoadSettings(s.Home)
	if err != nil {
		return []Check{missed(name, Failed, err, fix)}
	}
	level, err := recovery.ChooseLevel(s.Home, "")
	if err != nil {
		return []Check{missed(name, Failed, err, fix)}
	}
	boundary := all.Defaults
	if s.project != nil {
		if root, err := s.project.Root(ctx); err == nil { // checkRepository reports the error
			boundary = all.For(root)
		}
	}
	return []Check{passed(name, "autonomy %s, git_mount %s, allow_forwards %v", level, cmp.Or(boundary.GitMount, config.PrivateMount), boundary.AllowForwards)}
}
