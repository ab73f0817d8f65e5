package doctor

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"fr/devc"
	"fr/gitops"
	"fr/runner"
)

// release is the start of a version number.
type release struct{ major, minor int }

// fr can't work with an older git. The others are only the oldest that it is tested with.
var (
	oldestGit          = release{2, 38}
	oldestEngine       = release{20, 10}
	oldestDevcontainer = release{0, 89}
)

func (r release) String() string { return fmt.Sprintf("%d.%d", r.major, r.minor) }

// reachedBy reports whether a version is that release or a later one.
func (r release) reachedBy(version string) bool {
	versionNumber := regexp.MustCompile(`(\d+)\.(\d+)`)
	found := versionNumber.FindStringSubmatch(version)
	if found == nil {
		return false
	}
	major, _ := strconv.Atoi(found[1])
	minor, _ := strconv.Atoi(found[2])
	return major > r.major || (major == r.major && minor >= r.minor)
}

// check passes a version that is recent enough, and gives any other that status.
func (r release) check(name, version string, status Status, fix string) Check {
	if r.reachedBy(version) {
		return passed(name, "%s", version)
	}
	return Check{Name: name, Status: status, Detail: fmt.Sprintf("version %q is not %s or newer", version, r), Fix: fix}
}

func checkGit(ctx context.Context, _ facts) []Check {
	fix := fmt.Sprintf("install git %s or newer", oldestGit)
	version, err := gitops.Version(ctx)
	if err != nil {
		return []Check{missed("git", Failed, err, fix)}
	}
	return []Check{oldestGit.check("git", version, Failed, fix)}
}

func notNeeded(name string, s facts) []Check {
	return []Check{{Name: name, Status: Skipped, Detail: fmt.Sprintf("not needed in %s mode", s.mode)}}
}

func checkDocker(ctx context.Context, s facts) []Check {
	if !s.needsContainers() {
		return notNeeded("docker", s)
	}
	path, err := runner.Find(s.Engine.Program())
	if err != nil {
		return []Check{missed("docker", Failed, err, "install Docker; to work without a container, set FR_ISOLATION_TARGET=worktree")}
	}
	client := passed("docker", "%s", path)
	version, err := s.Engine.Version(ctx)
	if err != nil {
		return []Check{client, missed("engine", Failed, err, "start Docker, or point DOCKER_HOST at an engine that you may use")}
	}
	return []Check{client, oldestEngine.check("engine", version, Warning, "upgrade Docker")}
}

func checkDevcontainer(ctx context.Context, s facts) []Check {
	if !s.needsContainers() {
		return notNeeded("devcontainer", s)
	}
	const fix = "run `npm install -g @devcontainers/cli`"
	version, err := devc.CLIVersion(ctx)
	if err != nil {
		return []Check{missed("devcontainer", Failed, err, fix)}
	}
	return []Check{oldestDevcontainer.check("devcontainer", version, Warning, fix)}
}

func checkCompose(ctx context.Context, s facts) []Check {
	if !s.needsContainers() || !slices.ContainsFunc(s.profiles, func(p surveyed) bool { return p.Config.ComposeFiles != nil }) {
		return nil
	}
	const fix = "install version 2 or newer of Docker Compose, which a profile uses"
	compose, err := s.Engine.FindCompose(ctx)
	if err != nil {
		return []Check{missed("compose", Failed, err, fix)}
	}
	return []Check{release{2, 0}.check("compose", compose.Version, Failed, fix)}
}
