package cli

import (
	"fr/cmd/internal/cleanup/gc"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/setup/warm"
	"fr/cmd/internal/workspace"
	"fr/cmd/internal/workspace/fork"
)

type forkCmd struct {
	Source branchName `arg:"" complete:"workspaces" help:"The branch of the workspace to copy."`
	New    []string   `arg:"" sep:"none" help:"A new branch for each copy."`
	Yes    bool       `help:"Approve what fr refused for want of approval. For the operator only."`
	repoFlag
	formatFlags
}

func (forkCmd) Help() string {
	return examples("Each copy has the workspace's commits, index, uncommitted and ignored files, installs and volumes, all from one "+
		"moment. Its containers are paused for that. No running program is copied.",
		"fr fork feat/search try/regex try/index", "fr diff try/regex --against try/index")
}

func (c forkCmd) Run(a *app, p *repo.Project) error {
	source, err := workspace.ForBranch(p, string(c.Source))
	if err != nil {
		return err
	}
	results := []workspace.UpResult{}
	err = fork.Run(a.ctx, fork.Request{Source: source, Names: c.New, Yes: c.Yes, Made: func(w workspace.Workspace) error {
		if !c.wantsJSON() {
			return a.printf("forked %s to %s: %s", source.Record.Branch, w.Record.Branch, a.shortPath(w.Record.Worktree))
		}
		result, err := w.UpResult(a.ctx)
		results = append(results, result)
		return err
	}})
	if err != nil {
		return err
	}
	gc.StartAfter(a.ctx, source)
	return render(a, c.formatFlags, results, func() error { return nil })
}

type warmCmd struct {
	Profile string `placeholder:"NAME" complete:"profiles" help:"The devcontainer profile. The default is the repository's."`
	Again   bool   `help:"Build the template even if there is one for this key."`
	Yes     bool   `help:"Approve what fr refused for want of approval. For the operator only."`
	repoFlag
	formatFlags
}

func (warmCmd) Help() string {
	return examples("It runs the profile's create commands on the tip of the default branch, and keeps the result, so that the next "+
		"`up` starts from a copy. The profile needs `warm: {key: [FILE]}` in the profiles file. `up` builds the same template when "+
		"it finds none.",
		"fr warm", "fr warm --profile dev --again")
}

func (c warmCmd) Run(a *app, p *repo.Project) error {
	result, err := warm.Run(a.ctx, p, warm.Request{Profile: c.Profile, Again: c.Again, Yes: c.Yes})
	if err != nil {
		return err
	}
	return render(a, c.formatFlags, result, func() error {
		if !result.Built {
			return a.printf("profile %s is warm already", result.Profile)
		}
		return a.printf("profile %s is warm, from the setup of %s", result.Profile, result.Commit.Short())
	})
}
