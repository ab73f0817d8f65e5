package container

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"fr/cmd/internal/container/gitdir"
	"fr/cmd/internal/kube"
	"fr/cmd/internal/pod/link"
	"fr/cmd/internal/pod/mirror"
	"fr/cmd/internal/program"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/ui"
	"fr/runner"
	"fr/state"
	"fr/state/safefs"
)

// This file has the connection to a container that is a pod, and the sync over it.

// Pod is a workspace's container on a Kubernetes cluster, whether or not it exists.
type Pod struct {
	container Container
	place     state.Cluster
}

// OnCluster returns the container as a pod in that place.
func (c Container) OnCluster(place state.Cluster) Pod { return Pod{c, place} }

func (p Pod) client() kube.Client { return kube.At(p.place) }

// podState is the part of the container state that only a pod has. Its ContainerID names the start of the container that was last set up.
type podState struct {
	// Set is the stateful set, with which a stopped or deleted one is started again.
	Set   json.RawMessage `json:"set"`
	Claim json.RawMessage `json:"claim"`
	// Volume names the volume that has the worktree, or is "" if none has had it yet.
	Volume string `json:"volume"`
	// Mounted has the paths of the profile's volumes.
	Mounted []string `json:"mounted"`
	// Bare is where the worktree shows without them. It is "" if none is in the worktree, and in a pod from an earlier release.
	Bare string `json:"bare,omitempty"`
	// Commands are the lifecycle commands in their order. Each new container runs them all, since only the volume outlasts a pod.
	Commands []lifecycleStep `json:"commands"`
	// Base is the base checkout, or "".
	Base string `json:"base"`
	// Collected means that a removal has brought all of the pod's work home.
	Collected bool `json:"collected,omitempty"`
}

// unknownVolume stands for a volume that is older than the container state, until the pod has said its name.
const unknownVolume = "unknown"

// session is a connection to a pod that runs.
type session struct {
	Container
	mirror.Mirror
}

func helperPath() (string, error) {
	id, err := program.HelperID()
	return link.OwnFolder + "/helper-" + id, err
}

// connect does not wait for an answer. The first call fails if the pod does not run, or has another volume or instance than one that is
// given.
func (p Pod) connect(ctx context.Context, saved containerState, volume, instance string) (*session, error) {
	helper, err := helperPath()
	if err != nil {
		return nil, err
	}
	connection, err := link.Open(ctx, p.client().Exec(p.place.Object, helper, saved.Remote.User, volume, instance))
	if err != nil {
		return nil, err
	}
	s := &session{Container: p.container}
	s.remote = connection
	s.Mirror = mirror.Mirror{Link: connection, Git: p.container.GitDir(), Root: saved.Root, Base: saved.Pod.Base, User: saved.Remote.User}
	s.Mounted, s.Bare = saved.mountedInWorktree(), saved.Pod.Bare
	return s, nil
}

func (s containerState) mountedInWorktree() (names []string) {
	for _, target := range s.Pod.Mounted {
		if name, inside := safefs.Within(s.Root, target); inside {
			names = append(names, path.Clean(name))
		}
	}
	return names
}

// installScript stores its input as the program $1, in place of those of other versions.
const installScript = `cat >"$1.$$" && chmod 755 "$1.$$" && [ "$(wc -c <"$1.$$")" -eq "$2" ] && mv "$1.$$" "$1" && exit
rm -f "$1.$$"; exit 1`

// install gives a pod that runs the helper, unless it has it.
func (p Pod) install(ctx context.Context) error {
	helper, err := helperPath()
	if err != nil {
		return err
	}
	run := func(input []byte, script string, args ...string) (string, error) {
		command := p.client().Exec(p.place.Object, append([]string{"/bin/sh", "-c", script, "fr", helper}, args...)...)
		command.Stdin, command.Timeout = bytes.NewReader(input), 2*time.Minute
		out, err := runner.Capture(ctx, command)
		if failure, ok := errors.AsType[*runner.Failure](err); ok {
			failure.Command.Args, failure.Output = []string{"exec"}, kube.WithoutLog(failure.Output)
		}
		return strings.TrimSpace(string(out.Stdout)), err
	}
	machine, err := run(nil, `[ -x "$1" ] && echo installed || uname -m`)
	if err != nil || machine == "installed" {
		return err
	}
	content, err := program.Helper(machine)
	if err == nil {
		_, err = run(content, installScript, strconv.Itoa(len(content)))
	}
	return err
}

// sync returns a refusal, and is lost if the connection is.
func (s *session) sync(ctx context.Context) error {
	return s.explainSync(s.Sync(ctx, mirror.BetweenCommands))
}

func (s *session) explainSync(ofFiles, ofGit error) error {
	if ofFiles == nil {
		return ofGit
	}
	refused := refusal.New(refusal.NotCarried, "files of %s were not carried to the pod, or back:", s.Owner.Name()).Because(ofFiles)
	for line := range strings.Lines(ofFiles.Error()) {
		refused.Details = append(refused.Details, ui.OneLine(errors.New(kube.WithoutLog(line))))
	}
	if refused.Output = ""; link.IsLost(ofFiles) {
		return refused.Then("nothing is lost; the next command that reaches the pod carries them")
	} else if errors.Is(ofFiles, mirror.ErrNoWorktree) {
		return refused.Then("run `%s`, which repairs it, and brings the pod's files home", s.Owner.Remedy(Up))
	}
	return refused.Then("check the free space and the permissions on both sides; the next command tries again")
}

// hasWork reports whether a pod may have work that the host lacks.
func (s containerState) hasWork() bool { return s.Pod != nil && s.Pod.Volume != "" && !s.Pod.Collected }

// Sync carries files and git's state both ways, if the workspace is not stopped.
func (p Pod) Sync(ctx context.Context) error {
	saved, err := p.container.loadState()
	if err != nil || !saved.hasWork() || saved.Phase == stopped || !p.container.hasWorktree() {
		return err
	}
	return p.briefly(ctx, saved, func(s *session) error { return s.sync(ctx) })
}

func (c Container) hasWorktree() bool {
	present, _ := safefs.Exists(filepath.Join(c.Worktree.Dir, ".git"))
	return present
}

// briefly makes a connection for one step, which needs no lifecycle command to have run. It starts nothing.
func (p Pod) briefly(ctx context.Context, saved containerState, step func(*session) error) error {
	for installed := false; ; installed = true {
		s, err := p.connect(ctx, saved, saved.Pod.Volume, "")
		if err != nil {
			return err
		}
		err = step(s)
		s.Link.Close()
		helper, _ := helperPath() // connect has found it
		lost, ok := errors.AsType[*link.LostError](err)
		if installed || !ok || !strings.Contains(lost.Output, helper) || p.install(ctx) != nil {
			return err
		}
	}
}

// ShowFetchHead is that of gitdir.Folder.
func (p Pod) ShowFetchHead(ctx context.Context) error {
	saved, err := p.container.loadState()
	if err != nil || !saved.hasWork() || saved.Phase == stopped {
		return err
	}
	return p.briefly(ctx, saved, func(s *session) error {
		return s.WithGit(ctx, func(folder gitdir.Folder) error { return folder.ShowFetchHead(ctx) })
	})
}

// explain words a failure of kubectl, or a pod that is stuck. It returns any other error unchanged.
func (p Pod) explain(err error) error {
	owner := p.container.Owner
	failure, failed := errors.AsType[*runner.Failure](err)
	if _, refused := errors.AsType[*refusal.Error](err); refused {
		return err
	} else if stuck, ok := errors.AsType[*kube.StuckError](err); ok {
		return refusal.New(refusal.ClusterRefused, "the pod of %s is stuck on the cluster %s:", owner.Name(), p.place.Name).
			Listing(stuck.Reasons...).
			Then("fix that, and run the command again; `%s` applies a changed profile or settings", owner.Remedy(Rebuild))
	} else if kube.IsRefusal(err) {
		return refusal.New(refusal.ClusterRefused, "the cluster %s refused a request for %s:", p.place.Name, owner.Name()).
			Listing(strings.Split(failure.Output, "\n")...).
			Then("fix that, and run the command again; `fr doctor` checks your permissions")
	} else if lost, ok := errors.AsType[*link.LostError](err); ok && strings.Contains(lost.Output, link.NoUser) {
		_, rest, _ := strings.Cut(lost.Output, link.NoUser)
		user, _, _ := strings.Cut(rest, "\n")
		return refusal.New(refusal.BadProfile, "%s%s", link.NoUser, user).
			Then("correct remoteUser or containerUser in the profile, and run `%s`", owner.Remedy(Rebuild))
	} else if ok {
		return refusal.New(refusal.ClusterUnreachable, "there is no connection to the pod of %s", owner.Name()).
			Listing(strings.Split(kube.WithoutLog(lost.Output), "\n")...).
			Then("check the cluster and the profile, and run the command again")
	} else if failed && failure.Command.Name == kube.Program {
		return refusal.New(refusal.ClusterUnreachable, "the cluster %s does not answer", p.place.Name).Because(err).
			Then("check that `%s` works, and run the command again", p.client().CommandLine("get", "statefulsets"))
	}
	return err
}
