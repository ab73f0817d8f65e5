package inside

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/ui"
	"fr/runner"
	"fr/state"
	"fr/state/safefs"
)

// findProgram returns the harness's path in the container: the image's, or else a copy of the host's that runs there.
func (r run) findProgram(ctx context.Context) (string, error) {
	name := string(r.name)
	if found, err := r.inImage(ctx, name); found || err != nil {
		return name, err
	}
	program, reason, err := r.fromHost(ctx, name, r.kit.natives, r.kit.companions)
	if err != nil || program != "" {
		return program, err
	}
	return "", refusal.New(refusal.ToolMissing, "the image of profile %s has no %s, and %s", r.Record.Profile, name, reason).
		Then("add `RUN %s` to the profile's Dockerfile, or a feature that installs it; then run the command again with --rebuild",
			r.kit.install)
}

func (r run) inImage(ctx context.Context, name string) (bool, error) {
	found, err := r.box.SlowScript(ctx, `command -v "$1" || true`, name)
	return strings.TrimSpace(found) != "", err
}

// fromHost returns the path in the container of a copy of one of the host's programs, or else the reason why there is none.
func (r run) fromHost(ctx context.Context, name string, natives, companions []string) (program, reason string, _ error) {
	onPath, missing := runner.Find(name)
	if missing != nil {
		return "", "this machine has none either", nil //nolint:nilerr // the caller words the refusal
	}
	candidates := []string{safefs.RealPath(onPath)}
	for _, pattern := range natives {
		matches, _ := filepath.Glob(filepath.Join(escapeGlob(filepath.Dir(candidates[0])), pattern)) // the pattern is well formed
		candidates = append(candidates, matches...)
	}
	reason = "this machine's, " + onPath + ", is not a program for Linux that runs by itself"
	for _, candidate := range candidates {
		if !isLinuxProgram(candidate) {
			continue
		}
		folder, err := r.copyProgram(ctx, name, candidate, companions)
		if err != nil {
			return "", "", fmt.Errorf("copy %s for the container: %w", candidate, err)
		}
		program = path.Join(r.folders.Programs.Inside, folder, "bin", name)
		said, err := r.box.SlowScript(ctx, `said=$("$1" --version 2>&1) || echo "exit code $?: $said"`, program)
		if err != nil || said == "" {
			return program, "", err
		}
		reason = "this machine's does not run there, which is usual without glibc (" + ui.OneLine(errors.New(said)) + ")"
	}
	return "", reason, nil
}

func isLinuxProgram(file string) bool {
	opened, err := os.Open(file)
	if err != nil {
		return false
	}
	defer opened.Close()
	start := make([]byte, 4)
	_, err = io.ReadFull(opened, start)
	return err == nil && string(start) == "\x7fELF"
}

// copyProgram returns the name of the folder that has a copy of that version of a program, and makes it if need be. A mount of the original
// would need a new container for each harness, and would break when the harness updates itself.
func (r run) copyProgram(ctx context.Context, name, original string, companions []string) (string, error) {
	info, err := os.Stat(original)
	if err != nil {
		return "", err
	}
	version := name + "-" + state.Digest(fmt.Sprint(original, info.Size(), info.ModTime().UnixNano()))[:12]
	lock, err := r.folders.LockPrograms(ctx)
	if err != nil {
		return "", err
	}
	defer lock.Release()
	folder := filepath.Join(r.folders.Programs.OnHost, version)
	if err := os.Chtimes(folder, time.Time{}, time.Now()); !safefs.IsAbsent(err) { // that is its last use
		return version, err
	}
	unfinished := filepath.Join(r.folders.Programs.OnHost, "unfinished")
	defer func() { _ = os.RemoveAll(unfinished) }()
	err = errors.Join(os.RemoveAll(unfinished), share(original, unfinished, filepath.Join("bin", name)))
	for _, companion := range companions {
		from := filepath.Join(filepath.Dir(original), companion)
		if present, _ := safefs.Exists(from); present { // not every version has it
			err = errors.Join(err, share(from, unfinished, filepath.Join("bin", companion)))
		}
	}
	if err != nil {
		return "", err
	}
	return version, os.Rename(unfinished, folder)
}

// share copies a file to a name under a folder, so that any user of the container can read it.
func share(from, folder, name string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	return shareContent(source, folder, name, 0o644|(info.Mode()&0o100)>>6*0o111)
}

func shareContent(content io.Reader, folder, name string, mode os.FileMode) error {
	to := filepath.Join(folder, name)
	err := os.MkdirAll(filepath.Dir(to), 0o755)
	for dir := filepath.Dir(to); err == nil && len(dir) >= len(folder); dir = filepath.Dir(dir) {
		err = os.Chmod(dir, 0o755) // whatever the umask is
	}
	if err != nil {
		return err
	}
	file, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Chmod(mode), file.Close())
}
