package scaffold

import (
	"slices"
	"strings"

	"fr/cmd/internal/profile"
	"fr/cmd/internal/textfile/edit"
	"fr/forge"
)

// addToSettings returns text, the content of a profiles file, with the requested profile added or updated.
// It never removes a declared secret. name is the file's name in error messages.
func addToSettings(name, text string, request Request) (string, error) {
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
		commands := before.Commands[request.Profile]
		if request.Setup != nil && *request.Setup != commands.Setup {
			entry.Set("setup", *request.Setup)
		}
		if request.Baseline != nil && *request.Baseline != commands.Baseline {
			entry.Set("baseline", *request.Baseline)
		}
		keyed := before.Warm[request.Profile].Key
		if all := union(keyed, request.WarmKey); len(all) > len(keyed) {
			entry.Child("warm").Extend("key", all)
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
	section, typeKey := top, "backend" // a file that uses the older top-level keys keeps them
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

// union returns the names of both lists without duplicates, in order of first appearance.
func union(first, second []string) []string {
	var all []string
	for _, name := range slices.Concat(first, second) {
		if !slices.Contains(all, name) {
			all = append(all, name)
		}
	}
	return all
}
