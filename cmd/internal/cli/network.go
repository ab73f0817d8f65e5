package cli

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"fr/cmd/internal/container"
	"fr/cmd/internal/network"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/workspace"
)

type networkCmd struct {
	Log   networkLogCmd   `cmd:"" help:"Show what a closed network has allowed and denied."`
	List  networkListCmd  `cmd:"" help:"Show the hosts that a closed network lets out."`
	Allow networkAllowCmd `cmd:"" help:"Let a host out, at once. For the operator only."`
}

func (networkCmd) Help() string {
	return examples("A workspace's network is closed if its profile or your settings have `network: {allow: [HOST]}`, or once an agent "+
		"has run in it with `fr run --inside`.",
		"fr network log -b feat/login", "fr network allow -b feat/login packages.example.com")
}

type networkLogCmd struct {
	workspaceFlags
	formatFlags
}

func (networkLogCmd) Help() string {
	return examples("It has a row for each destination that was asked of the proxy since the container was made, with the latest last. "+
		"A program that ignores the proxy's variables gets nowhere, and is not listed.",
		"fr network log -b feat/login", `fr network log --jq '.[] | select(.verdict == "denied") | .host'`)
}

func (c networkLogCmd) Run(a *app, w workspace.Workspace) error {
	log, err := w.NetworkLog(a.ctx)
	if err != nil {
		return err
	}
	return table[container.Traffic]{
		header: []string{"VERDICT", "HOST", "PORT", "COUNT", "LAST", "REASON"},
		row: func(t container.Traffic) []string {
			reason := strings.TrimSpace(strings.ReplaceAll(string(t.Reason), "_", " ") + " " + t.Address)
			if t.Reason == "" {
				reason = "listed"
			}
			return []string{string(t.Verdict), t.Host, strconv.Itoa(int(t.Port)), strconv.Itoa(t.Count), ago(t.Last), reason}
		},
		ifEmpty: "nothing in " + w.Record.Branch + " has asked the proxy for a host",
	}.render(a, c.formatFlags, log)
}

type networkListCmd struct {
	workspaceFlags
	formatFlags
}

func (networkListCmd) Help() string {
	return examples("A host comes from the profile, from your settings, or from `fr network allow` for this workspace.",
		"fr network list -b feat/login")
}

func (c networkListCmd) Run(a *app, w workspace.Workspace) error {
	hosts, err := w.AllowedHosts(a.ctx)
	if err != nil {
		return err
	}
	return table[container.AllowedHost]{
		header:  []string{"HOST", "SOURCE"},
		row:     func(h container.AllowedHost) []string { return []string{h.Host.String(), string(h.Source)} },
		ifEmpty: "the network of " + w.Record.Branch + " lets no host out",
	}.render(a, c.formatFlags, hosts)
}

type networkAllowCmd struct {
	Hosts []string `arg:"" name:"host" sep:"none" help:"A host, *.DOMAIN or an address. Without :PORT, it means ports 80 and 443."`
	workspaceFlags
	All    bool `help:"In each of the repository's workspaces that has a closed network."`
	Remove bool `help:"Take back what this command allowed."`
}

func (networkAllowCmd) Help() string {
	return examples("It holds until the workspace is removed. For every workspace to come, add the host to `network: {allow: [HOST]}` "+
		"in the profiles file or in your settings.",
		"fr network allow packages.example.com", "fr network allow --all '*.example.org' git.example.com:22",
		"fr network allow --remove -b feat/login packages.example.com")
}

func (c networkAllowCmd) Run(a *app) error {
	var hosts network.List
	for _, text := range c.Hosts {
		rule, err := network.ParseRule(text)
		if err != nil {
			return refusal.New(refusal.Usage, "%v", err).Then("see `fr network log` for the hosts that were asked for")
		}
		if hosts = append(hosts, rule); rule.IsLoopback() && !c.Remove {
			a.log.Warnf("to the proxy, %s means itself and not this machine; list an address at which containers can reach this one",
				rule.Host)
		}
	}
	chosen, err := c.workspaces(a)
	for _, w := range chosen {
		err = errors.Join(err, c.allowIn(a, w, hosts))
	}
	return err
}

func (c networkAllowCmd) workspaces(a *app) ([]workspace.Workspace, error) {
	if !c.All {
		w, err := c.ProvideWorkspace(a)
		if err != nil {
			return nil, err
		}
		return []workspace.Workspace{w}, nil
	} else if c.Branch != "" {
		return nil, refusal.New(refusal.Usage, "--all and --branch can't be used together").Then("leave out one of them")
	}
	all, err := c.list(a, false)
	all = slices.DeleteFunc(all, func(w workspace.Workspace) bool { return w.Network() != workspace.ClosedNetwork })
	if err == nil && len(all) == 0 {
		err = refusal.New(refusal.NetworkOpen, "no workspace of this repository has a closed network").Then("see `fr network --help`")
	}
	return all, err
}

func (c networkAllowCmd) allowIn(a *app, w workspace.Workspace, hosts network.List) error {
	before, err := w.AllowedHosts(a.ctx)
	if err != nil {
		return err
	}
	list, err := w.Allow(a.ctx, hosts, c.Remove)
	if err != nil {
		return err
	} else if !c.Remove {
		return a.printf("network of %s: allowed %s", w.Record.Branch, strings.Join(hosts.Strings(), ", "))
	}
	for _, host := range hosts {
		i := slices.IndexFunc(list, func(left container.AllowedHost) bool { return network.List{left.Host}.Covers(host) })
		if i < 0 && !slices.Contains(before, container.AllowedHost{Host: host, Source: container.FromWorkspace}) {
			a.log.Noticef("%s was not on the list of %s", host, w.Record.Branch)
			continue
		} else if i < 0 {
			err = errors.Join(err, a.printf("network of %s: no longer allowed %s", w.Record.Branch, host))
			continue
		}
		next := map[container.Source]string{
			container.FromProfile:   "remove that from the profiles file, and run `" + w.CommandLine("rebuild") + "`",
			container.FromSettings:  "remove that from your settings, and run `" + w.CommandLine("up") + "`",
			container.FromWorkspace: "remove that entry",
		}[list[i].Source]
		err = errors.Join(err, refusal.New(refusal.Mismatch, "%s still lets %s out, by the entry %s of the %s",
			w.Record.Branch, host, list[i].Host, list[i].Source).Then("%s", next))
	}
	return err
}
