package container

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fr/cmd/internal/refusal"
	"fr/devc"
	"fr/state/safefs"
)

// This file finds the settings of a profile with which a container could get around a closed network.

// harmlessCapabilities are those that a container has anyway, and a few that give no power over its network or the host.
var harmlessCapabilities = strings.Fields(`AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID IPC_LOCK KILL MKNOD NET_BIND_SERVICE SETFCAP SETGID
	SETPCAP SETUID SYS_CHROOT SYS_NICE SYS_PTRACE SYS_RESOURCE`)

func isHarmlessCapability(name string) bool {
	return slices.Contains(harmlessCapabilities, strings.TrimPrefix(strings.ToUpper(name), "CAP_"))
}

// bypassRule is one setting, in the spellings of `docker run`, Compose and devcontainer.json.
type bypassRule struct {
	flags, keys string
	// isSwitch means that the flag takes no separate value.
	isSwitch bool
	// allows is nil if no value is allowed.
	allows func(value string) bool
}

func isOff(value string) bool { return value == "false" }

// isOwnNamespace reports whether a namespace is the container's own, or that of a sibling.
func isOwnNamespace(mode string) bool {
	return mode != "host" && !strings.HasPrefix(mode, "container:")
}

// isLocalLog reports false for the drivers by which the engine sends a container's output elsewhere.
func isLocalLog(driver string) bool {
	return slices.Contains([]string{"json-file", "local", "journald", "none"}, driver)
}

var bypassRules = []bypassRule{
	{flags: "--network --net", keys: "network_mode", allows: func(mode string) bool {
		return mode == "none" || isDefaultNetwork(mode) || strings.HasPrefix(mode, "service:")
	}},
	{flags: "--privileged", keys: "privileged", isSwitch: true, allows: isOff},
	{flags: "--use-api-socket", keys: "use_api_socket", isSwitch: true, allows: isOff},
	{flags: "--cap-add", keys: "cap_add capAdd", allows: isHarmlessCapability},
	{flags: "--pid", keys: "pid", allows: isOwnNamespace},
	{flags: "--ipc", keys: "ipc", allows: isOwnNamespace},
	{flags: "--security-opt", keys: "security_opt securityOpt", allows: func(option string) bool {
		return !strings.HasPrefix(option, "systempaths")
	}},
	{flags: "--sysctl", keys: "sysctls", allows: func(setting string) bool {
		return !strings.Contains(setting, "ipv6") || strings.HasSuffix(setting, "disable_ipv6=1")
	}},
	{flags: "--log-driver", allows: isLocalLog},
	{keys: "logging", allows: func(entry string) bool {
		driver, isDriver := strings.CutPrefix(entry, "driver=")
		return !isDriver || isLocalLog(driver)
	}},
	{flags: "--volumes-from"},
	{keys: "volumes_from", allows: isOwnNamespace},
	{flags: "--dns", keys: "dns"},
	{flags: "--device --device-cgroup-rule", keys: "devices device_cgroup_rules"},
	{flags: "--link", keys: "external_links provider models"},
	{flags: "--ip --ip6 --link-local-ip", keys: "ipv4_address ipv6_address link_local_ips driver_opts"},
}

func isDefaultNetwork(mode string) bool {
	return mode == "" || mode == "default" || mode == devc.DefaultNetwork
}

func (r bypassRule) refuses(value string) bool { return r.allows == nil || !r.allows(value) }

// bypassesInArgs lists the run arguments that are refused.
func bypassesInArgs(args []string) (found []string) {
	for i, arg := range args {
		name, value, joined := strings.Cut(arg, "=")
		for _, rule := range bypassRules {
			if !slices.Contains(strings.Fields(rule.flags), name) {
				continue
			} else if !joined && !rule.isSwitch && i+1 < len(args) {
				value = args[i+1]
			}
			if rule.refuses(value) {
				found = append(found, strings.TrimSpace("runArgs: "+name+" "+value))
			}
		}
	}
	return found
}

// bypassesIn lists the refused settings of a Compose service, a devcontainer.json, or an entry of an image's metadata.
func bypassesIn(where string, settings devc.Object) (found []string) {
	for _, rule := range bypassRules {
		for key := range strings.FieldsSeq(rule.keys) {
			for _, value := range valuesOf(settings[key]) {
				if rule.refuses(value) {
					found = append(found, fmt.Sprintf("%s: %s %s", where, key, value))
				}
			}
		}
	}
	return found
}

// valuesOf returns a value as text: a list by its items, and an object by its NAME=value entries.
func valuesOf(raw json.RawMessage) (values []string) {
	var text string
	var items []json.RawMessage
	var members devc.Object
	switch {
	case raw == nil || string(raw) == "null":
	case json.Unmarshal(raw, &text) == nil:
		return []string{text}
	case json.Unmarshal(raw, &items) == nil:
		for _, item := range items {
			values = append(values, strings.Join(valuesOf(item), " "))
		}
	case json.Unmarshal(raw, &members) == nil:
		for _, name := range slices.Sorted(maps.Keys(members)) {
			values = append(values, name+"="+strings.Join(valuesOf(members[name]), " "))
		}
	default:
		return []string{string(raw)}
	}
	return values
}

// bypassesInStack lists the refused settings of the services that will start.
func bypassesInStack(stack devc.Stack, starts map[string]bool) (found []string) {
	for name := range starts {
		service, where := stack.Services[name], "service "+name
		found = append(found, bypassesIn(where, service)...)
		for _, hook := range slices.Concat(devc.Get[[]devc.Object](service, "post_start"), devc.Get[[]devc.Object](service, "pre_stop")) {
			found = append(found, bypassesIn("a hook of "+where, hook)...)
		}
		for key, attachment := range devc.Get[map[string]devc.Object](service, "networks") {
			found = append(found, bypassesIn(where, attachment)...)
			if devc.Get[bool](stack.Networks[key], "external") {
				found = append(found, where+": the external network "+key)
			}
		}
	}
	return found
}

// bypassesAmong lists the mounted paths that are a socket, or hold one of an engine's. A socket leads to a program on the host.
func bypassesAmong(paths []string, engine devc.Engine) (found []string) {
	sockets := []string{
		"/run/docker.sock", "/var/run/docker.sock", "/run/containerd/containerd.sock", "/run/podman/podman.sock",
		"/run/host-services/ssh-auth.sock", filepath.Join(os.Getenv("HOME"), ".docker/run/docker.sock"),
		strings.TrimPrefix(cmp.Or(engine.Endpoint.Host, os.Getenv("DOCKER_HOST")), "unix://"),
	}
	for _, path := range paths {
		resolved := safefs.RealPath(path)
		holds := func(socket string) bool {
			_, inside := safefs.Within(resolved, safefs.RealPath(socket))
			return inside && filepath.IsAbs(socket)
		}
		if slices.ContainsFunc(sockets, holds) || hasSocket(resolved) {
			found = append(found, "a mount of "+path+", which is or holds a socket")
		}
	}
	return found
}

// hasSocket reports whether a path is a socket, or a folder with one directly in it.
func hasSocket(path string) bool {
	info, err := os.Stat(path)
	entries, _ := os.ReadDir(path) // it may be a file
	return (err == nil && info.Mode().Type() == fs.ModeSocket) ||
		slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Type() == fs.ModeSocket })
}

// refuseBypasses refuses a closed network if there are such settings, or such mounts in the exposure.
func (p *plan) refuseBypasses(found ...string) error {
	if p.state.Network == nil {
		return nil
	}
	if found = append(found, bypassesAmong(p.exposure.Paths, p.Project.Engine)...); len(found) == 0 {
		return nil
	}
	return refusal.New(refusal.NetworkBypass, "the network of %s must be closed, but profile %s has settings that could get around that:",
		p.Owner.Name(), p.profile.Name).Listing(slices.Compact(slices.Sorted(slices.Values(found)))...).
		Then("remove them, or add a profile without them and choose it with --profile")
}
