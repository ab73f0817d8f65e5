package repo

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"

	"fr/cmd/internal/config"
	"fr/devc"
	"fr/runner"
	"fr/state"
	"fr/state/safefs"
)

// ChooseEngine returns the engine for an operator's new containers: the one in their settings, or else Docker, unless only Podman is
// installed. It starts no process.
func ChooseEngine(home state.Home) devc.Engine {
	settings, _ := config.LoadSettings(home) // a mistake in them is reported before a container is made
	if settings.Engine != "" {
		return devc.Engine{Client: string(settings.Engine)}
	}
	if !HasDocker() {
		if _, err := runner.Find(devc.Podman.Client); err == nil {
			return devc.Podman
		}
	}
	return devc.Docker
}

// HasDocker reports whether Docker's client is installed. The link or short script that some systems install to run Podman under that name
// does not count.
func HasDocker() bool {
	path, err := runner.Find(devc.Docker.Client)
	if err != nil || filepath.Base(safefs.RealPath(path)) == devc.Podman.Client {
		return false
	}
	const longestScript = 1024
	if info, err := os.Stat(path); err != nil || info.Size() > longestScript {
		return true
	}
	script, _ := os.ReadFile(path) // if it can't be read, running it will report that
	return !bytes.Contains(script, []byte(`podman "$@"`))
}

// On returns the project with another engine.
func (p *Project) On(engine devc.Engine) *Project {
	if engine == p.Engine {
		return p
	}
	operator := p.Operator
	operator.Engine = engine
	return &Project{Operator: operator, Git: p.Git, Store: p.Store, Dir: p.Dir, original: p.withCache()}
}

// withCache returns the project that holds what has been looked up for this one.
func (p *Project) withCache() *Project { return cmp.Or(p.original, p) }
