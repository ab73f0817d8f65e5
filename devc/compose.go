package devc

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"fr/runner"
)

// ComposeProjectLabel is the label by which Compose marks what a project made.
const ComposeProjectLabel = "com.docker.compose.project"

// ComposeServiceLabel names the service that a container runs.
const ComposeServiceLabel = "com.docker.compose.service"

// Compose is an installed Docker Compose.
type Compose struct {
	Version string
	command []string
}

// FindCompose looks for the plugin and then for the separate program, as the
// devcontainer CLI does.
func FindCompose(ctx context.Context) (Compose, error) {
	var err error
	for _, command := range [][]string{{"docker", "compose"}, {"docker-compose"}} {
		var out runner.Output
		out, err = runner.Capture(ctx, runner.Command{
			Name: command[0], Args: append(command[1:], "version", "--short"), Dir: "/", Timeout: queryTimeout,
		})
		if err == nil {
			return Compose{Version: strings.TrimSpace(string(out.Stdout)), command: command}, nil
		}
	}
	return Compose{}, err
}

// Service is a service as Compose understands it from all of its files.
type Service struct {
	// Build is nil for a service that only names an image.
	Build   *struct{}       `json:"build"`
	Volumes []ServiceVolume `json:"volumes"`
}

// ServiceVolume is a service's mount in Compose's long form.
type ServiceVolume struct {
	Type     string `json:"type"`
	Source   string `json:"source"`
	Target   string `json:"target"`
	ReadOnly bool   `json:"read_only,omitempty"`
}

// Services resolves a project's files, with dir as the working folder.
func (c Compose) Services(ctx context.Context, dir, project string, files []string) (map[string]Service, error) {
	args := append([]string{}, c.command[1:]...)
	for _, file := range files {
		args = append(args, "--file", file)
	}
	args = append(args, "--project-name", project, "--profile", "*", "config", "--format", "json")
	out, err := runner.Capture(ctx, runner.Command{Name: c.command[0], Args: args, Dir: dir, Timeout: queryTimeout})
	if err != nil {
		return nil, err
	}
	var resolved struct {
		Services map[string]Service `json:"services"`
	}
	// Compose prints its result so that it can be read again, with each $ doubled.
	if err := json.Unmarshal([]byte(strings.ReplaceAll(string(out.Stdout), "$$", "$")), &resolved); err != nil {
		return nil, fmt.Errorf("read the output of compose config: %w", err)
	}
	return resolved.Services, nil
}
