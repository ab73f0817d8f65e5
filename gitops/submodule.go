package gitops

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fr/runner"
)

// Submodule is an entry of .gitmodules, with the commit that is recorded for it.
type Submodule struct {
	Name, Path, URL string
	Commit          OID
}

// Submodules lists a checkout's submodules, except those with `update = none` and those outside a sparse checkout.
func (c Checkout) Submodules(ctx context.Context) ([]Submodule, error) {
	file := filepath.Join(c.Dir, ".gitmodules")
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() {
		return nil, nil //nolint:nilerr // git also ignores a .gitmodules that is not a regular file
	}
	settings, err := SettingsIn(ctx, file)
	if err != nil {
		return nil, err
	}
	listing, err := c.List(ctx)
	if err != nil {
		return nil, err
	}
	var modules []Submodule
	for _, setting := range settings {
		prefix, isPath := strings.CutSuffix(setting.Key, ".path")
		i := slices.IndexFunc(listing.Index, func(entry Indexed) bool { return isPath && entry.Path == setting.Value })
		if i >= 0 && listing.Index[i].Mode == ModeSubmodule && !listing.Index[i].Skipped && Value(settings, prefix+".update") != "none" {
			modules = append(modules, Submodule{
				Name: strings.TrimPrefix(prefix, "submodule."), Path: setting.Value,
				URL: Value(settings, prefix+".url"), Commit: listing.Index[i].ID,
			})
		}
	}
	return modules, nil
}

// recordedRef points at the commit that the superproject records for a submodule. It is under refs/remotes so
// that the commit counts as fetched, not as local work.
const recordedRef = "refs/remotes/fr/recorded"

// originRefspec is the refspec that `git clone` configures for origin.
const originRefspec = "+" + localPrefix + "*:" + originPrefix + "*"

// Borrow fetches a commit and origin's remote-tracking branches from another git folder on this machine.
func (c Checkout) Borrow(ctx context.Context, gitDir string, commit OID) error {
	return c.git().with("-c", "protocol.file.allow=always").do(ctx,
		submoduleFetchArgs(gitDir, "+"+originPrefix+"*:"+originPrefix+"*", string(commit)+":"+recordedRef)...)
}

// FetchModule fetches a submodule's branches and its recorded commit. The URL may come from .gitmodules, so git
// allows only the protocols that are safe for a URL that the user did not type.
func (c Checkout) FetchModule(ctx context.Context, url string, commit OID, prompts bool) error {
	// The URL may hold a password, so it stays out of argv.
	g := c.git().with("--config-env=remote.fr.url=FR_MODULE_URL").withEnv("FR_MODULE_URL="+url, "GIT_PROTOCOL_FROM_USER=0")
	command := g.command(submoduleFetchArgs("fr", originRefspec, string(commit)+":"+recordedRef)...)
	_, err := runner.Capture(ctx, (&Origin{prompts: prompts}).forNetwork(command, transferTimeout))
	return err
}

// submoduleFetchArgs returns the arguments of a fetch. It selects protocol version 2, which can fetch a commit by its ID.
func submoduleFetchArgs(from string, refspecs ...string) []string {
	return append([]string{
		"-c", "protocol.version=2", "fetch", "--quiet", "--update-shallow", "--no-write-fetch-head",
		"--no-recurse-submodules", "--no-auto-maintenance", "--", from,
	}, refspecs...)
}

// Settle finishes a submodule's new repository: it adds the settings and a remote named origin, and checks out
// commit with a detached HEAD.
func (c Checkout) Settle(ctx context.Context, url string, settings []Setting, commit OID) error {
	settings = append(slices.Clone(settings),
		Setting{Key: "remote.origin.url", Value: url}, Setting{Key: "remote.origin.fetch", Value: originRefspec})
	if err := writeText(filepath.Join(c.GitDir, "config"), os.O_APPEND, FormatConfig(settings)); err != nil {
		return err
	}
	return c.git().do(ctx, "switch", "--quiet", "--no-recurse-submodules", "--detach", string(commit))
}
