package gitdir

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"

	"fr/gitops"
	"fr/state/safefs"
)

// readOnlyName is the name of the read-only folder within the container's git folder.
const readOnlyName = "fr-host"

// safeSettings returns the settings that a container may see, without any credentials in their values.
func safeSettings(all []gitops.Setting) []gitops.Setting {
	// personalKeys are taken from the operator's own settings as well. They decide
	// who commits, and whether the host's checkout counts as unchanged.
	personalKeys := regexp.MustCompile(`^((user|author|committer)\.(name|email)|core\.(autocrlf|eol)|` +
		`filter\.lfs\.(clean|smudge|process|required))$`)
	// repositoryKeys is an allowlist, because any other key may hold a credential.
	repositoryKeys := regexp.MustCompile(`^(` + strings.Join([]string{
		`core\.(filemode|logallrefupdates|ignorecase|precomposeunicode|symlinks|safecrlf|whitespace|commentchar|sparsecheckout(cone)?)`,
		`index\.sparse`, `(merge|rebase|rerere|diff|status|apply|blame|filter)\..*`, `pull\.(rebase|ff)`, `commit\.(cleanup|verbose)`,
		`remote\..*\.(url|fetch|promisor|partialclonefilter)`, `branch\..*\.(remote|merge|rebase)`, `submodule\.(.*\.)?(url|active)`,
		`lfs\.repositoryformatversion`,
	}, "|") + `)$`)
	var kept []gitops.Setting
	for _, setting := range all {
		relativeHooks := setting.Key == "core.hookspath" && setting.Local && hostPath(setting.Value) == ""
		if !relativeHooks && !personalKeys.MatchString(setting.Key) && (!setting.Local || !repositoryKeys.MatchString(setting.Key)) {
			continue
		}
		if strings.Contains(setting.Key, "://") { // a URL as the name of a remote
			continue
		}
		setting.Value = gitops.WithoutCredentials(setting.Value)
		kept = append(kept, setting)
	}
	return kept
}

// hostPath returns a path from git's settings as an absolute path, or "" if it is relative to each worktree.
func hostPath(path string) string {
	if path = safefs.ExpandHome(path); strings.HasPrefix(path, "/") {
		return path
	}
	return ""
}

// writeFormat resets the container's config file to the repository format and an include of the copied settings.
// Settings that the container adds to the file do not reach the host.
func (f Folder) writeFormat(ctx context.Context, root *os.Root) error {
	// formatKeys are those that git reads only from the config file itself.
	formatKeys := regexp.MustCompile(`^(core\.bare|extensions\.(objectformat|partialclone|worktreeconfig))$`)
	all, err := f.Repo.Settings(ctx)
	if err != nil {
		return err
	}
	settings := slices.Concat(
		[]gitops.Setting{{Key: "core.repositoryformatversion", Value: "1"}},
		slices.DeleteFunc(slices.Clone(all), func(s gitops.Setting) bool { return !s.Local || !formatKeys.MatchString(s.Key) }),
		[]gitops.Setting{
			// Git in the container must not delete objects: it can't see which ones the host's index and other worktrees need.
			{Key: "extensions.preciousobjects", Value: "true"},
			{Key: "gc.auto", Value: "0"},
			{Key: "maintenance.auto", Value: "false"},
			{Key: "include.path", Value: readOnlyName + "/config"},
		})
	return replace(root, "config", []byte(gitops.FormatConfig(settings)), 0o644)
}

// copyConfig copies the safe settings, and the hooks and ignore rules that the settings point at.
func (f Folder) copyConfig(ctx context.Context, root *os.Root) error {
	all, err := f.Repo.CurrentSettings(ctx)
	if err != nil {
		return err
	}
	local := slices.DeleteFunc(slices.Clone(all), func(s gitops.Setting) bool { return !s.Local })
	hooks := cmp.Or(hostPath(gitops.Value(local, "core.hookspath")), f.realPath("hooks"))
	excludes := cmp.Or(hostPath(gitops.Value(all, "core.excludesfile")), personalFile("ignore"))
	return errors.Join(
		os.WriteFile(f.sourcesFile(), []byte(hooks+"\x00"+excludes), 0o600),
		safefs.WriteFile(f.readOnlyPath("config"), []byte(gitops.FormatConfig(safeSettings(all))), 0o644),
		f.copyHooks(root, hooks),
		f.copyExcludes(root, excludes),
	)
}

// copyWorktreeConfig copies the safe settings of the config.worktree file at path. It creates that file if necessary,
// because the copy is mounted on it.
func (f Folder) copyWorktreeConfig(ctx context.Context, path string) error {
	var settings []gitops.Setting
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) || (err == nil && !info.Mode().IsRegular()) {
		err = errors.Join(os.RemoveAll(path), safefs.WriteFile(path, nil, 0o644))
	} else if err == nil && info.Size() > 0 {
		settings, err = gitops.SettingsIn(ctx, path)
	}
	if err != nil {
		return err
	}
	return safefs.WriteFile(f.readOnlyPath("config.worktree"), []byte(gitops.FormatConfig(safeSettings(settings))), 0o644)
}
