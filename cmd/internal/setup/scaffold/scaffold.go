// Package scaffold adds a devcontainer profile to a repository.
package scaffold

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"fr/cmd/internal/profile"
	"fr/cmd/internal/profile/secrets"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/textfile/edit"
	"fr/cmd/internal/worktree/snapshot"
	"fr/gitops"
)

// Result is what Write made.
type Result struct {
	// Config is a path within the checkout.
	Config  string
	EnvFile string
	// Unset is the declared secrets that have no value yet.
	Unset []string
	// Commit is "" when none was made.
	Commit gitops.OID
}

// draft is a profile that is ready to be written.
type draft struct {
	Request
	target
	config, settings file
	// others are the named profiles that the checkout has already.
	others   []string
	declared profile.Settings
}

// file is the new text for a path within the checkout.
type file struct{ name, text string }

// Write adds the profile to the checkout from which the project was opened, and
// commits it. Whatever it refuses, it refuses before the first write.
func Write(ctx context.Context, p *repo.Project, request Request) (Result, error) {
	if err := request.check(); err != nil {
		return Result{}, err
	}
	place, err := findTarget(ctx, p)
	if err != nil {
		return Result{}, err
	}
	// Two at once would each drop the other's entry from the profiles file.
	lock, err := p.Store.LockGit(ctx)
	if err != nil {
		return Result{}, err
	}
	defer lock.Release()
	folder, err := snapshot.Open(place.Dir, gitops.SHA1)
	if err != nil {
		return Result{}, err
	}
	defer folder.Close()

	d := draft{Request: request, target: place}
	if err := d.compose(ctx, p, folder); err != nil {
		return Result{}, err
	}
	result := Result{Config: d.config.name}
	if result.EnvFile, result.Unset, err = provideSecrets(ctx, p, d.Profile, d.declared.Secrets[d.Profile]); err != nil {
		return Result{}, err
	}
	// The profile comes first, since a default that names none would stop every `up`.
	for _, f := range []file{d.config, d.settings} {
		if err := f.write(folder); err != nil {
			return Result{}, err
		}
	}
	d.advise(p)
	if !d.NoCommit {
		result.Commit, err = d.commit(ctx, p)
	}
	return result, err
}

func (d *draft) compose(ctx context.Context, p *repo.Project, folder *snapshot.Folder) (err error) {
	d.config.name = profile.File(d.Profile)
	if d.config.text, err = renderConfig(d.Request); err != nil {
		return err
	}
	source := profile.InFolder(d.Dir)
	settings, err := source.Settings(ctx)
	if err != nil {
		return err
	}
	d.settings.name = settingsFile(settings)
	if err := cmp.Or(d.config.checkPlace(folder), d.settings.checkPlace(folder)); err != nil {
		return err
	}
	names, err := source.Names(ctx)
	if err != nil {
		return err
	}
	if slices.Contains(names, d.Profile) && !d.Force && !d.resumes(ctx, p) {
		return refusal.New(refusal.ProfileExists, "the profile %s exists: %s", d.Profile, folder.Path(d.config.name)).
			Then("edit that file, or choose another name; --force replaces it")
	}
	d.others = slices.DeleteFunc(names, func(name string) bool { return name == d.Profile })
	// The first profile stays the one that `up` picks when a second is added.
	d.Default = d.Default || (len(d.others) == 0 && (settings.Default == "" || settings.Default == d.Profile))
	if d.settings.text, err = register(folder.Path(d.settings.name), settings.Text, d.Request); err != nil {
		return err
	}
	d.declared, err = profile.ParseSettings(d.settings.name, d.settings.text)
	return err
}

// resumes reports whether the same request wrote the profile before, and got no further.
func (d *draft) resumes(ctx context.Context, p *repo.Project) bool {
	present, err := profile.InFolder(d.Dir).Read(ctx, d.config.name)
	if err != nil || present != d.config.text || d.NoCommit {
		return false
	}
	_, err = d.committed(p).Read(ctx, d.config.name)
	return errors.Is(err, fs.ErrNotExist)
}

func (d *draft) advise(p *repo.Project) {
	if d.Image != "" && !pinned(d.Image) {
		p.Log.Warnf("the image %s is not pinned to a version, so two builds of the profile may differ", d.Image)
	}
	if len(d.others) > 0 && d.declared.Default == "" {
		p.Log.Warnf("there are several profiles and no default, so `up` needs --profile; set `default:` in %s", d.settings.name)
	}
}

// checkPlace keeps fr from writing through a link, which could lead anywhere.
func (f file) checkPlace(folder *snapshot.Folder) error {
	info, err := folder.Lstat(f.name)
	if errors.Is(err, snapshot.ErrBlocked) || (err == nil && !info.Mode().IsRegular()) {
		return refusal.New(refusal.BadPath, "%s can't be written: it, or a folder above it, is a link or the wrong kind of file", folder.Path(f.name)).
			Then("move that aside, then run the command again")
	} else if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// write keeps the permissions and the line ends of the file that it replaces.
func (f file) write(folder *snapshot.Folder) error {
	mode, text := fs.FileMode(0o644), f.text
	if info, err := folder.Lstat(f.name); err == nil {
		mode, text = info.Mode().Perm(), edit.LikeFile(folder.Path(f.name), text)
	}
	return folder.Put(f.name, snapshot.Content{Reader: strings.NewReader(text), Mode: mode, Size: int64(len(text))})
}

func provideSecrets(ctx context.Context, p *repo.Project, name string, declared []string) (envFile string, unset []string, err error) {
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
