package cli

import (
	"fr/cmd/internal/workspace"
)

type prCmd struct {
	branchArg
	workspaceFlags
	Title    string  `placeholder:"TEXT" help:"The PR's title."`
	Body     *string `xor:"body" placeholder:"TEXT" help:"The PR's description."`
	BodyFile *string `xor:"body" placeholder:"FILE" help:"Read the description from a file; - reads stdin."`
	Fill     bool    `help:"Take the title and description from the commits, unless they are given."`
	Base     string  `placeholder:"BRANCH" help:"The branch to merge into. By default, a stacked branch's parent or the default branch."`
	Draft    bool    `help:"Open it as a draft."`
	pushFlags
}

func (prCmd) Help() string {
	return examples("It prints the URL of the new PR, or of the one that is already open. A new PR needs --title or --fill. "+
		"An open one moves to the base that --base names, or off a parent that has landed.",
		"fr pr --fill",
		`fr pr feat/login --title "Add a login page" --body-file notes.md --draft`,
		"fr pr --base release/2.0")
}

func (c prCmd) Run(a *app, w workspace.Workspace) error {
	text := workspace.PRText{Title: c.Title, Body: c.Body, Fill: c.Fill}
	if c.BodyFile != nil {
		body, err := w.ReadPRBody(a.ctx, *c.BodyFile, a.In)
		if err != nil {
			return err
		}
		text.Body = &body
	}
	pr, err := w.OpenPR(a.ctx, workspace.PROptions{PRText: text, Base: c.Base, Draft: c.Draft, Push: c.options()})
	if err != nil {
		return err
	}
	return a.printf("%s", pr.URL)
}
