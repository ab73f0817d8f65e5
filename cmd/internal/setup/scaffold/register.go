package scaffold

import (
	"cmp"
	"slices"
	"strings"

	"fr/cmd/internal/profile"
	"fr/cmd/internal/textfile/edit"
	"fr/forge"
)

// register returns the text of a profiles file with the requested profile in it.
// It only adds and updates: a secret that was declared stays so. name is for messages.
func register(name, text string, request Request) (string, error) {
	before, err := profile.ParseSettings(name, text)
	if err != nil {
		return "", err
	}
	edited, err := edit.YAML(name, text, func(top edit.Mapping) {
		if request.Default {
			top.Set("default", request.Profile)
		}
		entry := top.Child("profiles").Child(request.Profile)
		if purpose := strings.TrimSpace(request.Purpose); purpose != "" {
			entry.Set("purpose", purpose)
		}
		declared := before.Secrets[request.Profile]
		if all := union(declared, request.Secrets); len(all) > len(union(declared, nil)) {
			entry.Extend("secrets", all)
		}
		setForge(top, request)
	})
	if err != nil {
		return "", err
	}
	_, err = profile.ParseSettings(name, edited)
	return edited, err
}

func setForge(top edit.Mapping, request Request) {
	if request.Backend == "" && request.Host == "" {
		return
	}
	section, typeKey := top, "backend" // an older file keeps its spelling
	if top.Has("forge") || (!top.Has("backend") && !top.Has("host")) {
		section, typeKey = top.Child("forge"), "type"
	}
	if kind, given := forge.ParseKind(request.Backend); given {
		section.Set(typeKey, string(kind))
	}
	if request.Host != "" {
		section.Set("host", request.Host)
	}
}

// union lists each name once, in order.
func union(first, second []string) []string {
	var all []string
	for _, name := range slices.Concat(first, second) {
		if !slices.Contains(all, name) {
			all = append(all, name)
		}
	}
	return all
}

func settingsFile(settings profile.Settings) string {
	return cmp.Or(settings.File, profile.SettingsFile)
}
