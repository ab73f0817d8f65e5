package approval

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fr/cmd/internal/config"
	"fr/cmd/internal/refusal"
	"fr/forge"
	"fr/state"
	"fr/state/safefs"
)

const agentVariable = "SSH_AUTH_SOCK"

// LoginFiles lists where forge logins are stored, relative to a user's home folder.
var LoginFiles = []string{
	".config/gh", ".config/glab-cli", ".config/tea", ".git-credentials", ".config/git/credentials", ".netrc",
	"Library/Application Support/glab-cli", "Library/Application Support/tea",
}

// Exposure is what a container would get from the host.
type Exposure struct {
	// Paths are files and folders on the host, and Variables are the names of host variables.
	Paths, Variables []string
	Privileged       bool
}

// Host describes the credentials and state that a container must not get, and the exceptions that the operator allows.
type Host struct {
	Home         state.Home
	GitCommonDir string
	Allowed      []config.Forward
}

// protectedPath is a host path that may be mounted only if the operator allows its forward.
type protectedPath struct {
	forward config.Forward
	path    string
}

func (h Host) protectedPaths() []protectedPath {
	home := os.Getenv("HOME")
	paths := []protectedPath{
		{config.SSHKeys, filepath.Join(home, ".ssh")},
		{config.SSHAgent, os.Getenv(agentVariable)},
		{config.SSHAgent, "/run/host-services/ssh-auth.sock"}, // Docker Desktop's
		{config.ForgeLogin, os.Getenv("GH_CONFIG_DIR")},
		{config.ForgeLogin, os.Getenv("GLAB_CONFIG_DIR")},
		{config.HostState, h.GitCommonDir},
		{config.HostState, h.Home.Cache},
		{config.HostState, h.Home.Config},
		{config.HostState, h.Home.Secrets()},
	}
	for _, name := range LoginFiles {
		paths = append(paths, protectedPath{config.ForgeLogin, filepath.Join(home, name)})
		if rest, ok := strings.CutPrefix(name, ".config/"); ok {
			paths = append(paths, protectedPath{config.ForgeLogin, filepath.Join(os.Getenv("XDG_CONFIG_HOME"), rest)})
		}
	}
	return slices.DeleteFunc(paths, func(g protectedPath) bool { return !filepath.IsAbs(g.path) })
}

// Check refuses an exposure that includes credentials or host state, unless the operator allows that forward. Otherwise
// it returns a warning for each thing that amounts to root access on the host.
func (h Host) Check(e Exposure) (warnings []string, err error) {
	var findings, needed []string
	found := func(forward config.Forward, what string) {
		if !slices.Contains(h.Allowed, forward) {
			findings, needed = append(findings, fmt.Sprintf("%s (%s)", what, forward)), append(needed, string(forward))
		}
	}
	for _, name := range e.Variables {
		if name == agentVariable {
			found(config.SSHAgent, "$"+name)
		} else if forge.IsTokenVariable(name) && os.Getenv(name) != "" {
			found(config.ForgeLogin, "$"+name)
		}
	}
	for _, path := range e.Paths {
		for _, g := range h.protectedPaths() {
			if overlap(path, g.path) {
				found(g.forward, path)
			}
		}
		if strings.HasSuffix(path, "docker.sock") || strings.HasSuffix(path, "podman.sock") ||
			overlap(path, strings.TrimPrefix(os.Getenv("DOCKER_HOST"), "unix://")) {
			warnings = append(warnings, "the profile mounts the Docker socket, through which the container can do anything on the host")
		}
	}
	if e.Privileged {
		warnings = append(warnings, "the profile is privileged, so the container can do anything on the host")
	}
	if len(findings) == 0 {
		return slices.Compact(warnings), nil
	}
	slices.Sort(findings)
	slices.Sort(needed)
	return nil, refusal.New(refusal.ForwardNotAllowed, "the profile would give the container your credentials or private files:").
		Listing(slices.Compact(findings)...).
		Then("remove them from the profile, and push with `fr push`; or ask the operator to add `allow_forwards: [%s]` to %s",
			strings.Join(slices.Compact(needed), ", "), config.SettingsPath(h.Home))
}

// Withheld returns the forge tokens that Check lets pass only because they are unset. The container must not get them later either.
func (h Host) Withheld(e Exposure) []string {
	return slices.DeleteFunc(slices.Clone(e.Variables), func(name string) bool {
		return !forge.IsTokenVariable(name) || slices.Contains(h.Allowed, config.ForgeLogin)
	})
}

// overlap reports whether a and b are absolute paths of which one contains the other.
func overlap(a, b string) bool {
	if !filepath.IsAbs(a) || !filepath.IsAbs(b) {
		return false
	}
	a, b = safefs.RealPath(a), safefs.RealPath(b)
	_, inA := safefs.Within(a, b)
	_, inB := safefs.Within(b, a)
	return inA || inB
}
