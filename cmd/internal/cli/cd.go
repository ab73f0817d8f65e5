package cli

import (
	"fmt"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/workspace"
)

type cdCmd struct {
	branchArg
	Branch branchName `placeholder:"BRANCH" complete:"workspaces" help:"The workspace's branch. Without one, go to the base checkout."`
	repoFlag
	// Print is given by the shell function, which then changes the folder itself.
	Print bool `hidden:""`
}

func (cdCmd) Help() string {
	return examples("It needs the shell function that `fr shell-init` prints.", "fr cd feat/login", "fr cd")
}

func (c cdCmd) Run(a *app, p *repo.Project) error {
	if !c.Print {
		return refusal.New(refusal.Usage, "a program can't change its shell's folder, so `fr cd` needs a shell function").
			Then("add the line from `fr shell-init --help` to your shell's startup file; or run `cd \"$(fr path BRANCH)\"`")
	}
	dir, err := workspace.Destination(a.ctx, p, string(c.Branch))
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(a.Out, dir)
	return err
}

type shellInitCmd struct{ shellArg }

func (shellInitCmd) Help() string {
	return examples("Put one of these lines in ~/.bashrc, ~/.zshrc (after compinit) or ~/.config/fish/config.fish. "+
		"With it, `fr down` also takes you to the base checkout when it removes the folder that you are in.",
		`eval "$(fr shell-init bash)"`, `eval "$(fr shell-init zsh)"`, "fr shell-init fish | source")
}

func (c shellInitCmd) Run(a *app) error {
	function := "function.sh"
	if c.Shell == "fish" {
		function = "function.fish"
	}
	return a.printScripts(function, c.completionScript())
}
