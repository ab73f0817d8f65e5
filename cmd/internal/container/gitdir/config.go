package gitdir

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"fr/gitops"
	"fr/state"
	"fr/state/safefs"
)

// copiedConfig is the file with the host's settings, which the container's own config file includes.
const copiedConfig = "fr-host.config"

// includeCopied has a condition that always holds, which leaves include.path free for projects that set it.
var includeCopied = gitops.Setting{Key: "includeif.gitdir:/.path", Value: copiedConfig, Local: true}

// safeSettings returns the settings that a container may see, without any credentials in their values.
func safeSettings(all []gitops.Setting) []gitops.Setting {
	// personalKeys are taken from the operator's own settings as well. They decide
	// who commits, and whether the host's checkout counts as unchanged.
	personalKeys := regexp.MustCompile(`^((user|author|committer)\.(name|email)|core\.(autocrlf|eol)|` +
		`filter\.lfs\.(clean|smudge|process|required))$`)
	// repositoryKeys is an allowlist, because any other key may hold a credential.
	repositoryKeys := regexp.MustCompile(`^(` + strings.Join([]string{
		`core\.(filemode|ignorecase|precomposeunicode|symlinks|safecrlf|whitespace|commentchar|sparsecheckout(cone)?)`,
		`index\.sparse`, `(merge|rebase|rerere|diff|status|apply|blame|filter|hook)\..*`, `pull\.(rebase|ff)`, `commit\.(cleanup|verbose)`,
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

// writeConfig copies the safe settings. It then puts what fr needs into the container's own config file, and keeps the rest of that file.
func (r *run) writeConfig(ctx context.Context, all []gitops.Setting) error {
	copied := safeSettings(all)
	for i, setting := range copied {
		copied[i] = adaptCryptSetting(setting, r.ledger.Access.CryptKey)
	}
	text := gitops.FormatConfig(append(copied,
		gitops.Setting{Key: "core.logallrefupdates", Value: "true"}, // the reflogs say what to carry
		// The host may prune what a commit graph lists, and may write an index of its packs that an older git can't read.
		gitops.Setting{Key: "gc.writecommitgraph", Value: "false"}, gitops.Setting{Key: "core.multipackindex", Value: "false"},
	))
	r.ledger.Copies.Settings = state.Digest(text)
	if err := r.inside.Write(copiedConfig, File{Data: text}); err != nil {
		return err
	}

	// The include comes first, so that the container's own settings win. Git reads the other keys only from this file itself.
	needed := slices.Concat([]gitops.Setting{includeCopied}, r.ledger.Layout.Settings(), []gitops.Setting{
		{Key: "core.bare", Value: "false"},
		{Key: "core.sharedrepository", Value: "0666"}, // so that fr can change what a root in the container has written
	})
	for _, key := range []string{"extensions.partialclone", "extensions.worktreeconfig"} {
		if value := gitops.Value(all, key); value != "" {
			needed = append(needed, gitops.Setting{Key: key, Value: value})
		}
	}
	file, err := readFile(r.inside, "config")
	if err != nil {
		return err
	}
	own, _ := gitops.ParseConfig(ctx, file.Data) // a file that git can't read has nothing to keep
	lacks := func(s gitops.Setting) bool { return gitops.Value(own, s.Key) == "" }
	if slices.Contains(own, includeCopied) && !slices.ContainsFunc(needed, lacks) {
		return nil
	}
	// A container that shared the real objects had these.
	outdated := []string{"extensions.preciousobjects=true", "gc.auto=0", "maintenance.auto=false", "include.path=fr-host/config"}
	own = slices.DeleteFunc(own, func(s gitops.Setting) bool {
		return gitops.Value(needed, s.Key) != "" || slices.Contains(outdated, s.Key+"="+s.Value)
	})
	return r.inside.Write("config", File{Data: gitops.FormatConfig(append(needed, own...))})
}
