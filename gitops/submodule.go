package gitops

import (
	"context"
	"errors"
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

// Submodules lists those of a checkout, without the ones marked `update = none`.
func (c Checkout) Submodules(ctx context.Context) ([]Submodule, error) {
	file := filepath.Join(c.Dir, ".gitmodules")
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() {
		return nil, nil //nolint:nilerr // git too reads only a regular file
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
				Name: strings.TrimPrefix(prefix, "submodule."), Path: setting.Value, URL: Value(settings, prefix+".url"), Commit: listing.Index[i].ID,
			})
		}
	}
	return modules, nil
}

// recordedRef marks the commit that the superproject records as one that exists elsewhere.
const recordedRef = "refs/remotes/fr/recorded"

// Borrow fetches a commit, and what is known of origin, from another git folder on this machine.
func (c Checkout) Borrow(ctx context.Context, gitDir string, commit OID) error {
	return c.git().with("-c", "protocol.file.allow=always").do(ctx,
		submoduleFetchArgs(gitDir, "+"+originPrefix+"*:"+originPrefix+"*", string(commit)+":"+recordedRef)...)
}

// FetchModule fetches a submodule's branches and its recorded commit from a URL that a repository's file named.
func (c Checkout) FetchModule(ctx context.Context, url string, commit OID, prompts bool) error {
	// The URL may hold a password, so it stays out of argv.
	g := c.git().with("--config-env=remote.fr.url=FR_MODULE_URL").withEnv("FR_MODULE_URL="+url, "GIT_PROTOCOL_FROM_USER=0")
	command := g.command(submoduleFetchArgs("fr", "+"+localPrefix+"*:"+originPrefix+"*", string(commit)+":"+recordedRef)...)
	_, err := runner.Capture(ctx, (&Origin{prompts: prompts}).forNetwork(command, transferTimeout))
	return err
}

// submoduleFetchArgs asks for version 2 of the protocol, in which a commit can be fetched by its id.
func submoduleFetchArgs(from string, refspecs ...string) []string {
	return append([]string{
		"-c", "protocol.version=2", "fetch", "--quiet", "--update-shallow", "--no-write-fetch-head",
		"--no-recurse-submodules", "--no-auto-maintenance", "--", from,
	}, refspecs...)
}

// Settle gives a submodule's new repository its origin and some settings, and checks out a commit.
func (c Checkout) Settle(ctx context.Context, url string, settings []Setting, commit OID) error {
	settings = append(slices.Clone(settings),
		Setting{Key: "remote.origin.url", Value: url}, Setting{Key: "remote.origin.fetch", Value: "+" + localPrefix + "*:" + originPrefix + "*"})
	config, err := os.OpenFile(filepath.Join(c.GitDir, "config"), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = config.WriteString(FormatConfig(settings))
	if err := errors.Join(err, config.Close()); err != nil {
		return err
	}
	return c.git().do(ctx, "switch", "--quiet", "--no-recurse-submodules", "--detach", string(commit))
}
