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

func checkMode(_ context.Context, f facts) []Check {
	if f.modeErr != nil {
		return []Check{fromError("mode", Failed, f.modeErr, "")}
	}
	return []Check{passed("mode", "%s", f.mode)}
}

func checkFolders(_ context.Context, f facts) []Check {
	for _, dir := range []string{f.Home.Cache, f.Home.Config} {
		if err := writable(dir); err != nil {
			return []Check{fromError("folders", Failed, err, "make that path a writable folder, or set HOME to a different folder")}
		}
	}
	return []Check{passed("folders", "%s, %s", f.Home.Cache, f.Home.Config)}
}

// writable checks that dir is writable. If dir does not exist, it checks the nearest existing parent instead.
func writable(dir string) error {
	err := unix.Access(dir+"/.", unix.W_OK|unix.X_OK)
	if errors.Is(err, fs.ErrNotExist) && dir != filepath.Dir(dir) {
		return writable(filepath.Dir(dir))
	} else if err != nil {
		return fmt.Errorf("%s: %w", dir, err)
	}
	return nil
}

func checkSettings(ctx context.Context, f facts) []Check {
	const name, fix = "settings", "make the file readable"
	all, err := config.LoadSettings(f.Home)
	if err != nil {
		return []Check{fromError(name, Failed, err, fix)}
	}
	level, err := recovery.ChooseLevel(f.Home, "")
	if err != nil {
		return []Check{fromError(name, Failed, err, fix)}
	}
	effective := all.Defaults
	if f.project != nil {
		if root, err := f.project.Root(ctx); err == nil { // checkRepository reports the error
			effective = all.For(root)
		}
	}
	return []Check{passed(name, "autonomy %s, git_mount %s, allow_forwards %v",
		level, cmp.Or(effective.GitMount, config.PrivateMount), effective.AllowForwards)}
}
