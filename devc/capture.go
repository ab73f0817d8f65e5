package devc

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"fr/runner"
)

// pauseScript pauses containers, prints on one line what went wrong, and resumes them once its input ends. $1 is the engine's client.
const pauseScript = `client=$1; shift
said=$("$client" pause "$@" 2>&1 >/dev/null) && echo || echo "exit code $?:" $said
cat >/dev/null
for id; do "$client" unpause "$id"; done >/dev/null 2>&1
true`

// Pause freezes containers until resume is called. A process of its own does that, so they are resumed also if this one is killed.
// Use [Gate.Pause] for containers in which a command may be starting.
func (e Engine) Pause(ctx context.Context, ids ...string) (resume func(), _ error) {
	if len(ids) == 0 {
		return func() {}, nil
	}
	input, hold, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer input.Close()
	command := e.command(0, append([]string{"-c", pauseScript, "fr", e.Program()}, ids...)...)
	command.Name, command.Stdin = "sh", input
	reply, err := runner.DetachWithReply(ctx, command)
	if err != nil {
		return nil, errors.Join(err, hold.Close())
	}
	resume = func() {
		_ = hold.Close()
		_, _ = io.Copy(io.Discard, reply) // that ends when the script does
		_ = reply.Close()
	}
	if said, err := bufio.NewReader(reply).ReadString('\n'); said != "\n" {
		resume()
		return nil, errors.Join(fmt.Errorf("%s pause: %s", e.Program(), strings.TrimSpace(said)), err)
	}
	return resume, nil
}

// imageConfig is the part of a container's or an image's settings that an image can have.
type imageConfig struct {
	User, WorkingDir      string
	Env, Cmd, Entrypoint  []string
	Labels                map[string]string
	Volumes, ExposedPorts map[string]struct{}
	Healthcheck           healthcheck
}

// healthcheck is an image's HEALTHCHECK. Test starts with NONE, CMD or CMD-SHELL, and is empty if there is none.
type healthcheck struct {
	Test                           []string
	Interval, Timeout, StartPeriod time.Duration
	Retries                        int
}

// arguments returns what follows the instruction in a Dockerfile, for one that has a command.
func (h healthcheck) arguments() string {
	text, command := "", h.Test[1:]
	for _, option := range []struct {
		name  string
		value time.Duration
	}{{"interval", h.Interval}, {"timeout", h.Timeout}, {"start-period", h.StartPeriod}} {
		if option.value > 0 {
			text += fmt.Sprintf("--%s=%s ", option.name, option.value)
		}
	}
	if h.Retries > 0 {
		text += fmt.Sprintf("--retries=%d ", h.Retries)
	}
	if h.Test[0] == "CMD-SHELL" {
		command = []string{"/bin/sh", "-c", command[0]}
	}
	return text + "CMD " + jsonList(command)
}

func jsonList(items []string) string {
	text, _ := json.Marshal(append([]string{}, items...)) // strings can't fail
	return string(text)
}

// Making is what a container was made from.
type Making struct {
	// Image is an id, and Config.Image is the name by which that image was asked for.
	ID, Image string
	Config    struct {
		imageConfig
		Image, StopSignal string
	}
	Mounts []MountedVolume
}

// Volumes lists the container's volumes.
func (m Making) Volumes() []MountedVolume {
	return slices.DeleteFunc(slices.Clone(m.Mounts), func(v MountedVolume) bool { return v.Type != "volume" })
}

// MakingOf reads that of a container. Call it before a pause: if that catches a health check as it starts, Docker does not describe the
// container until it is resumed.
func (e Engine) MakingOf(ctx context.Context, id string) (Making, error) {
	found, err := query[Making](ctx, e, "container", "inspect", "--format", "{{json .}}", id)
	if err != nil {
		return Making{}, err
	}
	return found[0], nil
}

// Capture describes an image to make of a container's files, with the settings of the image that the container was made from. A commit by
// itself would also keep the container's variables, labels and command.
type Capture struct {
	Container      Making
	Original, Name string
	// Labels are added to the original's.
	Labels []Label
	// Flat makes an image that has no parent. That is much slower, but Docker before 25 keeps a container's variables in what it commits.
	// It lacks the original's stop signal, which Docker 20 can't set.
	Flat bool
}

// PlanCapture returns the step that makes the image, for which the container must be paused or stopped.
func (e Engine) PlanCapture(ctx context.Context, c Capture) (func() error, error) {
	images, err := query[struct {
		Config           imageConfig
		Os, Architecture string
	}](ctx, e, "image", "inspect", "--format", "{{json .}}", c.Original)
	if err != nil {
		return nil, err
	}
	has, wanted := c.Container.Config.imageConfig, images[0].Config
	if c.Flat {
		has = imageConfig{}
	}
	changes := changesTo(has, wanted, c.Labels)
	return func() error {
		if c.Flat {
			options := slices.Concat(changes, []string{"--platform=" + images[0].Os + "/" + images[0].Architecture})
			return e.repeatIfLayerLost(io.Discard, func(io.Writer) error { return e.flatten(ctx, c, options) })
		}
		_, err := e.run(ctx, 0, slices.Concat([]string{"commit", "--pause=false"}, changes, []string{c.Container.ID, c.Name})...)
		return withoutArguments(err)
	}, nil
}

// ContentOf describes an image's layers and settings. Unlike the id, that is the same for two builds that differ only in their labels.
func (e Engine) ContentOf(ctx context.Context, image string) (string, error) {
	found, err := query[struct {
		Config imageConfig
		RootFS struct{ Layers []string }
	}](ctx, e, "image", "inspect", "--format", "{{json .}}", "--", image)
	if err != nil {
		return "", err
	}
	maps.DeleteFunc(found[0].Config.Labels, func(key, _ string) bool { return key != "devcontainer.metadata" })
	return fmt.Sprint(found[0]), nil
}

func (e Engine) flatten(ctx context.Context, c Capture, options []string) error {
	archive, output := io.Pipe()
	exported := make(chan error, 1)
	go func() {
		var said strings.Builder
		err := runner.Stream(ctx, e.command(0, "export", c.Container.ID), output, &said)
		if failure, ok := errors.AsType[*runner.Failure](err); ok {
			failure.Output = said.String()
		}
		exported <- errors.Join(err, output.CloseWithError(err))
	}()
	if e.IsPodman() { // it takes the architecture of its machine
		options = options[:len(options)-1]
	}
	command := e.command(0, slices.Concat([]string{"import"}, options, []string{"-", c.Name})...)
	command.Stdin = archive
	_, err := runner.Capture(ctx, command)
	_ = archive.Close()
	return errors.Join(withoutArguments(err), <-exported)
}

// withoutArguments shortens the command in a failure to its verb.
func withoutArguments(err error) error {
	if failure, ok := errors.AsType[*runner.Failure](err); ok {
		failure.Command.Args = []string{failure.Command.Args[0], "..."}
	}
	return err
}

// change returns the option that sets a label or a variable of a new image.
func change(instruction, key, value string) string {
	return fmt.Sprintf(`--change=%s %q="%s"`, instruction, key, strings.NewReplacer(`\`, `\\`, `"`, `\"`, `$`, `\$`).Replace(value))
}

// changesTo returns the options that turn one configuration into another. A variable or a label can't be removed, and so is emptied.
func changesTo(has, wanted imageConfig, labels []Label) (changes []string) {
	byName := func(entries []string) map[string]string {
		values := map[string]string{}
		for _, entry := range entries {
			name, value, _ := strings.Cut(entry, "=")
			values[name] = value
		}
		return values
	}
	set := func(instruction string, has, wanted map[string]string) {
		names := slices.Concat(slices.Collect(maps.Keys(has)), slices.Collect(maps.Keys(wanted)))
		for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
			if has[name] != wanted[name] {
				changes = append(changes, change(instruction, name, wanted[name]))
			}
		}
	}
	wantedLabels := map[string]string{"devcontainer.metadata": "[]"}
	maps.Copy(wantedLabels, wanted.Labels)
	for _, label := range labels {
		wantedLabels[label.Key] = label.Value
	}
	set("ENV", byName(has.Env), byName(wanted.Env))
	set("LABEL", has.Labels, wantedLabels)
	add := func(instruction, value string, needed bool) {
		if needed {
			changes = append(changes, "--change="+instruction+" "+value)
		}
	}
	if len(wanted.Entrypoint) == 0 && len(has.Entrypoint) > 0 { // Docker would keep the container's, so this one only runs the command
		wanted.Entrypoint = []string{"/bin/sh", "-c", `exec "$@"`, "-"}
	}
	add("ENTRYPOINT", jsonList(wanted.Entrypoint), true)
	add("CMD", jsonList(wanted.Cmd), true)
	add("USER", cmp.Or(wanted.User, "root"), has.User != wanted.User)
	add("WORKDIR", cmp.Or(wanted.WorkingDir, "/"), has.WorkingDir != wanted.WorkingDir)
	add("VOLUME", jsonList(slices.Sorted(maps.Keys(wanted.Volumes))), len(has.Volumes) < len(wanted.Volumes))
	add("EXPOSE", strings.Join(slices.Sorted(maps.Keys(wanted.ExposedPorts)), " "), len(has.ExposedPorts) < len(wanted.ExposedPorts))
	if len(has.Healthcheck.Test) == 0 && len(wanted.Healthcheck.Test) > 1 {
		add("HEALTHCHECK", wanted.Healthcheck.arguments(), true)
	}
	return changes
}

// PlainVolumes returns those of the named volumes that are folders of the engine's own, and not a bind, a share or a driver's.
func (e Engine) PlainVolumes(ctx context.Context, names ...string) (plain []string, _ error) {
	if len(names) == 0 {
		return nil, nil
	}
	volumes, err := query[struct {
		Name, Driver string
		Options      map[string]string
	}](ctx, e, append([]string{"volume", "inspect", "--format", "{{json .}}"}, names...)...)
	for _, volume := range volumes {
		if volume.Driver == "local" && len(volume.Options) == 0 {
			plain = append(plain, volume.Name)
		}
	}
	return plain, err
}

// copyVolumesScript copies each folder under /fr-from to its twin under /fr-to, all at once, and prints their size in KiB.
const copyVolumesScript = `cp --reflink=auto --version >/dev/null 2>&1 && share=--reflink=auto
for from in /fr-from/*; do cp -a ${share-} "$from/." "/fr-to/${from##*/}" & copies="${copies-} $!"; done
for copy in $copies; do wait "$copy" || exit; done
du -sk /fr-to 2>/dev/null || true`

// CopyVolumes fills each volume that is a key of from with the files of its value, in a temporary container of an image that has cp.
// It makes the volumes that are missing, and returns the size of the copies.
func (e Engine) CopyVolumes(ctx context.Context, image string, from map[string]string) (int64, error) {
	if len(from) == 0 {
		return 0, nil
	}
	var mounts []Mount
	for i, to := range slices.Sorted(maps.Keys(from)) {
		mounts = append(mounts, Mount{"type=volume", "source=" + from[to], fmt.Sprint("target=/fr-from/", i), "readonly"},
			Mount{"type=volume", "source=" + to, fmt.Sprint("target=/fr-to/", i)})
	}
	out, err := e.run(ctx, 0, asRootArgs(image, mounts, copyVolumesScript)...)
	var kibibytes int64
	_, _ = fmt.Sscan(out, &kibibytes) // the image may have no du
	return kibibytes << 10, withoutArguments(err)
}

// MountedVolume is a volume that a container has.
type MountedVolume struct{ Type, Name, Destination string }

// IsAnonymous reports whether the engine chose its name.
func (v MountedVolume) IsAnonymous() bool {
	return v.Type == "volume" && len(v.Name) == 64 && strings.Trim(v.Name, "0123456789abcdef") == ""
}
