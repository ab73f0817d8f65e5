package container

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"fr/cmd/internal/config"
	"fr/cmd/internal/profile"
	"fr/cmd/internal/refusal"
	"fr/devc"
)

// This file reads what a profile and its image ask of a pod. It needs no cluster.

// podWishes is that, with its variables unexpanded.
type podWishes struct {
	// root is where the profile itself mounts the worktree, or "".
	root   string
	mounts []devc.Mount
	// env has the container's variables, envFiles the files with more, and published the values of --publish.
	env                 map[string]string
	envFiles, published []string
	user, platform      string
	capabilities        []string
	unconfined          bool
	// ownCommand means that the image's command is to run. entrypoints are the features'.
	ownCommand  bool
	entrypoints []string
	// impossible names each setting that can't carry over.
	impossible []string
}

// readWishes reads the layers of a configuration, of which the last is the profile's own.
func readWishes(layers []devc.Object) podWishes {
	w := podWishes{env: map[string]string{}}
	for _, layer := range layers {
		for _, mount := range append(devc.Get[[]profile.Mount](layer, "mounts"), devc.Get[profile.Mount](layer, "workspaceMount")) {
			w.addMount(mount.Mount)
		}
		for name, value := range devc.Get[devc.Object](layer, "containerEnv") {
			text := string(value) // a number or a boolean stays as it is
			_ = json.Unmarshal(value, &text)
			w.env[name] = text
		}
		w.user = cmp.Or(devc.Get[string](layer, "containerUser"), w.user)
		w.capabilities = append(w.capabilities, devc.Get[[]string](layer, "capAdd")...)
		for _, option := range devc.Get[[]string](layer, "securityOpt") {
			w.addOption("--security-opt", option)
		}
		if devc.Get[bool](layer, "privileged") {
			w.impossible = append(w.impossible, "privileged")
		}
		if entrypoint := devc.Get[string](layer, "entrypoint"); entrypoint != "" {
			w.entrypoints = append(w.entrypoints, entrypoint)
		}
		if layer["overrideCommand"] != nil {
			w.ownCommand = !devc.Get[bool](layer, "overrideCommand")
		}
		w.addRunArgs(devc.Get[[]string](layer, "runArgs"))
	}
	if w.ownCommand && len(w.entrypoints) > 0 {
		w.impossible = append(w.impossible, `a feature's entrypoint with "overrideCommand": false`)
	}
	return w
}

func (w *podWishes) addMount(mount devc.Mount) {
	switch source := path.Clean(mount.Source()); {
	case len(mount) == 0:
	case mount.IsBind() && source == "${localWorkspaceFolder}":
		w.root = mount.Target()
	case mount.IsBind():
		w.impossible = append(w.impossible, "the host mount of "+mount.Source())
	default: // a later one replaces one of the same target
		w.mounts = append(slices.DeleteFunc(w.mounts, func(old devc.Mount) bool { return old.Target() == mount.Target() }), mount)
	}
}

func (w *podWishes) addRunArgs(args []string) {
	options := devc.ParseOptions(args)
	for i := 0; i < len(options); i++ {
		flag, value := string(options[i].Flag), options[i].Value
		if options[i].Flag == devc.Other {
			var joined bool
			flag, value, joined = strings.Cut(value, "=")
			if !joined && i+1 < len(options) && options[i+1].Flag == devc.Other && !strings.HasPrefix(options[i+1].Value, "-") {
				i++
				value = options[i].Value
			}
		}
		w.addOption(flag, value)
	}
}

func (w *podWishes) addOption(flag, value string) {
	switch devc.Flag(flag) {
	case devc.NameFlag, "--rm", "--init": // the pod's first process does what an init does
	case devc.EnvFlag:
		name, text, assigns := strings.Cut(value, "=")
		if w.env[name] = text; !assigns {
			w.env[name] = "${localEnv:" + name + "}"
		}
	case devc.EnvFileFlag:
		w.envFiles = append(w.envFiles, value)
	case devc.PublishFlag:
		w.published = append(w.published, value)
	case devc.MountFlag:
		mount, _ := devc.ParseMount(value) // the approval has read it too
		w.addMount(mount)
	case devc.VolumeFlag:
		w.addMount(mountOf(value))
	case "--user", "-u":
		w.user = value
	case "--platform":
		w.platform = value
	case "--cap-add":
		w.capabilities = append(w.capabilities, value)
	default:
		if flag == "--security-opt" && strings.Replace(value, ":", "=", 1) == "seccomp=unconfined" {
			w.unconfined = true
		} else {
			w.impossible = append(w.impossible, strings.TrimSpace(flag+" "+value))
		}
	}
}

// mountOf reads the value of a -v, in whose variables there may be colons.
func mountOf(value string) devc.Mount {
	parts := regexp.MustCompile(`(?:\$\{[^}]*\}|[^:])+`).FindAllString(value, -1)
	if len(parts) < 2 {
		return devc.Mount{"type=volume", "target=" + value}
	} else if regexp.MustCompile(`^[.~]|/|^\$\{local(WorkspaceFolder\}|Env)`).MatchString(parts[0]) {
		return devc.Bind(parts[0], parts[1])
	}
	return devc.Mount{"type=volume", "source=" + parts[0], "target=" + parts[1]}
}

func needsBuild(p profile.Profile) bool {
	return p.Config.Build.Dockerfile != "" || len(p.Config.Features) > 0
}

// checkForCluster refuses a profile that can't be a pod on the cluster with that name. access is what the operator's settings ask for.
func checkForCluster(p profile.Profile, name string, cluster config.Cluster, access config.ContainerAccess) error {
	impossible := readWishes([]devc.Object{p.Config.Members}).impossible
	if p.Config.ComposeFiles != nil {
		impossible = []string{"Compose (dockerComposeFile)"}
	}
	if p.Network.Closed || access.Network.Closed {
		impossible = append(impossible, "a network policy, since fr can't prove that the cluster would enforce it")
	}
	if access.GitMount == config.PlainMount {
		impossible = append(impossible, "`git_mount: plain`, in your settings")
	}
	if err := refuseOnCluster(p.Name, impossible); err != nil || !needsBuild(p) || cluster.Registry != "" {
		return err
	}
	return refusal.New(refusal.NotOnCluster, "the image of profile %s must be built, and the cluster %s has no registry to push it to",
		p.Name, name).Then("add `registry:` to that cluster in your settings")
}

func refuseOnCluster(profileName string, impossible []string) error {
	if len(impossible) == 0 {
		return nil
	}
	return refusal.New(refusal.NotOnCluster, "profile %s asks for what a pod can't have:", profileName).Listing(impossible...).
		Then("leave out --cluster, or choose a profile without that")
}

// resourcesFor returns a pod's requests and limits, and the size of its volume. The profile's hostRequirements replace the settings.
func resourcesFor(given config.Resources, layers []devc.Object) (requests, limits map[string]string, storage string) {
	requests, limits = map[string]string{"cpu": given.CPU, "memory": given.Memory, "storage": given.Storage}, map[string]string{}
	maps.Copy(requests, given.Requests)
	maps.Copy(limits, given.Limits)
	units := strings.NewReplacer("kb", "Ki", "mb", "Mi", "gb", "Gi", "tb", "Ti")
	for _, layer := range layers {
		needs := devc.Get[devc.Object](layer, "hostRequirements")
		if cpus := devc.Get[float64](needs, "cpus"); cpus > 0 {
			requests["cpu"] = fmt.Sprint(cpus)
		}
		for _, key := range []string{"memory", "storage"} {
			requests[key] = cmp.Or(units.Replace(strings.ToLower(devc.Get[string](needs, key))), requests[key])
		}
		if devc.Get[bool](needs, "gpu") || devc.Get[devc.Object](needs, "gpu") != nil {
			limits["nvidia.com/gpu"] = cmp.Or(limits["nvidia.com/gpu"], "1")
		}
	}
	storage = cmp.Or(requests["storage"], "10Gi")
	maps.DeleteFunc(requests, func(key, value string) bool { return value == "" || key == "storage" })
	return requests, limits, storage
}
