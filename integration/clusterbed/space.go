// Package clusterbed gives a test or a benchmark its own part of the cluster that testbed/run-cluster starts: a namespace, a kubeconfig,
// and relays between kubectl and the API server.
package clusterbed

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Space is a fresh namespace, and a kubeconfig whose contexts default to it. The context named bed is an administrator's.
type Space struct {
	Namespace, Kubeconfig string
	relays                []*Relay
}

// NewSpace makes a space whose kubeconfig is in that folder. Its namespace is ready for pods.
func NewSpace(folder string) (*Space, error) {
	source := os.Getenv("FR_TEST_KUBECONFIG")
	if source == "" {
		return nil, errors.New("FR_TEST_KUBECONFIG is not set; integration/testbed/run-cluster provides it")
	}
	s := &Space{Namespace: "test-" + strings.ToLower(rand.Text()[:10]), Kubeconfig: filepath.Join(folder, "config")}
	config, err := os.ReadFile(source)
	if err == nil {
		err = errors.Join(os.MkdirAll(folder, 0o755), os.WriteFile(s.Kubeconfig, config, 0o600))
	}
	if err != nil {
		return nil, err
	}
	return s, s.kubectlEach(
		[]string{"config", "set-context", "bed", "--namespace", s.Namespace},
		[]string{"create", "namespace", s.Namespace},
		[]string{"wait", "--for=create", "serviceaccount/default", "--timeout=1m"},
	)
}

// Close ends the relays, and starts the deletion of the namespace.
func (s *Space) Close() error {
	for _, relay := range s.relays {
		relay.Cut()
	}
	// A test may have changed or broken its own kubeconfig.
	return s.kubectlEach([]string{
		"--kubeconfig", os.Getenv("FR_TEST_KUBECONFIG"), "delete", "namespace", s.Namespace, "--wait=false", "--ignore-not-found",
	})
}

// AddRelay adds an administrator's context of that name, which goes through a new relay.
func (s *Space) AddRelay(name string) (*Relay, error) {
	cluster, err := s.kubectl("--context", "bed", "config", "view", "--minify", "--raw", "-o",
		"jsonpath={.clusters[0].cluster.server} {.clusters[0].cluster.certificate-authority-data}")
	if err != nil {
		return nil, err
	}
	server, authority, _ := strings.Cut(strings.TrimPrefix(cluster, "https://"), " ")
	relay, err := StartRelay(server)
	if err != nil {
		return nil, err
	}
	s.relays = append(s.relays, relay)
	return relay, s.kubectlEach(
		[]string{"config", "set-cluster", name, "--server", "https://" + relay.Address()},
		[]string{"config", "set", "clusters." + name + ".certificate-authority-data", authority},
		[]string{"config", "set-context", name, "--cluster", name, "--user", "admin", "--namespace", s.Namespace},
	)
}

// AddAccount adds a service account that has no role yet, and a context of the same name with its token.
func (s *Space) AddAccount(name string) error {
	if _, err := s.kubectl("--context", "bed", "create", "serviceaccount", name); err != nil {
		return err
	}
	token, err := s.kubectl("--context", "bed", "create", "token", name)
	if err != nil {
		return err
	}
	return s.kubectlEach(
		[]string{"config", "set-credentials", name, "--token", token},
		[]string{"config", "set-context", name, "--cluster", "bed", "--user", name, "--namespace", s.Namespace},
	)
}

func (s *Space) kubectl(args ...string) (string, error) {
	var stderr bytes.Buffer
	call := exec.Command("kubectl", args...)
	call.Env, call.Stderr = append(os.Environ(), "KUBECONFIG="+s.Kubeconfig), &stderr
	out, err := call.Output()
	if err != nil {
		return "", fmt.Errorf("kubectl %s: %w: %s", strings.Join(args, " "), err, &stderr)
	}
	return strings.TrimSpace(string(out)), nil
}

func (s *Space) kubectlEach(calls ...[]string) error {
	for _, args := range calls {
		if _, err := s.kubectl(args...); err != nil {
			return err
		}
	}
	return nil
}
