package container

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"fr/cmd/internal/container/approval"
	"fr/cmd/internal/container/ports"
	"fr/cmd/internal/profile"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/ui"
	"fr/cmd/internal/worktree"
	"fr/devc"
	"fr/integration/testrepo"
	"fr/state/safefs"
)

// echoCompose stands in for Compose. The tests write their Compose files in the resolved form, so `config` only prints the file.
const echoCompose = `#!/bin/sh
case $2 in
version) echo 2.0.0 ;;
--file) cat "$3" ;;
esac
`

// fixture is a real repository with a worktree named "work", and no engine.
type fixture struct {
	Container
	dir testrepo.Dir
	log *bytes.Buffer
}

func newFixture(t *testing.T) fixture {
	t.Helper()
	home, base, log := testrepo.Home(t), testrepo.New(t), &bytes.Buffer{}
	dir, _, _ := base.Workspace(t, "topic")
	client := filepath.Join(t.TempDir(), "engine")
	testrepo.Must(t, os.WriteFile(client, []byte(echoCompose), 0o700))
	project, err := repo.Operator{Home: home, Log: ui.New(log, false), Engine: devc.Engine{Client: client}}.Open(t.Context(), string(base))
	testrepo.Must(t, err)
	tree := worktree.Worktree{Home: home, Repo: project.Git, Dir: string(dir)}
	return fixture{Container{Project: project, Worktree: tree, Branch: "topic", Profile: profile.Plain}, dir, log}
}

// fill replaces the placeholders that the tables use for the fixture's paths and names.
func (f fixture) fill(text string) string {
	return strings.NewReplacer("WORKTREE", f.Worktree.Dir, "PARENT", filepath.Dir(f.Worktree.Dir),
		"GITDIR", f.Project.Git.CommonDir, "PROJECT", f.composeProject(),
		"REPO", filepath.Base(filepath.Dir(f.Project.Git.CommonDir))).Replace(text)
}

// rendered is one container as the engine would get it, in the same form for both formats.
type rendered struct {
	name   string
	labels map[string]string
	env    map[string]string
	// mounts holds SOURCE:TARGET[:ro] entries, sorted. Those within the git folder are in gitMounts instead.
	mounts, gitMounts []string
	// ports holds ADDRESS:HOST:CONTAINER[/PROTOCOL] entries.
	ports []string
}

func (f fixture) addMount(r *rendered, source, target string, readOnly bool) {
	entry := source + ":" + target
	if readOnly {
		entry += ":ro"
	}
	if _, inside := safefs.Within(f.Project.Git.CommonDir, strings.TrimPrefix(target, "/fr-host")); inside {
		r.gitMounts = append(r.gitMounts, entry)
	} else {
		r.mounts = append(r.mounts, entry)
		slices.Sort(r.mounts)
	}
}

// result is a plan after rendering. The primary container is "app" in both formats.
type result struct {
	*plan
	containers map[string]*rendered
	// stack is the written Compose file.
	stack struct{ Services, Volumes, Networks map[string]devc.Object }
}

// profileText is one profile, as JSON members that each end in a comma.
type profileText struct {
	// shared goes into the devcontainer.json of both formats, and run only into that of the run format.
	shared, run string
	// app, siblings and topLevel go into the Compose file.
	app, siblings, topLevel string
}

// render takes a profile through the steps of prepare that need no engine. The leases start at host port 20000.
func (f fixture) render(t *testing.T, formatName string, text profileText) (result, error) {
	t.Helper()
	members := text.run + `"image": "i"`
	if formatName == "compose" {
		members = `"dockerComposeFile": "compose.json", "service": "app"`
		f.dir.Write(t, "compose.json", f.fill(`{`+text.topLevel+`"services": {`+text.siblings+`"app": {`+text.app+`"image": "i"}}}`))
	}
	f.dir.Write(t, ".devcontainer.json", f.fill("{"+text.shared+members+"}"))
	p, err := f.newPlan(t.Context(), approval.Approval{Project: f.Project, Profile: f.Profile, Yes: true, Offline: true}, Options{})
	testrepo.Must(t, err)
	f.log.Reset()
	p.scratch = t.TempDir()
	p.chooseRoot()
	testrepo.Must(t, p.mountGit(t.Context()))
	format, err := p.chooseFormat(t.Context())
	testrepo.Must(t, err)
	all, err := p.specify(format)
	if err != nil {
		return result{}, err
	}
	var leases []ports.Lease
	for i, port := range p.ports {
		leases = append(leases, ports.Lease{Port: port, Host: 20000 + i})
	}
	all.publish(leases)
	testrepo.Must(t, format.render(all, "built"))
	if formatName == "compose" {
		return f.readCompose(t, p), nil
	}
	return f.readRunArgs(t, p), nil
}

func (f fixture) readRunArgs(t *testing.T, p *plan) result {
	t.Helper()
	r := &rendered{labels: map[string]string{}, env: map[string]string{}}
	args := devc.Get[[]string](p.override, "runArgs")
	for _, mount := range devc.Get[[]string](p.override, "mounts") {
		args = append(args, "--mount="+mount)
	}
	for _, arg := range args {
		flag, value, _ := strings.Cut(arg, "=")
		key, rest, _ := strings.Cut(value, "=")
		switch flag {
		case "--name":
			r.name += value
		case "--label":
			r.labels[key] = rest
		case "--env":
			r.env[key] = rest
		case "--publish":
			r.ports = append(r.ports, value)
		case "--volume":
			parts := strings.Split(value, ":")
			f.addMount(r, parts[0], parts[1], slices.Contains(parts, "ro"))
		case "--mount":
			mount, err := devc.ParseMount(value)
			testrepo.Must(t, err)
			f.addMount(r, mount.Source(), mount.Target(), mount.IsReadOnly())
		}
	}
	return result{plan: p, containers: map[string]*rendered{"app": r}}
}

func (f fixture) readCompose(t *testing.T, p *plan) result {
	t.Helper()
	got := result{plan: p, containers: map[string]*rendered{}}
	data, err := os.ReadFile(devc.Get[[]string](p.override, "dockerComposeFile")[0])
	testrepo.Must(t, err)
	testrepo.Must(t, json.Unmarshal(data, &got.stack))
	for name, service := range got.stack.Services {
		r := &rendered{
			name:   devc.Get[string](service, "container_name"),
			labels: devc.Get[map[string]string](service, "labels"),
			env:    devc.Get[map[string]string](service, "environment"),
		}
		for _, volume := range devc.Get[[]devc.Object](service, "volumes") {
			f.addMount(r, devc.Get[string](volume, "source"), devc.Get[string](volume, "target"), devc.Get[bool](volume, "read_only"))
		}
		for _, port := range devc.Get[[]devc.ServicePort](service, "ports") {
			entry := fmt.Sprintf("%s:%s:%d/%s", port.HostIP, port.Published, port.Target, port.Protocol)
			r.ports = append(r.ports, strings.TrimSuffix(entry, "/"))
		}
		got.containers[name] = r
	}
	return got
}

func (f fixture) mustRender(t *testing.T, formatName string, text profileText) result {
	t.Helper()
	got, err := f.render(t, formatName, text)
	testrepo.Must(t, err)
	return got
}

// expect compares a value, or the entries of a list joined by spaces, with a text that may hold placeholders.
func (f fixture) expect(t *testing.T, what, want string, got ...string) {
	t.Helper()
	if joined := strings.Join(got, " "); joined != f.fill(want) {
		t.Errorf("%s:\ngot  %s\nwant %s", what, joined, f.fill(want))
	}
}

// inBothFormats runs a test once for each format, each time with a new fixture.
func inBothFormats(t *testing.T, name string, test func(t *testing.T, f fixture, formatName string)) {
	t.Helper()
	for _, formatName := range []string{"run", "compose"} {
		t.Run(name+"/"+formatName, func(t *testing.T) { test(t, newFixture(t), formatName) })
	}
}

// bind is a profile with one bind mount: a -v in the run format, and a volume of the service in Compose.
func bind(shared, source, target string) profileText {
	return profileText{
		shared: shared,
		run:    fmt.Sprintf(`"runArgs": ["-v", "%s:%s"],`, source, target),
		app:    fmt.Sprintf(`"volumes": [{"type": "bind", "source": %q, "target": %q}],`, source, target),
	}
}

// worktreeAt is the mounts of the worktree and of its read-only .git file.
func worktreeAt(root string) string { return "WORKTREE/.git:" + root + "/.git:ro WORKTREE:" + root }

func TestMounts(t *testing.T) {
	const usual = "/workspaces/REPO"
	for name, c := range map[string]struct {
		profile profileText
		// root defaults to usual, and folder to root.
		mounts, root, folder, exposed string
	}{
		"no mounts": {mounts: worktreeAt(usual)},
		"workspaceFolder within an editor's layout": {
			profile: profileText{shared: `"workspaceFolder": "/workspaces/app/src",`},
			mounts:  worktreeAt("/workspaces/app"), root: "/workspaces/app", folder: "/workspaces/app/src",
		},
		"the profile mounts the worktree": {
			profile: bind(`"workspaceFolder": "/src",`, "WORKTREE", "/src"), mounts: worktreeAt("/src"), root: "/src",
		},
		"the worktree is mounted twice": {
			profile: bind(`"workspaceFolder": "/b", "mounts": ["type=bind,source=${localWorkspaceFolder},target=/a"],`, "WORKTREE", "/b"),
			mounts:  "WORKTREE/.git:/a/.git:ro WORKTREE/.git:/b/.git:ro WORKTREE:/a WORKTREE:/b", root: "/b",
		},
		"the parent folder": {profile: bind("", "PARENT", "/workspaces"), mounts: worktreeAt(usual)},
		"the parent folder with a workspaceFolder": {
			profile: bind(`"workspaceFolder": "/workspaces/app",`, "PARENT", "/workspaces"),
			mounts:  worktreeAt("/workspaces/app"), root: "/workspaces/app",
		},
		"the git folder": {profile: bind("", "GITDIR", "GITDIR"), mounts: worktreeAt(usual)},
		"a host folder": {
			profile: bind("", "/fr-test/cache", "/cache"), mounts: "/fr-test/cache:/cache " + worktreeAt(usual), exposed: "/fr-test/cache",
		},
		"a read-only mount": {
			profile: profileText{shared: `"mounts": ["type=bind,source=/fr-test/a,target=/a,readonly"],`},
			mounts:  "/fr-test/a:/a:ro " + worktreeAt(usual), exposed: "/fr-test/a",
		},
		"a named volume": {
			profile: profileText{shared: `"mounts": ["source=cache,target=/cache"],`}, mounts: worktreeAt(usual) + " cache:/cache",
		},
	} {
		inBothFormats(t, name, func(t *testing.T, f fixture, formatName string) {
			got := f.mustRender(t, formatName, c.profile)
			app, root := got.containers["app"], cmp.Or(c.root, usual)
			want := strings.Fields(f.fill(c.mounts))
			slices.Sort(want)
			f.expect(t, "mounts", strings.Join(want, " "), app.mounts...)
			f.expect(t, "root and folder", root+" "+cmp.Or(c.folder, root), got.state.Root, got.state.Folder)
			f.expect(t, "exposed paths", c.exposed, got.exposure.Paths...)
			if !slices.Contains(app.gitMounts, f.fill(f.GitDir().Dir()+":GITDIR")) ||
				slices.Contains(app.gitMounts, f.fill("GITDIR:GITDIR")) {
				t.Errorf("the container's git folder does not replace the real one: %q", app.gitMounts)
			}
		})
	}
}

func TestPlainGitMountSharesTheRealGitFolder(t *testing.T) {
	inBothFormats(t, "plain", func(t *testing.T, f fixture, formatName string) {
		testrepo.Dir(f.Project.Home.Config).Write(t, "config.yaml", "git_mount: plain\n")
		app := f.mustRender(t, formatName, profileText{}).containers["app"]
		f.expect(t, "mounts", "WORKTREE:/workspaces/REPO", app.mounts...)
		f.expect(t, "git mounts", "GITDIR:GITDIR", app.gitMounts...)
		f.expect(t, "author", "user.name Ada", app.env["GIT_CONFIG_KEY_1"], app.env["GIT_CONFIG_VALUE_1"])
	})
}

func TestMountSourcesInTheWorktreeMustStayThere(t *testing.T) {
	for name, text := range map[string]profileText{
		"volume": bind("", "WORKTREE/data", "/data"),
		"mounts": {shared: `"mounts": ["type=bind,source=${localWorkspaceFolder}/data,target=/data"],`},
	} {
		inBothFormats(t, name, func(t *testing.T, f fixture, formatName string) {
			f.dir.Sh(t, `mkdir real; ln -s real data`)
			f.expect(t, "pinned source", "WORKTREE/real", f.mustRender(t, formatName, text).state.Binds[f.dir.Path("data")])
			f.dir.Sh(t, `rm data; ln -s "$1" data`, t.TempDir())
			if _, err := f.render(t, formatName, text); !refusal.Is(err, refusal.PlantedLink) {
				t.Errorf("a link out of the worktree gave %v", err)
			}
		})
	}
}

func TestLabels(t *testing.T) {
	inBothFormats(t, "labels", func(t *testing.T, f fixture, formatName string) {
		text := profileText{run: `"runArgs": ["--label=own=kept"],`, app: `"labels": {"own": "kept"},`}
		f.expect(t, "labels", fmt.Sprint(map[string]string{
			"own": "kept", "fr.workspace": f.Worktree.ID(), "fr.home": f.Project.Home.Cache,
			"fr.worktree": "WORKTREE", "fr.branch": "topic", "fr.repo": "GITDIR", "fr.role": "primary",
		}), fmt.Sprint(f.mustRender(t, formatName, text).containers["app"].labels))
	})
}

func TestGitEnvironment(t *testing.T) {
	const safeDirectory = "GIT_CONFIG_COUNT:1 GIT_CONFIG_KEY_0:safe.directory GIT_CONFIG_VALUE_0:*"
	for name, c := range map[string]struct {
		profile profileText
		env     string
	}{
		"by default": {env: safeDirectory},
		"beside other variables": {
			profileText{run: `"runArgs": ["-e", "A=b"],`, app: `"environment": {"A": "b"},`}, "A:b " + safeDirectory,
		},
		"containerEnv sets its own": {profileText{shared: `"containerEnv": {"GIT_CONFIG_COUNT": "0"},`}, ""},
	} {
		inBothFormats(t, name, func(t *testing.T, f fixture, formatName string) {
			f.expect(t, "env", "map["+c.env+"]", fmt.Sprint(f.mustRender(t, formatName, c.profile).containers["app"].env))
		})
	}
}

func TestPorts(t *testing.T) {
	onNetwork := func(mode string) profileText {
		return profileText{
			shared: `"forwardPorts": [80],`, run: `"runArgs": ["--net", "` + mode + `"],`, app: `"network_mode": "` + mode + `",`,
		}
	}
	for name, c := range map[string]struct {
		profile profileText
		ports   string
	}{
		"forwardPorts": {profileText{shared: `"forwardPorts": [80, 443],`}, "127.0.0.1:20000:80 127.0.0.1:20001:443"},
		"a fixed host port": {
			profileText{run: `"runArgs": ["-p", "8080:80"],`, app: `"ports": [{"target": 80, "published": "8080", "protocol": "tcp"}],`},
			"127.0.0.1:20000:80",
		},
		"UDP": {
			profileText{run: `"runArgs": ["-p53:53/udp"],`, app: `"ports": [{"target": 53, "protocol": "udp"}],`}, "127.0.0.1:20000:53/udp",
		},
		"the host's network":          {onNetwork("host"), ""},
		"no network":                  {onNetwork("none"), ""},
		"another container's network": {onNetwork("container:other"), ""},
		"a bridge network":            {onNetwork("bridge"), "127.0.0.1:20000:80"},
	} {
		inBothFormats(t, name, func(t *testing.T, f fixture, formatName string) {
			f.expect(t, "ports", c.ports, f.mustRender(t, formatName, c.profile).containers["app"].ports...)
		})
	}
}

func TestAPortOfAnUnknownService(t *testing.T) {
	inBothFormats(t, "db", func(t *testing.T, f fixture, formatName string) {
		got, err := f.render(t, formatName, profileText{shared: `"forwardPorts": ["db:5432"],`})
		if formatName == "compose" && !refusal.Is(err, refusal.BadProfile) {
			t.Errorf("got %v, want a refusal", err)
		}
		if formatName == "run" && (err != nil || len(got.ports) > 0 || !strings.Contains(f.log.String(), "no such service")) {
			t.Errorf("got %v and the log %q, want only a warning", err, f.log)
		}
	})
}

func TestPrivilegedIsExposed(t *testing.T) {
	for _, want := range []bool{true, false} {
		inBothFormats(t, fmt.Sprint(want), func(t *testing.T, f fixture, formatName string) {
			text := profileText{run: fmt.Sprintf(`"runArgs": ["--privileged=%v"],`, want), app: fmt.Sprintf(`"privileged": %v,`, want)}
			if got := f.mustRender(t, formatName, text).exposure.Privileged; got != want {
				t.Errorf("privileged is %v", got)
			}
		})
	}
}

func TestAFixedNameIsReplaced(t *testing.T) {
	inBothFormats(t, "name", func(t *testing.T, f fixture, formatName string) {
		got := f.mustRender(t, formatName, profileText{
			run: `"runArgs": ["--name", "fixed"],`, app: `"container_name": "fixed", "networks": {"default": null},`,
		})
		f.expect(t, "name", map[string]string{"run": "PROJECT", "compose": ""}[formatName], got.containers["app"].name)
		if !strings.Contains(f.log.String(), "fixed") {
			t.Errorf("no notice in %q", f.log)
		}
		if formatName == "compose" {
			network := devc.Get[map[string]devc.Object](got.stack.Services["app"], "networks")["default"]
			f.expect(t, "aliases", "fixed", devc.Get[[]string](network, "aliases")...)
		}
	})
}

// The remaining rules need several containers, which only Compose can describe.

func TestPortsOfSiblings(t *testing.T) {
	const (
		forward   = `"forwardPorts": ["db:5432"],`
		published = "127.0.0.1:20000:5432"
	)
	for name, c := range map[string]struct {
		profile          profileText
		app, db, warning string
	}{
		"its own network": {profile: profileText{shared: forward, siblings: `"db": {},`}, db: published},
		"the primary's network": {
			profile: profileText{shared: forward, siblings: `"db": {"network_mode": "service:app"},`}, app: published,
		},
		"the primary uses its network": {
			profile: profileText{shared: `"forwardPorts": [5432],`, app: `"network_mode": "service:db",`, siblings: `"db": {},`},
			db:      published,
		},
		"scale":    {profile: profileText{shared: forward, siblings: `"db": {"scale": 2},`}, warning: "several containers"},
		"replicas": {profile: profileText{shared: forward, siblings: `"db": {"deploy": {"replicas": 2}},`}, warning: "several containers"},
		"not started": {
			profile: profileText{shared: `"runServices": ["app"],`, siblings: `"db": {"ports": [{"target": 5432, "published": "5432"}]},`},
		},
		"started as a dependency": {
			profile: profileText{shared: forward + `"runServices": ["app"],`, app: `"depends_on": {"db": {}},`, siblings: `"db": {},`},
			db:      published,
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			got := f.mustRender(t, "compose", c.profile)
			f.expect(t, "ports of app", c.app, got.containers["app"].ports...)
			f.expect(t, "ports of db", c.db, got.containers["db"].ports...)
			if log := f.log.String(); !strings.Contains(log, c.warning) || (c.warning == "" && log != "") {
				t.Errorf("the log is %q, want %q", log, c.warning)
			}
		})
	}
}

func TestSiblingsGetNoGit(t *testing.T) {
	f := newFixture(t)
	got := f.mustRender(t, "compose", profileText{
		siblings: `"db": {"privileged": true}, "worker": {"volumes": [{"type": "bind", "source": "WORKTREE", "target": "/src"}]},`,
	})
	for name, mounts := range map[string]string{"db": "", "worker": worktreeAt("/src")} {
		sibling := got.containers[name]
		f.expect(t, "mounts of "+name, mounts, append(sibling.mounts, sibling.gitMounts...)...)
		f.expect(t, "labels of "+name, "sibling "+f.Worktree.ID(), sibling.labels[roleKey], sibling.labels[workspaceKey])
		f.expect(t, "git settings of "+name, "", sibling.env[gitConfigCount])
	}
	if !got.exposure.Privileged {
		t.Error("a privileged sibling is not exposed")
	}
}

func TestComposeVolumesAndNetworksBelongToTheWorkspace(t *testing.T) {
	f := newFixture(t)
	got := f.mustRender(t, "compose", profileText{
		shared: `"mounts": ["source=cache,target=/cache"],`,
		topLevel: `"networks": {"default": {"name": "fixed"}}, "secrets": {"key": {"file": "/fr-test/key"}}, "volumes": {
			"data": {"name": "fixed"}, "shared": {"name": "shared", "external": true},
			"host": {"driver_opts": {"device": "/fr-test/disk"}}},`,
	})
	for key, want := range map[string]string{"data": "PROJECT_data", "cache": "PROJECT_cache", "shared": "shared"} {
		f.expect(t, "volume "+key, want, devc.Get[string](got.stack.Volumes[key], "name"))
	}
	f.expect(t, "network", "PROJECT_default", devc.Get[string](got.stack.Networks["default"], "name"))
	f.expect(t, "exposed paths", "/fr-test/disk /fr-test/key", got.exposure.Paths...)
}

func TestMountsAreRelabelledUnderSELinux(t *testing.T) {
	for relabel, want := range map[bool]string{
		false: "--mount=type=bind,source=/a,target=/b,readonly", true: "--volume=/a:/b:z,ro",
	} {
		if got := (&runFormat{plan: &plan{relabel: relabel}}).mountOption(devc.Bind("/a", "/b").ReadOnly()); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
