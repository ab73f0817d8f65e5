package scaffold

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"slices"
	"strings"

	"fr/cmd/internal/profile"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/ui"
	"fr/cmd/internal/worktree/ignored"
)

// Interview asks the user to describe a profile, and proposes answers from the repository's files. It writes no files.
func Interview(ctx context.Context, p *repo.Project, in io.Reader, out io.Writer) (Request, error) {
	dest, err := findDestination(ctx, p)
	if err != nil {
		return Request{}, err
	}
	source := profile.InFolder(dest.Dir)
	settings, err := source.Settings(ctx)
	if err != nil {
		return Request{}, err
	}
	existing, err := source.Names(ctx)
	if err != nil {
		return Request{}, err
	}
	files, err := dest.files(ctx)
	if err != nil {
		return Request{}, err
	}

	ask := &prompter{ctx: ctx, in: bufio.NewReader(in), out: out}
	ask.say("This adds a devcontainer profile to %s.", dest.Dir)
	ask.say("Enter takes the answer in brackets; %s empties a list.", none)
	var r Request
	r.askName(ask, existing)
	r.Purpose = ask.text("What it is for", "", checkPurpose)
	r.Image = ask.text("Base image", DefaultImage, checkImage)
	r.askTools(ask, proposeTools(dest.Dir, files))
	r.Features = ask.list("Other devcontainer features", nil, checkFeatures)
	r.Secrets = ask.list("Names of the secrets that it needs", union(settings.Secrets[r.Profile], proposeSecrets(dest.Dir)), checkSecrets)
	hasOthers := slices.ContainsFunc(existing, func(name string) bool { return name != r.Profile })
	if hasOthers && settings.Default != r.Profile {
		r.Default = ask.confirm("Make it the default?", settings.Default == "")
	}
	if forgeUnknown(ctx, p) {
		r.askForge(ask)
	}
	if _, err := r.propose(ctx, dest, settings); err != nil {
		return Request{}, err
	}
	r.review(ask)
	return r, ask.err
}

// review shows the proposals for the work until the user accepts them, by saying whether to commit.
func (r *Request) review(ask *prompter) {
	for ask.err == nil {
		ask.say("For work in a workspace, fr proposes:")
		lines := r.Summary()
		if len(lines) == 0 {
			lines = []string{"no commands, ports or copied files"}
		}
		for _, line := range lines {
			if line = ui.Printable(line); strings.HasPrefix(line, warmKeyLabel) { // a command stays whole, so that it can be copied
				line = ui.Wrap(ask.out, line, "  ", strings.Repeat(" ", len("  "+warmKeyLabel)))
			}
			ask.show("  " + line)
		}
		switch strings.ToLower(ask.read("Commit the files? n only writes them, e edits the proposals [Y/n/e] ")) {
		case "", "y", "yes":
			return
		case "n", "no":
			r.NoCommit = true
			return
		case "e", "edit":
			r.askWork(ask)
		default:
			ask.say("  answer y, n or e")
		}
	}
}

func (r *Request) askWork(ask *prompter) {
	command := func(question, proposal string) *string {
		return commandOr(new(ask.text(question, cmp.Or(proposal, none), checkCommand)), "")
	}
	r.Setup = command("Setup command", *r.Setup)
	r.Baseline = command("Test command", *r.Baseline)
	r.Ports = ask.list("Ports to reach from the host", r.Ports, checkPorts)
	ask.say("A workspace lacks ignored files, unless %s lists them.", ignored.IncludeFile)
	r.Include = ask.list("Ignored files to copy into each workspace", r.Include, checkInclude)
	if len(r.WarmKey) > 0 {
		ask.say("New workspaces start from a copy of the setup until one of these files changes.")
		r.WarmKey = ask.list("Files that key a warm start", r.WarmKey, checkWarmKey)
	}
}

func (r *Request) askName(ask *prompter, existing []string) {
	proposal := "dev"
	if len(existing) > 0 {
		ask.say("Profiles so far: %s", strings.Join(existing, ", "))
	}
	if slices.Contains(existing, proposal) {
		proposal = ""
	}
	for ask.err == nil {
		r.Profile = ask.text("Profile name", proposal, checkProfileName)
		if !slices.Contains(existing, r.Profile) {
			return
		}
		r.Force = ask.confirm("Replace "+profile.File(r.Profile)+"?", false)
		if r.Force {
			return
		}
	}
}

func (r *Request) askTools(ask *prompter, suggestions []suggestion) {
	ask.say("Tools, as name or name@version: %s", strings.Join(ToolNames(), ", "))
	var proposal []string
	for _, s := range suggestions {
		ask.say("  %s suggests %s", s.file, s.tool)
		proposal = append(proposal, s.tool)
	}
	r.Tools = ask.list("Tools", proposal, func(tools []string) error {
		_, err := featuresFor(tools, nil)
		return err
	})
}

func (r *Request) askForge(ask *prompter) {
	ask.say("fr does not recognise origin's server, and needs to know it for PRs.")
	r.Backend = ask.text("Its kind (github, gitlab, gitea, forgejo; Enter to skip)", "", checkBackend)
	if r.Backend != "" {
		r.Host = ask.text("Its web host, if not the one in origin's URL", "", checkHost)
	}
}

// forgeUnknown reports whether origin is on a server whose kind of forge fr can't detect.
func forgeUnknown(ctx context.Context, p *repo.Project) bool {
	origin, err := p.Origin(ctx)
	if err != nil || origin == nil || !strings.Contains(origin.URL, ":") || strings.HasPrefix(origin.URL, "file:") {
		return false
	}
	server, err := p.Forge(ctx)
	return err == nil && server == nil
}
