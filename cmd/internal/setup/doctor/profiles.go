package doctor

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"fr/cmd/internal/profile"
	"fr/cmd/internal/profile/secrets"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/ui"
	"fr/runner"
)

func checkProfiles(ctx context.Context, f facts) []Check {
	const name, fix = "profile", "make the file readable"
	var checks []Check
	switch {
	case f.defaultErr == nil:
	case refusal.Is(f.defaultErr, refusal.NoProfile) && len(f.profiles) == 0 && !f.needsContainers():
		checks = notNeeded(name, f)
	case refusal.Is(f.defaultErr, refusal.AmbiguousProfile): // only a warning, because the user can pass --profile
		checks = append(checks, fromError(name, Warning, f.defaultErr, fix))
	default:
		checks = append(checks, fromError(name, f.containerSeverity(), f.defaultErr, fix))
	}
	for _, orphan := range f.orphanEntries {
		checks = append(checks, Check{Name: name, Subject: orphan, Status: Warning,
			Detail: "the profiles file describes it, but there is no " + profile.File(orphan),
			Fix:    "correct the name, or remove the entry"})
	}
	for _, p := range f.profiles {
		check := passed(name, "%s", p.describe(p.Name == f.defaultProfile))
		if p.err != nil {
			check = fromError(name, f.containerSeverity(), p.err, fix)
		} else if missing := p.missingFiles(ctx); len(missing) > 0 {
			check = fromError(name, f.containerSeverity(), fmt.Errorf("%s: %w", strings.Join(missing, ", "), fs.ErrNotExist),
				"add the missing files, or correct the path in "+p.File)
		}
		checks = append(checks, check.withSubject(p.Name))
	}
	return checks
}

func (p loadedProfile) describe(isDefault bool) string {
	text := "image " + p.Config.Image
	if p.Config.ComposeFiles != nil {
		text = "compose service " + p.Config.Service
	} else if p.Config.Build.Dockerfile != "" {
		text = "built from " + p.SourcePath(p.Config.Build.Dockerfile)
	}
	if n := len(p.Config.Features); n > 0 {
		text += ", " + ui.Count(n, "feature")
	}
	if isDefault {
		text += " (the default)"
	}
	return text
}

// missingFiles lists the Compose files, Dockerfile and local features that the profile refers to but the checkout lacks.
func (p loadedProfile) missingFiles(ctx context.Context) []string {
	names := slices.Concat(p.Config.ComposeFiles, []string{p.Config.Build.Dockerfile})
	for _, folder := range p.Config.LocalFeatures() {
		names = append(names, folder+"/devcontainer-feature.json")
	}
	var missing []string
	for _, name := range names {
		// A path that has a variable, or that is outside the checkout, can be checked only by `up`.
		if name == "" || strings.Contains(name, "${") || p.Source.Outside(p.SourcePath(name)) != "" {
			continue
		}
		if _, present := p.Source.Digest(ctx, p.SourcePath(name)); !present {
			missing = append(missing, p.SourcePath(name))
		}
	}
	return missing
}

func checkSecrets(ctx context.Context, f facts) []Check {
	owner, err := f.project.SecretsOwner(ctx)
	var folder secrets.Folder
	if err == nil {
		folder, err = secrets.Find(f.Home, owner)
	}
	if err != nil {
		return []Check{fromError("secrets", f.containerSeverity(), err, "repair that file, or move it aside")}
	}
	var checks []Check
	for _, p := range f.profiles {
		for _, check := range f.checkEnvFile(folder.File(p.Name), p.Secrets) {
			checks = append(checks, check.withSubject(p.Name))
		}
	}
	return checks
}

// checkEnvFile checks a profile's env-file. The results name secrets, but never include a value.
func (f facts) checkEnvFile(file string, declared []string) []Check {
	const name = "secrets"
	var checks []Check
	if exposed := secrets.Exposed(file); len(exposed) > 0 {
		checks = append(checks, Check{Name: name, Status: Failed,
			Detail: "other users have access to " + strings.Join(exposed, " and "), Fix: "run `chmod go= " + runner.Join(exposed...) + "`"})
	}
	values, err := secrets.Load(file)
	if err != nil {
		return append(checks, fromError(name, f.containerSeverity(), err, "make the file readable"))
	}
	if unset := values.Unset(declared); len(unset) > 0 {
		checks = append(checks, Check{Name: name, Status: Warning,
			Detail: "no value for " + strings.Join(unset, ", "), Fix: "add NAME=value lines to " + file})
	}
	maps.DeleteFunc(values, func(_, value string) bool { return value == "" })
	if checks == nil && len(values) > 0 {
		return []Check{passed(name, "%s in %s", strings.Join(slices.Sorted(maps.Keys(values)), ", "), file)}
	}
	return checks
}
