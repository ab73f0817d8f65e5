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
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fr/runner"
)

//go:embed scripts/docker.sh
var dockerScript []byte

//go:embed scripts/compose.sh
var composeScript []byte

// CLI holds the settings with which the devcontainer CLI is run.
type CLI struct {
	// Engine is the engine that the CLI drives.
	Engine Engine
	// Scratch is a private folder for the files that a run needs.
	Scratch string
	// ImageLabels are added to each image that the CLI builds.
	ImageLabels []Label
	// BuildOptions are added to each `docker build` that the CLI runs.
	BuildOptions []string
	Env          runner.Environ
	Log          io.Writer
}

// Build builds the image of a configuration, with its features.
func (c CLI) Build(ctx context.Context, workspaceFolder, config, name string, noCache bool) error {
	args := []string{"--config", config, "--image-name", name}
	if noCache {
		args = append(args, "--no-cache")
	}
	err := c.Engine.repeatIfLayerLost(c.Log, func(log io.Writer) error {
		c.Log = log
		_, err := c.run(ctx, "build", workspaceFolder, args...)
		return err
	})
	if found, _ := c.Engine.InspectImage(ctx, c.featureImage()); found != nil {
		err = errors.Join(err, c.Engine.RemoveImages(ctx, c.featureImage()))
	}
	return err
}

// featureImage returns a name, unique to this run, for the temporary image through which the CLI copies features into a
// build. See scripts/docker.sh.
func (c CLI) featureImage() string {
	return fmt.Sprintf("fr-features-%.6x", sha256.Sum256([]byte(c.Scratch)))
}

// run runs a subcommand of the CLI, with the scripts docker.sh and compose.sh in place of the real programs. It returns
// the container's id if the subcommand reports one.
func (c CLI) run(ctx context.Context, verb, workspaceFolder string, args ...string) (string, error) {
	script, compose := filepath.Join(c.Scratch, "docker"), filepath.Join(c.Scratch, "docker-compose")
	discardedLog := filepath.Join(c.Scratch, "discarded.log")
	if err := errors.Join(os.WriteFile(script, dockerScript, 0o700), os.WriteFile(compose, composeScript, 0o700)); err != nil {
		return "", fmt.Errorf("write the wrapper scripts for the devcontainer CLI: %w", err)
	}
	_ = os.Remove(discardedLog) // an earlier run may have left one
	buildOptions := slices.Clone(c.BuildOptions)
	for _, label := range c.ImageLabels {
		buildOptions = append(buildOptions, "--label", label.String())
	}
	var stdout bytes.Buffer
	log := newCLILog(c.Log, verb)
	err := runner.Stream(ctx, runner.Command{
		Name: "devcontainer", Dir: workspaceFolder,
		Env: c.Env.With("FR_ENGINE_CLIENT="+c.Engine.Program(), "FR_ENGINE_COMPOSE="+c.Engine.standaloneCompose(),
			"FR_ENGINE_SET_UP="+c.Engine.shellSetUp(),
			"FR_BUILD_OPTIONS="+runner.Join(buildOptions...), "FR_FEATURE_IMAGE="+c.featureImage(), "FR_DISCARDED_LOG="+discardedLog),
		Args: append([]string{
			verb, "--workspace-folder", workspaceFolder, "--docker-path", script, "--docker-compose-path", compose, "--log-format", "json",
		}, args...),
	}, &stdout, log)

	var result cliResult
	lines := bytes.Split(bytes.TrimSpace(stdout.Bytes()), []byte("\n"))
	unreadable := json.Unmarshal(lines[len(lines)-1], &result)
	log.finish(err != nil, unreadable == nil)
	if err != nil {
		discarded, _ := os.ReadFile(discardedLog) // it exists only if one of the scripts saved what the CLI would discard
		_, _ = c.Log.Write(discarded)
	}
	if failure, ok := errors.AsType[*runner.Failure](err); ok {
		// The generated flags would make the error hard to read. --verbose shows them.
		failure.Command.Args = []string{verb, "--workspace-folder", workspaceFolder}
		failure.Output = result.cause()
		if unreadable != nil {
			failure.Output = stdout.String()
		}
		if log.failed != nil {
			log.failed.failure = failure
			return "", log.failed
		}
	}
	return result.ContainerID, err
}

// cliResult is the last line of the CLI's output.
type cliResult struct{ ContainerID, Message, Description string }

// cause returns the parts of a failure that say more. Some descriptions say only that an error occurred, and some messages only repeat a
// long command line, whose own output is in the log.
func (r cliResult) cause() string {
	var parts []string
	if !strings.HasPrefix(r.Description, "An error occurred") {
		parts = append(parts, r.Description)
	}
	if !strings.HasPrefix(r.Message, "Command failed") && !slices.Contains(parts, r.Message) {
		parts = append(parts, r.Message)
	}
	return strings.TrimSpace(strings.Join(parts, "\n"))
}

// CommandError is a lifecycle command that failed. It wraps the *runner.Failure of the CLI.
type CommandError struct {
	// Name is "postCreateCommand", or "db of postCreateCommand" for one of several. Origin is "devcontainer.json", or names a feature.
	Name, Origin string
	ExitCode     int

	failure error
}

// Subject names the command in a message.
func (e *CommandError) Subject() string {
	if e.Origin == "devcontainer.json" {
		return e.Name
	}
	return e.Name + " from " + e.Origin
}

func (e *CommandError) Error() string {
	return fmt.Sprintf("%s exited with %d", e.Subject(), e.ExitCode)
}

func (e *CommandError) Unwrap() error { return e.failure }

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
