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

func checkProfiles(ctx context.Context, s facts) []Check {
	const name, fix = "profile", "make the file readable"
	var checks []Check
	switch {
	case s.choiceErr == nil:
	case refusal.Is(s.choiceErr, refusal.NoProfile) && len(s.profiles) == 0 && !s.needsContainers():
		checks = notNeeded(name, s)
	case refusal.Is(s.choiceErr, refusal.AmbiguousProfile): // --profile settles it
		checks = append(checks, missed(name, Warning, s.choiceErr, fix))
	default:
		checks = append(checks, missed(name, s.forContainers(), s.choiceErr, fix))
	}
	for _, stray := range s.strays {
		checks = append(checks, Check{Name: name, Subject: stray, Status: Warning,
			Detail: "the profiles file describes it, but there is no " + profile.File(stray), Fix: "correct the name, or remove the entry"})
	}
	for _, p := range s.profiles {
		check := passed(name, "%s", p.describe(p.Name == s.chosen))
		if p.err != nil {
			check = missed(name, s.forContainers(), p.err, fix)
		} else if absent := p.absentFiles(ctx); len(absent) > 0 {
			check = missed(name, s.forContainers(), fmt.Errorf("%s: %w", strings.Join(absent, ", "), fs.ErrNotExist), "add what is missing, or correct the path in "+p.File)
		}
		checks = append(checks, check.about(p.Name))
	}
	return checks
}

func (p surveyed) describe(isDefault bool) string {
	text := "image " + p.Config.Image
	if p.Config.ComposeFiles != nil {
		text = "compose service " + p.Config.Service
	} else if p.Config.Build.Dockerfile != "" {
		text = "built from " + p.Beside(p.Config.Build.Dockerfile)
	}
	if n := len(p.Config.Features); n > 0 {
		text += ", " + ui.Count(n, "feature")
	}
	if isDefault {
		text += " (the default)"
	}
	return text
}

// absentFiles lists what the profile is built from, and the checkout lacks.
func (p surveyed) absentFiles(ctx context.Context) []string {
	names := slices.Concat(p.Config.ComposeFiles, []string{p.Config.Build.Dockerfile})
	for _, folder := range p.Config.LocalFeatures() {
		names = append(names, folder+"/devcontainer-feature.json")
	}
	var absent []string
	for _, name := range names {
		// What a variable or the host supplies is known only at `up`.
		if name == "" || strings.Contains(name, "${") || p.Source.Outside(p.Beside(name)) != "" {
			continue
		}
		if _, present := p.Source.Digest(ctx, p.Beside(name)); !present {
			absent = append(absent, p.Beside(name))
		}
	}
	return absent
}

func checkSecrets(ctx context.Context, s facts) []Check {
	owner, err := s.project.SecretsOwner(ctx)
	var folder secrets.Folder
	if err == nil {
		folder, err = secrets.Find(s.Home, owner)
	}
	if err != nil {
		return []Check{missed("secrets", s.forContainers(), err, "mend that file, or move it aside")}
	}
	var checks []Check
	for _, p := range s.profiles {
		for _, check := range s.checkEnvFile(folder.File(p.Name), p.Secrets) {
			checks = append(checks, check.about(p.Name))
		}
	}
	return checks
}

// checkEnvFile names secrets, and never shows a value.
func (s facts) checkEnvFile(file string, declared []string) []Check {
	const name = "secrets"
	var checks []Check
	if exposed := secrets.Exposed(file); len(exposed) > 0 {
		checks = append(checks, Check{Name: name, Status: Failed,
			Detail: "other users have access to " + strings.Join(exposed, " and "), Fix: "run `chmod go= " + runner.Join(exposed...) + "`"})
	}
	values, err := secrets.Load(file)
	if err != nil {
		return append(checks, missed(name, s.forContainers(), err, "make the file readable"))
	}
	if unset := values.Unset(declared); len(unset) > 0 {
		checks = append(checks, Check{Name: name, Status: Warning, Detail: "no value for " + strings.Join(unset, ", "), Fix: "add NAME=value lines to " + file})
	}
	maps.DeleteFunc(values, func(_, value string) bool { return value == "" })
	if checks == nil && len(values) > 0 {
		return []Check{passed(name, "%s in %s", strings.Join(slices.Sorted(maps.Keys(values)), ", "), file)}
	}
	return checks
}
