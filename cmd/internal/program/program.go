// Package program holds the programs that fr carries. The proxy is one of its own, because linking HTTP and TLS into fr would slow each
// hook's start. The helper is one, because a pod may have another system and processor.
package program

import (
	"embed"
	"os"
	"path/filepath"
	"runtime"

	"fr/cmd/internal/refusal"
	"fr/state"
	"fr/state/safefs"
)

//go:embed builds
var builds embed.FS

// ForEngine returns the proxy for the engine's Linux, which has the architecture of this machine.
func ForEngine() ([]byte, error) { return build("linux", proxy) }

const (
	proxy  = "the proxy that a closed network needs"
	helper = "the helper that a pod needs"
)

// HelperID differs for each version of the helper.
func HelperID() (string, error) {
	id, err := build("pod-id", helper)
	return string(id), err
}

// Helper returns the helper for a machine, as `uname -m` names it.
func Helper(machine string) ([]byte, error) {
	processor, known := map[string]string{"x86_64": "amd64", "aarch64": "arm64"}[machine]
	if !known {
		return nil, refusal.New(refusal.NotOnCluster, "fr has no helper for the pod's processor, %q", machine).
			Then("use a cluster with x86-64 or ARM64 nodes")
	}
	return build("pod-"+processor, helper)
}

func build(name, what string) ([]byte, error) {
	content, err := builds.ReadFile("builds/" + name)
	if err != nil {
		return nil, refusal.New(refusal.ToolMissing, "this fr was built without %s", what).
			Then("install a release, or build fr with `make build`")
	}
	return content, nil
}

// OnHost writes the proxy for this machine into a folder, and returns its path.
func OnHost(runtimeFolder state.Runtime) (string, error) {
	content, err := build(runtime.GOOS, proxy)
	if err != nil {
		return "", err
	}
	path := runtimeFolder.File(filepath.Join("programs", "fr-proxy-"+state.Digest(string(content))[:12]))
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	return path, safefs.WriteFile(path, content, 0o700)
}
