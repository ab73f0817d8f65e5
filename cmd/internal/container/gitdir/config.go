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

// fixedName is where the view has the folder that the container can't write.
const fixedName = "fr-host"

// harmless picks the settings that a container may see.
func harmless(all []gitops.Setting) []gitops.Setting {
	// personalKeys are taken from the operator's own settings as well. They decide
	// who commits, and whether the host's checkout counts as unchanged.
	personalKeys := regexp.MustCompile(`^((user|author|committer)\.(name|email)|core\.(autocrlf|eol)|filter\.lfs\.(clean|smudge|process|required))$`)
	// repositoryKeys is a list of what to copy, because any other key may hold a credential.
	repositoryKeys := regexp.MustCompile(`^(` + strings.Join([]string{
		`core\.(filemode|logallrefupdates|ignorecase|precomposeunicode|symlinks|safecrlf|whitespace|commentchar|sparsecheckout(cone)?)`,
		`index\.sparse`, `(merge|rebase|rerere|diff|status|apply|blame|filter)\..*`, `pull\.(rebase|ff)`, `commit\.(cleanup|verbose)`,
		`remote\..*\.(url|fetch|promisor|partialclonefilter)`, `branch\..*\.(remote|merge|rebase)`, `submodule\.(.*\.)?(url|active)`,
		`lfs\.repositoryformatversion`,
	}, "|") + `)$`)
	var kept []gitops.Setting
	for _, setting := range all {
		relativeHooks := setting.Key == "core.hookspath" && setting.Local && onHost(setting.Value) == ""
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

// onHost returns a configured path that lies on the host, or "" for one within each worktree.
func onHost(path string) string {
	if path = safefs.ExpandHome(path); strings.HasPrefix(path, "/") {
		return path
	}
	return ""
}

// writeFormat starts the container's config afresh. What it adds there stays private.
func (v Folder) writeFormat(ctx context.Context, root *os.Root) error {
	// formatKeys are those that git reads only from the config file itself.
	formatKeys := regexp.MustCompile(`^(core\.bare|extensions\.(objectformat|partialclone|worktreeconfig))$`)
	all, err := v.Repo.Settings(ctx)
	if err != nil {
		return err
	}
	settings := slices.Concat(
		[]gitops.Setting{{Key: "core.repositoryformatversion", Value: "1"}},
		slices.DeleteFunc(slices.Clone(all), func(s gitops.Setting) bool { return !s.Local || !formatKeys.MatchString(s.Key) }),
		[]gitops.Setting{
			// The container can't see what the host's index and other worktrees still need.
			{Key: "extensions.preciousobjects", Value: "true"},
			{Key: "gc.auto", Value: "0"},
			{Key: "maintenance.auto", Value: "false"},
			{Key: "include.path", Value: fixedName + "/config"},
		})
	return replace(root, "config", []byte(gitops.FormatConfig(settings)), 0o644)
}

// copyConfig also copies what the settings point at: the hooks and the ignore rules.
func (v Folder) copyConfig(ctx context.Context, root *os.Root) error {
	all, err := v.Repo.CurrentSettings(ctx)
	if err != nil {
		return err
	}
	local := slices.DeleteFunc(slices.Clone(all), func(s gitops.Setting) bool { return !s.Local })
	hooks := cmp.Or(onHost(gitops.Value(local, "core.hookspath")), v.real("hooks"))
	excludes := cmp.Or(onHost(gitops.Value(all, "core.excludesfile")), personalFile("ignore"))
	return errors.Join(
		os.WriteFile(v.sourcesFile(), []byte(hooks+"\x00"+excludes), 0o600),
		safefs.WriteFile(v.fixed("config"), []byte(gitops.FormatConfig(harmless(all))), 0o644),
		v.copyHooks(root, hooks),
		v.copyExcludes(root, excludes),
	)
}

// copyWorktreeConfig also makes the real file, as the point to mount the copy on.
func (v Folder) copyWorktreeConfig(ctx context.Context, path string) error {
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
	return safefs.WriteFile(v.fixed("config.worktree"), []byte(gitops.FormatConfig(harmless(settings))), 0o644)
}
