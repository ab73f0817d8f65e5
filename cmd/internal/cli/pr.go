package cli

import (
	"fr/cmd/internal/workspace"
	"fr/forge"
)

type prCmd struct {
	branchArg
	workspaceFlags
	Title string `required:"" placeholder:"TEXT" help:"The PR's title."`
	Body  string `placeholder:"TEXT" help:"The PR's description."`
	Draft bool   `help:"Open it as a draft."`
	signFlag
}

func (prCmd) Help() string {
	return examples("It prints the URL of the new PR, or of the one that is already open.",
		`fr isolation pr --title "Add a login page" --draft`)
}

func (c prCmd) Run(a *app, w workspace.Workspace) error {
	pr, err := w.OpenPR(a.ctx, forge.Request{Title: c.Title, Body: c.Body, Draft: c.Draft}, workspace.PushOptions{Sign: c.Sign})
	if err != nil {
		return err
	}
	return a.printf("%s", pr.URL)
}
