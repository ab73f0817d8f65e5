package devc

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// ContainerSecretsArg is the entry of runArgs that passes Lifecycle.ContainerSecrets to the container as an env-file.
const ContainerSecretsArg = "--env-file=/dev/fd/9"

// Lifecycle is a configuration whose container the CLI creates, and whose
// lifecycle commands it runs.
type Lifecycle struct {
	CLI
	WorkspaceFolder string
	// Config is the path of the profile's devcontainer.json. The CLI uses only that path, and reads the configuration
	// from Override.
	Config, Override string
	// ID is the label by which the CLI finds the container. Its value must not contain "=", on which the CLI hangs.
	ID Label
	// Only, if it is set, is a label without which a container is hidden from the CLI, although it has that ID.
	Only           Label
	ComposeProject string
	// NoCommands says that there are no lifecycle commands, so the CLI need not start a login shell for them. On Podman, Create may then
	// run the CLI again, and with it any initializeCommand.
	NoCommands bool
	// Made, if it is set, is called as soon as Create has made a single container, and before that has started.
	Made func()
	// Secrets reach the lifecycle commands, and ContainerSecrets the container's
	// own environment. Neither appears on a command line or on disk.
	Secrets, ContainerSecrets map[string]string
}

// HasStartCommands reports whether any of a configuration's layers runs something at each start.
func HasStartCommands(layers []Object) bool {
	return anyHas(layers, "postStartCommand", "postAttachCommand")
}

// HasCommands reports whether any of a configuration's layers runs something in the container.
func HasCommands(layers []Object) bool {
	return HasStartCommands(layers) || HasCreateCommands(layers)
}

// HasCreateCommands reports whether any of them runs something once, in a new container.
func HasCreateCommands(layers []Object) bool {
	return anyHas(layers, "onCreateCommand", "updateContentCommand", "postCreateCommand")
}

// RunsByItself reports whether any of them has a single container run a program of the image's or a feature's when it starts.
func RunsByItself(layers []Object) bool {
	return anyHas(layers, "entrypoint") ||
		slices.ContainsFunc(layers, func(layer Object) bool { return string(layer["overrideCommand"]) == "false" })
}

func anyHas(layers []Object, keys ...string) bool {
	return slices.ContainsFunc(layers, func(layer Object) bool { return len(layer.Only(keys...)) > 0 })
}

// Create makes and starts the container, and returns its id. Its images must be built already.
func (l Lifecycle) Create(ctx context.Context) (string, error) {
	args := []string{"--buildkit", "never"} // nothing is left to build, so skip the check for BuildKit
	if l.NoCommands {
		args = append(args, "--skip-post-create")
	}
	if l.Made != nil {
		idFile := filepath.Join(l.Scratch, "container-id")
		l.Env = l.Env.With("FR_ID_FILE=" + idFile)
		defer whenWritten(idFile, l.Made)()
	}
	var id string
	// The CLI builds an image with the operator's user id, and Compose pulls those of the other services.
	err := l.Engine.repeatIfSafe(l.Log, func() bool { return l.mayCreateAgain(ctx) }, func(log io.Writer) (err error) {
		l.Log = log
		id, err = l.run(ctx, "up", args...)
		return err
	})
	if err == nil && id == "" {
		err = errors.New("devcontainer up succeeded, but named no container")
	}
	return id, err
}

// mayCreateAgain is false if a lifecycle command or a service may have run. Compose would run a finished job again, and once the primary
// container runs, the CLI would leave the other services as they are.
func (l Lifecycle) mayCreateAgain(ctx context.Context) bool {
	services, err := l.Engine.Containers(ctx, Label{Key: ComposeProjectLabel, Value: l.ComposeProject})
	return l.NoCommands && err == nil && !slices.ContainsFunc(services, func(c Container) bool { return c.State != Created })
}

// whenWritten calls act once a file has content, unless stop comes first.
func whenWritten(file string, act func()) (stop func()) {
	stopped := make(chan struct{})
	var watching sync.WaitGroup
	watching.Go(func() {
		for info, err := os.Stat(file); err != nil || info.Size() == 0; info, err = os.Stat(file) {
			select {
			case <-stopped:
				return
			case <-time.After(5 * time.Millisecond):
			}
		}
		act()
	})
	return func() { close(stopped); watching.Wait() }
}

// Started runs the commands that are due in a container that was just started.
// Unlike `devcontainer up` it reads no compose file and runs nothing on the host.
func (l Lifecycle) Started(ctx context.Context, id string) error {
	_, err := l.run(ctx, "run-user-commands", "--container-id", id)
	return err
}

// UpToWaitFor is Started, but stops after the command that the configuration's waitFor names.
func (l Lifecycle) UpToWaitFor(ctx context.Context, id string) error {
	_, err := l.run(ctx, "run-user-commands", "--container-id", id, "--skip-non-blocking-commands")
	return err
}

func (l Lifecycle) run(ctx context.Context, verb string, args ...string) (string, error) {
	l.Env = l.Env.With("FR_LIFECYCLE_SECRETS="+envFile(l.Secrets), "FR_CONTAINER_SECRETS="+envFile(l.ContainerSecrets),
		"COMPOSE_PROJECT_NAME="+l.ComposeProject, "FR_ID_FILTER="+l.ID.filter())
	if l.Only != (Label{}) {
		l.Env = l.Env.With("FR_PS_FILTER=" + l.Only.filter())
	}
	// The CLI would put the values on docker's command line, so it gets placeholders, which scripts/docker.sh replaces.
	placeholders := map[string]string{}
	for name, value := range l.Secrets {
		placeholders[name] = "fr-secret-on-a-line"
		if !fitsEnvFile(value) {
			placeholders[name] = "fr-secret-in-the-environment"
			l.Env = l.Env.With(name + "=" + value)
		}
	}
	secrets := filepath.Join(l.Scratch, "placeholders.json")
	encoded, err := json.Marshal(placeholders)
	if err == nil {
		err = os.WriteFile(secrets, encoded, 0o600)
	}
	if err != nil {
		return "", fmt.Errorf("write the secrets file for the devcontainer CLI: %w", err)
	}
	return l.CLI.run(ctx, verb, l.WorkspaceFolder, append(args, "--config", l.Config, "--override-config", l.Override,
		"--id-label", l.ID.String(), "--secrets-file", secrets, "--mount-workspace-git-root=false")...)
}

// fitsEnvFile reports whether Docker's env-file format can hold a value.
func fitsEnvFile(value string) bool {
	const longestValue = 60_000
	return len(value) < longestValue && !strings.ContainsAny(value, "\r\n")
}

func envFile(values map[string]string) string {
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if fitsEnvFile(values[name]) {
			lines = append(lines, name+"="+values[name])
		}
	}
	return strings.Join(lines, "\n")
}
