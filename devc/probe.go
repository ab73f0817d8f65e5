package devc

import (
	"cmp"
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"maps"
	"strings"
	"time"

	"fr/runner"
)

//go:embed scripts/probe.sh
var probeScript string

const (
	// scriptTimeout is also how long the devcontainer CLI waits for a login shell.
	scriptTimeout = 10 * time.Second
	maxProbe      = 1 << 20
)

// Probe is a value of userEnvProbe.
type Probe string

var probeFlags = map[Probe]string{"": "-lic", "loginInteractiveShell": "-lic", "loginShell": "-lc", "interactiveShell": "-ic"}

// Remote is the part of a configuration that says how commands run.
type Remote struct {
	User  string `json:"remoteUser"`
	Probe Probe  `json:"userEnvProbe"`
	// Env has its ${variables} unexpanded. A JSON null unsets a variable.
	Env Object `json:"remoteEnv"`
}

// Remote merges the settings of a container's image and features with those of
// its configuration, as the devcontainer CLI does. User is never empty.
func (d Details) Remote(configured Remote) (Remote, error) {
	metadata, err := d.Metadata()
	if err != nil {
		return Remote{}, err
	}
	layers := []Remote{{User: d.Config.User}}
	for _, layer := range metadata {
		layers = append(layers, Remote{
			User: Get[string](layer, "remoteUser"), Probe: Get[Probe](layer, "userEnvProbe"), Env: Get[Object](layer, "remoteEnv"),
		})
	}
	merged := Remote{User: "root", Env: Object{}}
	for _, layer := range append(layers, configured) {
		merged.User = cmp.Or(layer.User, merged.User)
		merged.Probe = cmp.Or(layer.Probe, merged.Probe)
		maps.Copy(merged.Env, layer.Env)
	}
	return merged, nil
}

// Login is a user in a running container.
type Login struct {
	Container, User string
	Engine          Engine
	// Remote is used in place of Engine, unless it is nil.
	Remote Starter
	// Gate is the one that a pause of the container is given.
	Gate Gate
}

// Script runs a short shell script in the container and returns its stdout.
func (l Login) Script(ctx context.Context, script string, args ...string) (string, error) {
	if l.Remote != nil {
		return l.captureRemote(ctx, scriptTimeout, Process{Args: append([]string{"/bin/sh", "-c", script, "fr"}, args...)})
	}
	args = append([]string{"exec", "--interactive", "--user", l.User, l.Container, "/bin/sh", "-s", "--"}, args...)
	command := l.Engine.command(scriptTimeout, args...)
	command.Stdin = strings.NewReader("{\n" + script + "\n} </dev/null\n")
	defer l.Gate.enter(ctx)()
	out, err := runner.Capture(ctx, command)
	return string(out.Stdout), err
}

// ShellEnv returns the environment that the user's shell sets up.
func (l Login) ShellEnv(ctx context.Context, probe Probe) (map[string]string, error) {
	env := map[string]string{}
	flags, wanted := probeFlags[probe]
	if !wanted {
		return env, nil
	}
	// The shell's start-up files may print anything and may fail, so the environment is printed between two random
	// markers.
	fence := rand.Text()
	out, err := l.Script(ctx, probeScript, fence, flags)
	parts := strings.Split(out, fence)
	if len(parts) < 3 || len(parts[1]) > maxProbe {
		return nil, errors.Join(errors.New("the shell did not report its environment"), err)
	}
	for entry := range strings.SplitSeq(parts[1], "\x00") {
		if name, value, ok := strings.Cut(entry, "="); ok && name != "" && name != "PWD" {
			env[name] = value
		}
	}
	return env, nil
}
