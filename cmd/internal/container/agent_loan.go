package container

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"fr/cmd/internal/config"
	"fr/cmd/internal/network"
	"fr/cmd/internal/program"
	"fr/cmd/internal/refusal"
	"fr/devc"
	"fr/runner"
	"fr/state/safefs"
)

// Lend lets the closed network call an API with a key that stays in a process on the host. It returns the address that stands for the API
// there. The loan lasts until end is called, or this process ends.
func (c Container) Lend(ctx context.Context, loan network.Loan) (address string, end func(), _ error) {
	group, err := c.Group(ctx)
	if err != nil {
		return "", nil, err
	}
	server, exists := group.Proxy()
	if !exists {
		return "", nil, c.noContainer()
	}
	closed, err := c.Project.Engine.InspectNetwork(ctx, c.networkName())
	if err != nil {
		return "", nil, err
	}
	broker := network.Broker{Loan: loan, Exec: c.Project.Engine.ExecCommand(server.ID, network.ProgramPath)}
	broker.Subnet, _ = closed.IPv4()
	port, end, err := c.startBroker(ctx, broker)
	if err != nil {
		return "", nil, refusal.New(refusal.NotBrokered, "the key could not be lent to the container of %s", c.Owner.Name()).Because(err).
			Then("run the command again with --rebuild")
	}
	return fmt.Sprintf("http://%s:%d", network.ProxyHost, port), end, nil
}

func (c Container) startBroker(ctx context.Context, broker network.Broker) (port int, end func(), _ error) {
	path, err := program.OnHost(c.Worktree.Runtime())
	if err != nil {
		return 0, nil, err
	}
	input, toBroker, err := os.Pipe()
	if err != nil {
		return 0, nil, err
	}
	defer input.Close()
	fromBroker, output := io.Pipe()
	var complaints strings.Builder
	command := runner.Command{Name: path, Args: []string{string(network.BrokerTask)}, Dir: "/", Stdin: input}
	process, err := runner.Attach(ctx, command, output, &complaints)
	if err != nil {
		return 0, nil, errors.Join(err, toBroker.Close())
	}
	ended := make(chan struct{})
	go func() { _, _ = process.Wait(); _ = output.Close(); close(ended) }()
	end = func() { _ = toBroker.Close(); _ = fromBroker.Close(); <-ended }
	defer context.AfterFunc(ctx, end)()
	if err = json.NewEncoder(toBroker).Encode(broker); err == nil {
		_, err = fmt.Fscanln(fromBroker, &port)
	}
	if err != nil {
		end()
		return 0, nil, errors.Join(context.Cause(ctx), fmt.Errorf("the broker has ended: %s", strings.TrimSpace(complaints.String())))
	}
	return port, end, nil
}

// CheckFitsAgent refuses a container whose network is open, that could write the repository's git folder, or that can't reach the proxy.
func (c Container) CheckFitsAgent(ctx context.Context) error {
	saved, err := c.closedState()
	if err != nil {
		return err
	} else if saved.PlainGit {
		return refusal.New(refusal.NetworkBypass, "with `git_mount: plain`, an agent could write hooks that git runs on this machine").
			Then("remove that from %s, and run the command again with --rebuild", config.SettingsPath(c.Project.Home))
	}
	attachments, err := c.Project.Engine.Attachments(ctx, saved.ContainerID)
	if slices.ContainsFunc(attachments, func(a devc.Attachment) bool { return a.HostConfig.NetworkMode == "none" }) {
		return refusal.New(refusal.BadProfile, "profile %s gives its container no network, so an agent could not reach its model",
			c.Profile).
			Then("remove that setting, since fr closes the network anyway, and run the command again with --rebuild")
	}
	return err
}

// Exposing names each place where the containers have a secret: a variable, another of their settings, or a mounted file. It also names
// each mount that holds one of some files.
func (c Container) Exposing(ctx context.Context, holdsSecret func(text string) bool, files []string) (places []string, _ error) {
	saved, group, err := c.stateAndGroup(ctx)
	if err != nil {
		return nil, err
	}
	var exec devc.Exec
	if err := saved.setEnv(&exec, nil); err != nil {
		return nil, err
	}
	variables, found := slices.Concat(exec.Env, exec.Private), map[string]bool{}
	for _, name := range saved.Network.HostVariables { // one may have become a Compose secret, or the argument of a build
		variables = append(variables, name+"="+os.Getenv(name))
	}
	for _, member := range group.WithoutProxy() {
		details, text, err := c.Project.Engine.InspectWithText(ctx, member.ID)
		if err != nil {
			return nil, err
		}
		if variables = append(variables, details.Config.Env...); holdsSecret(text) && !slices.ContainsFunc(variables, holdsSecret) {
			found["the settings of "+member.Name] = true
		}
		for _, mount := range details.Mounts {
			source := safefs.RealPath(strings.TrimPrefix(mount.Source, "/host_mnt")) // as Docker Desktop spells it
			holds := func(file string) bool {
				_, inside := safefs.Within(source, safefs.RealPath(file))
				present, _ := safefs.Exists(file)
				return inside && present
			}
			if content, _ := safefs.ReadFile(source, 1<<20); mount.Source != "" &&
				(holdsSecret(string(content)) || slices.ContainsFunc(files, holds)) {
				found["the mount of "+source] = true
			}
		}
	}
	for _, entry := range variables {
		if name, value, _ := strings.Cut(entry, "="); holdsSecret(value) {
			found["the variable "+name] = true
		}
	}
	return slices.Sorted(maps.Keys(found)), nil
}
