package cli

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"strings"

	"fr/cmd/internal/config"
	"fr/cmd/internal/ui"
	"fr/state"
)

type trustCmd struct {
	Revoke bool `xor:"action" help:"Withdraw the trust."`
	List   bool `xor:"action" help:"Show the trusted repositories."`
	repoFlag
	formatFlags
}

func (trustCmd) Help() string {
	return examples("Trust lets fr run a repository's own code, such as its git filters, on the host. It covers the repository's worktrees.",
		"fr trust", "fr trust --revoke --repo ~/src/api")
}

func (c trustCmd) Run(a *app) error {
	home, err := state.FindHome()
	if err != nil {
		return err
	}
	if c.List {
		return c.list(a, home)
	}
	path, err := c.subject(a, home)
	if err != nil {
		return err
	}
	change, outcomes := config.Trust, map[bool]string{true: "trusted %s", false: "%s is trusted already"}
	if c.Revoke {
		change, outcomes = config.RevokeTrust, map[bool]string{true: "%s is no longer trusted", false: "%s was not trusted"}
	}
	changed, err := change(a.ctx, home, path)
	if err != nil {
		return err
	}
	result := struct {
		Path    string `json:"path"`
		Trusted bool   `json:"trusted"`
	}{path, !c.Revoke}
	return render(a, c.formatFlags, result, func() error { return a.printf(outcomes[changed], path) })
}

func (c trustCmd) subject(a *app, home state.Home) (string, error) {
	if c.Revoke { // the repository may be gone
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
	return render(a, c.formatFlags, grants, func() error {
		if len(grants) == 0 {
			a.log.Noticef("no repository is trusted")
			return nil
		}
		rows := make([][]string, len(grants))
		for i, grant := range grants {
			rows[i] = []string{a.shortPath(grant.Path), ago(grant.TrustedAt.Time())}
		}
		return ui.Table(a.Out, []string{"REPOSITORY", "TRUSTED"}, rows)
	})
}

// trustAsker is nil without a terminal.
func (a *app) trustAsker() config.TrustAsker {
	if !isTerminal(a.In) || !isTerminal(a.Err) {
		return nil
	}
	return func(path string) (bool, error) {
		if _, err := fmt.Fprintf(a.Err, "Trust %s to run its own code, such as git filters, on this machine? [y/N] ", ui.Printable(path)); err != nil {
			return false, err
		}
		answer := make(chan string, 1)
		go func() {
			// A terminal hands over one line at a time, so what is typed next is left for the command.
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
