// Package program holds the proxy's program. It is a program of its own, because linking HTTP and TLS into fr would slow each hook's start.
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

// ForEngine returns the program for the engine's Linux, which has the architecture of this machine.
func ForEngine() ([]byte, error) { return build("linux") }

func build(system string) ([]byte, error) {
	content, err := builds.ReadFile("builds/" + system)
	if err != nil {
		return nil, refusal.New(refusal.ToolMissing, "this fr was built without the proxy that a closed network needs").
			Then("install a release, or build fr with `make build`")
	}
	return content, nil
}

// OnHost writes the program for this machine into a folder, and returns its path.
func OnHost(runtimeFolder state.Runtime) (string, error) {
	content, err := build(runtime.GOOS)
	if err != nil {
		return "", err
	}
	path := runtimeFolder.File(filepath.Join("programs", "fr-proxy-"+state.Digest(string(content))[:12]))
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	return path, safefs.WriteFile(path, content, 0o700)
}
