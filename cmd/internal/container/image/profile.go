package image

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"fr/cmd/internal/profile"
	"fr/devc"
	"fr/state/safefs"
)

// BuildKeys are the keys of a devcontainer.json that are no longer needed once its image is built.
var BuildKeys = []string{"image", "build", "dockerFile", "context", "features", "overrideFeatureInstallOrder"}

// ForProfile returns the name of a profile's image, and builds it if necessary. The image is the profile's Dockerfile,
// or else the image named from, plus the profile's features. user is the container's user if the profile sets no
// containerUser.
func (b *Builder) ForProfile(ctx context.Context, p profile.Profile, vars profile.Variables, from, user string) (string, error) {
	config := p.Config
	hasDockerfile := config.Build.Dockerfile != "" && config.ComposeFiles == nil
	if !hasDockerfile && len(config.Features) == 0 {
		return from, nil
	}
	// The recipe holds only the keys that the build needs, because the CLI would store any others in the image's
	// metadata.
	recipe := config.Members.Only("features", "overrideFeatureInstallOrder", "containerUser", "remoteUser")
	if user != "" && recipe["containerUser"] == nil {
		devc.Set(recipe, "containerUser", user)
	}
	in := newInputs()
	var err error
	if hasDockerfile {
		err = b.addDockerfile(ctx, p, vars, recipe, in)
	} else {
		var base devc.Details
		base, err = b.PullIfMissing(ctx, from, b.PlatformOptions...)
		in.addText(base.ID)
		devc.Set(recipe, "image", from)
	}
	if err != nil {
		return "", err
	}
	settings, err := json.Marshal(recipe.Only("features", "overrideFeatureInstallOrder", "containerUser", "remoteUser"))
	if err != nil {
		return "", err
	}
	in.addText(p.File, vars.Expand(string(settings)))
	in.addText(b.PlatformOptions...)
	in.addTree(p.Source.Root, p.HostPath(lockfileOf(p)), nil)
	if len(config.LocalFeatures()) > 0 { // they may depend on other features in that folder
		in.addTree(p.Source.Root, filepath.Join(p.Source.Root, profile.Dir), nil)
	}

	return b.buildIfMissing(ctx, "the image of profile "+p.Name, in, func(name string, labels []devc.Label, log io.Writer) error {
		stage, err := b.stage(p, recipe)
		if err != nil {
			return fmt.Errorf("stage the build of profile %s: %w", p.Name, err)
		}
		cli := devc.CLI{Engine: b.Engine, Scratch: b.Scratch, ImageLabels: labels, BuildOptions: b.PlatformOptions, Env: b.Env, Log: log}
		if err := cli.Build(ctx, stage, filepath.Join(stage, p.File), name, b.NoCache); err != nil {
			return err
		}
		// The CLI also tags the image with a name derived from the staging folder.
		extra, err := b.Engine.ImagesNamed(ctx, "vsc-"+filepath.Base(stage)+"-*")
		return errors.Join(err, b.Engine.RemoveImages(ctx, references(extra)...))
	})
}

// addDockerfile adds the profile's build settings to the recipe, with absolute paths, and hashes them into in.
func (b *Builder) addDockerfile(ctx context.Context, p profile.Profile, vars profile.Variables, recipe devc.Object, in *inputs) error {
	build := devc.Get[devc.Object](p.Config.Members, "build").Clone()
	build.Delete("dockerfile", "context")
	// Expand the folder variables here, because the CLI would expand ${localWorkspaceFolder} to the staging folder.
	args := map[string]string{}
	for name, value := range devc.Get[devc.Object](build, "args") {
		text := string(value) // the CLI takes numbers and booleans too
		_ = json.Unmarshal(value, &text)
		args[name] = vars.ExpandFolders(text)
	}
	devc.Set(build, "args", args)
	if options := devc.Get[[]string](build, "options"); len(options) > 0 {
		devc.Set(build, "options", vars.ExpandAll(options))
		in.incomplete = slices.ContainsFunc(options, addsInputs)
	}
	settings, err := json.Marshal(build)
	if err != nil {
		return err
	}
	in.addText(vars.Expand(string(settings)))
	vars.LocalFolder = p.Source.Root
	file := p.HostPath(vars.Expand(p.Config.Build.Dockerfile))
	folder := p.HostPath(cmp.Or(vars.Expand(p.Config.Build.Context), filepath.Dir(file)))
	devc.Set(build, "dockerfile", file)
	devc.Set(build, "context", folder)
	devc.Set(recipe, "build", build)
	for name, value := range args {
		args[name] = vars.Expand(value)
	}
	return in.addDockerfile(ctx, b.Engine, buildSource{file: file, folder: folder, args: args})
}

// addsInputs reports whether an option of `docker build` gives the build something that fr does not hash.
func addsInputs(option string) bool {
	flag, _, _ := strings.Cut(option, "=")
	return slices.Contains([]string{"--build-context", "--build-arg", "--secret", "--ssh"}, flag)
}

// stage writes the recipe to a staging folder for the CLI to build from, and returns that folder. This is necessary
// because `devcontainer build` has no --override-config. It also keeps a lockfile that the CLI writes out of the
// worktree.
func (b *Builder) stage(p profile.Profile, recipe devc.Object) (string, error) {
	stage := filepath.Join(b.Scratch, "fr"+b.WorkspaceID)
	if len(p.Config.LocalFeatures()) > 0 {
		if err := os.CopyFS(filepath.Join(stage, profile.Dir), os.DirFS(filepath.Join(p.Source.Root, profile.Dir))); err != nil {
			return "", err
		}
	}
	if err := os.MkdirAll(stage, 0o700); err != nil {
		return "", err
	}
	// The copied features may contain links, and os.Root keeps a write from following one out of the folder.
	root, err := os.OpenRoot(stage)
	if err != nil {
		return "", err
	}
	defer root.Close()
	text, err := json.Marshal(recipe)
	lockfile := p.SourcePath(lockfileOf(p))
	err = errors.Join(err, root.MkdirAll(path.Dir(p.File), 0o700), root.RemoveAll(p.File), root.RemoveAll(lockfile),
		root.WriteFile(p.File, text, 0o600))
	if err != nil {
		return "", err
	}
	pins, err := os.ReadFile(p.HostPath(lockfileOf(p)))
	if errors.Is(err, fs.ErrNotExist) {
		return safefs.RealPath(stage), nil
	}
	return safefs.RealPath(stage), errors.Join(err, root.WriteFile(lockfile, pins, 0o600))
}

func lockfileOf(p profile.Profile) string {
	return strings.TrimSuffix(path.Base(p.File), ".json") + "-lock.json"
}
