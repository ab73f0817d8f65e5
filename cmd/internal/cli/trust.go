package cli

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"strings"

	"fr/cmd/internal/config"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/ui"
	"fr/state"
)

type trustCmd struct {
	Revoke bool `xor:"action" help:"Stop trusting the repository."`
	List   bool `xor:"action" help:"Show the trusted repositories."`
	repoFlag
	formatFlags
}

func (trustCmd) Help() string {
	return examples("Trust lets fr run a repository's own code, such as its git filters, on the host. It also applies to the "+
		"repository's worktrees.",
		"fr trust", "fr trust --revoke --repo ~/src/api")
}

func (c trustCmd) Run(a *app, operator repo.Operator) error {
	if c.List {
		return c.list(a, operator.Home)
	}
	path, err := c.repositoryPath(a, operator.Home)
	if err != nil {
		return err
	}
	change, outcomes := config.Trust, map[bool]string{true: "trusted %s", false: "%s is trusted already"}
	if c.Revoke {
		change, outcomes = config.RevokeTrust, map[bool]string{true: "%s is no longer trusted", false: "%s was not trusted"}
	}
	changed, err := change(a.ctx, operator.Home, path)
	if err != nil {
		return err
	}
	result := struct {
		Path    string `json:"path"`
		Trusted bool   `json:"trusted"`
	}{path, !c.Revoke}
	return render(a, c.formatFlags, result, func() error { return a.printf(outcomes[changed], path) })
}

// repositoryPath returns the path under which the repository's trust is stored.
func (c trustCmd) repositoryPath(a *app, home state.Home) (string, error) {
	if c.Revoke { // look in the trusted paths first, because the repository may no longer exist
		if path, trusted, err := config.FindGrant(home, cmp.Or(c.Repo, ".")); trusted || err != nil {
			return path, err
		}
	}
	p, err := c.open(a)
	if err != nil {
		return "", err
	}
	return config.TrustPath(a.ctx, p.Git)
}

func (c trustCmd) list(a *app, home state.Home) error {
	grants, err := config.ListTrusted(home)
	if err != nil {
		return err
	}
	return table[config.Grant]{
		header: []string{"REPOSITORY", "TRUSTED"},
		row: func(grant config.Grant) []string {
			return []string{a.shortPath(grant.Path), ago(grant.TrustedAt.Time())}
		},
		ifEmpty: "no repository is trusted",
	}.render(a, c.formatFlags, grants)
}

// trustAsker returns a function that asks the operator whether to trust a repository, or nil if there is no terminal.
func (a *app) trustAsker() config.TrustAsker {
	if !isTerminal(a.In) || !isTerminal(a.Err) {
		return nil
	}
	return func(path string) (bool, error) {
		const question = "Trust %s to run its own code, such as git filters, on this machine? [y/N] "
		if _, err := fmt.Fprintf(a.Err, question, ui.Printable(path)); err != nil {
			return false, err
		}
		answer := make(chan string, 1)
		go func() {
			// A terminal delivers one line for each read, so this buffer can't swallow input that is meant for the command.
			line, _ := bufio.NewReader(a.In).ReadString('\n')
			answer <- strings.ToLower(strings.TrimSpace(line))
		}()
		select {
		case word := <-answer:
			return word == "y" || word == "yes", nil
		case <-a.ctx.Done():
			return false, context.Cause(a.ctx)
		}
	}
}
