// Package scaffold adds a devcontainer profile to a repository.
package scaffold

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"fr/cmd/internal/config"
	"fr/cmd/internal/gate/prepare"
	"fr/cmd/internal/profile"
	"fr/cmd/internal/profile/secrets"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/textfile/edit"
	"fr/cmd/internal/workspace"
	"fr/cmd/internal/worktree/snapshot"
	"fr/gitops"
)

// Result is what Write made.
type Result struct {
	// Config is the path of the profile's devcontainer.json, relative to the checkout.
	Config  string
	EnvFile string
	// Unset lists the declared secrets that have no value yet.
	Unset []string
	// Commit is "" when none was made.
	Commit gitops.OID
	// Tools and Work are as they were written, with fr's proposals.
	Tools []string
	Work  Work
	// NeedsTrust means that `fr prepare` would run the commands on the host, and may not yet.
	NeedsTrust bool
}

// draft is a profile that is ready to be written.
type draft struct {
	Request
	destination
	config, settings file
	// include has no name if no .worktreeinclude is written.
	include file
	// found is what the project's build files suggest.
	found prepare.Proposal
	// others are the named profiles that the checkout has already.
	others []string
	// declared is the profiles file as it will be after the write.
	declared profile.Settings
}

// file is the new text for a path within the checkout.
type file struct{ name, text string }

// Write adds the profile to the checkout from which the project was opened, and
// commits it. It validates the request completely before it writes any file.
func Write(ctx context.Context, p *repo.Project, request Request) (Result, error) {
	if err := request.check(); err != nil {
		return Result{}, err
	}
	dest, err := findDestination(ctx, p)
	if err != nil {
		return Result{}, err
	}
	// Without the lock, two concurrent runs could each overwrite the other's entry in the profiles file.
	lock, err := p.Store.LockProfiles(ctx)
	if err != nil {
		return Result{}, err
	}
	defer lock.Release()
	folder, err := snapshot.Open(dest.Dir, gitops.SHA1)
	if err != nil {
		return Result{}, err
	}
	defer folder.Close()

	d := draft{Request: request, destination: dest}
	if err := d.prepare(ctx, p, folder); err != nil {
		return Result{}, err
	}
	result := Result{Config: d.config.name, Tools: d.Tools, Work: d.Work, NeedsTrust: needsTrust(ctx, p)}
	if result.EnvFile, result.Unset, err = ensureEnvFile(ctx, p, d.Profile, d.declared.Secrets[d.Profile]); err != nil {
		return Result{}, err
	}
	// Write the profile first: a profiles file whose default does not exist would make every `up` fail.
	for _, f := range d.written() {
		if err := f.write(folder); err != nil {
			return Result{}, fmt.Errorf("write %s: %w", folder.Path(f.name), err)
		}
	}
	if err := d.excludeOutputs(ctx, p); err != nil {
		return Result{}, err
	}
	d.warn(ctx, p)
	if !d.NoCommit {
		result.Commit, err = d.commit(ctx, p)
	}
	return result, err
}

// written lists the files to write, in order.
func (d *draft) written() []file {
	return slices.DeleteFunc([]file{d.config, d.include, d.settings}, func(f file) bool { return f.name == "" })
}

func needsTrust(ctx context.Context, p *repo.Project) bool {
	mode, err := workspace.ModeForNew(p)
	return err == nil && !mode.HasContainer() && config.RequireTrust(ctx, p.Home, p.Git, nil) != nil
}

// prepare computes the new text of the files, and checks that they may be written.
func (d *draft) prepare(ctx context.Context, p *repo.Project, folder *snapshot.Folder) (err error) {
	source := profile.InFolder(d.Dir)
	settings, err := source.Settings(ctx)
	if err != nil {
		return err
	}
	if d.found, err = d.propose(ctx, d.destination, settings); err != nil {
		return err
	}
	d.config.name = profile.File(d.Profile)
	if d.config.text, err = renderConfig(d.Request); err != nil {
		return err
	}
	d.settings.name = cmp.Or(settings.File, profile.SettingsFile)
	if err := cmp.Or(d.config.checkPath(folder), d.settings.checkPath(folder)); err != nil {
		return err
	}
	names, err := source.Names(ctx)
	if err != nil {
		return err
	}
	if slices.Contains(names, d.Profile) && !d.Force && !d.isRetry(ctx, p) {
		return refusal.New(refusal.ProfileExists, "the profile %s exists: %s", d.Profile, folder.Path(d.config.name)).
			Then("edit that file, or choose another name; --force replaces it")
	}
	d.prepareInclude(ctx, p)
	d.others = slices.DeleteFunc(names, func(name string) bool { return name == d.Profile })
	// Record the first profile as the default, so that `up` still picks it after a second one is added.
	d.Default = d.Default || (len(d.others) == 0 && (settings.Default == "" || settings.Default == d.Profile))
	if d.settings.text, err = addToSettings(folder.Path(d.settings.name), settings.Text, d.Request); err != nil {
		return err
	}
	d.declared, err = profile.ParseSettings(d.settings.name, d.settings.text)
	return err
}

// isRetry reports whether an earlier run of the same request wrote the profile but did not commit it.
func (d *draft) isRetry(ctx context.Context, p *repo.Project) bool {
	present, err := profile.InFolder(d.Dir).Read(ctx, d.config.name)
	if err != nil || present != d.config.text || d.NoCommit {
		return false
	}
	_, err = d.committed(p).Read(ctx, d.config.name)
	return errors.Is(err, fs.ErrNotExist)
}

func (d *draft) warn(ctx context.Context, p *repo.Project) {
	for _, name := range d.found.Broken {
		p.Log.Warnf("%s can't be parsed, so the commands may be wrong; fix it, then check them in %s", name, d.settings.name)
	}
	if d.Image != "" && !pinned(d.Image) {
		p.Log.Warnf("the image %s is not pinned to a version, so two builds of the profile may differ", d.Image)
	}
	if err := d.declared.CheckDefault(ctx, profile.InFolder(d.Dir)); err != nil {
		p.Log.Warnf("%s", strings.Join(strings.Fields(err.Error()), " "))
	}
	if len(d.others) > 0 && d.declared.Default == "" {
		p.Log.Warnf("there are several profiles and no default, so `up` needs --profile; set `default:` in %s", d.settings.name)
	}
}

// checkPath refuses to write through a symbolic link, which could point anywhere, or over anything but a regular file.
func (f file) checkPath(folder *snapshot.Folder) error {
	info, err := folder.Lstat(f.name)
	if errors.Is(err, snapshot.ErrBlocked) || (err == nil && !info.Mode().IsRegular()) {
		return refusal.New(refusal.BadPath,
			"%s can't be written: it, or a folder above it, is a link or the wrong kind of file", folder.Path(f.name)).
			Then("move that aside, then run the command again")
	} else if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// write writes the file, keeping the permissions and line endings of any file that it replaces.
func (f file) write(folder *snapshot.Folder) error {
	mode, text := fs.FileMode(0o644), f.text
	if info, err := folder.Lstat(f.name); err == nil {
		mode, text = info.Mode().Perm(), edit.MatchLineEndings(folder.Path(f.name), text)
	}
	return folder.Put(f.name, snapshot.Content{Reader: strings.NewReader(text), Mode: mode, Size: int64(len(text))})
}

// ensureEnvFile creates or updates the env-file of the profile name, and reports which declared secrets have no value in it.
func ensureEnvFile(ctx context.Context, p *repo.Project, name string, declared []string) (envFile string, unset []string, err error) {
	owner, err := p.SecretsOwner(ctx)
	if err != nil {
		return "", nil, err
	}
	folder, err := secrets.Claim(ctx, p.Home, owner)
	if err != nil {
		return "", nil, err
	}
	envFile = folder.File(name)
	values, err := secrets.Load(envFile)
	if err != nil {
		return "", nil, err
	}
	return envFile, values.Unset(declared), secrets.Ensure(envFile, declared)
}
