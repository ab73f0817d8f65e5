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

// command is a command line for sh. The zero value means that there is no command.
type command struct {
	text string
	// file is the repository's file that the command comes from, or "" if the operator typed it. A command from a file runs
	// on the host only if the repository is trusted.
	file string
}

// chooseCommands takes each command from the request, else from the profiles
// file, else, for the baseline, from the repository's build files.
func chooseCommands(ctx context.Context, checkout policy.Checkout, request Request) (setup, baseline command, err error) {
	if request.Setup == nil || request.Baseline == nil {
		settings, err := readSettings(ctx, checkout)
		if err == nil && !hasProfile(checkout) {
			err = checkDefault(ctx, settings, checkout)
		}
		if err != nil {
			return setup, baseline, err
		}
		entry := commandsFor(settings, checkout)
		setup, baseline = fromFile(settings.File, entry.Setup), fromFile(settings.File, entry.Baseline)
	}
	if request.Setup != nil {
		setup = command{text: strings.TrimSpace(*request.Setup)}
	}
	if request.Baseline != nil {
		baseline = command{text: strings.TrimSpace(*request.Baseline)}
	} else if baseline.text == "" || baseline.text == NoTests {
		baseline = cmp.Or(detectBaseline(checkout.Git.Dir), baseline)
	}
	return setup, baseline, nil
}

func fromFile(file, text string) command {
	if text = strings.TrimSpace(text); text == "" {
		return command{}
	}
	return command{text: text, file: file}
}

// readSettings reads the checkout's profiles file. If it has none, or none with the workspace's profile, it reads the base
// checkout's, which may not be pushed yet.
func readSettings(ctx context.Context, checkout policy.Checkout) (profile.Settings, error) {
	settings, err := profile.InFolder(checkout.Git.Dir).Settings(ctx)
	described := settings.File != ""
	if hasProfile(checkout) {
		name := checkout.Workspace.Record.Profile
		_, hasEntry := settings.Commands[name]
		_, unreadable := profile.InFolder(checkout.Git.Dir).Read(ctx, profile.File(name))
		described = described && (hasEntry || name == profile.Plain || unreadable == nil)
	}
	if err != nil || described {
		return settings, err
	}
	base, err := checkout.Base(ctx)
	if err != nil {
		return settings, err
	}
	return profile.InFolder(base.Dir).Settings(ctx)
}

func checkDefault(ctx context.Context, settings profile.Settings, checkout policy.Checkout) error {
	base, err := checkout.Project.Base(ctx)
	if err != nil {
		return err
	}
	return settings.CheckDefault(ctx, profile.InFolder(checkout.Git.Dir), profile.InFolder(base))
}

// hasProfile reports whether the checkout is a workspace that was made with a profile.
func hasProfile(checkout policy.Checkout) bool {
	return checkout.Workspace != nil && !profile.Reserved(checkout.Workspace.Record.Profile)
}

// commandsFor returns the commands of the workspace's profile. A checkout without a container has no profile, so it gets the
// commands of the profile that `up` would choose: the default, or the only one.
func commandsFor(settings profile.Settings, checkout policy.Checkout) profile.Commands {
	if hasProfile(checkout) {
		return settings.Commands[checkout.Workspace.Record.Profile]
	}
	only := ""
	if names := slices.Collect(maps.Keys(settings.Commands)); len(names) == 1 {
		only = names[0]
	}
	return settings.Commands[cmp.Or(settings.Default, only)]
}
