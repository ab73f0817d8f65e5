package prepare

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"fr/cmd/internal/gate/policy"
	"fr/cmd/internal/profile"
)

// command is a line for sh. The zero value stands for none.
type command struct {
	text string
	// file is the repository's file that it comes from, or "" when the operator typed it.
	file string
}

// chooseCommands takes each command from the request, else from the profiles
// file, else, for the baseline, from the repository's build files.
func chooseCommands(ctx context.Context, site policy.Checkout, request Request) (setup, baseline command, err error) {
	if request.Setup == nil || request.Baseline == nil {
		settings, err := readSettings(ctx, site)
		if err != nil {
			return setup, baseline, err
		}
		entry := entryFor(settings, site)
		setup, baseline = fromFile(settings.File, entry.Setup), fromFile(settings.File, entry.Baseline)
	}
	if request.Setup != nil {
		setup = command{text: strings.TrimSpace(*request.Setup)}
	}
	if request.Baseline != nil {
		baseline = command{text: strings.TrimSpace(*request.Baseline)}
	} else if baseline.text == "" {
		baseline = detectBaseline(site.Git.Dir)
	}
	return setup, baseline, nil
}

func fromFile(file, text string) command {
	if text = strings.TrimSpace(text); text == "" {
		return command{}
	}
	return command{text: text, file: file}
}

// readSettings falls back on the base checkout, whose file may not be pushed yet.
func readSettings(ctx context.Context, site policy.Checkout) (profile.Settings, error) {
	settings, err := profile.InFolder(site.Git.Dir).Settings(ctx)
	if err != nil || settings.File != "" {
		return settings, err
	}
	base, err := site.Base(ctx)
	if err != nil {
		return settings, err
	}
	return profile.InFolder(base.Dir).Settings(ctx)
}

// entryFor gives a checkout without a container the entry that `up` would have chosen.
func entryFor(settings profile.Settings, site policy.Checkout) profile.Commands {
	if w := site.Workspace; w != nil && !profile.Reserved(w.Record.Profile) {
		return settings.Commands[w.Record.Profile]
	}
	only := ""
	if names := slices.Collect(maps.Keys(settings.Commands)); len(names) == 1 {
		only = names[0]
	}
	return settings.Commands[cmp.Or(settings.Default, only)]
}
