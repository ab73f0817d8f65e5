package cli

import (
	"strings"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/setup/scaffold"
)

type initCmd struct {
	Interview interviewCmd `cmd:"" default:"withargs" help:"Add a profile by answering questions. This is what plain fr init does."`
	Scaffold  scaffoldCmd  `cmd:"" help:"Add a profile without questions."`
}

func (initCmd) Help() string {
	return examples("", "fr init", "fr init scaffold --profile dev --tool go")
}

type interviewCmd struct{ repoFlag }

func (interviewCmd) Help() string {
	return examples("It needs a terminal, and proposes tools, commands, ports and files to copy from what the repository has.",
		"fr init", "fr init --repo ~/src/api")
}

func (interviewCmd) Run(a *app, p *repo.Project) error {
	if !p.AtTerminal {
		return refusal.New(refusal.Usage, "fr init asks questions, and there is no terminal to ask them on").
			Then("run `fr init scaffold --profile dev` to take what fr proposes; its --help lists the choices")
	}
	request, err := scaffold.Interview(a.ctx, p, a.In, a.Err)
	if err != nil {
		return err
	}
	return a.writeProfile(p, request)
}

type scaffoldCmd struct {
	Profile  string   `required:"" placeholder:"NAME" help:"The profile's name."`
	Purpose  string   `placeholder:"TEXT" help:"What the profile is for."`
	Image    string   `placeholder:"IMAGE" help:"The base image. The default is a pinned Ubuntu one."`
	Tool     []string `placeholder:"NAME[@VERSION]" help:"A tool to install. Repeatable."`
	Feature  []string `placeholder:"REF" sep:"none" help:"Any other devcontainer feature. Repeatable."`
	Secret   []string `placeholder:"KEY" help:"The name of a secret that the profile needs. Repeatable."`
	Default  bool     `help:"Make it the default profile. The first profile always becomes the default."`
	Force    bool     `help:"Replace the devcontainer.json of an existing profile."`
	NoCommit bool     `help:"Leave the files uncommitted."`
	Backend  string   `placeholder:"KIND" help:"The forge: github, gitlab, gitea or forgejo."`
	Host     string   `placeholder:"HOST" help:"The forge's host."`

	SetupCommand    *string  `placeholder:"CMD" help:"The command that installs the project's dependencies, or none."`
	BaselineCommand *string  `placeholder:"CMD" aliases:"test-command" help:"Its test command, or none. Also --test-command."`
	Port            []string `placeholder:"PORT" help:"A port to reach from the host, or none. Repeatable."`
	Include         []string `placeholder:"PATTERN" sep:"none" help:"Ignored files to copy into each workspace, or none. Repeatable."`
	WarmKey         []string `placeholder:"FILE" sep:"none" help:"A lock file that keys warm starts, or none. Repeatable."`
	repoFlag
}

func (scaffoldCmd) Help() string {
	return examples("It takes the commands, the ports and the files to copy from what the repository has, unless a flag gives them. "+
		"It commits only the files that it writes, and keeps existing secret values. The choices for --tool are "+
		strings.Join(scaffold.ToolNames(), ", ")+".",
		"fr init scaffold --profile dev",
		"fr init scaffold --profile dev --test-command 'make check' --port 8080 --include none",
		"fr init scaffold --profile dev --tool go@1.26 --tool node --secret NPM_TOKEN",
		"fr init scaffold --profile infra --tool terraform --backend gitlab --host git.example.com")
}

func (c scaffoldCmd) Run(a *app, p *repo.Project) error {
	return a.writeProfile(p, scaffold.Request{
		Profile: c.Profile, Purpose: c.Purpose, Image: c.Image, Tools: c.Tool, Features: c.Feature, Secrets: c.Secret,
		Backend: c.Backend, Host: c.Host, Default: c.Default, Force: c.Force, NoCommit: c.NoCommit,
		Work: scaffold.Work{Setup: c.SetupCommand, Baseline: c.BaselineCommand, Ports: c.Port, Include: c.Include, WarmKey: c.WarmKey},
	})
}

func (a *app) writeProfile(p *repo.Project, request scaffold.Request) error {
	result, err := scaffold.Write(a.ctx, p, request)
	if err != nil {
		return err
	}
	if len(request.Tools) == 0 && len(result.Tools) > 0 {
		a.log.Noticef("tools:          %s", strings.Join(result.Tools, " "))
	}
	if request.Setup == nil || request.Baseline == nil || request.Ports == nil || request.Include == nil { // the user has not seen them all
		for _, line := range result.Work.Summary() {
			a.log.Noticef("%s", line)
		}
	}
	if result.Commit != "" {
		a.log.Noticef("committed as %s", result.Commit.Short())
	}
	if len(result.Unset) > 0 {
		a.log.Noticef("set %s in %s", strings.Join(result.Unset, ", "), result.EnvFile)
	}
	if err := a.printf("init: profile=%s config=%s secrets=%s", request.Profile, result.Config, result.EnvFile); err != nil {
		return err
	}
	a.log.Noticef("next, start a task in a workspace:")
	if result.NeedsTrust {
		a.log.Detailf("fr trust    # lets those commands run on the host")
	}
	a.log.Detailf("fr prepare -b BRANCH && fr gate --strict -b BRANCH")
	return nil
}
