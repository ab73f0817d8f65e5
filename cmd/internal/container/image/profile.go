package image

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"strings"

	"fr/cmd/internal/profile"
	"fr/devc"
	"fr/state/safefs"
)

// BuildKeys is the members of a devcontainer.json that are spent once its image is built.
var BuildKeys = []string{"image", "build", "dockerFile", "context", "features", "overrideFeatureInstallOrder"}

// ForProfile returns the image of a profile: its Dockerfile or else from, with
// its features. user is who the container runs as, if the profile does not say.
func (b *Builder) ForProfile(ctx context.Context, p profile.Profile, vars profile.Variables, from, user string) (string, error) {
	config := p.Config
	hasDockerfile := config.Build.Dockerfile != "" && config.ComposeFiles == nil
	if !hasDockerfile && len(config.Features) == 0 {
		return from, nil
	}
	// Only what the build needs, since the CLI stores the rest in the image.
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
		base, err = b.Present(ctx, from)
		in.text(base.ID)
		devc.Set(recipe, "image", from)
	}
	if err != nil {
		return "", err
	}
	settings, err := json.Marshal(recipe.Only("features", "overrideFeatureInstallOrder", "containerUser", "remoteUser"))
	if err != nil {
		return "", err
	}
	in.text(p.File, vars.Expand(string(settings)))
	in.tree(p.Source.Root, p.Path(lockfileOf(p)))
	if len(config.LocalFeatures()) > 0 { // they may depend on others there
		in.tree(p.Source.Root, filepath.Join(p.Source.Root, profile.Dir))
	}

	return b.provide(ctx, "the image of profile "+p.Name, in, func(name string, labels []devc.Label, log io.Writer) error {
		stage, err := b.stage(p, recipe)
		if err != nil {
			return err
		}
		cli := devc.CLI{Engine: b.Engine, Scratch: b.Scratch, ImageLabels: labels, Env: b.Env, Log: log}
		if err := cli.Build(ctx, stage, filepath.Join(stage, p.File), name, b.NoCache); err != nil {
			return err
		}
		// The CLI also gives the image a name after the folder.
		extra, err := b.Engine.ImagesNamed(ctx, "vsc-"+filepath.Base(stage)+"-*")
		return errors.Join(err, b.Engine.RemoveImages(ctx, references(extra)...))
	})
}

func (b *Builder) addDockerfile(ctx context.Context, p profile.Profile, vars profile.Variables, recipe devc.Object, in *inputs) error {
	build := maps.Clone(devc.Get[devc.Object](p.Config.Members, "build"))
	if build == nil {
		build = devc.Object{}
	}
	build.Delete("dockerfile", "context")
	// The build runs in a staging folder, which ${localWorkspaceFolder} must not come to mean.
	if args := devc.Get[map[string]string](build, "args"); args != nil {
		for name, value := range args {
			args[name] = vars.ExpandFolders(value)
		}
		devc.Set(build, "args", args)
	}
	if options := devc.Get[[]string](build, "options"); len(options) > 0 {
		devc.Set(build, "options", vars.ExpandAll(options))
		in.unknown = strings.Contains(string(build["options"]), "--build-context") || strings.Contains(string(build["options"]), "--secret")
	}
	settings, err := json.Marshal(build)
	if err != nil {
		return err
	}
	in.text(vars.Expand(string(settings)))
	vars.LocalFolder = p.Source.Root
	file := p.Path(vars.Expand(p.Config.Build.Dockerfile))
	folder := p.Path(cmp.Or(vars.Expand(p.Config.Build.Context), filepath.Dir(file)))
	devc.Set(build, "dockerfile", file)
	devc.Set(build, "context", folder)
	devc.Set(recipe, "build", build)
	args := devc.Get[map[string]string](build, "args")
	for name, value := range args {
		args[name] = vars.Expand(value)
	}
	return in.dockerfile(ctx, b.Engine, file, folder, args)
}

// stage lays the recipe out as a workspace of its own. `devcontainer build`
// takes no override, and so a lockfile that it writes lands here too.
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
	// The copy may hold links, which nothing may be written through.
	root, err := os.OpenRoot(stage)
	if err != nil {
		return "", err
	}
	defer root.Close()
	text, err := json.Marshal(recipe)
	lockfile := p.Beside(lockfileOf(p))
	err = errors.Join(err, root.MkdirAll(path.Dir(p.File), 0o700), root.RemoveAll(p.File), root.RemoveAll(lockfile), root.WriteFile(p.File, text, 0o600))
	if err != nil {
		return "", err
	}
	pins, err := os.ReadFile(p.Path(lockfileOf(p)))
	if errors.Is(err, fs.ErrNotExist) {
		return safefs.RealPath(stage), nil
	}
	return safefs.RealPath(stage), errors.Join(err, root.WriteFile(lockfile, pins, 0o600))
}

func lockfileOf(p profile.Profile) string {
	return strings.TrimSuffix(path.Base(p.File), ".json") + "-lock.json"
}
