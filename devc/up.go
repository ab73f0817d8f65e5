package devc

import (
	"bytes"
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fr/runner"
)

//go:embed scripts/docker.sh
var dockerScript []byte

// ContainerSecretsArg, among a configuration's runArgs, stands for an env-file
// with Up.ContainerSecrets.
const ContainerSecretsArg = "--env-file=/dev/fd/9"

// Lockfile is what the CLI may do about devcontainer-lock.json.
type Lockfile string

// Neither choice lets it write the file. The zero value leaves it to the CLI.
const (
	NoLockfile     Lockfile = "--no-lockfile"
	FrozenLockfile Lockfile = "--frozen-lockfile"
)

// Up is one run of `devcontainer up`, which creates or starts a container and
// runs the lifecycle commands that are due.
type Up struct {
	WorkspaceFolder string
	// Config is the file that relative paths resolve from; Override is the one that is read.
	Config, Override string
	// ID finds the container again. Its value must not hold "=", on which the CLI hangs.
	ID             Label
	ImageLabels    []Label
	ComposeProject string
	Lockfile       Lockfile
	NoCache        bool
	// MustExist forbids creating a container.
	MustExist bool
	// Secrets reach the lifecycle commands, and ContainerSecrets the container's
	// own environment. Neither appears on a command line or on disk.
	Secrets, ContainerSecrets map[string]string
	// Env is the CLI's environment.
	Env runner.Environ
	// Scratch is a private folder for the files that the run needs.
	Scratch string
}

// Run writes the CLI's log to log, and returns the container's id.
func (u Up) Run(ctx context.Context, log io.Writer) (string, error) {
	command, err := u.command()
	if err != nil {
		return "", err
	}
	var stdout bytes.Buffer
	err = runner.Stream(ctx, command, &stdout, log)
	var result struct{ ContainerID, Message, Description string }
	lines := bytes.Split(bytes.TrimSpace(stdout.Bytes()), []byte("\n"))
	unreadable := json.Unmarshal(lines[len(lines)-1], &result)
	if failure, ok := errors.AsType[*runner.Failure](err); ok {
		if unreadable != nil {
			failure.Output = stdout.String()
		} else {
			failure.Output = result.Description // its message is in the log already
		}
	}
	if err == nil && result.ContainerID == "" {
		err = fmt.Errorf("devcontainer up named no container; it printed %q", stdout.String())
	}
	return result.ContainerID, err
}

func (u Up) command() (runner.Command, error) {
	env := u.Env.With("FR_LIFECYCLE_SECRETS="+envFile(u.Secrets), "FR_CONTAINER_SECRETS="+envFile(u.ContainerSecrets))
	placeholders := map[string]string{}
	for name, value := range u.Secrets {
		placeholders[name] = "fr-secret-on-a-line"
		if !fitsEnvFile(value) {
			placeholders[name] = "fr-secret-in-the-environment"
			env = env.With(name + "=" + value)
		}
	}
	var buildOptions []string
	for _, label := range u.ImageLabels {
		buildOptions = append(buildOptions, "--label", label.String())
	}
	env = env.With("FR_BUILD_OPTIONS="+runner.Join(buildOptions...), "COMPOSE_PROJECT_NAME="+u.ComposeProject)

	script, secrets := filepath.Join(u.Scratch, "docker"), filepath.Join(u.Scratch, "placeholders.json")
	encoded, err := json.Marshal(placeholders)
	if err == nil {
		err = errors.Join(os.WriteFile(script, dockerScript, 0o700), os.WriteFile(secrets, encoded, 0o600))
	}
	args := []string{
		"up", "--workspace-folder", u.WorkspaceFolder, "--config", u.Config, "--override-config", u.Override,
		"--id-label", u.ID.String(), "--docker-path", script, "--secrets-file", secrets, "--mount-workspace-git-root=false",
	}
	if u.Lockfile != "" {
		args = append(args, string(u.Lockfile))
	}
	if u.NoCache {
		args = append(args, "--build-no-cache")
	}
	if u.MustExist {
		args = append(args, "--expect-existing-container")
	}
	return runner.Command{Name: "devcontainer", Args: args, Dir: u.WorkspaceFolder, Env: env}, err
}

// fitsEnvFile reports whether Docker's env-file format can hold a value.
func fitsEnvFile(value string) bool {
	const longestLine = 60_000
	return len(value) < longestLine && !strings.ContainsAny(value, "\r\n")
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

// DevcontainerID is the value of ${devcontainerId} for a container with that
// id label, as the Dev Container specification defines it.
func DevcontainerID(id Label) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "{%q:%q}", id.Key, id.Value))
	return fmt.Sprintf("%052s", new(big.Int).SetBytes(sum[:]).Text(32))
}

// CLIVersion returns the version of the devcontainer CLI.
func CLIVersion(ctx context.Context) (string, error) {
	out, err := runner.Capture(ctx, runner.Command{Name: "devcontainer", Args: []string{"--version"}, Dir: "/", Timeout: queryTimeout})
	return strings.TrimSpace(string(out.Stdout)), err
}
