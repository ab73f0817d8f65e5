package devc

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"fr/runner"
)

// Endpoint says which engine a client talks to. With the zero value, the environment and the client's own settings decide.
type Endpoint struct {
	// Host is the address of the engine's socket.
	Host string `json:"host,omitempty"`
	// Context is the name of a Docker context or a Podman connection.
	Context string `json:"context,omitempty"`
	// Local means a Podman that runs containers itself, without a socket.
	Local bool `json:"local,omitempty"`
	// Credentials is the folder of Docker's certificates for Host, or the file of Podman's ssh key.
	Credentials string `json:"credentials,omitempty"`
	// TLS and VerifyTLS are Docker's settings for Host.
	TLS       bool `json:"tls,omitempty"`
	VerifyTLS bool `json:"verify_tls,omitempty"`
}

// String names the engine in a message, with its endpoint if that is fixed.
func (e Engine) String() string {
	if place := cmp.Or(e.Endpoint.Host, e.Endpoint.Context); place != "" {
		return e.Name() + " at " + place
	}
	return e.Name()
}

// Pin returns the engine with the endpoint that its client uses now, so that a later change of context or variables does not redirect it.
func (e Engine) Pin(ctx context.Context) (_ Engine, err error) {
	switch {
	case e.Endpoint != Endpoint{}:
	case e.IsPodman():
		e.Endpoint, err = e.podmanEndpoint(ctx)
	default:
		e.Endpoint, err = e.dockerEndpoint(ctx)
	}
	return e, err
}

// IsCurrent reports whether the client would use this engine by itself. If that is unknown, it would not.
func (e Engine) IsCurrent(ctx context.Context) bool {
	unpinned := e
	unpinned.Endpoint = Endpoint{}
	current, err := unpinned.Pin(ctx)
	return err == nil && current == e
}

func (e Engine) dockerEndpoint(ctx context.Context) (Endpoint, error) {
	if host := os.Getenv("DOCKER_HOST"); host != "" {
		return Endpoint{
			Host: host, Credentials: os.Getenv("DOCKER_CERT_PATH"),
			TLS: os.Getenv("DOCKER_TLS") != "", VerifyTLS: os.Getenv("DOCKER_TLS_VERIFY") != "",
		}, nil
	}
	out, err := e.run(ctx, queryTimeout, "context", "inspect", "--format", "{{.Name}} {{.Endpoints.docker.Host}}")
	name, host, _ := strings.Cut(strings.TrimSpace(out), " ")
	// A socket's path stays right when its context is edited or deleted. Any other address may need the context's certificates.
	if strings.HasPrefix(host, "unix://") {
		return Endpoint{Host: host}, err
	}
	return Endpoint{Context: name}, err
}

func (e Engine) podmanEndpoint(ctx context.Context) (Endpoint, error) {
	if name := os.Getenv("CONTAINER_CONNECTION"); name != "" {
		return Endpoint{Context: name}, nil
	}
	if host := os.Getenv("CONTAINER_HOST"); host != "" {
		return Endpoint{Host: host, Credentials: os.Getenv("CONTAINER_SSHKEY")}, nil
	}
	remote, err := e.run(ctx, queryTimeout, "info", "--format", "{{.Host.ServiceIsRemote}}")
	if err != nil || strings.TrimSpace(remote) != "true" {
		return Endpoint{Local: true}, err
	}
	name, err := e.run(ctx, queryTimeout, "system", "connection", "list", "--format", "{{if .Default}}{{.Name}}{{end}}")
	return Endpoint{Context: strings.TrimSpace(name), Local: strings.TrimSpace(name) == ""}, err
}

// variables returns the names to unset, and the NAME=value entries to set, in the environment of the engine's client.
func (e Engine) variables() (unset, set []string) {
	add := func(name, value string, wanted bool) {
		if unset = append(unset, name); wanted {
			set = append(set, name+"="+value)
		}
	}
	at := e.Endpoint
	if e.IsPodman() {
		unset = []string{"DOCKER_HOST", "DOCKER_CONTEXT"} // `podman compose` would follow these to Docker
		add("PODMAN_COMPOSE_WARNING_LOGS", "false", true)
		if at != (Endpoint{}) {
			add("CONTAINER_HOST", at.Host, at.Host != "")
			add("CONTAINER_CONNECTION", at.Context, at.Context != "")
			add("CONTAINER_SSHKEY", at.Credentials, at.Credentials != "")
		}
		return unset, set
	}
	// Docker Desktop's client would print advice after a command that fails, and that would look like an error of its own.
	add("DOCKER_CLI_HINTS", "false", true)
	if at != (Endpoint{}) {
		add("DOCKER_HOST", at.Host, at.Host != "")
		add("DOCKER_CONTEXT", at.Context, at.Context != "")
		add("DOCKER_CERT_PATH", at.Credentials, at.Credentials != "")
		add("DOCKER_TLS", "1", at.TLS)
		add("DOCKER_TLS_VERIFY", "1", at.VerifyTLS)
	}
	return unset, set
}

// Selection returns the arguments of env(1) that point another program at the same engine, or nil if the present environment does.
func (e Engine) Selection() (args []string) {
	unset, set := e.variables()
	var assignments []string
	for _, name := range unset {
		value := runner.Environ(set).Get(name)
		if isAdvice := name == "DOCKER_CLI_HINTS" || name == "PODMAN_COMPOSE_WARNING_LOGS"; isAdvice || value == os.Getenv(name) {
			continue
		} else if value == "" {
			args = append(args, "-u", name)
		} else {
			assignments = append(assignments, name+"="+value)
		}
	}
	return append(args, assignments...)
}

// environ returns the environment for the engine's client and for Compose.
func (e Engine) environ() runner.Environ {
	unset, set := e.variables()
	return runner.Inherited().Without(unset...).With(set...)
}

// shellSetUp returns the shell commands that make the same changes to the environment as environ.
func (e Engine) shellSetUp() string {
	unset, set := e.variables()
	return fmt.Sprintf("unset %s; export %s", runner.Join(unset...), runner.Join(set...))
}
